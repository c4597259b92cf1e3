"""Natural clips with a known region: the canal's published mask, and model-labelled outlines."""

import numpy as np
from PIL import Image, ImageDraw

from dtcore.data.datasets.clips import CLIPS, Clip, Origin, load_clip
from dtcore.data.datasets.registry import fetch, use_real
from dtcore.data.video_reading import read_video, video_info
from dtcore.methods.checks import Array, check_choice

LAMP = np.array([0, 17, 12, 26, 14, 62, 9, 75, 0, 78, -9, 75, -14, 62, -12, 26]).reshape(-1, 2)
# Where the thing that moves is, as polygons of x, y, x, y, ... in hundredths of the whole frame.
OUTLINES = {
    "fire": [[12, 100, 20, 72, 35, 60, 55, 47, 72, 35, 85, 30, 90, 55, 85, 80, 77, 88, 75, 100]],
    "flag": [
        [22, 15, 55, 16, 75, 20, 87, 30, 88, 55, 82, 68, 68, 70, 55, 64, 23, 63],
        [37, 83, 60, 85, 72, 90, 72, 100, 37, 100],
    ],
    "fountain": [
        [28, 10, 45, 6, 66, 8, 72, 25, 72, 78, 100, 78, 100, 100, 0, 100, 0, 84, 10, 78, 16, 40]
    ],
    "lights": [np.add(LAMP, [x, 0]).ravel().tolist() for x in (29, 67)],
    "flame": [[0, 0, 86, 0, 82, 40, 82, 100, 0, 100]],
    "boiling": [
        [4, 48, 12, 27, 30, 14, 50, 11, 72, 15, 88, 28, 94, 48, 87, 67, 50, 84, 28, 80, 11, 67]
    ],
}
BANKS = [[0, 20, 100, 29, 100, 82, 0, 69]]  # of the canal's stand-in


def outlined_clip(
    name: str,
    source: str = "auto",
    *,
    size: tuple[int, int] = (150, 200),
    n_frames: int = 120,
    seed: int = 0,
) -> tuple[Clip, Array]:
    """The whole frame of a natural clip, in grey and stretched to ``size``, and its moving region.

    ``name`` is ``"canal"``, ``"fire"``, ``"flag"``, ``"fountain"``, ``"lights"``, ``"flame"`` or
    ``"boiling"``. The canal's mask is published. The others are model-labelled, and rough. The
    stand-in is a simulated texture that fades out, over a few pixels, into a still picture.

    Returns
    -------
    clip : Clip
    mask : bool array of shape ``size``

    Examples
    --------
    >>> from dtcore.data import outlined_clip
    >>> clip, mask = outlined_clip("canal", "simulated", size=(24, 32), n_frames=10)
    >>> clip.video.shape, mask.shape
    ((10, 24, 32), (24, 32))
    """
    check_choice(name, "name", ["canal", *OUTLINES])
    is_canal, canvas = name == "canal", Image.new("L", size[::-1])
    for polygon in OUTLINES.get(name, BANKS):
        corners = np.reshape(polygon, (-1, 2)) * size[::-1] / 100
        ImageDraw.Draw(canvas).polygon(corners.ravel().tolist(), fill=255)
    if not use_real("water" if is_canal else "video", source):
        mask = np.array(canvas) > 127
        return _stand_in("sea" if is_canal else name, mask, n_frames, seed), mask
    if is_canal:
        path, content = fetch("water/canal_001_grayscale.avi"), "a canal"
        with Image.open(fetch("water/canal_001.png")) as picture:
            canvas = picture.convert("L").resize(size[::-1])
    else:
        path, content = fetch(f"video/{CLIPS[name][0]}"), CLIPS[name][1]
    video = read_video(path, size=size, gray=True, stop=n_frames)
    return Clip(video, video_info(path).fps, name, Origin("real", content)), np.array(canvas) > 127


def _stand_in(name: str, mask: Array, n_frames: int, seed: int) -> Clip:
    from scipy.ndimage import gaussian_filter

    texture, scenery = (
        load_clip(kind, "simulated", size=mask.shape, n_frames=length, gray=True, seed=seed)
        for kind, length in [(name, n_frames), ("grass", 1)]
    )
    opacity = gaussian_filter(1.0 * mask, 1.5)
    video = opacity * texture.video + (1 - opacity) * scenery.video
    video += np.random.default_rng(seed).normal(size=video.shape)
    origin = Origin("simulated", f"{texture.name} in a still scene")
    return Clip(video.clip(0, 255).astype(np.uint8), texture.fps, texture.name, origin)
