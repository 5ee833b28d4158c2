"""Every card, on many kinds of model and table: an answer in sound words, or the reason why there is none.

A few telling cases run by default. WHYBOARD_TEST_ALL=1 runs the whole zoo and every awkward table.
"""

import os
import re
from collections import Counter

import pytest

from components.cards import CARDS
from explainers.selection import Cohort
from models.errors import Inapplicable, Refusal
from tests import awkward, zoo
from tests.drawing import Desk
from workspace.preferences import Wording

NONSENSE = re.compile(
    r"\b(nan|NaN|NaT|inf|n/a|None(?! (yet|was|of)))\b|\(\)|np\.|−0(\.0+)?(?![.\d])"
    r"|\ba ([AEIO]\w|SVC|XGB|LGBM)|(?<![\d,.])(?<!of )1 (rows|features|trees)\b|all 1 row"
)
JUNK = ("junk", "-1", "999999999", '["x"]', "²", "row:99999")
MODELS = [*zoo.cases(), *awkward.TABLES]


def cases(usual, others):
    more = [name for name in others if name not in usual] if os.environ.get("WHYBOARD_TEST_ALL") == "1" else []
    return pytest.mark.parametrize("name", [*usual, *more])


def desk_for(name, folder):
    name, _, untold = name.partition(" without ")
    if name in awkward.TABLES:
        model, table = awkward.TABLES[name]()
        targets = ["y"]
    else:
        case = zoo.cases()[name]
        model, X = case.build(0)
        y = zoo.make_table(case.table, 0)[1][case.target].reshape(len(X), -1)
        targets = ["y", "z"][: y.shape[1]]
        table = X.assign(**dict(zip(targets, y.T, strict=True))).head(150)
    if untold:
        return Desk(folder, model, table.drop(columns=targets), target=())
    return Desk(folder, model, table, target=tuple(targets))


def check(shown, allowed=Inapplicable):
    where = f"{shown.card} with {shown.params}"
    assert shown.stopped is None or isinstance(shown.stopped, allowed), f"{where}: {shown.stopped!r}"
    return shown


def read(desk, **params):
    """What each card says, all of it checked."""
    levels = {level for feature in desk.study.data.features for level in feature.levels or ()}
    said = {shown.card: check(shown) for shown in desk.show_all(**params)}
    for card, shown in said.items():
        wrong = [found.group() for found in NONSENSE.finditer(shown.text) if found.group() not in levels]
        assert not wrong, f"{card} with {params} says {wrong[0]!r}:\n{shown.text}"
    return said


@cases(
    ["odd_columns", "two_rows", "forest_two_outputs", "anomalies_with_target", "text_and_number"],
    [*MODELS, "lgb_three without a target", "xgb_booster without a target"],
)
def test_every_card_answers_or_says_why_not(name, tmp_path):
    desk = desk_for(name, tmp_path)
    said = read(desk)
    assert all(said[card].stopped is None and said[card].text for card in ("overview.answer", "structure.answer"))
    for card in [card for card in CARDS if card.startswith("compare.")]:
        if shown := desk.show(card, other=desk.project.id):
            check(shown)


@cases(["xgb_holes"], ["pipe_forest", "hist_poisson", "lgb_three without a target"])
def test_every_card_follows_the_users_choices(name, tmp_path):
    desk = desk_for(name, tmp_path)
    assert "No row is selected" in read(desk, cohort=Cohort(rows=()))["importance.answer"].text
    for rows in ((4,), (4, 5)):
        said = read(desk, cohort=Cohort(rows=rows))
        assert not re.search(r"−[\d.]+%|[2-9]\d\d\.\d%", said["cohorts.rates"].text)
    desk.prefer(
        threshold=0.3,
        groups={"both": ("a", "b")},
        wording={name: Wording(name=f"shown {name}", unit="kg") for name in "abcde"},
        protected=("e",),
        cohorts={"few": Cohort(rows=tuple(range(40)))},
    )
    said = read(desk, output=0, scale="link", against="few", feature="both")
    assert "shown c" in said["importance.answer"].text and "both" in said["importance.answer"].text
    assert "compared with few" in said["row.answer"].text


@cases(["rare_class"], ["beside_other_columns", "odd_columns", "only_text", "text_and_number", "twenty_classes"])
def test_what_a_card_offers_can_be_chosen(name, tmp_path):
    desk, tried = desk_for(name, tmp_path), Counter()
    said = read(desk)
    for shown in said.values():
        for offer in shown.offers:
            page = offer.get("page", CARDS[shown.card].page)
            tried[page, *sorted(offer)] += 1
            if tried[page, *sorted(offer)] <= 2:
                for card in [card for card in said if CARDS[card].page == page and said[card].reads & set(offer)]:
                    if chosen := desk.show(card, **offer):
                        check(chosen)
    assert len(tried) > 10


@cases(["one_feature"], ["pipe_forest", "only_text"])
def test_junk_in_a_link_is_ignored_or_refused(name, tmp_path):
    desk = desk_for(name, tmp_path)
    for shown in list(desk.show_all()):
        for parameter in shown.reads - {"project"}:
            for junk in JUNK:
                check(desk.show(shown.card, **{parameter: junk}), Refusal)


@pytest.mark.parametrize(
    ("name", "card", "params", "words"),
    [
        ("one_class", "trust.checks", {}, "no model can beat a guess"),
        ("many_levels", "cohorts.worst", {}, "No part of the table has clearly more errors"),
        ("odd_columns", "effects.answer", {"feature": "constant"}, "no two values of constant"),
        ("anomalies_with_target", "overview.scores", {}, "explained but not scored"),
        ("boosting", "structure.answer", {}, "built of DecisionTreeRegressor"),
        ("lgb_three", "importance.answer", {}, "margin of high"),
        ("xgb_holes", "importance.answer", {}, "log-odds of y = 1"),
    ],
)
def test_the_sentence_is_true_to_the_case(name, card, params, words, tmp_path):
    assert words in desk_for(name, tmp_path).show(card, **params).text
