"""Pins, reports, the audit log, archives and their verification."""

import hashlib
import io
import json
import re
import zipfile

import numpy as np
import pytest
import sklearn
from msgspec.structs import replace
from sklearn.ensemble import RandomForestClassifier

from components.cards import CARDS
from components.report.outline import SECTIONS
from explainers.packing import pack
from models.errors import Refusal
from models.opening import Opening
from pages.frame import import_pages
from tests.sharing.scenes import client, command, drawn, fitted, new_link, new_pin, rows, text_of
from tests.studies import study_of
from workspace import archives, audit, keeping
from workspace.cache import Cache
from workspace.preferences import Wording, prefer
from workspace.projects import Projects
from workspace.replay import read
from workspace.verification import differences, tolerance_of

MARKUP = "</script><img src=x onerror=alert(1)>"


def get(server, project, path):
    reply = server.http.get(f"{server.url}/api/projects/{project}/{path}")
    assert reply.ok, reply.text
    return reply


def import_archive(server, content):
    return server.http.post(f"{server.url}/api/imports", files={"archive": ("project.zip", content)})


def repacked(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as old:
        members = {name: old.read(name) for name in old.namelist()}
    change(members)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name, member in members.items():
            new.writestr(name, member)
    return packed.getvalue()


@pytest.fixture(scope="module")
def kept(server):
    """A project with a pin, a link and a report."""
    id = server.create(fitted(RandomForestClassifier(5, max_depth=4, random_state=0)), rows(), "outcome")
    prefer(server.projects.get(id), wording={"debt": Wording(name=f"Debt {MARKUP}")}, threshold=0.4)
    new_pin(server, id, "row.waterfall", MARKUP, row="3", unread="x")
    new_link(server, id)
    get(server, id, "report.html")
    return id


@pytest.fixture(scope="module")
def archive(server, kept):
    return get(server, kept, "archive.zip").content


def test_a_pin_outlives_new_preferences_another_reading_and_the_cache(server):
    project = server.projects.get(server.create(fitted(seed=2), rows(), "outcome"))
    pin = new_pin(server, project.id, "row.waterfall", row="3")

    def shown():
        return [
            drawn(server.http, server.url, card, project=project.id, row="3")
            for card in ("present.slide", "row.waterfall")
        ]

    slide, live = shown()
    assert slide[1] is None and "case-3" in text_of(slide[0])
    prefer(project, wording={"debt": Wording(name="Owed")}, groups={"place": ("town", "age")}, threshold=0.9)
    assert shown()[0] == slide and shown()[1] != live
    project.change(reading=replace(project.manifest.reading, target="no such column"))
    Cache(server.home / "cache", 4096).evict(project.id)
    assert drawn(server.http, server.url, "present.slide", project=project.id) == slide

    assert list((project.folder / keeping.RESULTS).iterdir())
    server.http.delete(f"{server.url}/api/projects/{project.id}/pins/{pin}")
    assert not list((project.folder / keeping.RESULTS).iterdir())


@pytest.mark.parametrize("card", ["report.listed_links", "home.projects", "frame.page", "present.slide", "nothing"])
def test_only_cards_that_explain_can_be_pinned(server, project, card):
    assert server.post(project, "pins", card=card).status_code == 422


def test_the_report_leads_with_pins_keeps_text_as_text_and_is_stored_once(server, kept):
    reply = get(server, kept, "report.html")
    page = reply.text.partition("<body")[2].rpartition("<script>")[0]
    headings = re.findall("<h2>(.*?)</h2>", page)
    assert headings == ["The question", "Pinned views", *SECTIONS, "What the evidence does not establish", "The record"]
    assert "<img src=x" not in page and "&lt;/script&gt;&lt;img src=x" in page and page.count("</script>") == 1
    assert not re.search(r"href=|src=\"(?!data:)|kept by another version|Error:", page)
    assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
    manifest = server.projects.get(kept).manifest
    assert manifest.data.sha256 in page and "threshold 0.4" in page

    (report,) = server.projects.get(kept).document(keeping.Reports).reports
    assert report.pins[0].view.params == {"project": kept, "row": "3"}
    assert get(server, kept, f"reports/{report.id}.html").content == reply.content


def test_the_outline_names_cards_that_exist():
    import_pages()
    assert all(CARDS[name].pinnable for names in SECTIONS.values() for name in names.split())


def test_the_command_writes_the_report_without_a_server(server, kept, tmp_path):
    done = command(server.home, "report", kept, "--out", tmp_path / "report.html")
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "report.html").read_bytes() == get(server, kept, "report.html").content


def test_a_record_holds_all_that_it_takes_to_compute_the_result_again(server, kept):
    shown = server.run(kept, "shap", rows=[4], background=7, seed=11)
    link = new_link(server, kept, label="the board")
    client(link["token"]).post(f"{server.url}/api/projects/{kept}/predict", json={"rows": [9], "threshold": 0.7})
    server.run(kept, "shap", rows=[4], background=7, seed=11)
    *_, record, guest = map(json.loads, get(server, kept, "audit.jsonl").text.splitlines())

    project = server.projects.get(kept)
    model, data = (hashlib.sha256(file.read_bytes()).hexdigest() for file in (*project.model_files, project.data_file))
    assert (record["models"], record["data"]) == ({"model.joblib": model}, data)
    assert (record["background"], record["seed"], record["threshold"]) == (shown["background"], 11, 0.4)
    assert record["runtime"]["scikit-learn"] == sklearn.__version__ and record["shown_to"] == "owner"
    assert server.run(kept, record["method"], **record["settings"]) == shown
    assert (guest["shown_to"], guest["threshold"]) == (f"link {link['id']} the board", 0.7)


def test_a_record_that_was_cut_short_harms_no_other(server, kept, tmp_path):
    record = audit.latest(server.projects.get(kept), 1)[0]
    (tmp_path / audit.LOG).write_bytes(b'\n{"at":"20')
    audit.append(tmp_path, [record])
    assert list(audit.parsed((tmp_path / audit.LOG).read_bytes().splitlines())) == [record]


def test_an_import_brings_no_interpreter_trust_link_or_stray_file(server, kept, archive):
    links = (server.projects.get(kept).folder / "links.json").read_bytes()
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        assert "links.json" not in opened.namelist()

    def edit(members):
        for name in ("manifest.json", "pins.json"):
            members[name] = members[name].replace(b'"python": null', b'"python": "/no/python"')
            members[name] = members[name].replace(b'"trusted": false', b'"trusted": true')
            assert b"/no/python" in members[name]
        members |= {"links.json": links, "../stray.json": b"{}", "cache/cache.db": b"x", "model/extra.py": b"x"}

    reply = import_archive(server, repacked(archive, edit))
    assert reply.status_code == 201, reply.text
    copy = server.projects.get(reply.json()["id"])
    assert copy.id != kept and copy.manifest.opening == Opening()
    assert all(each.manifest.opening == Opening() for view in keeping.views(copy) for each in view.sources.values())
    names = {path.name for path in (*copy.folder.rglob("*"), *copy.folder.parent.iterdir())}
    assert not names & {"links.json", "stray.json", "cache", "extra.py"}
    assert next(audit.parsed((copy.folder / audit.LOG).read_bytes().splitlines())).imported
    assert "Unverified" in text_of(drawn(server.http, server.url, "present.slide", project=copy.id)[0])
    assert "Unverified" in get(server, copy.id, f"reports/{copy.document(keeping.Reports).reports[0].id}.html").text


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda members: members.pop("manifest.json"), "manifest"),
        (lambda members: members.pop("model/model.joblib"), "model.joblib"),
        (lambda members: members.update({"data/rows.csv": b"a\n1\n"}), "not the file that was exported"),
        (lambda members: members.update({"pins.json": b'{"pins": 3}'}), "pins.json"),
        (lambda members: members.update({f"results/{'0' * 64}": b"x"}), "not the one that was exported"),
        (lambda members: members.update({"brief.json": bytes((64 << 20) + 1)}), "limit of 64 MiB"),
        (
            lambda members: members.update({"manifest.json": members["manifest.json"].replace(b"rows.csv", b"../r")}),
            "name",
        ),
        (
            lambda members: members.update({"manifest.json": members["manifest.json"].replace(b": 1,", b": 2,", 1)}),
            "newer",
        ),
    ],
)
def test_a_damaged_archive_is_refused_and_leaves_nothing(archive, tmp_path, edit, cause):
    with pytest.raises(Refusal, match=cause):
        archives.restore(Projects(tmp_path), io.BytesIO(repacked(archive, edit)))
    assert not [path for path in tmp_path.iterdir() if path.name != ".lock"]


def test_what_is_no_archive_is_refused(server, archive):
    for content in (b"not a zip", archive[:-40]):
        reply = import_archive(server, content)
        assert reply.status_code == 422 and "not a project archive" in reply.text


def test_verify_confirms_true_results_and_names_a_changed_one(archive, tmp_path):
    copy = archives.restore(Projects(tmp_path / "projects"), io.BytesIO(archive))
    (true,) = [each for each in next(keeping.views(copy)).results if each.method == "shap"]
    result = read(copy, true)
    content = pack(replace(result, values=result.values + 1e-7))
    forged = replace(true, file=hashlib.sha256(content).hexdigest())
    keeping.add_pin(copy, replace(next(keeping.views(copy)), results=(forged,)), {forged.file: content}, "")

    done = command(tmp_path, "verify", copy.id)
    assert done.returncode == 1, done.stderr
    (line,) = [line for line in done.stdout.splitlines()[:-1] if not line.startswith("verified")]
    assert line.startswith("differs") and "values differs by up to 1e-07" in line
    states = {
        (each.file == forged.file, each.state) for view in keeping.views(copy) for each in view.results if each.file
    }
    assert states == {(True, "differs"), (False, "verified")}


def test_differences_allow_rounding_and_nothing_else():
    one = {"values": np.array([1e6, np.nan, 0.0]), "rows": np.array([10**10]), "names": ("a",), "error": None}
    assert not list(differences(one, one | {"values": np.array([1e6 + 1e-4, np.nan, 1e-10])}, 1e-9))
    for change in (
        {"values": np.array([1e6, 0, 0.0])},
        {"values": np.array([1e6, np.nan, 1e-8])},
        {"values": np.zeros(2)},
        {"rows": np.array([10**10 + 1])},
        {"names": ("b",)},
        {"error": np.zeros(3)},
    ):
        (found,) = differences(one, one | change, 1e-9)
        assert found.startswith(*change)


@pytest.mark.parametrize(("kind", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-5)])
def test_a_float32_model_gets_the_wider_tolerance(kind, tolerance):
    from sklearn.linear_model import LinearRegression

    X = rows()[["debt", "age"]].astype(kind)
    assert tolerance_of(study_of(LinearRegression().fit(X, X["debt"] ** 2), X)) == tolerance


def test_deleting_a_project_deletes_its_cached_results(server):
    id, entries = server.create(fitted(seed=3), rows(), "outcome"), Cache(server.home / "cache", 4096).entries

    def cached():
        return [key for key in entries if entries.get(key, tag=True)[1] == id]

    assert cached()
    assert server.http.delete(f"{server.url}/api/projects/{id}").status_code == 204
    assert not cached() and not list(server.projects.folder.glob(f"*{id}*"))
