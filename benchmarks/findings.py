"""Whether adjusting, testing on another study and explaining do what docs/findings.md says."""

import warnings
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
from scipy.stats import zscore
from sklearn.metrics import roc_auc_score

from benchmarks.coverage import Case, drawn_cohort, pool
from fcnlab import evaluate, load_cohort, make_method
from fcnlab.biomarkers.importance import important_edges, important_regions
from fcnlab.contract.routing import patient_scores
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import make_splits, sample_people
from fcnlab.evaluation.differences import edge_differences
from fcnlab.evaluation.shuffles import shuffle_labels
from fcnlab.methods import METHODS

MODELS = ["ridge", "svm", "random-forest", "gcn"]
PAIRS = [("NYU", "UM_1"), ("USM", "UCLA_1"), ("OHSU", "YALE"), ("PITT", "LEUVEN_2")]


def head(*titles):
    return f"| {' | '.join(titles)} |\n" + "| --- " * len(titles) + "|"


def as_diagnosis(cohort, site):
    """The cohort in which whoever comes from this site is called a patient."""
    return replace(cohort, labels=(cohort.participants.site == site).to_numpy(int))


def two_sites(first, second):
    abide = pool(0)[0]
    return as_diagnosis(abide.subset(abide.participants.site.isin([first, second])), first)


def invented_sites(number):
    """NYU's people dealt into a small site and a large one, which therefore differ in nothing."""
    nyu, rng = load_cohort("abide-nyu"), np.random.default_rng(number)
    sites = np.where(rng.permutation(len(nyu)) < 25, "small", "large")
    return as_diagnosis(replace(nyu, participants=nyu.participants.assign(site=sites)), "small")


def aucs(cohorts, adjust):
    runs = [evaluate(cohort, MODELS, "1x5", adjust=adjust) for cohort in cohorts]
    return [np.mean([run.score(model).estimate for run in runs]) for model in MODELS]


def combat_aucs(cohort):
    """The flat models on the same folds, with ComBat in place of our adjustment."""
    from combatlearn import ComBat

    methods, scores = [make_method(model, cohort.atlas) for model in MODELS[:3]], []
    edges = pd.DataFrame(methods[0].features.fit_transform(cohort.series))
    for _, _, train, test in make_splits(cohort, "1x5"):
        clean = ComBat(batch=cohort.participants.site).fit(edges.iloc[train]).transform(edges)
        clean, labels = clean.to_numpy(), cohort.labels
        models = [method.classifier.fit(clean[train], labels[train]) for method in methods]
        scores.append(
            [roc_auc_score(labels[test], patient_scores(m, clean[test], None)) for m in models]
        )
    return np.mean(scores, axis=0)


def adjust_rows():
    warnings.simplefilter("ignore")
    yield head("Mean AUC", "Adjustment", *(f"`{model}`" for model in MODELS))
    cases = {
        "The diagnosis is really site: four pairs of ABIDE's": [two_sites(*p) for p in PAIRS],
        "The same with invented sites of 25 and 150: twelve deals": list(
            map(invented_sites, range(12))
        ),
        "The planted effect of `simulated`": [load_cohort("simulated")],
        "Autism, in 400 people of ABIDE": [sample_people(pool(0)[0], 400)],
    }
    for title, cohorts in cases.items():
        rows = {"none": aucs(cohorts, []), "site": aucs(cohorts, ["site"])}
        rows["ComBat"] = np.mean(joblib.Parallel(-1)(map(joblib.delayed(combat_aucs), cohorts)), 0)
        for name, values in rows.items():
            cells = [f"{value:.2f}" for value in values] + [""] * (4 - len(values))
            yield f"| {title * (name == 'none')} | {name} | {' | '.join(cells)} |"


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
        plain, centred = (evaluate(training, models, test=other, adjust=a) for a in ([], ["site"]))
        for model in models:
            called = plain.predictions.query("method == @model").score.gt(0).mean()
            bac = [run.score(model, "balanced_accuracy").estimate for run in (plain, centred)]
            study = f"{name} ({other.labels.mean():.0%} patients) | {plain.run['shift']:.2f}"
            cells = [
                study if model == models[0] else "|",
                f"`{model}` | {plain.score(model).estimate:.2f} | {called:.0%}",
                "no classes" if np.isnan(bac[0]) else f"{bac[0]:.2f}",
                f"{bac[1]:.2f}",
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
    table = edge_differences(cohort, cohort.confounds, 39, number)
    return table.q.min() < 0.05, table.component_p.min() <= 0.05


def differences_rows():
    yield head("Case", "Cohorts", "Some edge has q < 0.05", "Some component has p ≤ 0.05")
    cases = {
        "100 people": Case("", 0, 100, 0.5),
        "50 people, 15% patients": Case("", 0, 50, 0.15),
        "150 people, patients mostly from some sites": Case("", 0, 150, 0.4, uneven=True),
    }
    for title, case in cases.items():
        jobs = (joblib.delayed(_false_findings)(drawn_cohort(case, n), n) for n in range(200))
        edge, component = np.mean(joblib.Parallel(-1)(jobs), axis=0)
        yield f"| Shuffled ABIDE, {title} | 200 | {edge:.1%} | {component:.1%} |"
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
