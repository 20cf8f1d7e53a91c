"""Everything in a run's ``report/``."""

import re
from base64 import b64encode
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from fcnlab.biomarkers.importance import important_edges, important_regions, named_edges
from fcnlab.data import Atlas
from fcnlab.data.disclosure import FEWEST, left_out
from fcnlab.errors import InputError
from fcnlab.evaluation import Evaluation
from fcnlab.evaluation.findings import Findings
from fcnlab.evaluation.migration import reportable
from fcnlab.report import figures, tables
from fcnlab.report.brainnet import edge_file, node_file
from fcnlab.report.latex import latex
from fcnlab.report.methods_text import listed, methods_text, references
from fcnlab.runtime.writing import FOR_EXCEL, file_names, replacing, to_csv

GROUPS, ROC = "group-differences", "roc"
LEVEL = 0.05


class Explained(NamedTuple):
    """One method's edges and regions, strongest first, and the stem of its files."""

    stem: str
    edges: pd.DataFrame
    regions: pd.DataFrame
    above_chance: bool


def write_report(folder: str | Path) -> list[Path]:
    """Write ``report/`` inside a run's folder, from what the run saved; return the files."""
    report = Report(*_without_blind_methods(Evaluation.load(folder)))
    out, private = Path(folder, "report"), report.result.run["private"]
    out.mkdir(0o700 if private else 0o777, exist_ok=True)
    # An earlier report of this run may have shown what this one does not.
    for name in (f"{GROUPS}.csv", f"{GROUPS}.edge", f"{GROUPS}.node", f"{ROC}.svg", f"{ROC}.pdf"):
        (out / name).unlink(missing_ok=True)
    for name, content in report.files.items():
        with replacing(out / name, private) as file:
            file.write(content.encode() if isinstance(content, str) else content)
    return sorted(out / name for name in report.files)


class Report:
    """A run's tables, figures and findings, and the ``files`` that hold them, by name."""

    def __init__(self, result: Evaluation, omitted: str) -> None:
        self.result, self.files = result, dict[str, str | bytes]()
        self.tables: dict[str, tables.Table] = {}
        self.drawings: dict[str, figures.Drawing] = {}
        self.explained: dict[str, Explained] = {}
        self.edges = self.found = pd.DataFrame()
        self._add_scores(omitted)
        if findings := result.findings:
            if result.run["format"] < 3:
                findings = reportable(findings, result.run["private"])
            self._add_table("table-1", tables.table_one(result, findings))
            self._add_group_differences(findings)
            self._add_patterns(findings)
        self.methods = methods_text(result, bool(len(self.edges)), bool(self.explained))
        self.references = references(" ".join([*self.methods, result.protocol]))
        self.files["methods.txt"] = "\n\n".join([*self.methods, *self.references]) + "\n"
        self.files["index.html"] = self._page()

    def _add_scores(self, omitted: str) -> None:
        result = self.result
        scores, cautions = tables.scores(result, omitted), " ".join(result.cautions)
        reasons = "; ".join(filter(None, result.metrics["why"].unique()))
        remarks = {
            name: text for name, text in {"why": reasons, "cautions": cautions}.items() if text
        }
        self._add_table("scores", scores, scores.cells.replace("–", "").assign(**remarks), cautions)
        further = list(result.columns(tables.FURTHER).values())
        self.tables["scores"] = scores._replace(cells=scores.cells.drop(columns=further))
        pairs = tables.paired(result)
        self._add_table("differences", tables.differences(result, pairs), pairs)
        self.tables["confusion"] = tables.confusion(result)
        has_auc = result.metrics.loc[
            result.metrics["metric"] == result.main_metric, "estimate"
        ].count()
        if has_auc and result.main_metric not in result.concealed:
            self._add_drawing(ROC, figures.roc(result))

    def _add_group_differences(self, findings: Findings) -> None:
        atlas, names = findings.atlas, self.result.run["groups"]
        tests = findings.differences.filter(
            ["difference", "t", "p", "q", "component", "component_p"]
        )
        edges = named_edges(atlas).join(tests, how="inner")
        self.edges = edges.sort_values("p", kind="stable")
        self.found = found = self.edges[self.edges["q"] < LEVEL]
        if len(edges):
            minus = f"{names['patients']} minus {names['controls']}"
            self._add_csv(GROUPS, self.edges.assign(contrast=minus))
            degrees = pd.concat([found["first"], found["second"]]).value_counts()
            self._add_brainnet(GROUPS, found["t"].reindex(edges.index).to_numpy(), degrees, atlas)
        if len(found):
            caption = (
                f"The {min(len(found), figures.DRAWN)} edges of smallest p among those with "
                f"q < {LEVEL}. Blue ones are lower in {names['patients']}, and the others higher."
            )
            self._add_drawing(GROUPS, figures.brain(found, "t", atlas, caption))

    def _add_patterns(self, findings: Findings) -> None:
        atlas, patients = findings.atlas, self.result.run["groups"]["patients"]
        stems = file_names([GROUPS, ROC, *findings.importances])[2:]
        for stem, (name, patterns) in zip(stems, findings.importances.items(), strict=True):
            edges = important_edges(patterns, atlas).join(self.edges["q"])
            regions = important_regions(patterns, atlas)
            self.explained[name] = Explained(stem, edges, regions, self._is_above_chance(name))
            self._add_csv(f"{stem}-edges", edges)
            self._add_csv(f"{stem}-regions", regions)
            self._add_brainnet(stem, patterns.mean(axis=0), regions["importance"], atlas)
            if self.explained[name].above_chance and edges["pattern"].any():
                caption = (
                    f"The {min(len(edges), figures.DRAWN)} edges with the strongest pattern under "
                    f"{name}. Blue ones are lower in those whom it calls {patients}, and the "
                    "others higher."
                )
                self._add_drawing(stem, figures.brain(edges, "pattern", atlas, caption))

    def _is_above_chance(self, name: str) -> bool:
        """By the permutation test if it has enough shuffles to pass, and else by the interval."""
        result = self.result
        if result.main_metric in result.concealed:
            return False
        p = result.metrics.loc[result.metrics["method"] == name, "p"].min()
        if pd.notna(p) and 1 / (result.run["permutations"] + 1) <= LEVEL:
            return p <= LEVEL
        return result.score(name)["low"] > 0.5

    def _add_table(
        self, stem: str, table: tables.Table, sheet: pd.DataFrame | None = None, cautions: str = ""
    ) -> None:
        self.tables[stem] = table
        self._add_csv(stem, table.cells if sheet is None else sheet)
        notes = f"{table.notes} {cautions}".strip()
        self.files[f"{stem}.tex"] = latex(table.cells, table.caption, notes)

    def _add_csv(self, stem: str, table: pd.DataFrame) -> None:
        text = to_csv(table)
        self.files[f"{stem}.csv"] = text if text.isascii() else FOR_EXCEL + text

    def _add_drawing(self, stem: str, drawing: figures.Drawing) -> None:
        self.drawings[stem] = drawing
        self.files |= {f"{stem}.{suffix}": drawing.formats[suffix] for suffix in figures.VECTOR}

    def _add_brainnet(self, stem: str, edges: np.ndarray, sizes: pd.Series, atlas: Atlas) -> None:
        self.files[f"{stem}.edge"] = edge_file(edges)
        if atlas.has_coordinates:
            self.files[f"{stem}.node"] = node_file(atlas, sizes)

    def _page(self) -> str:
        """One page that shows everything without any other file, and links to them."""
        environment = Environment(
            loader=PackageLoader("fcnlab.report", ""),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
        )
        environment.filters |= {"cell": _cell, "listed": listed, "components": tables.components}
        environment.filters["base64"] = lambda data: b64encode(data).decode()
        result, run = self.result, self.result.run
        return environment.get_template("page.html").render(
            vars(self), run=run, fewest=FEWEST, left_out=left_out(result.excluded, run["private"])
        )


def _without_blind_methods(result: Evaluation) -> tuple[Evaluation, str]:
    """Drop a saved ``confounds`` that had no covariate: its scores follow the folds alone."""
    blind = []
    for name, rows in result.predictions.groupby("method", sort=False):
        folds = rows.groupby(["repeat", "fold"])["label"]
        make_up = [folds.transform("sum"), folds.transform("size")]
        spread = rows["score"].groupby(make_up).agg(lambda scores: scores.max() - scores.min())
        if not result.run["methods"][name]["reads_scans"] and spread.max() < 1e-9:
            blind.append(str(name))
    methods = {name: each for name, each in result.run["methods"].items() if name not in blind}
    if not methods:
        raise InputError(f"{', '.join(blind)} had nothing to read, so there is nothing to report.")
    kept = result.predictions[result.predictions["method"].isin(list(methods))]
    note = f" Omitted, since it had nothing to read: {', '.join(blind)}." if blind else ""
    return replace(result, predictions=kept, run=result.run | {"methods": methods}), note


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "–"
    if isinstance(value, float | np.floating):
        return f"{value:#.2g}".removesuffix(".")
    return re.sub(r"(\[[-+\d.]+,) ", "\\1\N{NO-BREAK SPACE}", str(value))
