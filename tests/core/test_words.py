import csv
import io

import pytest

from components.spreadsheets import as_csv
from components.words import aligned, capital, indefinite, number, percent, scored


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (61_400.4, "61,400"),
        (0.58, "0.58"),
        (-0.20191, "−0.202"),
        (100, "100"),
        (999.9, "1,000"),
        (3e-9, "3e−09"),
    ],
)
def test_numbers_are_rounded_as_people_write_them(value, text):
    assert number(value) == text


def test_numbers_side_by_side_share_their_decimals():
    assert aligned([0.2291, 0.03, -0.00001]) == ["0.229", "0.030", "0.000"]


def test_a_chance_is_never_rounded_to_certainty():
    assert [percent(share) for share in (0, 1e-6, 0.279, 0.99999, 1)] == ["0.0%", "<0.1%", "27.9%", ">99.9%", "100.0%"]


def test_rounding_errors_and_losses_get_no_minus_sign():
    assert (percent(-1e-17), scored("neg_mean_absolute_error", -0.142)) == ("0.0%", "0.142")


def test_names_keep_their_spelling_and_get_their_article():
    assert [capital(text) for text in ("pH rises", "x_1", "income")] == ["pH rises", "x_1", "Income"]
    names = ("SVC", "IsolationForest", "ONNX graph", "Ridge", "KNeighborsRegressor")
    assert [indefinite(name).split()[0] for name in names] == ["an", "an", "an", "a", "a"]


def test_a_spreadsheet_gets_text_as_text_and_numbers_as_numbers():
    content = as_csv({"=name": ["=1+1", "@x", "plain", -2], "n": [-1.5, 0, 1, 2]}).decode("utf-8-sig")
    lines = list(csv.reader(io.StringIO(content)))
    assert lines == [["'=name", "n"], ["'=1+1", "-1.5"], ["'@x", "0.0"], ["plain", "1.0"], ["-2", "2.0"]]
