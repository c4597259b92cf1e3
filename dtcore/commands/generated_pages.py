"""The parts of the book that are computed: the gallery, the verdicts, versions and command help."""

import platform
from base64 import b64decode
from collections import Counter
from html import escape
from importlib.metadata import version
from io import BytesIO
from typing import Any

from PIL import Image

from dtcore.commands.cli import COMMANDS, command_parser
from dtcore.commands.execution import LIBRARIES, recorded
from dtcore.display.figures import image_tag
from dtcore.display.results import table_html

Notebooks = dict[str, dict[str, Any]]


def _link(chapter: str, content: str, anchor: str = "") -> str:
    return f'<a href="../notebooks/{escape(chapter)}.html{anchor}">{content}</a>'


def gallery(notebooks: Notebooks) -> str:
    """The paper's figures as this build drew them, each linked to its chapter."""
    cards = []
    for chapter, notebook in notebooks.items():
        for figure in recorded(notebook, "figure"):
            image = Image.open(BytesIO(b64decode("".join(figure["png"]))))
            image.thumbnail((640, 640))
            number = figure["figure"]
            picture = _link(chapter, image_tag(image, figure["alt"]), f"#fig-{number}")
            text = f"{escape(figure['caption'].split('. ')[0].rstrip('.'))}."
            caption = f"<b>Fig. {number}.</b> {text} <em>{escape(figure['data'])}</em>"
            card = f'<figure class="dt-figure">{picture}<figcaption>{caption}</figcaption></figure>'
            cards.append((number, card))
    return f'<div class="dt-gallery">{"".join(card for _, card in sorted(cards))}</div>'


def verdicts(notebooks: Notebooks) -> str:
    """One row for each claim that a chapter tested."""
    claims = [(name, claim) for name, nb in notebooks.items() for claim in recorded(nb, "claim")]
    count = Counter(claim["verdict"] for _, claim in claims)
    rows = "".join(
        f'<tr class="dt-{claim["verdict"].split()[0]}">'
        f"<td>{_link(chapter, escape(claim['section']))} {escape(claim['claim'])}</td>"
        f"<td>{escape(claim['measured'])} <em>{escape(claim['data'])}</em></td>"
        f'<td><b class="dt-verdict">{claim["verdict"].capitalize()}</b></td></tr>'
        for chapter, claim in claims
    )
    return (
        f"<p>Of {len(claims)} claims, this build reproduced {count['reproduced']}, partly "
        f"reproduced {count['partly']}, and did not reproduce {count['not reproduced']}.</p>"
        '<div class="dt-table dt-verdicts tex2jax_ignore"><table><thead><tr><th>The claim</th>'
        f"<th>Our measurement</th><th>Verdict</th></tr></thead><tbody>{rows}</tbody></table></div>"
    )


def run_times(notebooks: Notebooks, seeds: dict[str, Any]) -> str:
    """Each chapter's data source, seed and run time."""
    rows = [
        (
            name,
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
