"""One person in Chromium."""

import shutil
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import sync_playwright

from tests.serving import TOKEN

SETTLED = """() => document.querySelector('main .body > *, main .status > *')
  && !document.querySelector('.pending, [data-busy], .dash-graph--pending')
  && [...document.querySelectorAll('figure .dash-graph')].every((graph) => graph.querySelector('.main-svg'))"""


@contextmanager
def chromium():
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=found, args=["--enable-unsafe-swiftshader"])
        yield browser
        browser.close()


class Visitor:
    """`problems` collects console errors, requests to other hosts and cards that failed."""

    def __init__(self, browser, url, token=TOKEN, **options):
        self.url, self.token, self.problems = url, token, []
        self.context = browser.new_context(**{"viewport": {"width": 1440, "height": 900}} | options)
        self.context.set_default_timeout(60_000)
        self.page = self.context.new_page()
        self.page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.on("request", self._watch)

    def _watch(self, request):
        if not request.url.startswith((self.url, "data:", "blob:")):
            self.problems.append(f"outside request: {request.url}")

    def open(self, page, **params):
        self.page.goto(f"{self.url}/{page}?{urlencode(params | ({'token': self.token} if self.token else {}))}")
        return self.settle()

    def settle(self):
        """Wait until every card has been drawn."""
        for _ in range(2):  # a card that has just arrived may ask for others
            self.page.wait_for_timeout(100)
            self.page.wait_for_function(SETTLED)
        self.problems += self.page.locator(".fault").all_inner_texts()
        return self

    def card(self, name):
        return self.page.locator(f'[data-card="{name}"]')

    def click(self, text, within=None):
        (self.card(within) if within else self.page).get_by_text(text, exact=True).first.click()
        return self.settle()

    def select(self, label, option):
        self.page.locator(f'input[aria-label="{label}"]').click()
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    @property
    def params(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    @property
    def headline(self):
        return self.page.locator("main h1").first.inner_text()
