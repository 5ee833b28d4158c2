"""Twenty people step through rows for two minutes, beside one long job. Half of them come by a read-only link."""

import itertools
import json
import os
import random
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import requests

from benchmarks.bench import Bench, Project, benching
from benchmarks.subjects import saved
from benchmarks.table import Line
from tests.sharing.scenes import card_request, client
from workspace.demos.loans import loans

USERS, CONNECTIONS = 20, 6  # a browser's
SECONDS = float(os.environ.get("WHYBOARD_CROWD_SECONDS", 120))
READING_SECONDS = 2, 8  # between one row's last card and the click on the next
MAIN = ("row.answer", "row.waterfall")


@dataclass
class Tally:
    main: list[float] = field(default_factory=list)  # seconds until the answer and its chart are there
    whole: list[float] = field(default_factory=list)  # until every card is
    errors: list[str] = field(default_factory=list)


class Reader:
    """Makes the requests that `assets/frame.js` does, without drawing anything."""

    def __init__(self, project: Project, token: str, tally: Tally) -> None:
        self.url, self.http, self.tally = f"{project.bench.url}/_dash-update-component", client(token), tally
        self.params = {"project": project.id, "page": "row"}
        self.connections = ThreadPoolExecutor(CONNECTIONS)

    def open(self) -> list[str]:
        """Load the page, and give the cards that follow the row."""
        slots = re.findall(r'"data-card":\s*"([\w.-]+)"', self.draw("frame.page")[0])
        return [card for card in ("header.pickers", *slots) if "row" in self.draw(card)[1]]

    def draw(self, card: str) -> tuple[str, list[str]]:
        request = card_request(card, self.params)
        for polls in itertools.count(1):
            reply = self.connections.submit(self.http.post, self.url, json=request, timeout=300).result()
            reply.raise_for_status()
            *_, status, state = (next(iter(each.values())) for each in reply.json()["response"].values())
            if not state["pending"]:
                break
            request["inputs"][0]["value"]["shown"] = state["shown"]
            time.sleep(min(0.02 * polls, 0.5))
        if status and status["props"].get("className") != "inapplicable":
            self.tally.errors.append(f"{card}: {json.dumps(status)[:300]}")
        return reply.text, state["reads"]

    def browse(self, cards: list[str], rows: list[int], end: float, chance: random.Random) -> None:
        def finished(card: str) -> float:
            try:
                self.draw(card)
            except requests.RequestException as error:
                self.tally.errors.append(f"{card}: {error}")
            return time.perf_counter()

        time.sleep(chance.uniform(0, READING_SECONDS[1]))
        with ThreadPoolExecutor(len(cards)) as at_once:
            while (start := time.perf_counter()) < end:
                self.params["row"] = str(rows.pop())
                ends = dict(zip(cards, at_once.map(finished, cards), strict=True))
                self.tally.main.append(max(ends[card] for card in MAIN) - start)
                self.tally.whole.append(max(ends.values()) - start)
                time.sleep(chance.uniform(*READING_SECONDS))


def run(_: Bench) -> Iterator[Line]:
    model, table = loans()
    rows, tally = random.Random(0).sample(range(len(table)), len(table)), Tally()  # no row is seen twice
    with ThreadPoolExecutor(USERS + 1) as people, benching(WHYBOARD_PREFETCH="1") as bench:
        project = bench.open(saved(model, table.drop(columns="decision"), table["decision"]))
        tokens = itertools.cycle([bench.token, project.ask("links", kind="explore")["token"]])
        readers = [Reader(project, next(tokens), tally) for _ in range(USERS)]
        cards = readers[0].open()
        long_job = people.submit(project.ask, "shap", rows=list(range(len(table))), algorithm="sampled", walks=256)
        end = time.perf_counter() + SECONDS
        visits = [people.submit(each.browse, cards, rows, end, random.Random(k)) for k, each in enumerate(readers)]
        for visit in visits:
            visit.result()
        assert not long_job.done(), f"the long job ended early: {long_job.exception()}"
    assert not tally.errors, f"{len(tally.errors)} errors, such as {tally.errors[0]}"
    setting = f"{USERS} users for {SECONDS:g} s beside a long job, 95th percentile"
    for what, times in (("the answer and its chart", tally.main), (f"all {len(cards)} cards", tally.whole)):
        slow = float(np.percentile(times, 95))
        check = (
            f"{len(times)} new rows, no error; median {np.median(times):.2f} s; target 1 s{' (missed)' * (slow >= 1)}"
        )
        yield Line(f"Row view, {what}: {setting}", slow, check=check)
