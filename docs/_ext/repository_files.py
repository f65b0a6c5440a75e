"""Bring files from outside docs/ into the site, so that the pages need no directives and read well in the repository."""

import re
from pathlib import Path

from sphinx.application import Sphinx

ROOT = Path(__file__).parents[2]
COPIES = {"changelog": "CHANGELOG.md", "contributing": "CONTRIBUTING.md"}
STAND_INS = {"index": "README.md", **COPIES}

SCRIPT = """
<details><summary>Show the script</summary>

```{{literalinclude}} ../experiments/{name}
:language: python
```

</details>
"""


def copy_page(app: Sphinx, docname: str, source: list[str]) -> None:
    """Replace a page that only points to a file at the root with that file, its links made relative to docs/."""
    if docname in COPIES:
        text = (ROOT / COPIES[docname]).read_text(encoding="utf-8")
        source[0] = re.sub(r"\]\((?!https?:|#)", "](../", text).replace("](../docs/", "](")


def redirect_links(app: Sphinx, docname: str, source: list[str]) -> None:
    """Lead each link to a Markdown file at the root to its page on the site."""
    for page, file in STAND_INS.items():
        source[0] = re.sub(rf"\]\((\.\./)+{re.escape(file)}", f"](/{page}.md", source[0])


def title_links(app: Sphinx, docname: str, source: list[str]) -> None:
    """Empty the text of a link such as `[stlc.md](stlc.md)`, so that the site shows the title of that page."""
    source[0] = re.sub(r"\[[\w./-]+\.md\]\((?!https?:)", "[](", source[0])


def show_scripts(app: Sphinx, docname: str, source: list[str]) -> None:
    """In the gallery, fold each script in below the line that links to it."""
    if docname == "gallery":
        line = r"^\[Script\]\(\.\./experiments/(\w+\.py)\).*\n"
        source[0] = re.sub(line, lambda found: found[0] + SCRIPT.format(name=found[1]), source[0], flags=re.MULTILINE)


def setup(app: Sphinx) -> None:
    for step in (copy_page, redirect_links, title_links, show_scripts):
        app.connect("source-read", step)
