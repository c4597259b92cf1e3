"""Labels painted straight onto pixels, so that a command need not wait for Matplotlib to load."""

from collections import Counter

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont, ImageOps

from dtcore.data.video.writing import viewable
from dtcore.methods.checks import Array
from dtcore.methods.temporal.events import Events

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
TINT = 0.35
MOST_KEY_FRAMES = 8
MARGIN, STRIP, KEY_HEIGHT, BAR = 30, 840, 110, 30  # pixels in a timeline


def as_rgb(video: Array) -> Array:
    """A ``(T, H, W, 3)`` uint8 copy of a video whose values run from 0 to 255."""
    levels = np.clip(video, 0, 255).astype(np.uint8)
    return levels if levels.ndim == 4 else np.repeat(levels[..., None], 3, axis=3)


def overlay_labels(video: Array, labels: Array) -> Array:
    """``video`` (0-255) as ``(T, H, W, 3)`` uint8, with every region but 0 tinted and outlined.

    ``labels`` is ``(H, W)`` or ``(T, H, W)``. For one frame, pass ``frame[None]``.
    """
    overlay = as_rgb(video)
    labels = np.broadcast_to(labels, overlay.shape[:3])
    colours = np.array([ImageColor.getrgb(colour) for colour in COLOURS])
    for frame, regions in zip(overlay, labels, strict=True):
        around = np.pad(regions, 1, mode="edge")
        sides = around[:-2, 1:-1], around[2:, 1:-1], around[1:-1, :-2], around[1:-1, 2:]
        outline = np.any([side != regions for side in sides], axis=0)
        inside = regions > 0
        weight = np.where(outline[inside], 1, TINT)[:, None]
        tints = colours[regions[inside].astype(int) % len(colours)]
        frame[inside] = (1 - weight) * frame[inside] + weight * tints
    return overlay


def key_frames(video: Array, labels: Array) -> dict[int, Array]:
    """The middle frame of the longest run of each event, for the eight longest, as uint8."""
    times = {}
    for start, stop, label in sorted(Events(labels).segments, key=lambda run: run[1] - run[0]):
        times[label] = (start + stop) // 2
    lengths = Counter(labels.tolist())
    shown = sorted(label for label, _ in lengths.most_common(MOST_KEY_FRAMES))
    return dict(zip(shown, viewable(video[[times[label] for label in shown]]), strict=True))


def timeline_picture(video: Array, labels: Array, first_frame: int = 0) -> Image.Image:
    """Key frames above a bar that is coloured by event, with the frame at which each run starts."""
    top = 2 * MARGIN + KEY_HEIGHT
    picture = Image.new("RGB", (STRIP + 2 * MARGIN, top + BAR + 2 * MARGIN), "white")
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(14)

    keys = key_frames(video, labels)
    slot = STRIP // len(keys)
    for place, (label, frame) in enumerate(keys.items()):
        scale = min((slot - 14) / frame.shape[1], KEY_HEIGHT / frame.shape[0])
        key = Image.fromarray(frame).convert("RGB")
        key = key.resize((max(1, round(scale * key.width)), max(1, round(scale * key.height))))
        key = ImageOps.expand(key, 4, COLOURS[label % len(COLOURS)])
        x, y = MARGIN + place * slot + slot // 2, MARGIN + (KEY_HEIGHT + 8 - key.height) // 2
        picture.paste(key, (x - key.width // 2, y))
        pen.text((x, y - 6), f"event {label}", "black", font, "ms")

    edges = np.linspace(MARGIN, MARGIN + STRIP, len(labels) + 1).round().tolist()
    free = 0.0  # where the last frame number ends
    for start, stop, label in Events(labels).segments:
        left, right = edges[start], edges[stop]
        pen.rectangle((left, top, right, top + BAR), COLOURS[label % len(COLOURS)])
        if start and right - left > 2:  # colours repeat, so two runs may share one
            pen.line((left, top, left, top + BAR), "white")
        if right - left > pen.textlength(str(label), font) + 6:
            pen.text(((left + right) / 2, top + BAR / 2), str(label), "white", font, "mm")
        half = pen.textlength(number := str(first_frame + start), font) / 2
        if left - half >= free:
            pen.line((left, top + BAR, left, top + BAR + 5), "black")
            pen.text((left, top + BAR + 8), number, "black", font, "mt")
            free = left + half + 8
    span = f"frames {first_frame} to {first_frame + len(labels) - 1}"
    if (count := len(set(labels.tolist()))) > len(keys):
        span += f"; pictured are the {len(keys)} longest of {count} events"
    pen.text((picture.width / 2, top + BAR + 32), span, "black", font, "mt")
    return picture
