from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fcnlab import make_method
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import METRICS, evaluate, paired_differences
from fcnlab.notebook import Run, claims
from fcnlab.notebook.verdicts import beats_shuffles, exceeds, judge, leads


def predictions(separations, seed=0, people=200):
    rng, label = np.random.default_rng(seed), np.arange(people) % 2
    rows = pd.DataFrame({"participant_id": range(people), "repeat": 0, "label": label})
    rows["fold"] = rows.index // 2 % 5
    scores = {name: d * (label - 0.5) + rng.normal(size=people) for name, d in separations.items()}
    return pd.concat(
        rows.assign(method=n, score=s, predicted=1 * (s > 0)) for n, s in scores.items()
    )


def test_all_must_clear_the_bar_and_one_can_contradict():
    assert judge([0.1, 0.2], [0.3, 0.4], 0) == "supported"
    assert judge([0.1, -0.2], [0.3, 0.4], 0) == "inconclusive"
    assert judge([0.1, -0.2], [0.3, -0.1], 0) == "contradicted"
    assert judge([0.1, np.nan], [0.3, np.nan], 0).startswith("not judged")
    score = pd.Series({"estimate": 0.6, "low": 0.5, "high": 0.7})
    assert exceeds("ACC", score, 0.79, "the paper").verdict == "contradicted"


def test_a_row_names_the_deciding_rival_metric_and_bar():
    table = predictions({"strong": 5, "fair": 1.5, "useless": 0})
    assert leads(table, ["strong"], ["fair", "useless"])[:4] == (
        "supported",
        "fair",
        "ACC",
        "lead > 0 in all 2",
    )
    assert leads(table, ["fair"], ["strong", "useless"], ["auc"])[:3] == (
        "contradicted",
        "strong",
        "AUC",
    )


def test_contradicted_allows_for_the_comparisons_behind_it():
    rivals = {f"rival {number}": 0.5 for number in range(4)}
    table = predictions({"ours": 0.5, "better": 1.55, **rivals})
    alone = paired_differences(table, "accuracy").iloc[0]
    assert -0.05 < alone.high < 0
    assert leads(table, ["ours"], ["better"]).verdict == "contradicted"
    assert leads(table, ["ours"], ["better", *rivals], METRICS[:7]).verdict == "inconclusive"


def test_leave_one_out_and_a_cut_off_network_are_not_judged(toy_cohort):
    table = predictions({"strong": 5, "useless": 0})
    assert leads(table.assign(fold=table.index), ["strong"], ["useless"]).verdict.startswith("not")
    methods = {"ridge": "ridge", "gcn": make_method("gcn", max_epochs=2)}
    result = evaluate(toy_cohort(effect=2), methods, "1x2")
    assert leads(result, ["ridge"], ["gcn"]).verdict == "not judged: gcn cut off"


def test_shuffles_support_or_leave_open():
    null = np.linspace(0.4, 0.6, 19)
    verdicts = [beats_shuffles("ACC", observed, null).verdict for observed in (0.61, 0.6, 0.1)]
    assert verdicts == ["supported", "inconclusive", "inconclusive"]


@pytest.mark.parametrize(("effect", "verdict"), [(4, "supported"), (0, "inconclusive")])
def test_the_claims_that_need_an_mci_cohort(effect, verdict, monkeypatch):
    cohort = simulate_cohort(40, 40, effect=effect)
    kept = np.union1d(cohort.truth.regions, np.arange(0, 90, 9))
    cohort = replace(
        cohort,
        series=[scan[:, kept] for scan in cohort.series],
        atlas=cohort.atlas.subset(kept),
        participants=cohort.participants.replace({"group": {"patient": "EMCI"}}),
    )
    monkeypatch.setattr(claims, "RETRAINED_SHUFFLES", 1)
    tests = (claims.edge_claims, claims.clinical_claims)
    rows = [claim for test in tests for claim in test(Run(cohort, "quick", "cpu", 0))]
    table = claims.claims_table([*rows, *claims.region_claims(Run(cohort, "full", "cpu", 0))])
    assert not table.verdict.str.startswith("not").any()
    assert table.verdict["Twelve named connections are weaker"] == verdict
