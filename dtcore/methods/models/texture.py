"""A dynamic texture: a linear dynamical system whose output is a video (§II-A)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dtcore.atomic import FilePath
from dtcore.methods.checks import Array, as_count, as_real
from dtcore.methods.models.model_file import read_fields, write_fields
from dtcore.methods.models.rendering import Renderer
from dtcore.methods.models.state_process import StateProcess

STREAM_VALUES = 2**25  # rendered at a time by `stream`


@dataclass(frozen=True, eq=False, repr=False)
class TextureModel:
    """``x(t+1) = A x(t) + v(t)``, ``y(t) = mean + C x(t)``, as `fit_texture` returns it.

    To edit a model, make a changed copy with ``dataclasses.replace(model, A=...)``.

    Attributes
    ----------
    A : (n, n) array
        The dynamics.
    C : (m, n) array
        The principal images, flattened, as orthonormal columns. Single precision for a large video.
    Q : (n, n) array
        The covariance of the driving noise ``v``.
    mean : array shaped as a frame
        The mean frame; zeros if the fit was not centred.
    states : (T, n) array
        The state at each frame of the source.
    singular_values : (n,) array
        σ₁ to σₙ of eq. 5.
    dtype
        The source's dtype, which a synthesis has too.
    contrast : float
        A gain in synthesis. When the default rule chose the order, it makes up for the variance
        left out; otherwise it is 1.
    """

    A: Array
    C: Array
    Q: Array
    mean: Array
    states: Array
    singular_values: Array
    dtype: np.dtype[Any]
    contrast: float = 1.0

    def __post_init__(self) -> None:
        n = self.singular_values.size
        shapes = {
            "A": (n, n),
            "C": (self.mean.size, n),
            "Q": (n, n),
            "states": (*self.states.shape[:1], n),
        }
        for name, shape in shapes.items():
            if (found := np.shape(getattr(self, name))) != shape:
                raise ValueError(f"{name} must have shape {shape} at order {n}, got {found}")

    def __repr__(self) -> str:
        return f"TextureModel(order={self.order}, frame_shape={self.frame_shape})"

    @property
    def order(self) -> int:
        """The number of states, ``n``."""
        return len(self.A)

    @property
    def frame_shape(self) -> tuple[int, ...]:
        """``(H, W)`` or ``(H, W, 3)``."""
        return self.mean.shape

    @property
    def x0(self) -> Array:
        """The state of the source's first frame."""
        return self.states[0]

    def reconstruct(self) -> Array:
        """The source video as its ``n`` states describe it, in floats and not clipped."""
        return self._frames(self.states)

    def predict(self, frame: ArrayLike) -> Array:
        """The frame expected after ``frame``, in floats; or after each frame of a video."""
        frames = as_real(frame, "the frame")
        if self.frame_shape not in (frames.shape, frames.shape[1:]):
            raise ValueError(
                f"the model's frames have shape {self.frame_shape}, got {frames.shape}"
            )
        offsets = (frames - self.mean).reshape(-1, len(self.C)).astype(self.C.dtype, copy=False)
        return self._frames(offsets @ self.C @ self.A.T).reshape(frames.shape)

    def synthesize(
        self, n_frames: int, *, seed: int | None = None, speed: float = 1.0, intensity: float = 1.0
    ) -> Array:
        """A new video of the same texture, with the source's frame shape and dtype.

        Parameters
        ----------
        n_frames
            Its length. `stream` gives a video too long for memory.
        seed
            The same seed gives the same video.
        speed
            Steps of the model per frame, from -100 to 100: 0.5 is slow motion, -1 is reverse.
        intensity
            Scales the motion about the mean frame: 0 is still, 2 is twice as rough.
        """
        states = self._process.run(as_count(n_frames, "n_frames"), speed, seed)
        return self._renderer(intensity).render(np.concatenate(list(states)))

    def stream(
        self, n_frames: int, *, seed: int | None = None, speed: float = 1.0, intensity: float = 1.0
    ) -> Iterator[Array]:
        """The frames of `synthesize` one at a time, in constant memory, for `write_video`."""
        runs = self._process.run(as_count(n_frames, "n_frames"), speed, seed)
        renderer = self._renderer(intensity)
        step = max(STREAM_VALUES // len(self.C), 1)
        return (
            frame
            for states in runs
            for first in range(0, len(states), step)
            for frame in renderer.render(states[first : first + step])
        )

    def save(self, path: FilePath) -> None:
        """Write the model to ``path`` as a versioned ``.npz`` file, for `load_model`."""
        write_fields(path, self)

    def _frames(self, states: Array) -> Array:
        frames = (states.astype(self.C.dtype) @ self.C.T).reshape(-1, *self.frame_shape)
        frames += self.mean
        return frames

    @cached_property
    def _process(self) -> StateProcess:
        return StateProcess.of(self.A, self.Q, self.states)

    @cached_property
    def _default_renderer(self) -> Renderer:
        return self._new_renderer(1.0)

    def _renderer(self, intensity: float) -> Renderer:
        if not 0 <= intensity <= 100:
            raise ValueError(f"intensity must be from 0 to 100, got {intensity!r}")
        return self._default_renderer if intensity == 1 else self._new_renderer(intensity)

    def _new_renderer(self, intensity: float) -> Renderer:
        centre, variances = self._process.centre, self._process.variances
        mean = self._frames(centre[None])[0] if centre.any() else self.mean
        return Renderer(self.C, mean, variances, self.contrast * intensity, self.dtype)


def load_model(path: FilePath) -> TextureModel:
    """Read a model that `TextureModel.save` wrote. Loading never runs code from the file."""
    try:
        return TextureModel(**read_fields(path))
    except ValueError as error:
        raise ValueError(f"{path} is damaged, or is not a dtcore model: {error}") from error
