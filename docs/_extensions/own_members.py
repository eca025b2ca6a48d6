"""The reference leaves out what a class inherits from a host, scikit-learn or Python."""

from sphinx.application import Sphinx


def skip_foreign(app: Sphinx, kind: str, name: str, member: object, *_: object) -> bool | None:
    """None leaves the choice to autodoc."""
    definition = getattr(member, "fget", member)  # A property is defined by its getter.
    module = getattr(definition, "__module__", None) or ""
    return None if module.startswith("boostmetrics") else True


def setup(app: Sphinx) -> None:
    app.connect("autodoc-skip-member", skip_foreign)
