"""A Sphinx extension: stamp each page with the run that made it, and drop unused scripts."""

import os
from html import escape


def prepare_page(app, pagename, templatename, context, doctree):
    # Thebe is never enabled, and its script throws an error on every page.
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes}".lower()
    ]
    stamp = escape(os.environ.get("FCNLAB_STAMP", ""))
    context["theme_extra_footer"] = f"<p>{stamp} For study only: not a diagnostic tool.</p>"


def setup(app):
    app.connect("html-page-context", prepare_page)
    return {"parallel_read_safe": True}
