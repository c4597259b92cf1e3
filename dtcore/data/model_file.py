"""The file format of a model: a NumPy ``.npz`` archive with no pickles, or a MATLAB file."""

import zlib
from dataclasses import fields, replace
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

import dtcore
from dtcore.atomic import FilePath, atomic_path
from dtcore.methods.models.dynamics import stable_dynamics, yule_walker

VERSION = 2
MODELS = ("TextureModel", "SwitchedTexture", "StateSpace", "LocalAR")
# What zipfile and NumPy raise on a damaged archive.
DAMAGE = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, TokenError, TypeError, zlib.error)


def save_model(path: FilePath, model: Any) -> None:
    """Write a model for `load_model`, under exactly the name given; ``model.save`` calls this.

    A name that ends in ``.mat`` gives a MATLAB file, and any other a NumPy ``.npz`` archive.

    Examples
    --------
    >>> dt.save_model("model.mat", dt.StateSpace(A=0.9, K=0.5, C=1))
    """
    kinds = [name for name in MODELS if isinstance(model, getattr(dtcore, name))]
    if not kinds:
        raise ValueError(f"only a {' or a '.join(MODELS)} can be saved, got {type(model).__name__}")
    entries: dict[str, Any] = {"format": f"dtcore.{kinds[0]}", "version": VERSION}
    for field in fields(model):
        if (value := getattr(model, field.name)) is not None:
            entries[field.name] = value.str if isinstance(value, np.dtype) else value
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        if scratch.suffix.lower() != ".mat":
            return np.savez(file, **entries)
        from scipy.io import savemat

        # MATLAB gives every number and vector two dimensions, so record what each had.
        dimensions = {name: np.ndim(value) for name, value in entries.items()}
        savemat(file, {**entries, "dimensions": dimensions}, oned_as="column")


def load_model(path: FilePath) -> Any:
    """Read a model that its ``save`` wrote. Loading never runs code from the file.

    Returns
    -------
    A model of the class that was saved.

    Examples
    --------
    >>> dt.StateSpace(A=0.9, K=0.5, C=1).save("model.npz")
    >>> dt.load_model("model.npz").poles
    array([0.9])
    """
    with Path(path).open("rb") as file:
        try:
            return _model(_entries(file))
        except (ValueError, *DAMAGE) as error:
            raise ValueError(f"{path} is damaged, or is not a dtcore model: {error}") from error


def _entries(file: BinaryIO) -> dict[str, Any]:
    if file.read(6) != b"MATLAB":
        return dict(NpzFile(file, allow_pickle=False))
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    try:
        entries = loadmat(file)
    except MatReadError as error:
        raise ValueError(str(error)) from error
    if "dimensions" not in entries:
        return {}
    dimensions = entries["dimensions"]
    return {
        name: entries[name].reshape(entries[name].shape[: dimensions[name].item().item()])
        for name in dimensions.dtype.names
    }


def _model(entries: dict[str, Any]) -> Any:
    kind = str(entries.pop("format", "")).removeprefix("dtcore.")
    if kind not in MODELS:
        raise ValueError("it was not written by a model's save")
    if not 1 <= (version := int(entries.pop("version"))) <= VERSION:
        raise ValueError(f"it has format version {version}; upgrade dtcore to read it")
    values = {name: array.item() if array.ndim == 0 else array for name, array in entries.items()}
    model = getattr(dtcore, kind)(**values)
    return _from_version_1(model) if version == 1 else model


def _from_version_1(model: Any) -> Any:
    """Version 1 stored a default fit's ``A`` and ``Q`` untapered, and played the tapered ones."""
    pairs = zip((model.A, model.Q), yule_walker(model.states))
    if any(np.abs(stored - fit).max() > 1e-8 * np.abs(fit).max() for stored, fit in pairs):
        return model
    A, Q, state_mean = stable_dynamics([model.states])
    return replace(model, A=A, Q=Q, state_mean=state_mean)
