"""Each empirical claim of the two papers, with the one test that the book gives it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from fcnlab import biomarkers
from fcnlab.biomarkers.edges import DISCRIMINATIVE_P
from fcnlab.data import Cohort
from fcnlab.evaluation import METRICS, Evaluation, format_interval
from fcnlab.evaluation.shuffles import site_shuffles
from fcnlab.networks import embedding_size
from fcnlab.notebook import reported
from fcnlab.notebook.chapter import Run
from fcnlab.notebook.studies import GRAPH_METHODS, NETWORK_METHODS, REMOVALS
from fcnlab.notebook.verdicts import ALPHA, Verdict, beats_shuffles, exceeds, judge, leads
from fcnlab.sweeps import embedding_sweep, shuffled_cells, sweep

NOT_MCI = Verdict("not testable: no MCI")
NOT_AAL = Verdict("not testable: other atlas")
#: Each retrains five networks, so ``quick`` makes none.
RETRAINED_SHUFFLES = 39
TOPS, HF = ["ho-fcn-tops"], ["hf-braingnn"]


class Claim(NamedTuple):
    """A claim, the chapter and heading that hold its evidence, and its verdict."""

    claim: str
    evidence: str
    verdict: Verdict


def claims_table(claims: Iterator[Claim]) -> pd.DataFrame:
    """A row per claim, indexed by its text."""
    rows = {each.claim: {"evidence": each.evidence, **each.verdict._asdict()} for each in claims}
    return pd.DataFrame(rows).T.rename_axis("claim")


def network_claims(run: Run) -> Iterator[Claim]:
    """Ho-FCN_Tops against its baselines, under k-fold cross-validation."""
    result, where = run.evaluate(NETWORK_METHODS), "07_classification#The-same-six-under-k-fold"
    yield Claim("It identifies MCI with 89% accuracy", where, _accuracy(run, result, TOPS[0]))
    for text, methods, rivals, metrics in (
        ("It beats PC and SR", TOPS, ["pc", "sr"], ["accuracy"]),
        ("It beats five baselines on seven metrics", TOPS, NETWORK_METHODS, METRICS[:7]),
        (
            "The embedding beats a plain second SR",
            ["ho-fcn-cope", *TOPS],
            ["sr-sr", "gsr-sr"],
            ["accuracy"],
        ),
        ("The shared topology helps", TOPS, ["ho-fcn-cope"], ["accuracy"]),
    ):
        yield Claim(text, where, leads(result, methods, rivals, metrics))


def setting_claims(run: Run) -> Iterator[Claim]:
    """Ho-FCN_Tops' settings: one is varied, while the others stay at the paper's best."""
    where = "08_sensitivity#Do-the-settings-matter"
    sizes = embedding_sweep(run.cohort, run.paper_cell, run.cv, run.seed)
    sizes["method"] = "m = " + sizes["m"].astype(str)
    paper_size = f"m = {embedding_size(len(run.cohort.atlas))}"
    verdict = leads(sizes, [paper_size], sizes["method"].unique())
    yield Claim("Accuracy peaks at m = 80 of 116", where, verdict)
    # The ends of the paper's grid, the favoured one first. Above 2^-2, λ₂ leaves hardly an edge.
    for text, symbol, name, exponents in (
        ("A larger λ₁ is better", "λ₁", "first", (0, -6)),
        ("A smaller λ₂ is better", "λ₂", "second", (-6, -2)),
    ):
        names = {2.0**k: f"{symbol} = 2^{k}" for k in exponents}
        cells = sweep(
            run.cohort, run.paper_cell.set_params(**{name: tuple(names)}), run.cv, run.seed
        )
        cells["method"] = cells[name].map(names)
        favoured, other = names.values()
        yield Claim(text, where, leads(cells, [favoured], [other]))


def edge_claims(run: Run) -> Iterator[Claim]:
    """Ho-FCN_Tops' edges, against shuffled labels."""
    where = "08_sensitivity#Discriminative-edges"
    edges, by_chance = biomarkers.discriminative_edges(run.cohort, run.seed, run.device)
    passing = (edges["p"] < DISCRIMINATIVE_P).sum()
    verdict = beats_shuffles("edges passing", passing, by_chance)
    yield Claim("More edges reach p < 0.0005 than chance gives", where, verdict)
    if not (about_memory := _untestable(run.cohort)):
        null = biomarkers.edges_against_shuffles(run.cohort, run.seed, run.device)[1]
        named = (edges["region_1"] + edges["region_2"]).str.contains("Hippocamp|Temporal")
        by_chance = named.sort_index().to_numpy()[np.argsort(-null)[:, :10]].sum(axis=1)
        about_memory = beats_shuffles("of the top ten", named.head(10).sum(), by_chance)
    yield Claim("The top edges touch the hippocampus or temporal lobe", where, about_memory)


def luck_claims(run: Run) -> Iterator[Claim]:
    """Ho-FCN_Tops under its own leave-one-out, against shuffled labels."""
    people, grid = run.loo_cohort, run.method(TOPS[0]).features
    for text, where, cells, shuffles in (
        (
            "Its own setting beats chance under leave-one-out",
            "08b_leave_one_out#In-favour-of-the-paper",
            run.paper_cell,
            run.pick(99, 200),
        ),
        (
            "The best cell of its grid beats chance",
            "08_sensitivity#The-lambdas",
            grid,
            run.pick(19, 99),
        ),
    ):
        best = sweep(people, cells).groupby(["first", "second"])["correct"].mean().max()
        lucky = np.nanmax(shuffled_cells(people, cells, shuffles, run.seed), axis=1)
        yield Claim(text, where, beats_shuffles("ACC", best, lucky))


def baseline_claims(run: Run) -> Iterator[Claim]:
    """HF-BrainGNN against its baselines."""
    result, where = run.evaluate(GRAPH_METHODS), "13_baselines#Is-the-difference-real"
    yield Claim("It identifies early MCI with 87% accuracy", where, _accuracy(run, result, HF[0]))
    for text, methods, rivals in (
        ("It beats all ten baselines", HF, GRAPH_METHODS),
        ("It beats Hi-GCN", HF, ["hi-gcn"]),
        ("Graph networks beat flat models", GRAPH_METHODS[4:], GRAPH_METHODS[:4]),
    ):
        yield Claim(text, where, leads(result, methods, rivals))


def part_claims(run: Run) -> Iterator[Claim]:
    """HF-BrainGNN as published against itself without one part."""
    variants = {"as published": {}, **REMOVALS}
    result = run.evaluate({name: run.variant(**changes) for name, changes in variants.items()})
    helpers = "FAR-Conv", "DF-Pool", "Integration", "The separation loss", "The consistency loss"
    for part, rival in zip(helpers, REMOVALS, strict=True):
        verdict = leads(result, ["as published"], [rival], ["auc"])
        yield Claim(f"{part} helps", "12_ablations#The-published-model-less-one-part", verdict)


def region_claims(run: Run) -> Iterator[Claim]:
    """HF-BrainGNN's regions, against those of networks trained on shuffled labels."""

    def overlap_and_matches(cohort: Cohort) -> tuple[float, float]:
        result = run.evaluate({"hf": run.variant()}, "1x5", cohort)
        shared, _ = biomarkers.fold_overlap(biomarkers.top_regions_by_fold(result, "hf"))
        top = biomarkers.core_regions(biomarkers.region_table(result, "hf", run.cerebrum))
        return shared.mean(), top["region"].isin(reported.HF_REGIONS).sum()

    recur = match = Verdict("not judged under quick")
    if run.profile == "full":
        shuffles = site_shuffles(run.cohort, RETRAINED_SHUFFLES, run.seed)
        true, *null = (overlap_and_matches(each) for each in (run.cohort, *shuffles))
        recur = beats_shuffles("shared of five", true[0], [each[0] for each in null])
        match = beats_shuffles("of the paper's ten", true[1], [each[1] for each in null])
    where = "14_biomarkers#Do-the-folds-agree"
    yield Claim("Its top regions recur across folds", where, recur)
    yield Claim(
        "They are hippocampal and default mode hubs", where, _untestable(run.cohort) or match
    )


def clinical_claims(run: Run) -> Iterator[Claim]:
    """HF-BrainGNN's two findings about MCI itself."""
    with_mmse, weaker = NOT_MCI, _untestable(run.cohort)
    if _is_mci(run.cohort):
        focus = biomarkers.focus_by_person(run.evaluate(HF), HF[0], run.cohort)
        table = biomarkers.clinical_correlations(focus, run.cohort)
        with_mmse = Verdict("not testable: no MMSE")
        if len(table) and (r := table.loc["everyone"])["score"] == "mmse":
            verdict = judge(-r["high"], -r["low"], 0)
            with_mmse = Verdict(verdict, "no link", "r with MMSE", "< 0", format_interval(r))
    if not weaker:
        edges, freedom = biomarkers.reported_edges(run.cohort), len(run.cohort) - 2
        widening = stats.t.isf(ALPHA / 2 / len(edges), freedom) / stats.t.isf(ALPHA / 2, freedom)
        verdict = judge(-edges["high"], widening * (edges["d"] - edges["low"]) - edges["d"], 0)
        least = edges.loc[edges["d"].idxmax()].rename({"d": "estimate"})
        bar = f"< 0 in all {len(edges)}"
        weaker = Verdict(verdict, "controls", "Cohen's d", bar, format_interval(least))
    yield Claim(
        "Focus rises as MMSE falls", "14b_connections#Focus-and-the-clinical-score", with_mmse
    )
    yield Claim(
        "Twelve named connections are weaker", "14b_connections#The-twelve-connections", weaker
    )


TOPS_CLAIMS = network_claims, setting_claims, edge_claims, luck_claims
HF_CLAIMS = baseline_claims, part_claims, region_claims, clinical_claims


def _is_mci(cohort: Cohort) -> bool:
    return cohort.participants["group"][cohort.labels == 1].str.contains("mci", case=False).all()


def _untestable(cohort: Cohort) -> Verdict | None:
    """Why a claim about MCI in named regions cannot be tested, if it cannot."""
    if not _is_mci(cohort):
        return NOT_MCI
    return None if set(reported.HF_REGIONS) <= set(cohort.atlas.names) else NOT_AAL


def _accuracy(run: Run, result: Evaluation, method: str) -> Verdict:
    """A new study would not hit the reported figure exactly, so the bar is ten points lower."""
    if not _is_mci(run.cohort):
        return NOT_MCI
    figure = (reported.TOPS_ACCURACY | reported.HF_TABLE_3["accuracy"].to_dict())[method]
    return exceeds("ACC", result.score(method, "accuracy"), figure - 0.1, "the paper, less 0.1")
