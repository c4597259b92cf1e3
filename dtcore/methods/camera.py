"""Following a camera that pans or shakes, and holding it still.

Each frame's fine detail is registered to a running mean of the scene's, trusting each pixel by how
well that mean explains it. Flowing water moves the picture as a pan does, but it also changes as it
goes: the path is believed only as far as it makes the scene rigid.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft
from scipy.ndimage import gaussian_filter, gaussian_filter1d, uniform_filter

from dtcore.methods.checks import Array, as_count, as_real, as_video
from dtcore.methods.frames import sample_frames, shrink, to_gray

MIN_SIDE = 16  # smaller frames are taken as still
MEMORY = 10  # frames in the running mean; slower motion than this is drift, and faster is shake
PATCH = 8  # the side of the square over which a variance is taken
BLANK = 0.003  # detail under this share of the scene's contrast counts as none
NOISE = 0.1  # differences under this share of the detail's own size count as none
RIGID = 0.17  # the scene is rigid if this much correlation outlasts the running mean
LASTING = 0.2  # a part of it is, if this share of one frame's correlation with the next does
GAIN = 1.3  # a motion is the camera's if following it multiplies signal over noise by this


def camera_path(video: ArrayLike, *, max_pixels: int = 60_000) -> Array:
    """How far the scene has slid in each frame, from where it was in the first.

    Only translation is followed, of up to half the frame in one step. A pan over a scene
    with nothing rigid in it, such as open water, cannot be told from a current and is left out.
    Frames are first reduced to ``max_pixels``: raising it is slower and more exact.

    Returns
    -------
    array of shape (T, 2)
        Pixels down and to the right. All are exactly zero for a still camera.

    Examples
    --------
    >>> scene = np.random.default_rng(0).random((40, 60))
    >>> video = np.array([scene[:, left : left + 48] for left in (6, 4, 1)])
    >>> dt.camera_path(video).round().astype(int).tolist()
    [[0, 0], [0, 2], [0, 5]]
    """
    video = as_video(video)
    path = np.zeros((len(video), 2))
    if min(video.shape[1:3]) < MIN_SIDE or len(video) < 2:
        return path
    factor = reduction(video, as_count(max_pixels, "max_pixels"))
    frames = Standardised(video, factor)
    followed = _follow(frames)
    steps = np.diff(followed, axis=0, prepend=0)
    steps[0] = steps[1:MEMORY].mean(0)
    drift = np.cumsum(gaussian_filter1d(steps, MEMORY / 2, axis=0), axis=0)
    shake = followed - (drift - drift[0])
    lasting, gain = _compare(frames, followed, path, lag=2 * MEMORY)
    alike, quick_gain = _compare(frames, followed, followed - shake, lag=1)
    # A small rigid thing is an object if it travels, and scenery if it stays in place.
    travels = (np.ptp(followed, axis=0) > np.array(frames[0].shape[:2]) / 10).any()
    is_rigid = min(lasting, alike / 2) > RIGID if travels else lasting > LASTING * alike
    if is_rigid and gain > GAIN:
        return factor * followed
    # With nothing rigid to hold on to, only a plain shake is believed.
    return factor * shake if alike > 2 * RIGID and quick_gain > GAIN**2 else path


def stabilize(video: ArrayLike, path: ArrayLike | None = None) -> Array:
    """The video as a still camera would have filmed it, at the middle of the camera's path.

    Where a frame does not reach, its edge is repeated.

    Parameters
    ----------
    video : array of shape (T, H, W) or (T, H, W, 3)
    path : array of shape (T, 2), optional
        The result of :func:`camera_path`, if you have it already.

    Returns
    -------
    array
        Of the video's shape and dtype. A still camera's video is copied exactly.

    Examples
    --------
    >>> scene = np.random.default_rng(0).integers(0, 256, (40, 60), np.uint8)
    >>> video = np.array([scene[:, left : left + 48] for left in (6, 4, 1)])
    >>> still = dt.stabilize(video)
    >>> bool(still[:, :, 5:-5].std(axis=0).max() < 5)
    True
    """
    video = as_video(video)
    path = camera_path(video) if path is None else as_real(path, "the path")
    if path.shape != (len(video), 2):
        raise ValueError(f"the path must have shape {(len(video), 2)}, got {path.shape}")
    still = np.empty_like(video)
    for frame, offset, out in zip(video, path - np.median(path, axis=0), still, strict=True):
        moved = translate(frame, -offset)
        if video.dtype.kind != "f" and offset.any():
            moved = np.rint(moved).clip(frame.min(), frame.max())
        out[...] = moved
    return still


def translate(picture: Array, offset: Array) -> Array:
    """``picture`` moved down and right by ``offset``, by cubic convolution, repeating its edge."""
    for axis, distance in enumerate(offset):
        if distance == 0:
            continue
        whole, f = divmod(-float(distance), 1)
        size = picture.shape[axis]
        padded = picture.take(np.arange(-1, size + 2) + int(whole), axis, mode="clip")
        padded = padded.astype(np.result_type(padded, np.float32), copy=False).swapaxes(0, axis)
        g = 1 - f
        keys = -f * g * g / 2, g + f * g * (1 - 1.5 * f), f + f * g * (1 - 1.5 * g), -g * f * f / 2
        picture = keys[0] * padded[:size]
        for tap in (1, 2, 3):
            picture += keys[tap] * padded[tap : tap + size]
        picture = picture.swapaxes(0, axis)
    return picture


def reduction(video: Array, max_pixels: int) -> int:
    """The factor that brings frames down to ``max_pixels``, but no side under ``MIN_SIDE``."""
    height, width = video.shape[1:3]
    return min(int(np.ceil(np.sqrt(height * width / max_pixels))), min(height, width) // MIN_SIDE)


class Standardised:
    """A video's frames, each reduced on demand, with the scene's mean 0 and its contrast 1."""

    def __init__(self, video: Array, factor: int) -> None:
        self.video, self.factor = video, factor
        sample = to_gray(shrink(sample_frames(video), factor)).astype(float)
        self.level, self.contrast = float(sample.mean()), float(sample.std()) or 1.0

    def __getitem__(self, time: int) -> Array:
        frame = shrink(self.video[time : time + 1], self.factor)[0]
        return ((frame - self.level) / self.contrast).astype(np.float32, copy=False)


def _detail(frame: Array) -> Array:
    """Fine detail over its local size, so that a dim wall counts for as much as a bright flame."""
    smooth = gaussian_filter(to_gray(frame[None])[0], 0.8, radius=2)
    detail = (smooth - uniform_filter(smooth, 5))[2:-2, 2:-2]  # the filters make up the rim
    return detail / np.sqrt(uniform_filter(detail**2, PATCH) + BLANK**2)


def _follow(frames: Standardised) -> Array:
    """The path of the scene's most rigid part."""
    path = np.zeros((len(frames.video), 2))
    scene, origin = _detail(frames[0]), np.zeros(2)
    for time in range(1, len(path)):
        frame = _detail(frames[time])
        offset, peak = path[time - 1] - origin, _correlation_peak(scene, frame)
        if np.abs(peak - offset).max() > 1:
            misfits = [_misfit(scene, frame, guess) for guess in (offset, peak)]
            offset = peak if misfits[1] < misfits[0] else offset
        offset = _lucas_kanade(scene, frame, offset)
        path[time] = origin + offset
        # The mean moves by whole pixels only, so that it is never blurred by interpolation.
        whole = np.rint(offset)
        origin += whole
        scene, frame = translate(scene, whole), translate(frame, whole - offset)
        seen = _overlap(scene.shape, -whole)
        frame[seen] += (1 - 1 / min(time + 1, MEMORY)) * (scene[seen] - frame[seen])
        scene = frame
    return path


def _correlation_peak(scene: Array, frame: Array) -> Array:
    """The whole-pixel offset at which the two are most alike."""
    surface = fft.irfft2(fft.rfft2(frame) * fft.rfft2(scene).conj(), scene.shape)
    peak, half = np.unravel_index(surface.argmax(), scene.shape), np.array(scene.shape) // 2
    return (peak + half) % scene.shape - half.astype(float)


def _lucas_kanade(scene: Array, frame: Array, offset: Array) -> Array:
    """``offset`` after Gauss-Newton steps, weighting each patch by its inverse variance."""
    slopes = np.array(np.gradient(scene))
    for _ in range(4):
        seen = _overlap(scene.shape, offset)
        residual = (translate(frame, -offset) - scene)[seen]
        weights = 1 / (uniform_filter(residual**2, PATCH) + NOISE**2)
        jacobian = slopes[:, *seen].reshape(2, -1)
        weighted = jacobian * weights.ravel()
        step = np.linalg.lstsq(weighted @ jacobian.T, weighted @ residual.ravel())[0]
        offset = offset - step.clip(-1, 1)
        if np.abs(step).max() < 0.05:
            break
    return offset


def _overlap(shape: tuple[int, ...], offset: Array) -> tuple[slice, ...]:
    """The part of a picture that is still in view when it has moved by ``offset``."""
    return tuple(
        slice(max(0, int(np.ceil(-d))), max(0, n - max(0, int(np.ceil(d)))))
        for n, d in zip(shape, offset, strict=True)
    )


def _misfit(scene: Array, frame: Array, offset: Array) -> float:
    """The mean log variance of the difference's patches, with ``frame`` moved back."""
    residual = (translate(frame, -offset) - scene)[_overlap(scene.shape, offset)]
    return np.log(uniform_filter(residual**2, PATCH) + NOISE**2).mean()


def _compare(frames: Standardised, path: Array, rival: Array, lag: int) -> tuple[float, float]:
    """The correlation r of fine detail ``lag`` frames apart along ``path``, and how many times
    greater the signal-to-noise ratio r / (1 - r) is than along ``rival``."""
    lag = min(lag, len(path) - 1)
    reach = np.array(frames[0].shape[:2]) / 2
    while lag > MEMORY / 2 and (np.abs(path[lag:] - path[:-lag]) > reach).any():
        lag //= 2
    correlations = []
    # Look where the two disagree, or a short pan in a long video would be missed.
    apart = np.cumsum(np.abs((path - rival)[lag:] - (path - rival)[:-lag]).sum(1).clip(0, 0.5))
    for time in np.unique(np.searchsorted(apart, apart[-1] * np.arange(0.5, 8) / 8)):
        first, second = _detail(frames[time]), _detail(frames[time + lag])
        for each in (path, rival):
            step = (each[time + lag] - each[time]).clip(-reach, reach)
            products = first * translate(second, -step)
            correlations.append(products[_overlap(first.shape, step)].mean())
    ours, theirs = np.reshape(correlations, (-1, 2)).mean(0).clip(0.01, 0.99)
    return ours, ours / (1 - ours) * (1 - theirs) / theirs
