"""A saved run whose files went through a spreadsheet."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from fcnlab import evaluate
from fcnlab.errors import InputError
from fcnlab.report import write_report

RELEASED = Path(__file__).parents[1] / "released/format-2"


@pytest.fixture
def saved(toy_cohort, tmp_path):
    return evaluate(toy_cohort(regions=8), ["ridge", "pc"], "2x2", permutations=1, out=tmp_path)


def resave(path, change=lambda table: table, **options):
    change(pd.read_csv(path, dtype=str)).to_csv(path, index=False, **options)


def test_shuffled_rows_and_columns_give_the_same_report(saved, tmp_path):
    def texts():
        files = write_report(tmp_path)
        return {
            file.name: file.read_bytes() for file in files if file.suffix not in (".pdf", ".svg")
        }

    before = texts()
    for path in [tmp_path / "predictions.csv", *tmp_path.glob("findings/*.csv")]:
        resave(
            path,
            lambda table: table.sample(frac=1, random_state=1).iloc[:, ::-1],
            encoding="utf-8-sig",
            lineterminator="\r\n",
        )
    assert texts() == before
    saved.save(tmp_path)


@pytest.mark.parametrize(
    ("name", "change", "options", "cause"),
    [
        ("predictions", None, {"sep": ";"}, "predictions.csv .* not separated by commas"),
        ("findings/differences", None, {"sep": "\t"}, "differences.csv .* not separated by commas"),
        ("findings/groups", None, {"encoding": "cp1252"}, "groups.csv .* not UTF-8"),
        ("findings/differences", lambda t: t.iloc[1:], {}, "differences.csv has lost or gained"),
        ("findings/differences", lambda t: t.drop(columns="q"), {}, "lacks the column q"),
        (
            "findings/differences",
            lambda t: t.assign(t=t["t"].str.replace(".", ",")),
            {},
            "text among",
        ),
        ("predictions", lambda t: t.iloc[1:], {}, "numbers of rows"),
        ("predictions", lambda t: t.astype({"participant_id": int}), {}, "leading zeros"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(
    saved, tmp_path, name, change, options, cause
):
    resave(tmp_path / f"{name}.csv", change or (lambda table: table), **options)
    with pytest.raises(InputError, match=cause):
        write_report(tmp_path)


@pytest.mark.parametrize(
    ("name", "column"), [("differences", "p"), ("differences", "difference"), ("regions", "name")]
)
@pytest.mark.parametrize("ascending", [True, False])
def test_format_2_has_no_keys_so_its_sorted_files_are_refused(tmp_path, name, column, ascending):
    folder = shutil.copytree(next(RELEASED.glob("*adjusted*")), tmp_path / "run")
    path = folder / f"findings/{name}.csv"
    pd.read_csv(path).sort_values(column, ascending=ascending).to_csv(path, index=False)
    with pytest.raises(InputError, match=f"{name}.csv was sorted by"):
        write_report(folder)
