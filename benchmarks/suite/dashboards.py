"""In Chromium: from the command to the first chart, picking another row, and going back."""

import shutil
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.bench import Bench, benching, free_port, running
from benchmarks.peers import PEER_SIDE, Peer
from benchmarks.subjects import Subject, adult_forest
from benchmarks.table import Line
from tests.browser.visiting import SETTLED

SHAPASH, EXPLAINERDASHBOARD = Peer("shapash", "2.10.0"), Peer("explainerdashboard", "0.5.8")
TREES, ROWS, PICKS, STARTS = 60, 1000, 7, 3
BAR = ".js-plotly-plot .barlayer .point"
OFFLINE = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"  # so that no peer waits for a CDN

# Every side is timed inside the page, by the answers to Dash's callbacks.
WATCH = """
const watched = (window.watched = { open: 0, last: 0, asked: [], listen: () => {} });
const plain = window.fetch;
window.fetch = async (address, options) => {
  watched.open += 1;
  watched.asked.push(options?.body ?? "");
  try {
    const reply = await plain(address, options);
    watched.listen(await reply.clone().text());
    return reply;
  } finally {
    watched.open -= 1;
    watched.last = performance.now();
  }
};
"""
QUIET = "() => !watched.open && performance.now() - watched.last > 700"
PICK = """(button, marks) => new Promise((done) => {
  const start = performance.now();
  watched.listen = (text) => marks.every((mark) => text.includes(mark)) && done((performance.now() - start) / 1000);
  button.click();
})"""


def run(_: Bench) -> Iterator[Line]:
    subject = adult_forest(TREES, fitted_on=ROWS, rows=ROWS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[OFFLINE])
        starts = []
        for turn in range(STARTS):
            with _whyboard(browser, subject) as (page, seconds, server):
                starts.append(seconds)
                if turn == 0:
                    page.wait_for_function(SETTLED)
                    for _ in range(2):  # a worker starts its chores only after a rest
                        page.wait_for_timeout(2000)
                        server.settle()
                    page.locator("nav").get_by_text("Row", exact=True).click()
                    pick = _picking(page, '[aria-label="Next row"]', ["row.waterfall", '"figure"'])
                    back = _going_back(page, server)

        work = f"Command to first chart: Pipeline with a forest of {TREES} trees, {ROWS:,} rows"
        with _peer(browser, subject, SHAPASH) as (page, seconds):
            yield Line(work, statistics.median(starts), str(SHAPASH), seconds, 2, "a chart of importances on each side")
        with _peer(browser, subject, EXPLAINERDASHBOARD) as (page, seconds):
            yield Line(
                work,
                statistics.median(starts),
                str(EXPLAINERDASHBOARD),
                seconds,
                5,
                "with its interaction values turned off, which spares it minutes",
            )
            page.locator(".tab", has_text="Individual Predictions").click()
            theirs = _picking(page, '[id^="random-index-clas-button"]:visible', ["contributions-graph", '"figure"'])
        work, check = "Picking another row, until its waterfall has arrived", "Whyboard computes it on the click"
        yield Line(work, pick, str(EXPLAINERDASHBOARD), theirs, 3, check)
        yield back


@contextmanager
def _page(browser: Browser) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        context.set_default_timeout(300_000)
        context.add_init_script(WATCH)
        yield context.new_page()


@contextmanager
def _whyboard(browser: Browser, subject: Subject) -> Iterator[tuple[Page, float, Bench]]:
    with _page(browser) as page:
        start = time.perf_counter()
        with benching(subject.model_file, subject.table_file, "--target", subject.target) as server:
            project = server.http.get(f"{server.url}/api/projects").json()["projects"][0]["id"]
            page.goto(f"{server.url}/overview?project={project}&token={server.token}", wait_until="commit")
            page.wait_for_function("(bar) => document.querySelector(bar)", arg=f'[data-card="overview.drivers"] {BAR}')
            yield page, time.perf_counter() - start, server


@contextmanager
def _peer(browser: Browser, subject: Subject, peer: Peer) -> Iterator[tuple[Page, float]]:
    port, files = free_port(), (subject.model_file, subject.table_file, subject.target)
    command = [peer.python(), "-P", PEER_SIDE / "dashboards.py", peer.package, *files, str(port)]
    with _page(browser) as page:
        start = time.perf_counter()
        with running(command, port) as server:
            page.goto(server.url, wait_until="commit")
            page.wait_for_function("(bar) => document.querySelector(bar)", arg=BAR)
            yield page, time.perf_counter() - start


def _picking(page: Page, button: str, marks: list[str]) -> float:
    """The median time from a click to the answer that holds all the marks."""
    seconds = []
    for _ in range(PICKS):
        page.wait_for_timeout(200)
        page.wait_for_function(QUIET)
        seconds.append(page.locator(button).first.evaluate(PICK, marks))
    return statistics.median(seconds)


def _going_back(page: Page, server: Bench) -> Line:
    page.wait_for_function(QUIET)
    before = server.computed()
    page.evaluate(f"watched.asked = [], history.go({-PICKS - 1})")
    page.locator(f'[data-card="overview.drivers"] {BAR}').first.wait_for()
    page.wait_for_function(QUIET)
    asked = page.evaluate("watched.asked.filter(Boolean).map((body) => JSON.parse(body).outputs[0].id.card)")
    assert len(asked) == len(set(asked)), f"a card was asked for twice: {asked}"
    check = f"{len(asked)} requests for as many cards; {server.computed() - before:.2f} s of CPU in workers and hosts"
    return Line("Going back to a page already seen", check=check)
