"""The settings of the manual's site: `sphinx-build -W docs build/site`."""

import kronplex

project = "kronplex"
release = kronplex.__version__
root_doc = "contents"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_title = f"kronplex {release}"
html_show_copyright = False

myst_heading_anchors = 3  # so that a link to a heading works both here and on GitHub
default_role = "code"

autodoc_default_options = {"members": True, "inherited-members": "tuple, BaseException"}
autodoc_typehints = "none"  # the annotations use private aliases, and the docstrings say more
napoleon_google_docstring = False
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_attr_annotations = False
napoleon_use_rtype = False
toc_object_entries_show_parents = "hide"


def setup(app):
    def skip(app, what, name, member, skipped, options):
        """A named tuple's fields are described with their class."""
        return (member.__doc__ or "").startswith("Alias for field") or None

    app.connect("autodoc-skip-member", skip)
