"""Putting a run's numbers into the text, and recording them for the results page."""

from collections.abc import Iterable
from html import escape
from textwrap import dedent
from typing import Any
from zlib import crc32

import numpy as np

from dtcore.display.captions import Data, kind_of, provenance, publish

GLUE = "application/papermill.record/"
# JupyterLab does not load the book's style sheet.
BOX = 'style="border-left: 4px solid var(--verdict, gray); padding: 0.5em 1em"'


def say(text: str) -> None:
    """Show Markdown prose, usually an f-string that holds numbers from the run."""
    publish({"text/markdown": dedent(text).strip()})


def table_html(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> str:
    """An HTML table in which text stays text."""

    def line(tag: str, cells: Iterable[Any]) -> str:
        texts = (f"{c:.3g}" if isinstance(c, float | np.floating) else str(c) for c in cells)
        return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return (
        f'<div class="dt-table tex2jax_ignore"><table><thead>{line("th", header)}</thead>'
        f"<tbody>{body}</tbody></table></div>"
    )


def table(header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> None:
    """Show a table. Floats get three significant digits."""
    header, rows = list(header), [list(row) for row in rows]
    plain = "\n".join(" | ".join(map(str, row)) for row in [header, *rows])
    publish({"text/html": table_html(header, rows), "text/plain": plain})


def record(name: str, value: float, *, data: Data = None) -> None:
    """Store a result in the notebook, as glue, for sweeps and for the check of expected ranges."""
    number = float(value)
    if not np.isfinite(number):
        raise ValueError(f"the result {name!r} is {number}, not a finite number")
    publish(
        {f"{GLUE}text/plain": repr(number)},
        scrapbook={"name": name, "mime_prefix": GLUE},
        dtcore={"record": name, "value": number, "kind": kind_of(data)},
    )


def claim(
    section: str,
    text: str,
    *,
    measured: str,
    reproduced: bool,
    partly: bool = False,
    rule: str = "",
    data: Data = None,
) -> None:
    """Show a verdict on a claim of the paper, and record it as a row of the results page.

    ``rule`` says in a sentence what counts as reproduced, and what as partly reproduced.
    """
    verdict = "reproduced" if reproduced else "partly" if partly else "not reproduced"
    origin, ruling = provenance(data), f"Rule: {rule} " * bool(rule)
    plain = f"{section} {text} Measured: {measured} {ruling}Verdict: {verdict}."
    anchor = f"claim-{crc32((plain + origin).encode()):08x}"
    html = (
        f'<div class="dt-claim dt-{verdict.split()[0]} tex2jax_ignore" id="{anchor}" {BOX}>'
        f"<p><b>The paper ({escape(section)}):</b> {escape(text)}</p>"
        f"<p><b>Measured:</b> {escape(measured)} <em>{escape(origin)}</em></p>"
        + f"<p><b>Rule:</b> {escape(rule)}</p>" * bool(rule)
        + f'<p><b class="dt-verdict">{verdict.capitalize()}</b></p></div>'
    )
    row = {"section": section, "claim": text, "measured": measured, "rule": rule}
    row |= {"verdict": verdict, "data": origin, "anchor": anchor}
    publish({"text/html": html, "text/plain": plain}, dtcore=row)
