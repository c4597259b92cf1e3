"""The file format of a dynamic texture: a NumPy ``.npz`` archive with no pickles."""

import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.lib.npyio import NpzFile

from dtcore.atomic import FilePath, atomic_path
from dtcore.methods.checks import as_real

FORMAT, VERSION = "dtcore.TextureModel", 1
ARRAYS = ("A", "C", "Q", "mean", "states", "singular_values")
# What zipfile and NumPy raise on a damaged archive.
DAMAGE = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, TokenError, TypeError, zlib.error)


def write_fields(path: FilePath, model: Any) -> None:
    """Write the fields of a model, under exactly the name given."""
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        np.savez(
            file,
            format=FORMAT,
            version=VERSION,
            dtype=model.dtype.str,
            contrast=model.contrast,
            **{name: getattr(model, name) for name in ARRAYS},
        )


def read_fields(path: FilePath) -> dict[str, Any]:
    """The fields of a saved model. Anything else raises ``ValueError``."""
    with Path(path).open("rb") as file:
        try:
            archive: Any = NpzFile(file, allow_pickle=False)
            if str(archive.get("format")) != FORMAT:
                raise ValueError("it was not written by TextureModel.save")
            if (version := int(archive["version"])) != VERSION:
                raise ValueError(f"it has format version {version}; upgrade dtcore to read it")
            fields: dict[str, Any] = {name: archive[name] for name in ARRAYS}
            dtype = np.dtype(str(archive["dtype"]))
            contrast = float(as_real(archive["contrast"], "contrast"))
        except DAMAGE as error:
            raise ValueError(str(error)) from error
    for name, array in fields.items():
        if array.dtype.kind != "f" or not np.isfinite([array.min(), array.max()]).all():
            raise ValueError(f"{name} must hold finite floating-point numbers")
    if dtype.kind not in "biuf":
        raise ValueError(f"its frames have dtype {dtype}")
    return {**fields, "dtype": dtype, "contrast": contrast}
