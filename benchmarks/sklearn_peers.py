"""The plain scikit-learn and NumPy pipeline that Ho-FCN_Tops is timed and tested against."""

import numpy as np
from scipy import stats
from sklearn.linear_model import lars_path_gram, lasso_path
from sklearn.svm import SVC


def symmetric(weights):
    return (weights + weights.mT) / 2


def worst_error(ours, exact):
    """The largest relative Frobenius error over all leading axes; empty networks must match."""
    size = np.linalg.norm(exact, axis=(-2, -1))
    return float(np.max(np.linalg.norm(ours - exact, axis=(-2, -1)) / np.maximum(size, 1e-6)))


def lars_networks(gram, lams):
    """Eq. 5 exactly, for each lambda: one homotopy per region."""
    weights, alphas = np.zeros((len(lams), *gram.shape)), np.asarray(lams) / 2
    for region in range(len(gram)):
        others = np.arange(len(gram)) != region
        knots, _, path = lars_path_gram(
            gram[others, region], gram[np.ix_(others, others)], n_samples=1,
            alpha_min=alphas.min(), method="lasso", max_iter=5000,
        )  # fmt: skip
        place = np.interp(alphas, knots[::-1], np.arange(len(knots))[::-1])
        low, high = path[:, np.floor(place).astype(int)], path[:, np.ceil(place).astype(int)]
        weights[:, others, region] = (low + place % 1 * (high - low)).T
    return symmetric(weights)


def embedding(network, size):
    """Eq. 9: E, of shape (size, regions)."""
    residual = np.eye(len(network)) - network
    return np.sqrt(len(network) / size) * np.linalg.eigh(residual @ residual.T)[1][:, :size].T


def lasso_networks(signals, lams, tol=1e-4):
    """Eq. 5 or 10 by warm-started coordinate descent on the Gram matrix; lams descending."""
    gram = signals.T @ signals
    weights, alphas = np.zeros((len(lams), *gram.shape)), np.asarray(lams) / 2 / len(signals)
    for region in range(len(gram)):
        others = np.arange(len(gram)) != region
        weights[:, others, region] = lasso_path(
            np.asfortranarray(signals[:, others]), signals[:, region].copy(), alphas=alphas,
            precompute=gram[np.ix_(others, others)], Xy=gram[others, region], tol=tol,
            max_iter=100_000, check_input=False,
        )[1].T  # fmt: skip
    return symmetric(weights)


def fista_region(grams, region, lam, lipschitz, start, steps):
    """Eq. 6 for one region: yields each iterate (people, regions), with adaptive restart."""
    weights = point = start
    momentum = 1.0
    for _ in range(steps):
        moved = point - ((grams @ point[..., None])[..., 0] - grams[:, region]) / lipschitz
        lengths = np.maximum(np.linalg.norm(moved, axis=0), 1e-30)
        new = moved * np.maximum(1 - lam / lipschitz / lengths, 0)
        new[:, region] = 0
        if np.vdot(point - new, new - weights) > 0:
            momentum = 1.0
        following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        point = new + (momentum - 1) / following * (new - weights)
        weights, momentum = new, following
        yield weights


def split_score(features, labels, train, test):
    """t-test, scaling and SVM on `train`; the scores of `test`."""
    edges, y = features[train], labels[train]
    p = np.nan_to_num(stats.ttest_ind(edges[y == 1], edges[y == 0]).pvalue, nan=1)
    kept = np.flatnonzero(p < 0.01) if p.min() < 0.01 else [p.argmin()]
    low, span = edges[:, kept].min(axis=0), np.ptp(edges[:, kept], axis=0)
    scaled = 2 * (features[:, kept] - low) / np.where(span > 0, span, np.inf) - 1
    svm = SVC(kernel="linear", C=1).fit(scaled[train], y)
    duals, projection = np.zeros(len(y)), scaled @ svm.coef_[0]
    duals[svm.support_] = svm.dual_coef_[0]
    if np.abs(duals - duals.round()).max() > 1e-9:
        return projection[test] + svm.intercept_[0]
    # With every dual at a bound, a range of biases is optimal. libsvm means to take its middle,
    # but takes an end whenever rounding leaves a dual 1e-16 short of its bound.
    slack, can_rise = 2 * y - 1 - projection[train], duals.round() < y
    return projection[test] + (slack[can_rise].max() + slack[~can_rise].min()) / 2


def inner_scores(features, labels, person):
    """Leave-one-out scores of everyone but `person`, with `person` absent."""
    rest = np.delete(np.arange(len(labels)), person)
    return np.array([split_score(features, labels, rest[rest != j], [j])[0] for j in rest])


def nested_fold(grid, labels, person):
    """One outer fold of nested leave-one-out: the chosen setting and the person's score."""
    rest = np.delete(np.arange(len(labels)), person)
    correct = [np.sum((inner_scores(edges, labels, person) > 0) == labels[rest]) for edges in grid]
    setting = int(np.argmax(correct))
    return setting, split_score(grid[setting], labels, rest, [person])[0]
