"""Writing a measured table into its place in docs/."""

from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def fill(name, lines):
    """Print the lines as they come, then put them after the marker of this name."""
    table = ""
    for line in lines:
        print(line, flush=True)
        table += f"{line}\n"
    marker = f"<!-- {name} -->\n"
    [page] = (page for page in DOCS.glob("*.md") if marker in page.read_text("utf-8"))
    before, _, rest = page.read_text("utf-8").partition(marker)
    page.write_text(f"{before}{marker}{table}{rest[rest.index('<!-- end -->') :]}", "utf-8")
