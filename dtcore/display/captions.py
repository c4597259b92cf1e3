"""Captions that name their data, and sending output to the notebook."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape
from typing import Any

from dtcore.data.datasets.clips import Clip, Origin

Data = Clip | Origin | Sequence[Clip | Origin] | None

HEADINGS = {"real": "Real data", "own": "Your data", "simulated": "Simulated"}


def origins(data: Data) -> list[Origin]:
    """The distinct origins of a clip, an origin, or several of either."""
    items = data if isinstance(data, Sequence) else [data] if data else []
    return list(dict.fromkeys(item.origin if isinstance(item, Clip) else item for item in items))


def kind_of(data: Data) -> str:
    """``"own"`` if any of the data is the reader's, else ``"real"`` if all of it is real."""
    kinds = {origin.kind for origin in origins(data)}
    return "own" if "own" in kinds else "real" if kinds == {"real"} else "simulated"


def provenance(data: Data) -> str:
    """Such as "Real data: a flag, a fountain. Simulated: smoke."."""
    sentences = [
        f"{heading}: {', '.join(found)}."
        for kind, heading in HEADINGS.items()
        if (found := [origin.description for origin in origins(data) if origin.kind == kind])
    ]
    return " ".join(sentences) or "Computed from the equations; no footage."


def captioned(content: str, caption: str, data: Data, number: int | None = None) -> str:
    """HTML for ``content`` above its caption."""
    anchor, title = (f' id="fig-{number}"', f"<b>Fig. {number}.</b> ") if number else ("", "")
    return (
        f'<figure class="dt-figure tex2jax_ignore"{anchor}>{content}<figcaption>{title}'
        f"{escape(caption)} <em>{escape(provenance(data))}</em></figcaption></figure>"
    )


def data_url(mime: str, content: bytes) -> str:
    """``content`` as a URL, so that a notebook needs no file beside it."""
    return f"data:{mime};base64,{b64encode(content).decode()}"


def publish(bundle: dict[str, Any], **metadata: Any) -> None:
    """Show one output, given in one or more formats."""
    from IPython.display import display

    display(bundle, raw=True, metadata=metadata)
