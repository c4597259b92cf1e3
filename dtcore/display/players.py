"""Videos that play in a notebook and in the book."""

from collections.abc import Mapping
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from dtcore.data.video.writing import viewable, write_video
from dtcore.display.captions import Data, captioned, data_url, publish
from dtcore.display.figures import image_url
from dtcore.methods.checks import Array, as_video

COMPRESSION = 27  # small enough for a page with a dozen clips


def play(videos: Mapping[str, Array], caption: str, *, data: Data = None, fps: float = 25) -> None:
    """Play labelled videos side by side, on a loop."""
    players = []
    with TemporaryDirectory() as folder:
        for label, video in videos.items():
            file = Path(folder, "clip.mp4")
            frames = viewable(as_video(video))
            write_video(file, frames, fps=fps, crf=COMPRESSION)
            # The poster shows until the player starts, and stands in for it in print.
            poster = image_url(Image.fromarray(frames[0]))
            players.append(
                '<div style="flex: 1 1 8.5em; max-width: 24em; text-align: center">'
                f'<video src="{data_url("video/mp4", file.read_bytes())}" poster="{poster}" '
                'style="width: 100%; max-height: 24em" '
                f'aria-label="{escape(label)}" autoplay controls loop muted playsinline></video>'
                f'<img class="dt-still" src="{poster}" alt="{escape(label)}: first frame" hidden>'
                f"<div>{escape(label)}</div></div>"
            )
    row = '<div style="display: flex; flex-wrap: wrap; gap: 0.5em; justify-content: center">'
    html = captioned(f"{row}{''.join(players)}</div>", caption, data)
    publish({"text/html": html, "text/plain": caption})
