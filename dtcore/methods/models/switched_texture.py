"""A texture that switches among stretches of its own past, after video textures (§V, [28, 36]).

A discrete state ``q`` walks along the source, and now and then jumps to a similar place. The frame
is the source's frame ``q`` plus an offset, which a jump sets so that nothing changes at first. The
offset then dies away along the dynamics of eq. 6 at full order, which carry each source frame to
the next. So it is always a share of the difference between two frames, and needs no matrices.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from math import ceil, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import find_objects, gaussian_filter

import dtcore
from dtcore.atomic import FilePath
from dtcore.methods.checks import Array, as_count, as_matrix, as_real, as_video
from dtcore.methods.frames import interpolation_matrix, shrink
from dtcore.methods.models.independent_parts import independent_parts
from dtcore.methods.models.state_process import check_speed
from dtcore.methods.models.stretches import LONGEST_STRETCH, walk
from dtcore.methods.pca import principal_components

FEWEST_FRAMES = 20
CELLS = 1600  # frames are compared at about this many pixels
ORDER = 40  # the states by which they are compared
SHORTEST_FADE = 6  # frames
FEATHER = 0.5  # cells over which one part blends into the next


@dataclass(frozen=True, eq=False, repr=False)
class SwitchedTexture:
    """A texture that jumps among stretches of its source, from `fit_switched_texture`.

    Attributes
    ----------
    frames : (T, H, W) or (T, H, W, 3) array
        The source.
    parts : (h, w) array
        A coarse map of the parts of the frame, numbered from 0. Each takes its own path.
    states : (parts, T, n) array
        Each part's principal states, scaled so that two at random are about 1 apart.
    fade : int
        The frames over which a jump dies away.

    Examples
    --------
    >>> model = dt.fit_switched_texture(np.random.default_rng(0).random((30, 8, 8)))
    >>> model.save("noise.npz")
    >>> dt.load_model("noise.npz").frame_shape
    (8, 8)
    """

    frames: Array
    parts: Array
    states: Array
    fade: int

    def __post_init__(self) -> None:
        frames = as_video(self.frames, min_frames=FEWEST_FRAMES)
        parts = as_matrix(self.parts, "parts", _cells(frames[:1]).shape[1:3]).astype(int)
        states, labels = as_real(self.states, "states"), np.unique(parts).tolist()
        if states.shape[:-1] != (len(labels), len(frames)) or labels != [*range(len(labels))]:
            raise ValueError(f"parts {labels} do not match states of shape {states.shape}")
        as_count(self.fade, "fade", maximum=_longest_fade(frames))
        for name, array in {"frames": frames, "parts": parts, "states": states}.items():
            if array.flags.writeable:
                array = array.copy()
                array.flags.writeable = False
            object.__setattr__(self, name, array)

    def __repr__(self) -> str:
        return f"SwitchedTexture(parts={len(self.states)}, frame_shape={self.frame_shape})"

    @property
    def frame_shape(self) -> tuple[int, ...]:
        """``(H, W)`` or ``(H, W, 3)``."""
        return self.frames.shape[1:]

    def synthesize(
        self, n_frames: int, *, seed: int | None = None, speed: float = 1.0, loop: bool = False
    ) -> Array:
        """A new video of the same texture.

        Parameters
        ----------
        n_frames
            Its length. `stream` gives a video too long for memory.
        seed
            The same seed gives the same video.
        speed
            Frames of the source per frame, from -100 to 100: 0.5 is slow motion, -1 is reverse.
        loop
            Make the last frame run into the first, like any other step.

        Returns
        -------
        array
            ``n_frames`` frames, with the source's shape and dtype.
        """
        frames = self.stream(n_frames, seed=seed, speed=speed, loop=loop)
        return np.fromiter(frames, (self.frames.dtype, self.frame_shape), n_frames)

    def stream(
        self, n_frames: int, *, seed: int | None = None, speed: float = 1.0, loop: bool = False
    ) -> Iterator[Array]:
        """The frames of `synthesize` one at a time, in constant memory, for `write_video`."""
        n_frames, pace = as_count(n_frames, "n_frames"), abs(check_speed(speed))
        period = max(round(n_frames * pace), 1) if loop else np.inf
        seeds = np.random.default_rng(seed).integers(2**63, size=len(self.states))
        steps = self._steps(seeds, period, -1 if speed < 0 else 1)
        # A loop holds a whole number of steps, so its speed is rounded to fit.
        frames = islice(_resampled(steps, period / n_frames if loop else pace), n_frames)
        dtype = self.frames.dtype
        return ((f if dtype.kind == "f" else np.rint(f)).astype(dtype) for f in frames)

    def save(self, path: FilePath) -> None:
        """Write the model, source and all, to a ``.npz`` or ``.mat`` file, for `load_model`."""
        dtcore.save_model(path, self)

    def _steps(self, seeds: Array, period: float, direction: int) -> Iterator[Array]:
        """Whole frames, in floats: the sum of the parts, each on its own walk."""
        fade, precision = int(min(self.fade, period)), np.result_type(self.frames, np.float32)
        source = self.frames[::direction]
        cells = _cells(source)
        rows, columns = (
            interpolation_matrix(np.arange(few) + 0.5, (np.arange(many) + 0.5) * few / many)
            for few, many in zip(self.parts.shape, self.frame_shape, strict=False)
        )

        def enlarged(coarse: Array, box: tuple[slice, ...]) -> Array:
            fine = (rows[box[0]] @ coarse @ columns[box[1]].T).astype(precision)
            return fine if source.ndim == 3 else np.dstack([fine] * 3)

        def play(label: int) -> Iterator[tuple[tuple[slice, ...], Array]]:
            mask = gaussian_filter((self.parts == label).astype(float), FEATHER)
            (box,) = find_objects((rows @ mask @ columns.T > 0).astype(np.uint8))
            weight = enlarged(mask, box)
            stretches = walk(self.states[label, ::direction], fade, seeds[label], period)
            old = next(stretches)
            yield from ((box, weight * source[q][box]) for q in old[fade:])
            for new in stretches:
                left = offset_left(cells[old.stop :][:fade] - cells[new.start :][:fade])
                for k, q in enumerate(new):
                    frame = source[q][box].astype(precision)
                    if k < fade:
                        frame += enlarged(left[k], box) * (source[old.stop + k][box] - frame)
                    yield box, np.multiply(frame, weight, out=frame)
                old = new

        while True:  # a loop's walks end, and its next step is its first
            for pieces in zip(*map(play, range(len(seeds))), strict=True):
                whole = np.zeros(self.frame_shape, precision)
                for box, piece in pieces:
                    whole[box] += piece
                yield whole


def fit_switched_texture(video: ArrayLike) -> SwitchedTexture:
    """Learn where a video can jump to another moment of itself, and which parts can do so alone.

    Its synthesis is as sharp as the source, because each part stays near the source's frames.
    `fit_texture` is the paper's model, whose frames are all new but lose their shapes.

    Parameters
    ----------
    video
        ``(T, H, W)`` or ``(T, H, W, 3)``, of at least 20 frames from a still camera; see
        `stabilize`. The model keeps a copy, or the array itself if that is read-only.

    Returns
    -------
    SwitchedTexture

    Examples
    --------
    >>> t, _, u = np.mgrid[:60, :8, :16]
    >>> model = dt.fit_switched_texture(np.sin(0.4 * u - 0.5 * t))
    >>> model.synthesize(200, seed=0, loop=True).shape
    (200, 8, 16)
    """
    video = as_video(video, min_frames=FEWEST_FRAMES, varying=True)
    cells = _cells(video)
    parts = independent_parts(cells)
    states = np.zeros((parts.max() + 1, len(video), ORDER))
    for label, part in enumerate(states):
        if (own := cells[:, parts == label]).any():
            found = principal_components(own, ORDER).states
            part[:, : found.shape[1]] = found / np.sqrt(2 * found.var(axis=0).sum())
    # Spread over this many frames, even a jump at random adds only half to a squared step.
    slowest = np.square(np.diff(states, axis=1)).sum(axis=2).mean(axis=1).min()
    fade = max(ceil(1.4 / sqrt(slowest or 1)), SHORTEST_FADE)
    return SwitchedTexture(video, parts, states, min(fade, _longest_fade(video)))


def offset_left(gaps: Array) -> Array:
    """The share of a jump left at each step and place, from the stretches' ``(fade, h, w, c)`` gap.

    Dropping a share ``p`` adds ``p² gap²`` to the squared step. The sum of those is least when
    ``p ∝ 1 / gap²``: each place changes over when the two stretches agree there.

    Returns
    -------
    array of shape (fade, h, w)

    Examples
    --------
    >>> from dtcore.methods import offset_left
    >>> offset_left(np.ones((4, 1, 1, 1))).ravel().round(3).tolist()  # a plain cross-fade
    [0.875, 0.625, 0.375, 0.125]
    """
    squares = gaussian_filter(np.square(gaps).sum(axis=3), (0.5, 1.5, 1.5))
    shares = 1 / (squares + 1e-3 * squares.mean() + 1e-30)
    return np.asarray(1 - (shares.cumsum(axis=0) - shares / 2) / shares.sum(axis=0))


def _longest_fade(video: Array) -> int:
    """No longer than the shortest stretch."""
    return min(LONGEST_STRETCH // 2, len(video) // 5)


def _cells(video: Array) -> Array:
    """About `CELLS` pixels of each frame, less their means, as ``(T, h, w, channels)``."""
    height, width = video.shape[1:3]
    small = shrink(video, min(ceil(sqrt(height * width / CELLS)), height, width))
    small -= small.mean(axis=0, dtype=float)
    return (small / (np.abs(small).max() or 1)).astype(np.float32).reshape(*small.shape[:3], -1)


def _resampled(steps: Iterator[Array], pace: float) -> Iterator[Array]:
    """Frames ``pace`` steps apart, each a blend of the two steps around it."""
    index = 0
    for step, (before, after) in enumerate(pairwise(steps)):
        while (share := index * pace - step) < 1:
            yield before + share * (after - before) if share else before
            index += 1
