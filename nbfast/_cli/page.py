"""The page of `--report`: one file that runs and loads nothing."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from html import escape

from nbfast._base.text import TextTable, printable
from nbfast._version import __version__

HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h1, p, li, td { overflow-wrap: anywhere }
h2 { margin-top: 2rem; border-bottom: 1px solid #ccc }
p { margin: .3rem 0 }
.rows { max-height: 80rem; overflow: auto; margin: .8rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th { white-space: nowrap }
th, td { padding: .15rem .7rem; text-align: left; vertical-align: top }
thead th { position: sticky; top: 0; background: #e4e9ef }
tr:nth-child(even) { background: #f5f7f9 }
.rows td { min-width: 5rem }
.number { text-align: right; white-space: nowrap }
img { display: block; max-width: 100%; margin: 3rem 0; zoom: .67 }
footer { margin-top: 2rem; color: #666 }
@media print { .rows { max-height: none } }
</style>"""


def render(
    title: str,
    facts: Mapping[str, str],
    warnings: Sequence[str],
    lines: Sequence[str],
    plots: Mapping[str, bytes],
) -> str:
    """`lines` are those of the terminal, and `plots` are PNG files under their descriptions."""
    data = (f"<tr>{_tag('th', name)}{_tag('td', fact)}</tr>" for name, fact in facts.items())
    parts = [HEAD, _tag("title", title), _tag("h1", title), "<h2>Data</h2>", "<table>", *data, "</table>"]
    if warnings:
        parts += ["<h2>Warnings</h2>", "<ul>", *(_tag("li", warning) for warning in warnings), "</ul>"]
    parts.append("<h2>Result</h2>")
    parts += [_table(line) if isinstance(line, TextTable) else _tag("p", line) for line in lines if line]
    parts.append("<h2>Plots</h2>")
    for alt, png in plots.items():
        parts.append(f'<img alt="{alt}" src="data:image/png;base64,{b64encode(png).decode()}">')
    return "\n".join([*parts, _tag("footer", f"Made by nbfast {__version__}."), "</html>", ""])


def _tag(name: str, text: str, attributes: str = "") -> str:
    """All of the users' text comes through here."""
    return f"<{name}{attributes}>{escape(printable(text))}</{name}>"


def _table(table: TextTable) -> str:
    def row(name: str, cells: Iterable[str]) -> str:
        tags = (_tag(name, cell, ' class="number"' * (j not in table.left)) for j, cell in enumerate(cells))
        return f"<tr>{''.join(tags)}</tr>\n"

    head, *body = table.lines
    rows = f"<thead>{row('th', head)}</thead><tbody>{''.join(row('td', cells) for cells in body)}</tbody>"
    return f'<div class="rows"><table>{rows}</table></div>'
