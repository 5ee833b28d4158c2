"""Dressel and Farid (2018), and Angelino and others (2018): very simple models match the COMPAS score."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from benchmarks.bench import Bench, Project
from benchmarks.subjects import public_table, saved
from benchmarks.table import Line

ON_REQUEST = True
FEATURES = ["sex", "age", "juv_fel_count", "juv_misd_count", "juv_other_count", "priors_count", "c_charge_degree"]
# The score's formula is secret, so the model is a script that reads it. Challengers may not.
SCRIPT = f"""
columns = {[*FEATURES, "decile_score"]}
classes = [0, 1]

def predict(frame):
    return (frame["decile_score"] > 4).astype(int)
"""
SETTINGS = {"without": ["decile_score"], "folds": 10}


def commercial_score(bench: Bench, table: pd.DataFrame) -> Project:
    subject = saved(None, table[[*FEATURES, "decile_score"]], table["two_year_recid"])
    script = subject.model_file.with_name("score.py")
    script.write_text(SCRIPT)
    return bench.open(replace(subject, model_file=script))


def interval(score: dict[str, float]) -> str:
    return f"{score['value']:.3f} ({score['low']:.3f} to {score['high']:.3f})"


def run(bench: Bench) -> Iterator[Line]:
    table = public_table("compas_two_years.csv")
    simpler = commercial_score(bench, table).ask("simpler", trained_on_rows=False, **SETTINGS)
    yield Line(f"COMPAS score above 4, {len(table):,} rows", check=f"accuracy {interval(simpler['model'])}")
    for each in simpler["challengers"]:
        check = f"accuracy {interval(each['score'])}, fidelity {interval(each['fidelity'])}; {each['verdict']}"
        yield Line(f"COMPAS, {each['kind']}: {', '.join(each['features'])}", check=f"{check}; {each['same_features']}")
    match = next(each for each in simpler["challengers"] if each["kind"] == "linear" and len(each["features"]) == 2)
    assert (match["features"], match["verdict"]) == (["age", "priors_count"], "matches")

    screened = table.dropna(subset="days_b_screening_arrest")
    found = commercial_score(bench, screened).ask("rule_list", **SETTINGS)
    rules = "; ".join(
        f"{' and '.join('{feature} {op} {value}'.format(**each) for each in rule['conditions'])}: {rule['decision']}"
        for rule in found["rules"]
    )
    proof = f"{'optimal' if found['optimal'] else 'not proved optimal'} among {found['candidates']} candidates"
    check = f"accuracy {found['accuracy']:.3f}, SD {found['std']:.3f}; {proof}: {rules}"
    yield Line(f"COMPAS, {len(found['rules'])} rules, {len(screened):,} rows", check=check)
    assert len(found["rules"]) <= 4
    assert abs(found["accuracy"] - 0.665) <= 0.018
