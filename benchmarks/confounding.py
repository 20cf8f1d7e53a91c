"""Whether the matched AUC, its interval and its test hold when the labels follow a confound."""

from dataclasses import replace
from functools import cache

import joblib
import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import rankdata

from benchmarks.coverage import kernels, pool, ridge_scores
from fcnlab.data.covariates import covariate_matrix
from fcnlab.errors import InputError
from fcnlab.evaluation import compute_metrics, permutation_p
from fcnlab.evaluation.trial import Trial

PEOPLE, COHORTS, TESTED, DRAWS = 120, 400, 300, 19
#: Cohorts of lower numbers were seen while the spline was being chosen.
FIRST = 1000


def unconfounded(people, rng):
    who = rng.choice(np.flatnonzero(people.site.isin(["NYU", "UM_1", "USM"])), PEOPLE, False)
    return who, rng.permutation(PEOPLE) % 2, {}


def follows_age(people, rng):
    who, _, _ = unconfounded(people, rng)
    age = people.age.to_numpy()[who]
    return who, rng.random(PEOPLE) < expit(-1.5 * (age - np.median(age)) / age.std()), {}


def follows_age_both_ways(people, rng):
    """The youngest and the oldest tend to be patients, by a rule that is no polynomial."""
    who, _, _ = unconfounded(people, rng)
    place = rankdata(people.age.to_numpy()[who]) / PEOPLE
    return who, rng.random(PEOPLE) < expit(8 * np.abs(place - 0.5) - 2), {}


def follows_a_cut_off(people, rng):
    who, _, _ = unconfounded(people, rng)
    is_old = rankdata(people.age.to_numpy()[who]) > 0.6 * PEOPLE
    return who, rng.random(PEOPLE) < np.where(is_old, 0.8, 0.25), {}


def leak(gap):
    def draw(people, rng):
        who, labels, _ = unconfounded(people, rng)
        return who, labels, {"mmse": rng.normal(gap * labels)}

    return draw


def uneven_sites(people, rng):
    sites = [np.flatnonzero(people.site == site) for site in ("NYU", "UM_1")]
    who = np.concatenate([rng.choice(site, PEOPLE // 2, False) for site in sites])
    return who, rng.random(PEOPLE) < np.repeat([0.8, 0.2], PEOPLE // 2), {}


def tiny_sites(people, rng):
    who = people.groupby("site").sample(7, random_state=rng).index.to_numpy()
    return who, rng.random(len(who)) < np.repeat(rng.beta(1.5, 1.5, len(who) // 7), 7), {}


def planted(people, rng):
    groups = [np.flatnonzero(people.group == group) for group in sorted(set(people.group))]
    who = np.concatenate([rng.choice(group, PEOPLE // 2, False) for group in groups])
    labels = pool(1)[0].labels[who]
    return who, labels, {"education": rng.normal(labels)}


#: How each cohort is drawn, whether the scans hold an effect, and a covariate that the model sees.
CASES = {
    "No confound": (unconfounded, 0, None),
    "The label follows age": (follows_age, 0, None),
    "It follows age both ways, which the model sees": (follows_age_both_ways, 0, "age"),
    "It follows a cut-off in age, which the model sees": (follows_a_cut_off, 0, "age"),
    "The model sees a score 1 SD apart": (leak(1), 0, "mmse"),
    "The model sees a score 2 SD apart": (leak(2), 0, "mmse"),
    "Two sites, 80% and 20% patients": (uneven_sites, 0, None),
    "20 sites of 7 people": (tiny_sites, 0, None),
    "A simulated effect, and a confound 1 SD apart": (planted, 1, None),
}


@cache
def _distances(signal):
    kernel = kernels(signal)[0]
    return kernel.diagonal()[:, None] + kernel.diagonal() - 2 * kernel


def drawn(case, number):
    """A cohort's covariates and labels, and the kernels of the three models."""
    draw, signal, seen = CASES[case]
    everyone, rng = pool(signal)[0], np.random.default_rng([number, list(CASES).index(case)])
    who, labels, invented = draw(everyone.participants, rng)
    people = everyone.participants.iloc[who].reset_index(drop=True).assign(**invented)
    # Of the scans, a trial reads only the lengths.
    stubs = [everyone.series[person][:, :2] for person in who]
    cohort = replace(everyone, series=stubs, labels=labels.astype(int), participants=people)
    linear = kernels(signal)[0][np.ix_(who, who)].astype(float)
    gaussian = np.exp(-_distances(signal)[np.ix_(who, who)].astype(float) / 2)
    if seen:
        values = rankdata(people[seen]) / len(who) - 0.5
        linear += np.outer(values, values)
        gaussian += 0.2 * np.exp(-20 * (values[:, None] - values) ** 2)
    cohort = replace(cohort, covariates=tuple(invented))
    terms = covariate_matrix(cohort.confounds, cohort.confounds)
    return cohort, {"linear": linear, "no scan": terms @ terms.T / 16, "Gaussian": gaussian}


def predictions(trial, kernel, labels):
    splits = trial.protocol.splits(labels, trial.cohort.participants)
    tested = np.concatenate([split.test for split in splits])
    scores = np.concatenate([ridge_scores(kernel, labels, *split[2:], 0.25) for split in splits])
    repeat, fold = np.array([split[:2] for split in splits for _ in split.test]).T
    columns = {"repeat": repeat, "fold": fold, "participant_id": tested, "label": labels[tested]}
    return pd.DataFrame(columns | {"score": scores, "predicted": 1 * (scores > 0)}, tested)


def adjusted_trial(cohort, cv, seed):
    """None where adjusting would be refused. The models here remove nothing from their features."""
    try:
        return Trial(cohort, None, cv, ["site"], seed)
    except InputError:
        return None


def _measure(cohort, models, number):
    if not (trial := adjusted_trial(cohort, "5x5", number)):
        return []
    rows, once = [], number < FIRST + TESTED and adjusted_trial(cohort, "1x5", number)
    for name, kernel in models.items():
        table = trial.table(predictions(trial, kernel, cohort.labels)).assign(method=name)
        scores = compute_metrics(table, trial.protocol).set_index("metric")
        rows.append(dict(scores.loc["matched_auc"], auc=scores.estimate["auc"], p=np.nan))
    if once:
        true, *null = (
            once.null_score(predictions(once, models["Gaussian"], labels))
            for labels in (cohort.labels, *once.labellings(DRAWS))
        )
        rows[-1]["p"] = permutation_p(true, null)
    return rows


def rows():
    titles = "Case", "Model", "AUC", "Matched", "Coverage", "Width", "Above 0.5", "p ≤ 0.05"
    yield f"| {' | '.join(titles)} |\n" + "| --- " * len(titles) + "|"
    for case, (_, signal, _) in CASES.items():
        jobs = (joblib.delayed(_measure)(*drawn(case, n), n) for n in range(FIRST, FIRST + COHORTS))
        table = pd.DataFrame([row for rows in joblib.Parallel(-1)(jobs) for row in rows])
        for model, own in table.groupby("method", sort=False):
            truth = own.estimate.mean() if signal and model != "no scan" else 0.5
            width = (own.high - own.low).mean() / (2 * (own.estimate - truth).abs().quantile(0.95))
            cells = [
                f"{case}{f' ({COHORTS - len(own)} refused)' * (len(own) < COHORTS)}"
                * (model == "linear"),
                model,
                f"{own.auc.mean():.2f}",
                f"{own.estimate.mean():.2f}",
                f"{((own.low <= truth) & (truth <= own.high)).mean():.1%}",
                f"{width:.1f}",
                f"{(own.low > 0.5).mean():.1%}",
                f"{(own.p.dropna() <= 0.05).mean():.1%}" if own.p.count() else "",
            ]
            yield f"| {' | '.join(cells)} |"
