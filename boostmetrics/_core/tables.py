"""Showing tables and users' labels, as text and in a notebook."""

from collections.abc import Sequence
from html import escape


def printable(name: object) -> str:
    """A user's label or name, which must not break a line or steer a terminal."""
    return text if (text := str(name)).isprintable() else repr(text)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """The first column is set to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in rows
    )


def html_table(rows: Sequence[Sequence[str]], caption: str = "") -> str:
    """The first row and the first column are headings. All text is escaped."""

    def line(cells: Sequence[str], tag: str) -> str:
        first, *rest = map(_as_html, cells)
        return f"<tr><th>{first}</th>{''.join(f'<{tag}>{cell}</{tag}>' for cell in rest)}</tr>"

    title = f"<caption>{_as_html(caption)}</caption>" if caption else ""
    body = "".join(line(cells, "td") for cells in rows[1:])
    return f"<table>{title}<thead>{line(rows[0], 'th')}</thead><tbody>{body}</tbody></table>"


def _as_html(text: str) -> str:
    return escape(text).replace("$", "<span>$</span>")  # Notebooks set $...$ as mathematics.


def shown(labels: Sequence[object]) -> str:
    """The first few labels, for a message."""
    return f"[{', '.join(map(repr, labels[:8]))}{', ...' * (len(labels) > 8)}]"


def format_count(count: float) -> str:
    return f"{count:,.0f}" if count == int(count) and count < 1e15 else f"{count:,.6g}"
