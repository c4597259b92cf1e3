"""Videos saved as one array, by NumPy or MATLAB."""

from pathlib import Path

import numpy as np

from dtcore.data.video.stack import Stack, numbered, reading
from dtcore.methods.checks import Array

HDF5_VERSION = 2  # what SciPy calls a file that MATLAB saved with -v7.3
MATLAB_DTYPES = {"double": "f8", "single": "f4", "logical": "?"}
MATLAB_DTYPES |= {name: name for n in (8, 16, 32, 64) for name in (f"int{n}", f"uint{n}")}


def _stack(path: Path, video: Array) -> Stack:
    return Stack(numbered(path, len(video)), lambda start, stop: iter(video[start:stop]))


def open_npy(path: Path) -> Stack:
    """An array saved by NumPy, with time first."""
    with reading(path, "a NumPy array of numbers"):
        array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (3, 4) or array.size == 0:
        raise ValueError(f"{path} has shape {array.shape}; a video is (T, H, W) or (T, H, W, 3)")
    return _stack(path, array)


def _is_matlab_video(shape: tuple[int, ...]) -> bool:
    """(H, W, 3) is one colour picture, such as a background that is saved beside the video."""
    is_gray = len(shape) == 3 and shape[2] != 3
    return min(shape) > 0 and (is_gray or (len(shape) == 4 and shape[2] in (1, 3)))


def open_mat(path: Path) -> Stack:
    """The one video among the variables of a MATLAB file, with time last."""
    from scipy.io import matlab

    with reading(path, "a MATLAB file", matlab.MatReadError, TypeError):
        is_hdf5 = matlab.matfile_version(str(path))[0] == HDF5_VERSION
        variables = [] if is_hdf5 else matlab.whosmat(str(path))
    if is_hdf5:
        raise ValueError(
            f"{path} is in MATLAB's v7.3 format, which is not read; "
            "save it again with save(name, 'video', '-v7')"
        )
    videos = [
        (name, MATLAB_DTYPES[kind])
        for name, shape, kind in variables
        if kind in MATLAB_DTYPES and _is_matlab_video(shape)
    ]
    if len(videos) != 1:
        found = ", ".join(f"{name} {shape} {kind}" for name, shape, kind in variables)
        raise ValueError(
            f"{path} holds {len(videos)} videos: its variables are {found or 'none'}. "
            "Save one array of shape (H, W, T) or (H, W, 3, T) in a file of its own"
        )
    [(name, dtype)] = videos
    with reading(path, "a MATLAB file", matlab.MatReadError, TypeError):
        array = matlab.loadmat(str(path), variable_names=[name])[name]
    if np.isrealobj(array):  # MATLAB stores whole numbers in the smallest type that holds them
        array = array.astype(dtype, copy=False)
    return _stack(path, np.moveaxis(array, -1, 0))
