"""Whether adjusting, testing on another study and explaining do what docs/findings.md says."""

import warnings
from dataclasses import replace
from functools import partial
from itertools import islice

import joblib
import numpy as np
import pandas as pd
from scipy.stats import zscore
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Binarizer

from benchmarks import confounding
from benchmarks.coverage import Case, drawn_cohort, pool
from fcnlab import evaluate
from fcnlab.biomarkers.importance import important_edges, important_regions
from fcnlab.data import simulate_cohort
from fcnlab.evaluation.differences import edge_differences
from fcnlab.evaluation.shuffles import shuffle_labels
from fcnlab.method import Method
from fcnlab.methods import METHODS
from fcnlab.networks import Correlation, Edges

ADJUSTED_COHORTS = 5


def head(*titles):
    return f"| {' | '.join(titles)} |\n" + "| --- " * len(titles) + "|"


def confounded(case, number):
    """A cohort of `benchmarks.confounding` with its whole scans."""
    cohort, everyone = confounding.drawn(case, number)[0], pool(confounding.CASES[case][1])[0]
    places = pd.Index(everyone.participants.participant_id).get_indexer(
        cohort.participants.participant_id
    )
    return replace(cohort, series=[everyone.series[place] for place in places])


def adjust_rows():
    warnings.simplefilter("ignore")
    thresholded = make_pipeline(Correlation(np.arange(90)), Edges(), Binarizer(threshold=0.6))
    forest = Method(thresholded, RandomForestClassifier(random_state=0))
    models = {"`ridge`": "ridge", "`svm`": "svm", "A forest on thresholded edges": forest}
    yield head("Case", "Model", "AUC", "AUC, adjusted", "Matched AUC, adjusted")
    for title, case, column in (
        ("No disease; an invented score 1 SD apart", "The model sees a score 1 SD apart", "mmse"),
        ("No disease; an invented score 2 SD apart", "The model sees a score 2 SD apart", "mmse"),
        ("No disease; the label follows age", "The label follows age", "age"),
        ("No disease; sites with 80% and 20%", "Two sites, 80% and 20% patients", "site"),
        ("No disease; 20 sites of 7 people", "20 sites of 7 people", "site"),
        (
            "A simulated effect, and a confound",
            "A simulated effect, and a confound 1 SD apart",
            "education",
        ),
    ):
        drawn = (confounded(case, number) for number in range(100))
        allowed = (each for each in drawn if confounding.adjusted_trial(each, "1x5", 0))
        cohorts = list(islice(allowed, ADJUSTED_COHORTS))
        plain, adjusted = (
            [evaluate(c, models, "1x5", adjust=a) for c in cohorts] for a in ([], [column])
        )
        for name in models:
            scores = (plain, "auc"), (adjusted, "auc"), (adjusted, "matched_auc")
            means = [
                np.mean([r.score(name, metric).estimate for r in runs]) for runs, metric in scores
            ]
            cells = [title * (name == "`ridge`"), name, *(f"{mean:.2f}" for mean in means)]
            yield f"| {' | '.join(cells)} |"


def transfer_rows():
    """ABIDE's first sites train; each other site, and USM's scans altered, is the other study."""
    warnings.simplefilter("ignore")
    abide, rng = pool(0)[0], np.random.default_rng(0)
    sites, models = abide.participants.site, ["ridge", "tangent", "recommended"]
    training = abide.subset(sites.isin(["NYU", "UM_1", "UCLA_1", "PITT"]))
    others = {site: abide.subset(sites == site) for site in ("USM", "YALE", "KKI", "STANFORD")}

    def with_global(scan):
        shared = np.convolve(rng.normal(size=len(scan)), np.hanning(5), "same")
        return scan + 0.6 * scan.std(axis=0) * zscore(shared)[:, None]

    def with_noise(scan):
        return scan + 0.7 * scan.std(axis=0) * rng.normal(size=scan.shape)

    for name, alter in {"a global signal": with_global, "white noise": with_noise}.items():
        others[f"USM, plus {name}"] = replace(
            others["USM"], series=list(map(alter, others["USM"].series))
        )
    yield head("Other study", "Shift", "Method", "AUC", "Called patients", "BAC", "BAC, centred")
    for name, other in others.items():
        plain = centred = evaluate(training, models, test=other)
        if can_centre := not plain.run["matching"]["why"]:
            centred = evaluate(training, models, test=other, adjust=["site"])
        for model in models:
            called = plain.predictions.query("method == @model").score.gt(0).mean()
            bac = [run.score(model, "balanced_accuracy").estimate for run in (plain, centred)]
            study = f"{name} ({other.labels.mean():.0%} patients) | {plain.run['shift']:.2f}"
            cells = [
                study if model == models[0] else "|",
                f"`{model}` | {plain.score(model).estimate:.2f} | {called:.0%}",
                "no classes" if np.isnan(bac[0]) else f"{bac[0]:.2f}",
                f"{bac[1]:.2f}" if can_centre else "refused",
            ]
            yield f"| {' | '.join(cells)} |"


def explained_rows():
    warnings.simplefilter("ignore")
    cohort, names = simulate_cohort(), [name for name in METHODS if name != "confounds"]
    planted = set(map(frozenset, cohort.truth.edges.tolist()))
    runs = [evaluate(each, names, "1x5") for each in (cohort, shuffle_labels(cohort, 0))]
    titles = (
        "AUC",
        "Planted edges in its top 24",
        "Planted regions in its top 10",
        "Stability of its top 10 edges",
    )
    yield head("Method", *titles)
    for name in names:
        cells = []
        for run in runs:
            patterns = run.findings.importances[name]
            edges, regions = (
                f(patterns, cohort.atlas) for f in (important_edges, important_regions)
            )
            hits = sum(
                frozenset(pair) in planted for pair in edges[["first", "second"]].to_numpy()[:24]
            )
            found = np.isin(regions.index[:10], cohort.truth.regions).sum()
            cells.append(
                [
                    f"{run.score(name).estimate:.2f}",
                    hits,
                    found,
                    f"{edges.stability[:10].mean():.2f}",
                ]
            )
        yield (
            f"| `{name}` | " + " | ".join(f"{a} / {b}" for a, b in zip(*cells, strict=True)) + " |"
        )


def _false_findings(cohort, number):
    """Whether anything is tested, and whether an edge and a component then pass."""
    table = edge_differences(cohort, cohort.confounds, 39, number)
    if table.empty:
        return False, False, False
    return True, table.q.min() < 0.05, table.component_p.min() <= 0.05


def _uneven_sites(number):
    """Up to six of ABIDE's sites, of 2 to 40 people, of whom none to all are called patients."""
    rng, abide, who, labels = np.random.default_rng(number), pool(0)[0], [], []
    sites = abide.participants.site.to_numpy()
    for site in rng.choice(np.unique(sites), rng.integers(1, 7), replace=False):
        people = rng.permutation(np.flatnonzero(sites == site))[: rng.choice([2, 5, 10, 20, 40])]
        who += list(people)
        labels += list(rng.random(len(people)) < rng.choice([0, 0.05, 0.2, 0.5, 0.8, 0.95, 1]))
    return replace(abide.subset(who), labels=np.array(labels, int))


def differences_rows():
    yield head("Case", "Cohorts tested", "Some edge has q < 0.05", "Some component has p ≤ 0.05")
    cases = {
        "100 people": Case("", 0, 100, 0.5),
        "50 people, 15% patients": Case("", 0, 50, 0.15),
        "150 people, patients mostly from some sites": Case("", 0, 150, 0.4, uneven=True),
    }
    draws = {title: (partial(drawn_cohort, case), 200) for title, case in cases.items()}
    draws["1 to 6 sites of 2 to 40 people, each with 0 to 100% patients"] = _uneven_sites, 600
    for title, (draw, count) in draws.items():
        jobs = (joblib.delayed(_false_findings)(draw(n), n) for n in range(count))
        tested, edge, component = np.sum(joblib.Parallel(-1)(jobs), axis=0)
        shares = f"{edge / tested:.1%} | {component / tested:.1%}"
        yield f"| Shuffled ABIDE, {title} | {tested} of {count} | {shares} |"
    cohort = simulate_cohort()
    table = edge_differences(cohort, cohort.confounds, 199)
    first, second = np.triu_indices(len(cohort.atlas), 1)
    planted = set(map(frozenset, cohort.truth.edges.tolist()))
    is_planted = np.array([frozenset(pair) in planted for pair in zip(first, second, strict=True)])
    cells = [
        f"{np.sum(hit & is_planted)} of {len(planted)} planted, among {hit.sum()}"
        for hit in (table.q < 0.05, table.component_p <= 0.05)
    ]
    yield f"| `simulated` | 1 | {' | '.join(cells)} |"
