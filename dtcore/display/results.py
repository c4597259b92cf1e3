"""Putting a run's numbers into the text, and recording them for the results page."""

from collections.abc import Iterable
from html import escape
from textwrap import dedent
from typing import Any

import numpy as np

from dtcore.display.captions import Data, kind_of, provenance, publish

GLUE = "application/papermill.record/"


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


def claim_html(section: str, claim: str, measured: str, verdict: str, data: str) -> str:
    """A claim of the paper, our measurement and the verdict."""
    return (
        f'<div class="dt-claim dt-{verdict.split()[0]} tex2jax_ignore">'
        f"<p><b>The paper ({escape(section)}):</b> {escape(claim)}</p>"
        f"<p><b>Measured:</b> {escape(measured)} <em>{escape(data)}</em></p>"
        f'<p><b class="dt-verdict">{verdict.capitalize()}</b></p></div>'
    )


def claim(
    section: str,
    text: str,
    *,
    measured: str,
    reproduced: bool,
    partly: bool = False,
    data: Data = None,
) -> None:
    """Show a verdict on a claim of the paper, and record it as a row of the results page."""
    row = {
        "section": section,
        "claim": text,
        "measured": measured,
        "verdict": "reproduced" if reproduced else "partly" if partly else "not reproduced",
        "data": provenance(data),
    }
    plain = f"{section} {text} Measured: {measured} Verdict: {row['verdict']}."
    publish({"text/html": claim_html(**row), "text/plain": plain}, dtcore=row)
