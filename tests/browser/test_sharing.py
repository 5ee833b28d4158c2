import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.browser.visiting import Visitor
from tests.serving import ROOT, serving
from tests.sharing.scenes import fitted, free_port, rows, until

pytestmark = pytest.mark.browser
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{ {folders} access_log off; server {{ listen 127.0.0.1:{port}; {location} }} }}"""


@contextmanager
def nginx(folder, port, upstream):
    """With the block that the manual gives."""
    location = re.search("```nginx(.*?)```", (ROOT / "docs" / "hosting.md").read_text(), re.S)[1]
    folders = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        NGINX.format(folders=folders, port=port, location=location.replace("8050", str(upstream)))
    )
    with subprocess.Popen(["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            until(lambda: process.poll() is not None or (folder / "nginx.pid").exists())
            yield
        finally:
            process.terminate()


@pytest.mark.skipif(not shutil.which("nginx"), reason="nginx is not installed")
def test_behind_nginx_a_link_opens_the_exact_view_until_it_is_revoked(browser, tmp_path):
    port, upstream = free_port(), free_port()
    url = f"http://127.0.0.1:{port}/whyboard"
    with serving(tmp_path / "home", "--port", upstream, WHYBOARD_URL=url) as server, nginx(tmp_path, port, upstream):
        server.url = url
        project = server.create(fitted(), rows(), "outcome")
        owner = Visitor(browser, url).open("row", project=project, row=7, most=2).click("Share")
        assert [cookie["path"] for cookie in owner.context.cookies()] == ["/whyboard/"]
        owner.page.get_by_label("Explore the whole project").check()
        owner.click("Make the link")
        link = owner.page.get_by_label("Link", exact=True).input_value()

        reader = Visitor(browser, url, token=None)
        reader.page.goto(link)
        assert reader.settle().params == owner.params and reader.headline == owner.headline
        assert not reader.page.locator("[data-pin], [data-share], nav a[href^=report]:visible").count()
        reader.page.locator('.ag-row[row-id="2"]').first.click()
        assert reader.settle().headline.startswith("case-2")
        with reader.page.expect_download() as download:
            reader.card("row.waterfall").get_by_text("Download").click()
        assert "debt" in download.value.path().read_text()
        assert owner.problems == reader.problems == []

        owner.open("report", project=project, tab="Links").click("Revoke")
        owner.page.get_by_text("This project is not shared").wait_for()
        assert reader.page.reload().status == 401
        owner.context.close()
        reader.context.close()


def test_pins_make_a_presentation_and_lead_a_report_that_draws_offline(visitor, server, browser, tmp_path):
    project = server.create(fitted(), rows(), "outcome")
    visitor.open("importance", project=project)
    for card, note in (("importance.shap_sizes", "First <b>"), ("importance.swarm", "Second")):
        visitor.card(card).get_by_text("Pin", exact=True).click()
        visitor.page.get_by_label("What should a reader notice?").fill(note)
        visitor.click("Pin it").page.locator("dialog").wait_for(state="detached")

    page = visitor.open("report", project=project).page
    with page.expect_download() as download:
        page.get_by_text("Download the report").click()
    download.value.save_as(tmp_path / "report.html")
    visitor.click("Present")
    page.get_by_text("First <b>").wait_for()
    page.keyboard.press("ArrowRight")
    page.get_by_text("Second").wait_for()
    assert visitor.settle().params["slide"] == "2" and page.locator("main .js-plotly-plot").count() == 1
    assert not page.locator("input:visible, button:visible").count()

    offline = Visitor(browser, (tmp_path / "report.html").as_uri(), offline=True)
    offline.page.goto(offline.url)
    offline.page.wait_for_function(
        "() => [...document.querySelectorAll('.plot')].every((plot) => plot.querySelector('.trace'))"
    )
    assert offline.page.locator(".plot").count() > 5 and offline.page.locator(".note").all_inner_texts() == [
        "First <b>",
        "Second",
    ]
    assert offline.problems == []
    offline.context.close()
