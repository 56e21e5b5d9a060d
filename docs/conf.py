"""Sphinx's settings. `./do docs` builds the manual."""

import importlib.metadata
import sys
from pathlib import Path

import luna_soc  # noqa: F401 - it puts its copy of amaranth-soc on the path

sys.path.append(str(Path(__file__).with_name("_extensions")))

project = "amaranth_pairing"
release = importlib.metadata.version("amaranth-pairing")

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinxarg.ext",
    "python_reference",
    "register_reference",
]

myst_heading_anchors = 3  # the same as GitHub's, so a link works in both places
myst_ref_domains = ["std", "py"]  # so that [`connect`](#amaranth_pairing.host.connect) finds the reference
smartquotes = False  # they would turn the `--` of an option into a dash
default_role = "py:obj"  # in a docstring, `name` is code, and a link if the reference has it

add_module_names = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints_format = "short"
maximum_signature_line_length = 90
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"
napoleon_google_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
napoleon_custom_sections = [("Members", "params_style")]  # a component's ports, as in Amaranth's manual

html_theme = "furo"
html_title = project
html_show_copyright = False
html_static_path = ["_static"]
html_css_files = ["manual.css"]
