"""The parts of the book that are computed: the gallery, the verdicts, versions and command help."""

import platform
from base64 import b64decode
from collections import Counter
from html import escape
from importlib.metadata import version
from io import BytesIO
from typing import Any

from PIL import Image

from dtcore.commands.chapters import title_of
from dtcore.commands.cli import COMMANDS, command_parser
from dtcore.commands.execution import LIBRARIES, recorded
from dtcore.display.figures import image_tag
from dtcore.display.results import table_html

Notebooks = dict[str, dict[str, Any]]


def _address(chapter: str) -> str:
    return f"../notebooks/{escape(chapter)}.html"


def gallery(notebooks: Notebooks) -> str:
    """The paper's figures as this build drew them, each linked to its chapter."""
    cards = []
    for chapter, notebook in notebooks.items():
        for figure in recorded(notebook, "figure"):
            image = Image.open(BytesIO(b64decode("".join(figure["png"]))))
            image.thumbnail((640, 640))
            number = figure["figure"]
            link = f'<a href="{_address(chapter)}#fig-{number}">'
            picture = f"{link}{image_tag(image, figure['alt'])}</a>"
            text = f"{escape(figure['caption'].split('. ')[0].rstrip('.'))}."
            caption = f"<b>Fig. {number}.</b> {text} <em>{escape(figure['data'])}</em>"
            caption += f" {link}{escape(title_of(notebook))}</a>"
            card = f'<figure class="dt-figure">{picture}<figcaption>{caption}</figcaption></figure>'
            cards.append((number, card))
    return f'<div class="dt-gallery">{"".join(card for _, card in sorted(cards))}</div>'


def verdicts(notebooks: Notebooks) -> str:
    """One row for each claim that a chapter tested."""
    claims = [
        (_address(name), title_of(notebook), claim)
        for name, notebook in notebooks.items()
        for claim in recorded(notebook, "claim")
    ]
    count = Counter(claim["verdict"] for *_, claim in claims)
    return (
        f"<p>Of {len(claims)} claims, this build reproduced {count['reproduced']}, partly "
        f"reproduced {count['partly']}, and did not reproduce {count['not reproduced']}.</p>"
    ) + verdict_table(claims)


def verdict_table(claims: list[tuple[str, str, dict[str, str]]]) -> str:
    """Claims, each with its chapter's address and title, as rows that link to their boxes."""
    rows = "".join(
        f'<tr class="dt-{claim["verdict"].split()[0]}">'
        f"<td>{escape(claim['claim'])}<br>"
        f'<a href="{address}#{claim["anchor"]}">{escape(title)} ({escape(claim["section"])})</a>'
        f"</td><td>{escape(claim['measured'])} <em>{escape(claim['data'])}</em>"
        + f"<br><b>Rule:</b> {escape(claim['rule'])}" * bool(claim["rule"])
        + f'</td><td><b class="dt-verdict">{claim["verdict"].capitalize()}</b></td></tr>'
        for address, title, claim in claims
    )
    return (
        '<div class="dt-table dt-verdicts tex2jax_ignore"><table><thead><tr><th>The claim</th>'
        f"<th>Our measurement</th><th>Verdict</th></tr></thead><tbody>{rows}</tbody></table></div>"
    )


def run_times(notebooks: Notebooks, seeds: dict[str, Any]) -> str:
    """Each chapter's data source, seed and run time."""
    rows = [
        (
            title_of(notebook),
            ", ".join(sorted({result["kind"] for result in recorded(notebook, "record")})),
            seeds[name],
            round(notebook["metadata"]["dtcore"]["seconds"]),
        )
        for name, notebook in notebooks.items()
    ]
    return table_html(["Chapter", "Data", "Seed", "Seconds"], rows)


def versions() -> str:
    """What this build ran on."""
    names = ("dynamic-textures", *LIBRARIES, "scikit-image", "papermill", "jupyter-book")
    rows = [
        ("System", f"{platform.system()} {platform.machine()}"),
        ("Python", platform.python_version()),
    ]
    return table_html(["Software", "Version"], rows + [(name, version(name)) for name in names])


def command_help() -> str:
    """The ``--help`` of every command, as Markdown."""
    return "\n".join(
        f"## dtcore {name}\n\n```text\n{command_parser(name).format_help()}```\n"
        for name in COMMANDS
    )
