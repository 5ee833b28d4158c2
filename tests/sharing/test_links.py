"""These go through the app's own maps of routes, callbacks, cards and actions, so they cover each new one."""

import gzip
import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

import app
from components.cards import ACTIONS, CARDS, FRAME, PAGES
from explainers.registry import methods
from server.access import CALLBACKS, SHELL
from server.api import LINK_METHODS
from tests.serving import TOKEN
from tests.sharing.scenes import FEATURES, card_request, client, drawn, fitted, new_link, new_pin, rows, stored, text_of
from workspace.config import Config


@pytest.fixture(scope="module")
def flask():
    return app.build(SimpleNamespace(config=Config()), TOKEN).server


@pytest.fixture(scope="module")
def readers(server, project):
    return {kind: client(new_link(server, project, kind)["token"]) for kind in ("explore", "pins")}


@pytest.fixture(scope="module")
def callbacks(server):
    listed = server.http.get(f"{server.url}/_dash-dependencies").json()
    return [each for each in listed if not each["clientside_function"]]


def requests_to(flask, project):
    """One for each route and method."""
    for rule in flask.url_map.iter_rules():
        values = {"id": project, "project": project, "name": "row.waterfall" if "download" in rule.rule else "predict"}
        path = re.sub(r"<any\((\w+).*?>", r"\1", rule.rule)
        path = re.sub(r"<(?:\w+:)?(\w+)>", lambda part, values=values: values.get(part[1], "2"), path)
        for method in rule.methods - {"OPTIONS", "HEAD"}:
            yield rule.endpoint, method, f"{path}?project={project}&row=1"


def call(callback, project):
    """As the browser would make it, with the project wherever a value can name one."""

    def item(id, prop, value):
        id = (
            {key: "x" if isinstance(each, list) else each for key, each in json.loads(id).items()}
            if id[0] == "{"
            else id
        )
        return {"id": id, "property": prop, "value": value}

    def items(part):
        value = {"project": project, "params": {"project": project}, "startRow": 0}
        return [item(each["id"], each["property"], value) for each in callback[part]]

    outputs = [item(*each.rsplit(".", 1), None) for each in callback["output"].strip(".").split("...")]
    outputs = outputs if callback["output"].startswith("..") else outputs[0]
    return {"output": callback["output"], "outputs": outputs, "inputs": items("inputs"), "state": items("state")}


@pytest.mark.parametrize("token", [None, "wrong", "0123456789ab.wrong"])
def test_without_a_valid_token_only_the_health_check_answers(server, flask, project, callbacks, token):
    http = client(token)
    for endpoint, method, path in requests_to(flask, project):
        reply = http.request(method, server.url + path, allow_redirects=False)
        assert reply.status_code == (200 if endpoint == "/health" else 401), (method, path)
    assert len(callbacks) >= 3
    for callback in callbacks:
        assert http.post(server.url + CALLBACKS, json=call(callback, project)).status_code == 401


@pytest.mark.parametrize("kind", ["explore", "pins"])
def test_a_link_changes_nothing_and_reaches_no_other_project_on_any_route(
    server, flask, project, secret, readers, kind
):
    before, answered = [stored(server.projects.get(id).folder) for id in (project, secret)], set()
    for asked in (project, secret):
        for endpoint, method, path in requests_to(flask, asked):
            reply = readers[kind].request(method, server.url + path, json={})
            if endpoint in (*SHELL, "/health"):
                assert asked not in reply.text
            elif asked == secret or kind == "pins" or not hasattr(flask.view_functions[endpoint], "for_links"):
                assert reply.status_code in (403, 404) and "hidden" not in reply.text, (method, path, reply.text)
            elif reply.ok:
                answered.add(endpoint)
    assert kind == "pins" or answered >= {"api.run_method", "downloads.chart_numbers"}
    assert not any(each.startswith(("sharing.", "uploads.")) for each in answered)
    assert [stored(server.projects.get(id).folder) for id in (project, secret)] == before


def test_no_callback_shows_a_link_more_than_its_share(server, project, secret, readers, callbacks):
    def answers(http, asked):
        return [http.post(server.url + CALLBACKS, json=call(callback, asked)) for callback in callbacks]

    assert any("case-1" in reply.text for reply in answers(readers["explore"], project))
    assert not any("case-" in reply.text for reply in answers(readers["pins"], project))
    for http in readers.values():
        for reply in answers(http, secret):
            assert reply.status_code in (200, 204, 403) and "hidden" not in reply.text


def test_no_action_runs_for_a_link(server, flask, project, readers, callbacks):
    (callback,) = [each for each in callbacks if "acted" in each["output"]]

    def pressed(name, **arguments):
        id = {"arguments": json.dumps(arguments).encode().hex(), "card": "x", "name": name, "type": "action"}
        return call(callback, project) | {
            "inputs": [[{"id": id, "property": "n_clicks", "value": 1}]],
            "state": [[], {"id": "params", "property": "data", "value": {"project": project}}],
            "changedPropIds": [json.dumps(id, separators=(",", ":")) + ".n_clicks"],
        }

    for name in ACTIONS:
        for http in readers.values():
            assert http.post(server.url + CALLBACKS, json=pressed(name, id=project)).status_code == 403
    link = new_link(server, project)
    assert server.http.post(
        server.url + CALLBACKS, json=pressed("report.revoke", id=link["id"])
    ).ok  # it is well formed
    assert client(link["token"]).get(f"{server.url}/_dash-layout").status_code == 401


def test_a_callback_that_the_guard_cannot_read_is_refused(server, project, readers):
    request, url = card_request("row.answer", {"project": project}), server.url + CALLBACKS
    packed = {"data": gzip.compress(json.dumps(request).encode()), "headers": {"Content-Encoding": "gzip"}}
    for body in (packed, {"json": request | {"streamCancel": {}}}, {"json": [request]}, {"data": "{"}):
        assert readers["explore"].post(url, **body).status_code == 403


def test_every_card_is_closed_to_those_outside_its_audience(server, flask, project, secret, readers):
    for name, card in CARDS.items():
        audience = card.audience or PAGES[card.page or ""].audience
        assert audience == "owner" or card.page not in ("", "check", "report")
        for kind, http in readers.items():
            for asked in [secret] + [project] * (audience not in (kind, "pins")):
                body, status = drawn(http, server.url, name, project=asked, page=card.page or "row", other=secret)
                closed = "hidden" if (name in FRAME and kind == "explore") else "hidden|case-"
                assert not re.search(closed, json.dumps([body, status])), name
                if name not in FRAME:
                    assert text_of(body).strip() == card.title and "This link" in text_of(status), name


def test_a_link_does_not_show_the_training_rows_inside_a_model(server):
    table = rows()[FEATURES].select_dtypes("number").dropna()
    project = server.create(KNeighborsRegressor().fit(table + 0.25, table.iloc[:, 0]), table)
    for http, shown in ((server.http, True), (client(new_link(server, project)["token"]), False)):
        body, _ = drawn(http, server.url, "structure.exemplars", project=project)
        assert (".25" in text_of(body)) == shown


def test_a_link_to_the_pins_shows_them(server, project, readers):
    pin = new_pin(server, project, "row.waterfall", "Look here", row="7")
    body, status = drawn(readers["pins"], server.url, "present.slide", project=project, slide="99")
    assert status is None and "Look here" in text_of(body) and "case-7" in text_of(body)
    assert set(re.findall(r"case-\d+", json.dumps(body))) == {"case-7"}
    server.http.delete(f"{server.url}/api/projects/{project}/pins/{pin}")


def test_a_link_chooses_what_to_see_but_not_how_hard_to_work(server, flask, project, readers):
    def post(method, **settings):
        return readers["explore"].post(f"{server.url}/api/projects/{project}/{method}", json=settings)

    expected = fitted().predict_proba(rows()[FEATURES][:2])
    np.testing.assert_allclose(post("predict", rows=[0, 1]).json()["values"], expected, rtol=1e-9)
    for method, settings in [
        ("importance", {"repeats": 200}),
        ("shap", {"background": 100_000}),
        ("shap", {"algorithm": "exact"}),
        ("shap", {"rows": [0] * 101}),
        ("ice", {"feature": "age", "points": 500}),
        *((name, {}) for name in methods() if name not in LINK_METHODS),
    ]:
        assert post(method, **settings).status_code == 403, method


def test_a_browser_swaps_a_link_for_a_cookie_and_loses_it_when_it_is_revoked(server, project):
    link = new_link(server, project, page="row", params={"row": "5", "project": "another"})
    http = client()
    reply = http.get(f"{server.url}/{link['address']}")
    assert reply.ok and reply.url == f"{server.url}/row?row=5&project={project}"
    assert "HttpOnly" in reply.history[0].headers["Set-Cookie"]
    predict = f"{server.url}/api/projects/{project}/predict"
    assert http.post(predict, headers={"Origin": server.url}).status_code == 200
    assert http.post(predict, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert server.http.delete(f"{server.url}/api/projects/{project}/links/{link['id']}").status_code == 204
    assert http.post(predict, headers={"Origin": server.url}).status_code == 401


def test_a_loopback_server_answers_under_no_other_name(server):
    assert server.http.get(f"{server.url}/api/projects", headers={"Host": "example.org"}).status_code == 403
