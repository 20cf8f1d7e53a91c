"""A Sphinx extension: each page's stamp and Colab button, and the text for search excerpts."""

import json
import os
from html import escape
from pathlib import Path

from docutils import nodes

#: The branch to which the workflow pushes the downloadable notebooks.
NOTEBOOK_BRANCH = "built-notebooks"


def prepare_page(app, pagename, templatename, context, doctree):
    # Thebe is never enabled, and its script throws an error on every page.
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes}".lower()
    ]
    stamp = escape(os.environ.get("FCNLAB_STAMP", ""))
    context["theme_extra_footer"] = f"<p>{stamp} For study only: not a diagnostic tool.</p>"
    if pagename == "search":
        app.add_js_file("excerpts.js")


def add_colab_button(app, pagename, templatename, context, doctree):
    _, on_github, repository = os.environ.get("FCNLAB_REPOSITORY", "").partition("github.com/")
    if on_github and pagename.startswith("book/chapters/"):
        notebook = f"{repository.removesuffix('.git')}/blob/{NOTEBOOK_BRANCH}/{Path(pagename).name}"
        button = {
            "type": "link",
            "url": f"https://colab.research.google.com/github/{notebook}.ipynb",
            "text": "Colab",
            "icon": "fas fa-rocket",
            "tooltip": "Run this chapter on Colab",
            "label": "colab-button",
        }
        context["header_buttons"].insert(0, button)


def write_excerpts(app, error):
    """Every page's paragraphs, as a script, since a page opened from a file cannot fetch."""
    if error is None:
        paragraphs = {
            name: [
                " ".join(node.astext().split())
                for node in app.env.get_doctree(name).findall(nodes.paragraph)
                if not any(node.findall(nodes.raw))
            ]
            for name in app.env.found_docs
        }
        script = f"const PARAGRAPHS = {json.dumps(paragraphs)};"
        Path(app.outdir, "_static", "excerpts.js").write_text(script, encoding="utf-8")


def setup(app):
    app.connect("html-page-context", prepare_page)
    app.connect("html-page-context", add_colab_button, priority=900)  # After the theme's buttons.
    app.connect("build-finished", write_excerpts)
    return {"parallel_read_safe": True}
