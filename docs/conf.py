"""The manual as a site: `sphinx-build -EW docs build/site`, with the `docs` extra."""

import sys
from pathlib import Path

import boostmetrics

sys.path.append(str(Path(__file__).parent / "_extensions"))

project = "boostmetrics"
release = boostmetrics.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "navigation",
    "own_members",
    "repository_files",
]

html_theme = "furo"
html_title = f"{project} {release}"
smartquotes_action = "D"  # Only dashes, since a quoted word is mostly a value to type.
html_show_copyright = html_copy_source = False

myst_heading_anchors = 6  # As GitHub makes them, so that one link serves both.
myst_enable_extensions = ["attrs_inline"]  # For the links that `repository_files` writes.

default_role = "py:obj"
autodoc_default_options = {"members": True, "inherited-members": True}
autodoc_inherit_docstrings = False  # They would be the hosts', on hooks that no user calls.
autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # The docstrings give the types, in a user's words.
autodoc_preserve_defaults = True
maximum_signature_line_length = 100
add_module_names = False
toc_object_entries_show_parents = "hide"
napoleon_custom_sections = [("Attributes", "params_style")]
strip_signature_backslash = True  # Keeps the underscore of a name such as `threshold_`.
napoleon_use_param = napoleon_use_rtype = False
