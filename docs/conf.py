"""The settings of the site that `make docs` builds."""

import sys
from pathlib import Path

from numpydoc.xref import DEFAULT_LINKS

import boundlab

sys.path.insert(0, str(Path(__file__).parent / "_ext"))

project = "boundlab"
release = boundlab.__version__

extensions = [
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx.ext.mathjax",
    "sphinx-mathjax-offline",  # copies MathJax into the site, so that a browser needs no network
    "sphinx_copybutton",
    "myst_nb",
    "numpydoc",
    "api_pages",
    "command_page",
    "contents",
    "formula_breaks",
    "repository_files",
]

myst_enable_extensions = ["dollarmath"]
myst_fence_as_directive = ["math"]
myst_heading_anchors = 4
mathjax3_config = {"chtml": {"matchFontHeight": False, "scale": 1.1}}
smartquotes = False  # it would curl the prime of B' and join the dashes of --m
nb_execution_mode = "off"  # the tests run the notebook

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints, autodoc_typehints_description_target = "description", "documented"  # only for fields
autosummary_generate = False
numpydoc_show_class_members = False
numpydoc_xref_param_type = True
numpydoc_xref_aliases = {name: f":py:obj:`~boundlab.{name}`" for name in boundlab.__all__ if name[0].isupper()}
numpydoc_xref_aliases |= {word: word for word in DEFAULT_LINKS}  # links to other manuals would need the network
numpydoc_xref_ignore = "all"

highlight_language = "none"
copybutton_prompt_text = r">>> |\.\.\. |\$ "
copybutton_prompt_is_regexp = True

html_theme = "pydata_sphinx_theme"
html_title = f"boundlab {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_js_files = ["site.js"]
html_show_copyright = False
html_show_search_summary = False  # a browser cannot fetch them when the site is opened as files
html_sourcelink_suffix = ""
html_sidebars = {
    page: [] for page in ("index", "tutorial", "contributing", "changelog")
}  # these have no pages below them
html_theme_options = {
    "navbar_align": "left",
    "header_links_before_dropdown": 6,
    "secondary_sidebar_items": {"**": ["page-toc"], "new_bound": ["page-toc", "sourcelink"]},
}
