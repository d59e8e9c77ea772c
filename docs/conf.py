"""Sphinx's settings. contributing.md has the command that builds the site."""

import re

from docutils import nodes
from sphinx.addnodes import pending_xref

import cgbthresh

project, release = "cgbthresh", cgbthresh.__version__
extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["examples", "pypi.md"]
templates_path = ["_templates"]
html_theme = "furo"
html_static_path, html_css_files = ["_static"], ["manual.css"]
html_show_copyright = False
highlight_language = "none"  # indented blocks are formulas
smartquotes = False  # docstrings quote the values of arguments
default_role = "py:obj"
myst_heading_anchors = 3

autodoc_typehints = "none"  # the docstrings say it more plainly than the overloads
numpydoc_show_class_members = False

sphinx_gallery_conf = {
    "examples_dirs": "examples",
    "gallery_dirs": "gallery",
    "download_all_examples": False,
    "write_computation_times": False,
}

LINKED = set(cgbthresh.__all__) - {"posterior"}  # which is more often the method


def link_to_gallery(app, page, source):
    """In the repository such a link leads to an example's source, and on the site to its page."""
    source[0] = re.sub(r"examples/(plot_\w+)\.py\)", r"gallery/\1.rst)", source[0])


def link_to_api(app, tree):
    """The pages name a function as plain code, so that they read well in the repository too."""
    if app.env.docname.startswith("api/"):
        return
    for code in list(tree.findall(nodes.literal)):
        if code.astext() in LINKED and isinstance(code.parent, nodes.paragraph):
            name = f"cgbthresh.{code.astext()}"
            link = pending_xref("", code.deepcopy(), refdomain="py", reftype="obj", reftarget=name)
            code.replace_self(link)


def setup(app):
    app.connect("doctree-read", link_to_api)
    app.connect("source-read", link_to_gallery)
