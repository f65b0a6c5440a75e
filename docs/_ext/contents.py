"""Make the site's navigation from the tables of the index pages, so that each page is listed once, in plain Markdown."""

import re

from sphinx.application import Sphinx

INDEX_PAGES = ("index", "topics", "lookup", "theory")
ROW = r"^\| \[([^]]+)\]\(([\w./-]+)\.(?:md|ipynb)\)"


def add_navigation(app: Sphinx, docname: str, source: list[str]) -> None:
    """Add a hidden toctree for each section, with the pages that the first column of its table links to."""
    if docname not in INDEX_PAGES:
        return
    for section in source[0].split("\n## "):
        entries = "".join(f"{title} <{page}>\n" for title, page in re.findall(ROW, section, re.MULTILINE))
        caption = "" if section.startswith("# ") else f":caption: {section.splitlines()[0]}\n"
        if entries:
            source[0] += f"\n```{{toctree}}\n:hidden:\n{caption}\n{entries}```\n"


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
