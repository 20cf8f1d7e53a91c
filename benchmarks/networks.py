"""Ho-FCN_Tops beside the scikit-learn pipeline: 137 real scans, one thread each."""

import warnings

import numpy as np
import torch
from nilearn.connectome import ConnectivityMeasure
from scipy.stats import zscore

from benchmarks import sklearn_peers as peers
from benchmarks.commands import row as against_target
from benchmarks.timing import COMPARISON_HEAD, comparison, real_scans, timed
from fcnlab import load_cohort, make_method
from fcnlab.data import flat_regions
from fcnlab.evaluation import make_splits, nested_leave_one_out
from fcnlab.networks import (
    GroupSparseRepresentation,
    SparseRepresentation,
    correlations,
    solve_path,
)
from fcnlab.networks.high_order import high_order_networks
from fcnlab.networks.penalties import GroupL21

LAMS = 2.0 ** -np.arange(7)
#: ADMM, which solves the group penalty, stops at a tolerance; the lasso is exact.
ERROR, LASSO_ERROR = 5e-3, 1e-4


def accuracy(error, bound=ERROR):
    return f"worst error {error:.1e}" + ("" if error < bound else ", **missed**")


def sparse_path(name, series):
    lams = 2.0 ** -np.arange(11)
    SparseRepresentation(device="cpu").path(series[:1], lams)  # Compiles.
    ours, seconds = timed(lambda: SparseRepresentation(device="cpu").path(series, lams), 3)
    exact, theirs = timed(lambda: [peers.lars_networks(g, lams) for g in correlations(series)])
    error = accuracy(peers.worst_error(ours, np.stack(exact, axis=1)), LASSO_ERROR)
    work = f"SR, 11 lambdas, {len(series)} {name}"
    return comparison(work, seconds, "`lars_path_gram`", theirs, 25, error)


def group_path(series, regions=range(3, 116, 15)):
    """FISTA is warm-started and told the answer, so that it stops the moment it is close enough."""
    grams = correlations(series)
    ours, seconds = timed(lambda: GroupSparseRepresentation(device="cpu").path(series, LAMS), 2)
    exact = solve_path(
        torch.tensor(grams), [GroupL21(lam, len(grams)) for lam in LAMS], 1e-6
    ).numpy()
    lipschitz = np.linalg.eigvalsh(grams).max()

    def fista():
        for region in regions:
            weights = np.zeros(grams.shape[:2])
            for lam, answer in zip(LAMS, exact[..., region], strict=True):
                iterates = peers.fista_region(grams, region, lam, lipschitz, weights, 20_000)
                limit = ERROR * np.linalg.norm(answer)
                weights = next(w for w in iterates if np.linalg.norm(w - answer) <= limit)

    theirs = timed(fista)[1] * grams.shape[1] / len(regions)
    agreement = accuracy(peers.worst_error(ours, peers.symmetric(exact)))
    row = comparison(
        "Group SR, 7 lambdas", seconds, f"FISTA, from {len(regions)} regions", theirs, 25, agreement
    )
    return row, ours, theirs


def high_order(low, people=(0, 68)):
    """The peer gets the loosest tolerance that keeps its error under the limit."""

    def ours():
        return [high_order_networks(networks, 80, LAMS, "cpu")[:, people] for networks in low]

    networks, seconds = timed(ours)
    sample = [person for networks in low for person in networks[list(people)]]
    exact = np.array(
        [peers.lars_networks(e.T @ e, LAMS) for e in (peers.embedding(h, 80) for h in sample)]
    )
    for tol in (1e-2, 3e-3, 1e-3, 3e-4, 1e-4, 3e-5, 1e-5, 1e-6):
        lasso, theirs = timed(
            lambda tol=tol: [
                peers.lasso_networks(peers.embedding(h, 80), LAMS, tol) for h in sample
            ]
        )
        if peers.worst_error(np.array(lasso), exact) < ERROR:
            break
    theirs *= low.shape[1] / len(people)
    error = peers.worst_error(np.concatenate([n.swapaxes(0, 1) for n in networks]), exact)
    peer = f"`lasso_path`, from {len(people)} people"
    return comparison(
        "Embedding + SR, 49 settings", seconds, peer, theirs, 6, accuracy(error, LASSO_ERROR)
    ), theirs


def nested(features, labels, fits=6):
    """The peer's time is scaled from a few fits of each setting."""
    n, everyone = len(labels), np.arange(len(labels))
    result, seconds = timed(lambda: nested_leave_one_out(features, labels))
    _, sample = timed(
        lambda: [
            peers.split_score(edges, labels, everyone[2 + j :], [0])
            for edges in features
            for j in range(fits)
        ]
    )
    scores = np.array(
        [
            peers.split_score(features[result.setting[i]], labels, everyone != i, [i])[0]
            for i in everyone
        ]
    )
    agreement = f"{np.sum((scores > 0) == result.predicted)} of {n} predictions"
    if len(features) <= 3:
        same = sum(peers.nested_fold(features, labels, i)[0] == result.setting[i] for i in (0, 68))
        agreement += f"; {same} of 2 choices"
    theirs = sample / fits * n * (n - 1)
    work, peer = (
        f"Nested leave-one-out, {len(features)} settings",
        f"`ttest_ind` + `SVC`, from {fits * len(features)} fits",
    )
    return comparison(work, seconds, peer, theirs, 100, agreement), seconds, theirs


def tangent(series):
    series = [scan for scan in series if not flat_regions(scan).any()]

    def ours():
        return make_method("tangent").features.fit_transform(series)

    measure = ConnectivityMeasure(kind="tangent", vectorize=True)
    vectors, seconds = timed(ours)
    theirs, slower = timed(lambda: measure.fit_transform([zscore(scan) for scan in series]))
    agreement = f"largest difference {np.abs(vectors - theirs).max():.0e}"
    return comparison("The tangent embedding", seconds, "nilearn", slower, 1, agreement)


def rows():
    cohort = real_scans()
    warnings.simplefilter("ignore")
    yield COMPARISON_HEAD
    some, rng = cohort.series[:8], np.random.default_rng(0)
    yield sparse_path("scans", some)
    yield sparse_path("scans cut to 90 volumes", [scan[:90] for scan in some])
    noisy = [scan + 0.5 * scan.std(axis=0) * rng.normal(size=scan.shape) for scan in some]
    yield sparse_path("scans plus noise, of full rank", noisy)
    row, low, fista = group_path(cohort.series)
    yield row
    row, lasso = high_order(low)
    yield row
    grid = make_method("ho-fcn-tops", profile="full", device="cpu").features
    features, estimating = timed(lambda: grid.fit_transform(cohort.series).swapaxes(0, 1))
    nested_leave_one_out(features[11:13, :20], np.arange(20) % 2)  # Compiles.
    yield nested(features[11:14], cohort.labels)[0]
    row, classifying, loop = nested(features, cohort.labels)
    yield row
    work = "Time series to Table 2's row, 49 settings"
    yield comparison(
        work, estimating + classifying, "those three", fista + lasso + loop, 150, "as above"
    )
    yield tangent(cohort.series)


def fold_rows():
    """One fold of five under the full profile, on one thread."""
    cohort = load_cohort("abide-nyu")
    [split, *_] = make_splits(cohort, "1x5")
    train, test = cohort.subset(split.train), cohort.subset(split.test)
    make_method("ho-fcn-tops").fit(test.series, test.labels)  # Compiles.
    method = make_method("ho-fcn-tops", cohort.atlas, profile="full", device="cpu")
    _, seconds = timed(lambda: method.fit(train.series, train.labels).predict(test.series))
    yield "| Work | Time | Target |\n| --- | --- | --- |"
    yield against_target("One fold of five, 49 settings, 175 people", seconds, 22.5)
