"""Rewrite book/reference/: the papers' full protocols on ABIDE. Run it as `make reference`.

Only aggregate scores are written, with the settings, versions and people that produced them.
Name some tables as arguments to refresh those alone.
"""

import json
import sys
from pathlib import Path

from fcnlab import evaluate, load_cohort, studies
from fcnlab.tables import to_csv

FOLDER = Path(__file__).parents[1] / "book" / "reference"
TABLES = {
    "networks": ("abide-nyu", "loo", studies.NETWORK_METHODS),
    "graphs": ("abide-nyu", "5x5", (*studies.GRAPH_METHODS, "hf-braingnn-repaired")),
    "sites": ("abide", "site", studies.CROSS_SITE_METHODS),
    "ablations": ("abide-nyu", "5x5", None),
    "beyond": ("abide-nyu", "5x5", studies.BEYOND_METHODS),
}


def refresh(table):
    source, cv, methods = TABLES[table]
    cohort = load_cohort(source)
    methods = methods or {
        name: studies.hf_variant(cohort.atlas, 0, "full", "auto", **changes)
        for name, changes in studies.ABLATIONS.items()
    }
    result = evaluate(cohort, methods, cv, profile="full")
    sites = cohort.participants["site"].value_counts().sort_index().to_dict()
    record = result.run | {"sites": sites, "exclusions": len(cohort.exclusions)}
    FOLDER.mkdir(exist_ok=True)
    (FOLDER / f"{table}.csv").write_text(to_csv(result.metrics.round(4)))
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in record.items()]
    (FOLDER / f"{table}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(result, end="\n\n", flush=True)


if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        refresh(table)
