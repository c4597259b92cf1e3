"""A dynamic texture: a linear dynamical system whose output is a video (§II-A)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import dtcore
from dtcore.atomic import FilePath
from dtcore.methods.checks import Array, as_count, as_real, check_choice
from dtcore.methods.matrices import check_covariance, pseudo_inverse
from dtcore.methods.models.em import QUIETEST_OUTPUT
from dtcore.methods.models.kalman import Estimates, LinearGaussian, estimate, outputs_of
from dtcore.methods.models.observations import as_observations
from dtcore.methods.models.palette import LEVELS, PaletteRenderer
from dtcore.methods.models.rendering import Renderer, rounded
from dtcore.methods.models.state_process import StateProcess

STREAM_VALUES = 2**25  # rendered at a time by `stream`


@dataclass(frozen=True, eq=False, repr=False)
class TextureModel:
    """``x(t+1) = A x(t) + v(t)``, ``y(t) = mean + C x(t) + w(t)``, from `fit_texture`.

    Its arrays are read-only. To edit a model, make a changed copy with
    ``dataclasses.replace(model, A=...)``.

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
    R : (m,) array
        The variance of the measurement noise ``w`` at each pixel: all that the states leave out.
        If none is given, it is guessed from ``contrast`` or from the singular values.
    state_mean : (n,) array
        The state about which ``A`` acts. It is zero, unless a stable fit was not centred.
    palette : (levels, ...) array, or None
        The source's colours at each pixel, from darkest to brightest, less the mean frame. A
        synthesis shows only these. For grey there are two, and it stays between them. A fit that is
        not centred has none.

    Examples
    --------
    >>> video = np.random.default_rng(0).random((30, 8, 8))
    >>> model = dt.fit_texture(video, 5)
    >>> model.synthesize(100, seed=0).shape, model.predict(video[-1]).shape
    ((100, 8, 8), (8, 8))
    """

    A: Array
    C: Array
    Q: Array
    mean: Array
    states: Array
    singular_values: Array
    dtype: np.dtype[Any]
    contrast: float = 1.0
    R: Any = None
    state_mean: Any = None
    palette: Any = None

    def __post_init__(self) -> None:
        n, m = np.size(self.singular_values), np.size(self.mean)
        self._freeze("singular_values", self.singular_values, (n,))
        self._freeze("mean", self.mean, np.shape(self.mean))
        self._freeze("A", self.A, (n, n))
        self._freeze("C", self.C, (m, n))
        self._freeze("Q", self.Q, (n, n))
        self._freeze("states", self.states, (*np.shape(self.states)[:1], n))
        check_covariance(self.Q, "Q")
        object.__setattr__(self, "dtype", np.dtype(self.dtype))
        if self.dtype.kind not in "biuf":
            raise ValueError(f"frames must have a real dtype, got {self.dtype}")
        object.__setattr__(self, "contrast", float(as_real(self.contrast, "contrast")))
        R = self._guessed_noise() if self.R is None else self.R
        self._freeze("R", np.full(m, R) if np.ndim(R) == 0 else np.ravel(R), (m,))
        if self.R.min() <= 0:
            raise ValueError("R holds each pixel's variance, which must be above 0")
        self._freeze(
            "state_mean", np.zeros(n) if self.state_mean is None else self.state_mean, (n,)
        )
        if self.palette is not None:
            levels = LEVELS if self.mean.ndim == 3 else 2
            self._freeze("palette", self.palette, (levels, *self.frame_shape))

    def _freeze(self, name: str, value: ArrayLike, shape: tuple[int, ...]) -> None:
        array = as_real(value, name, largest_value=np.inf)
        if array.shape != shape:
            raise ValueError(f"{name} must have shape {shape}, got {array.shape}")
        dtype = np.result_type(array, {"C": np.float32, "palette": np.int8}.get(name, float))
        if array.flags.writeable or array.dtype != dtype:
            array = array.astype(dtype)
            array.flags.writeable = False
        object.__setattr__(self, name, array)

    def _guessed_noise(self) -> Array:
        share, energies = self.contrast**2 - 1, self.states.var(axis=0)
        if share < 1e-3:  # the energy of a natural clip's ith component falls about as 1 / i
            rest = self.order * np.log(max(len(self.states) / self.order, 1.01))
            share = energies[-1] * rest / (energies.sum() or 1)
        R = share * np.einsum("pn,pn,n->p", self.C, self.C, energies)
        return R.clip(QUIETEST_OUTPUT * R.mean() or 1)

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

    def predict(self, frame: ArrayLike, *, method: str = "carry") -> Array:
        """The frame expected after ``frame``, in floats; or after each frame of a video.

        ``method="paper"`` is the predictor of Fig. 1, ``mean + C A Cᵀ (y - mean)``, which drops
        whatever the principal images cannot draw. The default carries that part forward.
        """
        check_choice(method, "method", ("carry", "paper"))
        frames = as_real(frame, "the frame")
        if self.frame_shape not in (frames.shape, frames.shape[1:]):
            raise ValueError(
                f"the model's frames have shape {self.frame_shape}, got {frames.shape}"
            )
        offsets = (frames - self.mean).reshape(-1, len(self.C)).astype(self.C.dtype, copy=False)
        states = offsets @ self.C @ pseudo_inverse(self.C.T @ self.C)
        ahead = self.state_mean + (states - self.state_mean) @ self.A.T
        if method == "paper":
            return self._frames(ahead).reshape(frames.shape)
        return frames + ((ahead - states).astype(self.C.dtype) @ self.C.T).reshape(frames.shape)

    @property
    def system(self) -> LinearGaussian:
        """The model as the filter takes it, with its states measured from `state_mean`."""
        mean = self._frames(self.state_mean[None]) if self.state_mean.any() else self.mean
        return LinearGaussian(self.A, self.C, self.Q, self.R, mean.ravel())

    def filter(self, video: ArrayLike) -> Estimates:
        """Estimate each frame's state, and its likelihood, from the frames up to it.

        NaN, or a masked value, is a missing pixel.
        """
        return self._estimate(video, smooth=False)

    def smooth(self, video: ArrayLike) -> Estimates:
        """As `filter`, from all the frames. Its ``outputs`` are denoised, with gaps filled."""
        return self._estimate(video, smooth=True)

    def synthesize(
        self,
        n_frames: int,
        *,
        seed: int | None = None,
        speed: float = 1.0,
        intensity: float = 1.0,
        exact: bool = False,
    ) -> Array:
        """A new video of the same texture.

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
        exact
            Run eq. 2 as written, from the first state ``x0``, and only round and clip to the
            dtype. The default starts at a random state, keeps to ``palette``, and corrects the
            contrast for drift, clipping and the states left out. Neither adds the noise ``w``.

        Returns
        -------
        array
            ``n_frames`` frames, with the source's shape and dtype.
        """
        runs, renderer = self._play(n_frames, seed, speed, intensity, exact)
        return renderer.render(np.concatenate(list(runs)))

    def stream(
        self,
        n_frames: int,
        *,
        seed: int | None = None,
        speed: float = 1.0,
        intensity: float = 1.0,
        exact: bool = False,
    ) -> Iterator[Array]:
        """The frames of `synthesize` one at a time, in constant memory, for `write_video`."""
        runs, renderer = self._play(n_frames, seed, speed, intensity, exact)
        step = max(STREAM_VALUES // len(self.C), 1)
        return (
            frame
            for states in runs
            for first in range(0, len(states), step)
            for frame in renderer.render(states[first : first + step])
        )

    def save(self, path: FilePath) -> None:
        """Write the model to a ``.npz`` or MATLAB ``.mat`` file, for `load_model`."""
        dtcore.save_model(path, self)

    def _frames(self, states: Array) -> Array:
        return outputs_of(states, self.C, self.mean.ravel()).reshape(-1, *self.frame_shape)

    def _estimate(self, video: ArrayLike, smooth: bool) -> Estimates:
        found = estimate(self.system, as_observations(video, self.frame_shape), smooth)
        return replace(found, states=found.states + self.state_mean)

    def _play(
        self, n_frames: int, seed: int | None, speed: float, intensity: float, exact: bool
    ) -> tuple[Iterator[Array], Renderer | PaletteRenderer]:
        if not 0 <= intensity <= 100:
            raise ValueError(f"intensity must be from 0 to 100, got {intensity!r}")
        process = StateProcess.of(self.A, self.Q, self.states, self.state_mean, exact)
        runs = process.run(as_count(n_frames, "n_frames"), speed, seed)
        mean = self.system.mean.reshape(self.frame_shape)
        gain = intensity * (1 if exact else self.contrast)
        if self.palette is None or exact or not process.stable:
            compensate = process.centred and not exact
            return runs, Renderer(self.C, mean, process.variances, gain, self.dtype, compensate)
        # A model edited to move more than its source has its palette widened as much.
        power = process.variances @ np.einsum("pn,pn->n", self.C, self.C)
        wider = max(float(np.sqrt(power / (self.states.var(axis=0).sum() or power))), 1)
        base, scale = rounded(mean, self.dtype), intensity * wider
        if self.mean.ndim < 3:
            limits = base + scale * self.palette
            return runs, Renderer(self.C, mean, process.variances, gain, self.dtype, True, limits)
        gain = self.contrast / wider
        return runs, PaletteRenderer(self.C, gain, self.palette, base, scale, self.dtype)
