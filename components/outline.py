"""A tree as an indented outline, which stays readable at any depth and with long names."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from dash import html

from components.words import OPERATORS, Words, number
from explainers.branches import Branch
from explainers.selection import Condition


def worded_test(words: Words, test: Condition) -> str:
    """A cut between two whole numbers is told by the lower one."""
    whole = words.columns[test.feature].whole and test.op in ("<=", ">") and isinstance(test.value, float)
    return words.condition(msgspec.structs.replace(test, value=math.floor(test.value)) if whole else test)  # type: ignore[arg-type]


def _way(words: Words, branch: Branch) -> str:
    test = branch.test
    if test is None:
        return "All rows" if branch.node == 0 else f"Node {branch.node}"
    if branch.encoded is None:
        return worded_test(words, test) + ", or missing" * branch.or_missing
    value = number(test.value) if isinstance(test.value, float) else str(test.value)
    return (
        f"{words.name(test.feature)} ({branch.encoded}) {OPERATORS[test.op]} {value}"
        + ", or absent" * branch.or_missing
    )


def outline(
    words: Words,
    branches: Sequence[Branch],
    headers: tuple[str, str],
    said: Callable[[Branch], str],
    opener: Callable[[Branch, str], Any] = lambda branch, text: text,
) -> html.Div:
    """`headers` name the counts and the values; `opener` offers the part below a branch that is not shown."""
    lines, total = [], branches[0].count or 1
    for branch, following in zip(branches, [*branches[1:], None], strict=True):
        ends = following is None or following.depth <= branch.depth
        more = opener(branch, f"{branch.leaves:,} leaves") if ends and branch.leaves > 1 else "leaf" if ends else ""
        guides = [html.I() for _ in range(min(branch.depth, 24))]
        bar = html.B(style={"width": f"{100 * min(branch.count / total, 1):.1f}%"})
        cells = [
            html.Td(html.Div([*guides, html.Span([_way(words, branch), " ", html.Small(more)])])),
            html.Td(number(branch.count), className="numeric"),
            html.Td(bar, className="share"),
            html.Td(said(branch), className="numeric"),
        ]
        lines.append(html.Tr(cells, className=" ".join(["taken"] * branch.on_path + ["end"] * ends)))
    head = [
        html.Th("Branch"),
        html.Th(headers[0], className="numeric"),
        html.Th(),
        html.Th(headers[1], className="numeric"),
    ]
    return html.Div(html.Table([html.Thead(html.Tr(head)), html.Tbody(lines)]), className="table tree", tabIndex="0")
