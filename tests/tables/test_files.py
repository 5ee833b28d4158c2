"""Every way to save one table gives the model's own predictions, or a message that names the cause."""

import csv
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from models.description import Input
from models.errors import Refusal
from tests.tables.opened import opened
from workspace.tables import cells, files
from workspace.tables.dates import as_dates
from workspace.tables.numbers import as_numbers
from workspace.tables.reading import Reading


def text(frame, **options):
    return frame.to_csv(**{"index": False} | options)


def binary(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def zipped(content):
    def write(stream):
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("table.csv", content)

    return binary(write)


def workbook(frame):
    def write(stream):
        with pd.ExcelWriter(stream, engine="openpyxl") as book:
            pd.DataFrame({"About": ["Exported from the CRM"] * 2000}).to_excel(book, sheet_name="Notes", index=False)
            frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)

    return binary(write)


def grouped(frame, marks):
    table = str.maketrans(",.", marks)
    return frame.assign(income=frame.income.map(lambda x: f"{x:,.2f}".translate(table), na_action="ignore"))


def with_line(content, position, line):
    lines = content.splitlines()
    return "\n".join([*lines[:position], line, *lines[position:]])


VARIANTS = {
    "tabs": lambda t: text(t, sep="\t"),
    "bars": lambda t: text(t, sep="|"),
    "spaces": lambda t: text(t, sep=" ", na_rep="NA"),
    "decimal comma": lambda t: text(t, sep=";", decimal=","),
    "quoted decimal comma": lambda t: text(t, decimal=","),
    "thousands commas": lambda t: text(grouped(t, ",.")),
    "thousands points": lambda t: text(grouped(t, ".,"), sep=";", decimal=","),
    "thousands spaces": lambda t: text(grouped(t, "\xa0,"), sep=";", decimal=","),
    "currency": lambda t: text(t.assign(income="$" + grouped(t, ",.").income)),
    "windows": lambda t: text(t, lineterminator="\r\n").encode("cp1252"),
    "old mac": lambda t: text(t, lineterminator="\r"),
    "byte order mark": lambda t: text(t).encode("utf-8-sig"),
    "utf-16": lambda t: text(t, sep="\t").encode("utf-16"),
    "gzip": lambda t: gzip.compress(text(t).encode()),
    "zip": lambda t: zipped(text(t)),
    "parquet": lambda t: binary(t.astype({"city": "category", "age": "Int16"}).set_index(t.index * 7 % 121).to_parquet),
    "xlsx": workbook,
    "title": lambda t: "Customers, by age\n\n" + text(t),
    "padded title": lambda t: "Customers,,,,,,\n,,,,,,\n" + text(t),
    "separator line": lambda t: "sep=;\n" + text(t, sep=";"),
    "units": lambda t: with_line(text(t), 1, ",EUR,years,EUR,,,"),
    "gaps": lambda t: with_line(with_line(text(t), 5, "  "), 9, ",,,,,,") + "\n\n\n",
    "header again": lambda t: text(t[:50]) + text(t[50:]),
    "total and footnote": lambda t: text(t) + "Total,1,2,3,,,\n\nSource: the CRM\n",
    "index": lambda t: text(t, index=True),
    "row names of R": lambda t: text(t, index=True, index_label=False),
    "closing separator": lambda t: text(t, lineterminator=",\n").replace(",\n", "\n", 1),
    "space after comma": lambda t: text(t, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "headers": lambda t: text(t.rename(columns=lambda name: f" {name.upper().replace(' ', '_')} ")),
    "order": lambda t: text(t.iloc[:, ::-1]),
    "blank number": lambda t: text(t, na_rep=" "),
    "question mark": lambda t: text(t, na_rep="?"),
    "levels recased": lambda t: text(t.assign(city=" " + t.city.str.upper())),
    "no header": lambda t: text(t.iloc[:, 1:-1], header=False),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_models_own_predictions(tmp_path, customers, churn_model, variant):
    model, data = opened(tmp_path, churn_model, VARIANTS[variant](customers))
    np.testing.assert_allclose(model.predict(data.frame), churn_model.predict_proba(customers), rtol=1e-12)
    assert {concern.code for concern in data.report.warnings} == ({"order"} if variant == "no header" else set())


def read(tmp_path, content, inputs=(), **reading):
    (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return files.read(tmp_path / "t.csv", Reading(**reading), inputs)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}])
def test_floats_come_back_exactly(tmp_path, options):
    rng = np.random.default_rng(0)
    values = rng.normal(size=5000) * 10.0 ** rng.integers(-30, 30, 5000)
    table = read(tmp_path, text(pd.DataFrame({"a": values, "b": 1}), **options))
    assert (as_numbers(table, "a") == values).all()


def test_one_accent_late_in_a_long_file_is_read(tmp_path):
    for encoding in ("utf-8", "cp1252"):
        table = read(tmp_path, ("a,b\n" + "1,Bern\n" * 100_000 + "2,Zürich\n" + "1,Bern\n" * 777).encode(encoding))
        assert table.columns["b"][100_000].as_py() == "Zürich"


@pytest.mark.parametrize(
    ("cell", "value"),
    [("(1,200.5)", -1200.5), ("3.5-", -3.5), ("−2", -2), ("+4", 4), ("1'000.5", 1000.5), ("1E3", 1e3)],
)
def test_spellings_of_a_number(tmp_path, cell, value):
    assert as_numbers(read(tmp_path, f'a,b\n0.25,1\n"{cell}",1\n'), "a").tolist() == [0.25, value]


@pytest.mark.parametrize(
    ("content", "point", "comma"), [("a;b\n1.234;1\n", 1.234, 1234), ('a,b\n"1,234",1\n', 1234, 1.234)]
)
def test_an_ambiguous_mark_is_asked_about(tmp_path, content, point, comma):
    with pytest.raises(Refusal, match=r"row 2 .* two ways") as refusal:
        as_numbers(read(tmp_path, content + content.splitlines()[1]), "a")
    assert refusal.value.details == {"fix": "decimal"}
    assert as_numbers(read(tmp_path, content, decimal=".", header=True), "a")[0] == point
    assert as_numbers(read(tmp_path, content, decimal=",", header=True), "a")[0] == comma


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]
)
def test_spellings_of_a_date(tmp_path, spelling):
    dates = pd.to_datetime(["2024-02-01", None, "2024-01-31"])
    table = read(tmp_path, text(pd.DataFrame({"a": dates.strftime(spelling), "b": 1})))
    np.testing.assert_array_equal(as_dates(table, "a"), dates.to_numpy())


def test_an_ambiguous_date_is_asked_about(tmp_path):
    content = "a,b\n01/02/2024,1\n03/04/2024,1\n"
    with pytest.raises(Refusal, match="day or the month"):
        as_dates(read(tmp_path, content), "a")
    assert as_dates(read(tmp_path, content, day_first=True), "a")[0] == np.datetime64("2024-02-01")


def test_one_column_of_text_keeps_its_commas_and_lines(tmp_path):
    reviews = ["Good, cheap; fast", "Bad\nvery bad", "So so"] * 3
    table = read(tmp_path, text(pd.DataFrame({"review": reviews})), [Input(kind="text")])
    assert table.columns["review"].to_pylist() == reviews


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n", "no rows"),
        ("\n\n", "no rows"),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", "Row 4 .* 2 cells where 3"),
        ("a,b,c\n" + "1,2,3\n" * 9 + "\n4,5,6,7\n1,2,3\n", "Row 12 .* 4 cells where 3"),
        ('a,b,c\n1,2,3\n1,2,3\n1,2,"3\n' + "1,2,3\n" * 9, "quote"),
        ('[{"a": 1}]', "JSON"),
        (bytes(range(256)) * 9, "not a table"),
        (gzip.compress(b"a,b\n" + b"1,2\n" * 999)[:-20], "cut short"),
        (b"PAR1" + bytes(50), "cut short"),
        (b"PK\x03\x04" + bytes(50), "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook"),
        ((",".join("a" * 2002) + "\n") * 3, "2,002 columns"),
    ],
    ids=range(12),
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(Refusal, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize("pack", [gzip.compress, zipped])
def test_the_size_limit_holds_when_unpacked(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(cells, "MOST_BYTES", 1000)
    with pytest.raises(Refusal, match="Unpacked"):
        read(tmp_path, pack(b"1,2\n" * 300))


def test_the_row_limit(tmp_path):
    with pytest.raises(Refusal, match="more rows than the limit of 10,000,000"):
        read(tmp_path, binary(pd.DataFrame({"a": np.zeros(10_000_001, bool)}).to_parquet))
