import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

from components.words import percent
from explainers.comparison import drift, paired
from explainers.features import summarise
from tests.sharing.scenes import FEATURES, drawn, fitted, new_pin, rows, text_of


@pytest.mark.parametrize("seed", range(5))
def test_drift_is_the_kolmogorov_smirnov_distance(seed):
    rng = np.random.default_rng(seed)
    one, other = rng.normal(size=900).round(seed), rng.normal(0.2 * seed, size=700).round(seed)
    found = drift(summarise(pd.Series(one)), summarise(pd.Series(other)))
    assert found == pytest.approx(ks_2samp(one, other).statistic, abs=0.015)


def test_drift_of_words_is_the_share_that_moved():
    one, other = (summarise(pd.Series(list(letters), dtype="category")) for letters in ("aabb", "aaac"))
    assert drift(one, other) == 0.5


def test_only_keys_that_name_one_row_on_each_side_are_paired():
    assert [each.tolist() for each in paired(list("abbcd"), list("dcbae"))] == [[0, 3, 4], [3, 1, 0]]


def test_two_models_are_compared_on_rows_with_the_same_id(server, project):
    table = rows()
    other = server.create(fitted(seed=4), table[::-1], "outcome")
    chances = [model.predict_proba(table[FEATURES])[:, 1] for model in (fitted(), fitted(seed=4))]
    worst = abs(chances[0] - chances[1]).argmax()

    def said(card):
        body, status = drawn(server.http, server.url, f"compare.{card}", project=project, other=other)
        assert status is None, status
        return text_of(body)

    first_line = said("disagreement").partition("differ most on")[2].split()[:5]
    assert [first_line[k].rstrip(",") for k in (0, 1, 3)] == [
        f"case-{worst}",
        *(percent(each[worst]) for each in chances),
    ]
    assert all(
        f"{round(roc_auc_score(table['outcome'] == 'refused', each), 3):g} (" in said("performance") for each in chances
    )
    assert all(said(card) for card in ("choice", "importance", "effects", "columns"))

    pin = new_pin(server, project, "compare.importance", other=other)
    server.http.delete(f"{server.url}/api/projects/{other}")
    assert "They differ most on" in text_of(
        drawn(server.http, server.url, "present.slide", project=project, slide="99")[0]
    )
    server.http.delete(f"{server.url}/api/projects/{project}/pins/{pin}")
