"""A link that leaves docs/ gets a page in the site, which shows that file or lists that folder.

So the site needs no public address of the repository, and shows the files that it was built from.
"""

import re
from collections.abc import Iterator
from html import escape
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util import logging

_LINK_OUT_OF_DOCS = re.compile(r"\]\(\.\./([^)]+?)/?\)")
_ROOT = Path(__file__).parents[2]


def _page_of(path: Path) -> str:
    return f"files/{path.relative_to(_ROOT).as_posix()}"


def point_links_at_pages(app: Sphinx, name: str, source: list[str]) -> None:
    def rewrite(link: re.Match[str]) -> str:
        path = _ROOT / link[1]
        if not path.exists():
            logging.getLogger(__name__).warning(f"../{link[1]} is no file or folder", location=name)
        return f"]({_page_of(path)}.html){{.external}}"

    source[0] = _LINK_OUT_OF_DOCS.sub(rewrite, source[0])


def make_pages(app: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
    text = "".join(page.read_text("utf-8") for page in Path(app.srcdir).glob("*.md"))
    linked = {_ROOT / target for target in _LINK_OUT_OF_DOCS.findall(text)}
    for path in sorted({each for target in linked for each in _with_contents(target)}):
        title = escape(path.relative_to(_ROOT).as_posix())
        body = _listing(path) if path.is_dir() else _highlighted(app, path)
        yield _page_of(path), {"title": title, "body": f"<h1>{title}</h1>{body}"}, "page.html"


def _with_contents(path: Path) -> Iterator[Path]:
    if path.exists():
        yield path
    for child in _children(path):
        yield from _with_contents(child)


def _children(path: Path) -> list[Path]:
    """Without hidden files and Python's caches."""
    return sorted(path.glob("[!._]*"))


def _listing(folder: Path) -> str:
    items = [
        f'<li><a href="{escape(folder.name)}/{name}.html">{name}</a></li>'
        for name in (escape(child.name) for child in _children(folder))
    ]
    return f"<ul>{''.join(items)}</ul>"


def _highlighted(app: Sphinx, path: Path) -> str:
    language = "python" if path.suffix == ".py" else "text"
    return app.builder.highlighter.highlight_block(path.read_text("utf-8"), language)


def setup(app: Sphinx) -> None:
    app.connect("source-read", point_links_at_pages)
    app.connect("html-collect-pages", make_pages)
