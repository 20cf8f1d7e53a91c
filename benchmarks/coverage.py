"""How often intervals cover, and verdicts and p-values cry wolf, over many drawn cohorts."""

import warnings
from dataclasses import replace
from functools import cache
from itertools import product
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from scipy import stats

from fcnlab import biomarkers, evaluate, load_cohort, make_method
from fcnlab.classifiers.threshold import INNER_FOLDS
from fcnlab.data import simulate_cohort
from fcnlab.evaluation import METRICS, compute_metrics, paired_differences, permutation_p
from fcnlab.evaluation.metrics import HEADINGS, RATIOS
from fcnlab.evaluation.protocols import KFold, OtherStudy, Sites, Split, Splitter
from fcnlab.networks import correlations, to_edges
from fcnlab.notebook import verdicts

LINEAR_COHORTS, SLOW_COHORTS = 400, 100
#: Linear cohorts of lower numbers were seen while the rules were being chosen.
FIRST = 1000
HEAD = " | ".join(HEADINGS[metric] for metric in METRICS)


class Case(NamedTuple):
    cv: str
    signal: bool
    people: int
    share: float
    #: The sites that ABIDE's are merged into.
    sites: int = 3
    #: Whether patients come mostly from one site.
    uneven: bool = False
    #: Whether the plain model places its threshold from held-out scores, as `ridge` does.
    placed: bool = False

    def protocol(self, seed=0):
        if self.cv == "test":
            return OtherStudy(name="other")
        if self.cv == "once":
            return Splitter(name="once", shape="sites", folds=1)
        if self.cv == "site":
            return Sites(sites=self.sites, folds=self.sites)
        repeats, folds = map(int, self.cv.split("x"))
        return KFold(repeats=repeats, folds=folds, seed=seed)

    def __str__(self):
        source = "simulated" if self.signal else "shuffled ABIDE"
        return f"`{self.cv}`, {source}, {self.people} people, {self.share:.0%} patients"


MAIN = [Case(*c) for c in product(("5x5", "1x5", "site"), (0, 1), (50, 100, 200), (0.5, 0.15))]
FURTHER = {
    "`1x10`": [Case("1x10", signal, 100, 0.5) for signal in (0, 1)],
    "`3x2`": [Case("3x2", signal, 100, 0.5) for signal in (0, 1)],
    "`1x5`, 20 people": [Case("1x5", signal, 20, 0.5) for signal in (0, 1)],
    "`5x5`, 175 people, 43% patients": [Case("5x5", s, 175, 75 / 175) for s in (0, 1)],
    "`5x5`, with a placed threshold": [
        Case("5x5", signal, *size, placed=True)
        for signal, size in product((0, 1), [(175, 75 / 175), (100, 0.15)])
    ],
    "`site`, 10 sites, 400 people": [Case("site", 0, 400, 0.5, sites=10)],
    "`site`, uneven balance": [Case("site", signal, 150, 0.4, uneven=True) for signal in (0, 1)],
    "The same, with a placed threshold": [
        Case("site", signal, 150, 0.4, uneven=True, placed=True) for signal in (0, 1)
    ],
    "One fit, scored on other sites": [Case("once", signal, 200, 0.5) for signal in (0, 1)],
    "`--test`, on 30 or 100 people": [
        Case("test", *each) for each in product((0, 1), (30, 100), (0.5, 0.15))
    ],
}
SLOW = [Case("5x5", 0, 50, 0.5), Case("1x5", 1, 100, 0.15)]


@cache
def pool(signal):
    """The people that cohorts are drawn from, and their correlations."""
    cohort = simulate_cohort(2000, 2000, seed=1) if signal else load_cohort("abide")
    parts = np.array_split(np.arange(len(cohort)), 20)
    edges = [to_edges(correlations(cohort.subset(p).series)[:, :90, :90]) for p in parts]
    return cohort, np.concatenate(edges, dtype=np.float32)


def draw(case, number, labels, sites):
    """Who is in a cohort, and their labels and sites. Without signal the labels are dealt out."""
    rng = np.random.default_rng([number, case.people, case.signal, int(100 * case.share)])
    patients, who = round(case.share * case.people), []
    sites = pd.factorize(sites)[0] % case.sites
    for label, count in ((1, patients), (0, case.people - patients)):
        odds = (labels == label if case.signal else np.ones(len(labels))).astype(float)
        odds *= np.where(sites == label, 4, 1) if case.uneven else 1
        odds[who] = 0
        who += list(rng.choice(len(labels), count, replace=False, p=odds / odds.sum()))
    return np.array(who), (np.arange(case.people) < patients).astype(int), sites[who]


def drawn_cohort(case, number):
    everyone = pool(case.signal)[0]
    who, labels, _ = draw(case, number, everyone.labels, everyone.participants.site)
    cohort = everyone.subset(who)
    table = cohort.participants.assign(group=np.where(labels, "patient", "control"))
    if not case.signal:  # A clinical score that follows the dealt labels.
        table["mmse"] = np.random.default_rng(number).normal(28 - 2.5 * labels, 1.3)
    return replace(cohort, labels=labels, participants=table)


@cache
def kernels(signal):
    """Dot products of z-scored correlations: on all edges, then on six random halves of them."""
    edges = stats.zscore(pool(signal)[1])
    halves = np.random.default_rng(0).random((6, edges.shape[1])) < 0.5
    return [part @ part.T / part.shape[1] for part in (edges, *(edges[:, h] for h in halves))]


def ridge_scores(kernel, labels, train, test, penalty, follows_balance=True):
    """Ridge regression in its dual form, which is fast enough for a million folds."""
    own, target = kernel[train][:, train], 2.0 * labels[train] - 1
    means = own.mean(axis=0)
    centred = own - means - means[:, None] + means.mean() + penalty * np.eye(len(train))
    duals = np.linalg.solve(centred, target - target.mean())
    return (kernel[test][:, train] - means) @ duals + follows_balance * target.mean()


def placed_threshold(kernel, labels, train, penalty):
    """The library's rule, for that ridge."""
    folds = np.argsort(np.argsort(labels[train], kind="stable")) % INNER_FOLDS
    scores = np.empty(len(train))
    for fold in range(INNER_FOLDS):
        parts = train[folds != fold], train[folds == fold]
        scores[folds == fold] = ridge_scores(kernel, labels, *parts, penalty)
    return np.mean([scores[labels[train] == side].mean() for side in (0, 1)])


def ridge_predictions(case, number, models, labels, sites):
    who, y, site = draw(case, number, labels, sites)
    if case.cv == "test":  # Every cohort is scored by one model, fitted on other people.
        trained, known, _ = draw(case._replace(people=150, share=0.5), 10**6, labels, sites)
        free = np.setdiff1d(np.arange(len(labels)), trained)
        who, y, site = draw(case, number, labels[free], np.asarray(sites)[free])
        who, y = np.r_[trained, free[who]], np.r_[known, y]
    people = pd.DataFrame({"site": site})
    if case.cv == "test":
        splits = [Split(0, 0, np.arange(150), np.arange(150, len(who)))]
    elif case.cv == "once":
        splits = [Split(0, 0, np.flatnonzero(site == 0), np.flatnonzero(site != 0))]
    elif case.cv == "site":  # Not bundled, and also where few patients are left to train on.
        folds = [site == each for each in np.unique(site)]
        splits = [Split(0, i, np.flatnonzero(~f), np.flatnonzero(f)) for i, f in enumerate(folds)]
    else:
        splits = case.protocol(number).splits(y, people)
    tested = np.concatenate([split.test for split in splits])
    rows = pd.DataFrame([s[:2] for s in splits for _ in s.test], columns=["repeat", "fold"])
    rows = rows.assign(participant_id=tested, label=y[tested])
    if case.cv in ("site", "once"):
        rows["site"] = site[tested]
    tables = []
    for name, (kernel, penalty, follows_balance) in models.items():
        kernel, scores = kernel[np.ix_(who, who)].astype(float), []
        for _, _, train, test in splits:
            own = ridge_scores(kernel, y, train, test, penalty, follows_balance)
            if case.placed and follows_balance:
                own -= placed_threshold(kernel, y, train, penalty)
            scores += list(own)
        tables.append(rows.assign(method=name, score=scores, predicted=np.greater(scores, 0) * 1))
    return pd.concat(tables)


def all_intervals(predictions, rival, protocol):
    """Each method's intervals, and those of its difference from the rival."""
    differences = paired_differences(predictions, METRICS, protocol=protocol)
    differences = differences[differences.other == rival].assign(paired=True)
    return pd.concat([compute_metrics(predictions, protocol).assign(paired=False), differences])


def summarise(intervals, case, rival):
    """Coverage and width for each method, metric and pairing, over a case's cohorts.

    The truth is the mean over cohorts; for F1 and the predictive values, that of the four counts.
    """
    mean = intervals[~intervals.paired].pivot_table("estimate", "method", "metric")
    share = round(case.share * case.people) / case.people
    tp, tn = share * mean.sensitivity, (1 - share) * mean.specificity
    for metric in ("f1", "ppv", "npv"):
        part, whole = RATIOS[metric](tp, share - tp, 1 - share - tn, tn)
        mean[metric] = (part / whole).fillna(0)
    if not case.signal and not case.uneven:
        mean[["auc", "balanced_accuracy"]] = 0.5
    rows = []
    for (method, metric, paired), each in intervals.groupby(["method", "metric", "paired"]):
        truth = mean.loc[method, metric] - paired * mean.loc[rival, metric]
        if (printed := each.dropna(subset="low")).empty:
            continue
        covered = ((printed.low <= truth + 1e-9) & (truth - 1e-9 <= printed.high)).sum()
        needed = 2 * (printed.estimate - truth).abs().quantile(0.95)
        rows.append(
            {
                **case._asdict(),
                **{"method": method, "metric": metric, "paired": paired},
                "coverage": covered / len(printed),
                "below": stats.binom.cdf(covered, len(printed), 0.9) < 0.05,
                "width": (printed.high - printed.low).mean() / max(needed, 1e-9),
            }
        )
    return pd.DataFrame(rows)


def linear_case(case, whole, half, labels, sites):
    models = {"plain": (whole, 0.25, True), "balanced": (half, 1.0, False)}
    numbers = range(FIRST, FIRST + LINEAR_COHORTS)
    tables = (ridge_predictions(case, n, models, labels, sites) for n in numbers)
    intervals = pd.concat(all_intervals(table, "balanced", case.protocol()) for table in tables)
    return summarise(intervals, case, "balanced")


def linear_cases(cases):
    def arguments(case):
        cohort = pool(case.signal)[0]
        return case, *kernels(case.signal)[:2], cohort.labels, cohort.participants.site

    return pd.concat(joblib.Parallel(-1)(joblib.delayed(linear_case)(*arguments(c)) for c in cases))


def row(title, rows, cell):
    cells = [cell(rows[rows.metric == metric]) for metric in METRICS]
    return f"| {title} | {' | '.join(cells)} |"


def coverage_cell(rows):
    if rows.empty:
        return "none"
    lowest = f" ({100 * rows.coverage.min():.0f})" if len(rows) > 1 else ""
    text = f"{100 * rows.coverage.mean():.0f}{lowest}"
    missed = rows.below.any() or (len(rows) > 1 and rows.coverage.mean() < 0.93)
    return f"**{text}**" if missed else text


def width_cell(rows):
    widest = rows.width.max()
    text = f"{widest:.2f}" if widest < 10 else "> 10"
    return f"**{text}**" if widest > 1.6 else text


def linear_rows():
    table = linear_cases(MAIN)
    yield f"| Coverage, % | {HEAD} |\n" + "| --- " * 9 + "|"
    for cv, paired in product(("5x5", "1x5", "site"), (False, True)):
        rows = table[(table.cv == cv) & (table.paired == paired)]
        yield row(f"`{cv}`, {'difference' if paired else 'one method'}", rows, coverage_cell)
    for title, cases in FURTHER.items():
        yield row(title, linear_cases(cases), coverage_cell)
    yield f"\n| Width under `5x5`, widest case | {HEAD} |\n" + "| --- " * 9 + "|"
    repeated = table[table.cv == "5x5"]
    for title, query in {
        "Equal groups, one method": "share == 0.5 and not paired",
        "Equal groups, difference": "share == 0.5 and paired",
        "15/85, the balanced model": "share < 0.5 and method == 'balanced'",
        "15/85, the plain model": "share < 0.5 and method == 'plain' and not paired",
        "15/85, difference": "share < 0.5 and paired",
    }.items():
        yield row(title, repeated.query(query), width_cell)


def slow_cohort(cohort, case, number):
    warnings.simplefilter("ignore")
    methods = {
        "ho-fcn-tops": make_method("ho-fcn-tops", cohort.atlas, lam1=0.5),
        "hf-braingnn": make_method("hf-braingnn", cohort.atlas),
        "ridge": make_method("ridge", cohort.atlas).set_params(place_threshold=False),
    }
    result = evaluate(cohort, methods, case.cv, seed=number, n_jobs=1)
    focus = biomarkers.focus_by_person(result, "hf-braingnn", cohort)
    clinical = biomarkers.clinical_correlations(focus, cohort).rename_axis("who").reset_index()
    return all_intervals(result.predictions, "ridge", result.design), clinical


def slow_rows():
    widths, clinical = [], []
    yield f"| Coverage, % | {HEAD} |\n" + "| --- " * 9 + "|"
    for case in SLOW:
        jobs = (
            joblib.delayed(slow_cohort)(drawn_cohort(case, n), case, n) for n in range(SLOW_COHORTS)
        )
        intervals, correlations_with_score = map(
            pd.concat, zip(*joblib.Parallel(-1)(jobs), strict=True)
        )
        yield f"| *{case}* |" + " |" * 8
        for (method, paired), rows in summarise(intervals, case, "ridge").groupby(
            ["method", "paired"]
        ):
            title = f"`{method}`" + " minus `ridge`" * paired
            yield row(title, rows, coverage_cell)
            widths += [row(title, rows, width_cell)] * (case.cv == "5x5")
        for who, rows in correlations_with_score.groupby("who", sort=False):
            truth = rows.estimate.mean() * case.signal
            covered = np.mean((rows.low <= truth) & (truth <= rows.high))
            clinical.append(f"| {case} | {who} | {covered:.0%} |")
    yield f"\n| Width under `5x5` | {HEAD} |\n" + "| --- " * 9 + "|"
    yield from widths
    yield "\n| Correlation of focus with MMSE | Among | Coverage |\n| --- | --- | --- |"
    yield from clinical


def wolf_rows():
    """On shuffled labels, every finding is false."""
    warnings.simplefilter("ignore")
    everyone = pool(0)[0]
    yield "| Finding on shuffled ABIDE | Case | Cohorts | Found in |\n| --- | --- | --- | --- |"

    def rate(what, case, found):
        where = str(case).replace(" shuffled ABIDE,", "").removeprefix("``, ")
        return f"| {what} | {where} | {len(found)} | {np.mean(found):.1%} |"

    models = {f"half {i}": (kernel, 1.0, False) for i, kernel in enumerate(kernels(0)[1:])}
    for case in (Case("5x5", 0, 100, 0.5), Case("1x5", 0, 100, 0.15)):
        one, many = [], []
        for number in range(200):
            table = ridge_predictions(
                case, number, models, everyone.labels, everyone.participants.site
            )
            one.append(verdicts.leads(table, ["half 0"], ["half 1"]).verdict)
            many.append(verdicts.leads(table, ["half 0"], models, METRICS[:7]).verdict)
        for what, found in (("One comparison", one), ("35 comparisons", many)):
            yield rate(
                f"{what}: supported or contradicted", case, np.not_equal(found, "inconclusive")
            )
    for method, case in (("ridge", Case("1x5", 0, 50, 0.5)), ("sr", Case("loo", 0, 50, 0.5))):
        cohorts = (drawn_cohort(case, number) for number in range(200))
        runs = (
            evaluate(c, [method], case.cv, permutations=19, seed=n) for n, c in enumerate(cohorts)
        )
        yield rate(
            f"`{method}`: permutation p ≤ 0.05", case, [r.metrics.p.min() <= 0.05 for r in runs]
        )
    for case in (Case("", 0, 100, 0.5), Case("", 0, 50, 0.15)):
        named = [biomarkers.reported_edges(drawn_cohort(case, n)) for n in range(400)]
        missed = [np.mean((each.low > 0) | (each.high < 0)) for each in named]
        yield rate("A named connection's interval for d excludes 0", case, missed)
        yield rate(
            "Some named connection has q < 0.05", case, [e.q_named.min() < 0.05 for e in named]
        )
        cohort, rng, found = drawn_cohort(case, 0), np.random.default_rng(0), []
        for number in range(200):
            shuffled = replace(cohort, labels=rng.permutation(cohort.labels))
            edges, by_chance = biomarkers.discriminative_edges(shuffled, number)
            found.append((edges.q.min(), permutation_p((edges.p < 0.0005).sum(), by_chance)))
        yield rate("Some Ho-FCN_Tops edge has q < 0.05", case, [q < 0.05 for q, _ in found])
        yield rate("Its count of edges has p ≤ 0.05", case, [p <= 0.05 for _, p in found])
