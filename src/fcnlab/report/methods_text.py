"""A paper's Methods, from the run's record alone."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any

from fcnlab.data.comparison import TITLES
from fcnlab.data.covariates import FEWEST_TO_CENTRE
from fcnlab.evaluation import Evaluation, legend
from fcnlab.evaluation.differences import COMPONENT_P
from fcnlab.evaluation.metrics import MATCHED

#: A text names at most this many sites, or chosen settings.
MOST_NAMED = 4
#: What is said of the methods for which an entry of their record is true.
SAID_OF = {
    "places_threshold": "The threshold of {} was placed halfway between the two groups' mean "
    "scores, as held out within the training people.",
    "shares_features": "The shared topology of {} was estimated once, on everyone's scans and "
    "without their diagnoses, which makes the scores transductive.",
    "scores_together": "Under {}, a person's score depends on the scans of the others who are "
    "tested, though not on their diagnoses, which makes it transductive.",
    "quick": "The mark quick, on {}, stands for fcnlab's quick profile, which may search fewer "
    "settings than a method's paper does.",
    "cut off": "The training of {} was cut off by its limit of epochs in most folds.",
}


def methods_text(result: Evaluation, edges_tested: bool, explained: bool) -> list[str]:
    """The paragraphs: the people, each method, their fitting, the scores, and the findings."""
    run = result.run
    paragraphs = [
        _people(result),
        *(
            _method(name, method, run)
            for name, method in run["methods"].items()
            if "steps" in method
        ),
        _fitting(result),
        _scoring(result),
        _findings(result, edges_tested, explained),
    ]
    return list(filter(None, map(" ".join, paragraphs)))


def references(text: str) -> list[str]:
    """The works that a text cites."""
    known = tomllib.loads(files(__package__).joinpath("references.toml").read_text("utf-8"))
    return [reference for citation, reference in known.items() if citation in text]


def listed(names: Iterable[str]) -> str:
    """``a, b and c``, with each covariate by its title."""
    *first, last = [TITLES.get(name, name) for name in names] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def _people(result: Evaluation) -> Iterator[str]:
    run = result.run
    trained, *tested = (
        f"{result.titles[role]}: {legend.sizes(study, run['private'])}"
        for role, study in result.studies.items()
    )
    yield f"We classified resting-state fMRI scans from {trained}."
    yield from (f"The models were tested on {each}." for each in tested)
    yield f"The positive class was {run['groups']['patients']}."
    if atlas := run.get("atlas"):
        cited = "; Tzourio-Mazoyer et al. 2002" * (atlas in ("aal90", "aal116"))
        yield f"The atlas had {run['regions']} regions ({atlas}{cited})."
    versions = run["versions"]
    yield (
        f"We used {listed(run['methods'])}, run by fcnlab {versions.get('fcnlab', '')} with "
        f"scikit-learn {versions.get('scikit-learn', '')} (Pedregosa et al. 2011)."
    )
    if len({each["regions"] for each in run["methods"].values() if each.get("regions")}) > 1:
        yield "They did not all use the same regions, so comparing them also compares regions."


def _method(name: str, method: dict[str, Any], run: dict[str, Any]) -> Iterator[str]:
    if not method["reads_scans"]:
        read = f"read no scan, only {listed(run['differences_adjusted_for'])}"
    elif method["regions"] < run["regions"]:
        read = f"used {method['regions']} of the {run['regions']} regions"
    else:
        read = f"was given all {run['regions']} regions"
    yield f"{name} {read}. It consisted of {'; then '.join(method['steps'])}."
    if method["source_digest"]:
        yield f"It includes code of our own (SHA-256 {method['source_digest'][:12]})."
    if not method["searched"]:
        yield from ["No setting was searched."] * method["fully_described"]
        return
    grid = listed(f"{key} ({values})" for key, values in method["searched"].items())
    yield f"It chose {grid} {method['how']} within the training people."
    chosen, folds = list(method["chosen"].items()), sum(method["chosen"].values())
    if folds == 1:
        yield f"The choice was {chosen[0][0]}."
    elif folds:
        rest = sum(count for _, count in chosen[MOST_NAMED:])
        shown = chosen[:MOST_NAMED] + [("other settings", rest)] * bool(rest)
        yield f"Of {folds} folds, {'; '.join(f'{n} chose {what}' for what, n in shown)}."


def _fitting(result: Evaluation) -> Iterator[str]:
    run, methods = result.run, result.run["methods"]
    yield result.design.sentence
    transductive = [name for name, each in methods.items() if "transductive" in each["marks"]]
    yield "No test person's diagnosis entered a classifier's fit or the choice of a setting" + (
        f", but {listed(transductive)} also used test people's scans."
        if transductive
        else ", and every model was fitted on training people alone."
    )
    for entry, sentence in SAID_OF.items():
        names = [
            name for name, each in methods.items() if each.get(entry) or entry in each["marks"]
        ]
        if names:
            yield sentence.format(listed(names))
    adjusted = defaultdict(list)
    for name, method in methods.items():
        adjusted[listed(method.get("adjusts_for", run.get("adjust", ())))].append(name)
    for columns, names in adjusted.items():
        if columns:
            yield (
                f"For {listed(names)}, linear effects of {columns} were estimated in each training "
                "set, without the diagnosis, and removed from the features."
            )
    if run.get("site_adjustment"):
        yield from _sites(run["site_adjustment"])


def _sites(record: dict[str, Any]) -> Iterator[str]:
    def some(sites: Iterable[str]) -> str:
        names = sorted(sites)
        return f"{len(names)} of the {record['sites']} sites" + (
            f" ({', '.join(names)})" if len(names) <= MOST_NAMED else ""
        )

    least = f"at least {FEWEST_TO_CENTRE}"
    if record["scaled"] and record["sites"] > 1:
        yield (
            f"A site's overall scale was equalised in those folds in which it had {least} "
            f"training people, which happened for {some(record['scaled'])}."
        )
    elif record["sites"] > 1:
        yield f"No site's scale was equalised, since none had {least} training people."
    if record["centred"]:
        yield (
            f"A site that training never saw was centred on its own scans if it had {least} test "
            f"people, which happened for {some(record['centred'])}."
        )
    if untouched := len(record["untouched"]):  # Such a site may be one person, so it is not named.
        yield (
            f"No effect was removed for a site that training never saw if it had fewer than "
            f"{FEWEST_TO_CENTRE} test people, which happened for {untouched} of the "
            f"{record['sites']} sites."
        )


def _scoring(result: Evaluation) -> Iterator[str]:
    run, design = result.run, result.design
    metrics = result.metrics[~result.metrics["metric"].isin(result.concealed)]
    known = metrics.dropna(subset="estimate").set_index("metric")
    if "auc" in known.index:
        where = " at the same site" * design.by_site
        yield f"The AUC counts pairs of people whom the same model scored{where}."
    if MATCHED in known.index:
        role = "took the AUC's place" if result.main_metric == MATCHED else "is given beside it"
        columns = listed(run["matching"]["covariates"])
        yield (
            f"The matched AUC, which {role}, counts each pair by overlap weights (Li et al. 2018) "
            f"from a logistic regression of the diagnosis on {columns}, with a spline of each "
            "number. That regression was fitted once, in the people who were scored, and no "
            "classifier saw its weights. The weighted groups are worth "
            f"{known.loc[[MATCHED], 'people'].max()} people."
        )
    elif run.get("adjust"):
        yield "The scores are unmatched, so they may still owe something to the covariates."
    if known["low"].count():
        overlap = "allow for the overlap between training sets"
        yield f"The 95% intervals {'are for this one fit' if design.one_model else overlap}."
    if known["p"].count():
        tested = known["p"].dropna().index[0].replace("_", " ").replace("auc", "AUC")
        refit = "for the test people, against the same scores"
        refit = refit if design.one_model else "with the whole procedure repeated each time"
        yield (
            f"The p-value of the {tested} comes from {run['permutations']} "
            f"{legend.NULLS[run.get('null')]}, {refit}."
        )
    if result.findings and len(result.findings.no_scan):
        columns = listed(run["differences_adjusted_for"])
        if run["format"] < 3:
            columns = "whichever of site, age, sex, motion and scan length were known"
        yield (
            f"The no-scan model is a logistic regression on {columns}, in the same folds. A lead "
            "over it is measured from its score or from chance, whichever is higher."
        )


def _findings(result: Evaluation, edges_tested: bool, explained: bool) -> Iterator[str]:
    run = result.run
    if edges_tested:
        columns = listed(run["differences_adjusted_for"])
        yield (
            f"Group differences in each edge's Fisher-transformed correlation were estimated"
            f"{' in the training people' * result.design.one_model} by least squares"
            f"{f', adjusted for {columns},' * bool(columns)} with HC2 standard errors (MacKinnon "
            f"and White 1985{'; Bell and McCaffrey 2002' * (run['format'] > 2)}), and corrected "
            "for the false discovery rate (Benjamini and Hochberg 1995)."
        )
    if edges_tested and run["permutations"]:
        yield (
            f"Edges with p < {COMPONENT_P} entered a network-based statistic (Zalesky et al. 2010) "
            f"with {run['permutations']} permutations of the residuals (Freedman and Lane 1983)."
        )
    if explained:
        yield "Models were interpreted by their activation patterns (Haufe et al. 2014)."
