"""Small tables, for a prompt and for a notebook. The first row is the heading."""

import html
import re
from collections.abc import Sequence

Rows = Sequence[Sequence[object]]

_NUMBER = re.compile(r"[-+]?\d[\d.,%e+± -]*|")


def text_table(rows: Rows, indent: str = "") -> str:
    """Columns of numbers are set to the right."""
    columns = []
    for cells in ([str(cell) for cell in column] for column in zip(*rows, strict=True)):
        align = str.rjust if all(map(_NUMBER.fullmatch, cells[1:])) else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    return "\n".join(indent + "  ".join(row).rstrip() for row in zip(*columns, strict=True))


def html_table(rows: Rows, caption: str = "") -> str:
    def line(tag: str, row: Sequence[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in row) + "</tr>"

    # The classes keep a notebook from reading text between dollar signs as a formula.
    return (
        f'<table class="tex2jax_ignore mathjax_ignore"><caption>{html.escape(caption)}</caption>'
        f"<thead>{line('th', rows[0])}</thead><tbody>{''.join(line('td', row) for row in rows[1:])}</tbody></table>"
    )
