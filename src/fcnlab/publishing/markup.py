"""Plain Markdown, which reads well in any Jupyter, as the site and a download each need it."""

import re
from collections.abc import Callable
from textwrap import indent

from fcnlab.publishing.sources import source_root

#: Pages with a heading for each entry, which links name as JupyterLab does: ``#Gram-matrix``.
LISTS = ("glossary", "bibliography")
ENTRY_LINK = re.compile(rf"\[([^\]]+)\]\((?:\.\./book/)?({'|'.join(LISTS)})\.md#([^)\s]+)\)")
PAGE_LINK = re.compile(r"\[([^\]]+)\]\((\.\./\w+/)?(\w+)\.(md|ipynb)(#[^)\s]+)?\)")
BOX = re.compile(r"^> \*\*(.+?)\.\*\* ((?:.*\n?)(?:>.*\n?)*)", re.MULTILINE)
EQUATION = re.compile(r"^\$\$(.+?)\$\$$", re.MULTILINE | re.DOTALL)
ANCHOR = re.compile(r'^<a id="([\w-]+)"></a>$', re.MULTILINE)


def entries(page: str) -> dict[str, tuple[str, str]]:
    """The heading and the text of each entry of the glossary or bibliography, by its anchor."""
    text = (source_root() / "book" / f"{page}.md").read_text(encoding="utf-8")
    sections = (section.partition("\n") for section in text.split("\n## ")[1:])
    return {heading.replace(" ", "-"): (heading, body.strip()) for heading, _, body in sections}


def list_page(page: str) -> str:
    """The glossary or the bibliography in MyST, as terms that can be linked to."""
    text = (source_root() / "book" / f"{page}.md").read_text(encoding="utf-8")
    items = (
        f"{heading}\n{indent(to_myst(body), '  ')}" for heading, body in entries(page).values()
    )
    return "{}\n```{{glossary}}\n{}\n```\n".format(text.partition("\n## ")[0], "\n\n".join(items))


def to_myst(text: str, in_chapter: bool = False) -> str:
    """Links to entries become terms, quotations with a bold title boxes, and anchors targets."""

    def term(link: re.Match[str]) -> str:
        heading, _ = entries(link[2]).get(link[3], (link[3], ""))
        return f"{{term}}`{' '.join(link[1].split())} <{heading}>`"

    def page(link: re.Match[str]) -> str:
        # On the site the chapters are in book/chapters, and headings' anchors in lower case.
        folder = (link[2] or "").replace("../notebooks/", "../book/chapters/")
        up = "../" if in_chapter and folder else ""
        return f"[{link[1]}]({up}{folder}{link[3]}.{link[4]}{(link[5] or '').lower()})"

    def box(quote: re.Match[str]) -> str:
        body = re.sub(r"^> ?", "", quote[2], flags=re.MULTILINE).strip()
        return f":::{{admonition}} {quote[1]}\n{body}\n:::\n"

    # Sphinx would wrap an equation in an environment that forbids the paper's number.
    text = EQUATION.sub(lambda math: f"```{{math}}\n:nowrap:\n\n\\[{math[1].strip()}\\]\n```", text)
    text = PAGE_LINK.sub(page, ENTRY_LINK.sub(term, text))
    return BOX.sub(box, ANCHOR.sub(r"(\1)=", text))


def for_download(text: str, site: str, used: Callable[[str, str], None]) -> str:
    """Links that hold in a notebook on its own. ``used`` is told each entry that it must bring.

    Without the site's address, a chapter is looked for beside this one, and a page is only named.
    """

    def entry(link: re.Match[str]) -> str:
        used(link[2], link[3])
        return f"[{link[1]}](#{link[3]})"

    def page(link: re.Match[str]) -> str:
        is_chapter = link[4] == "ipynb"
        if not site:
            return f"[{link[1]}]({link[3]}.ipynb{link[5] or ''})" if is_chapter else f"*{link[1]}*"
        folder = "book/chapters/" if is_chapter else (link[2] or "../book/").removeprefix("../")
        return f"[{link[1]}]({site.rstrip('/')}/{folder}{link[3]}.html{(link[5] or '').lower()})"

    return PAGE_LINK.sub(page, ENTRY_LINK.sub(entry, text))
