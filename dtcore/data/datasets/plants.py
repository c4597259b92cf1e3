"""Two laboratory plants, each with one input and one output, or simulations of their kind."""

import numpy as np

from dtcore.data.datasets.clips import Origin
from dtcore.data.datasets.registry import fetch, use_real
from dtcore.methods.checks import Array, check_choice

PLANTS = {"dryer": "a hair dryer", "ballbeam": "a ball on a beam"}


def load_plant(name: str, source: str = "auto", *, seed: int = 0) -> tuple[Array, Array, Origin]:
    """1,000 inputs and outputs of the ``"dryer"`` or the ``"ballbeam"``, and their origin."""
    check_choice(name, "name", PLANTS)
    if use_real("plants", source):
        inputs, outputs = np.loadtxt(fetch(f"plants/{name}.dat"), unpack=True)
        return inputs, outputs, Origin("real", f"{PLANTS[name]}, from DaISy")
    from scipy.signal import lfilter

    rng = np.random.default_rng(seed)
    inputs = rng.choice([-1.0, 1.0], 250).repeat(4)
    # Heat arrives late and through two lags. A ball gathers speed, with a little friction.
    delay, poles = (3, [0.7, 0.6]) if name == "dryer" else (1, [0.98, 0.95])
    outputs = lfilter(np.eye(delay + 1)[-1], np.poly(poles), inputs + rng.normal(0, 0.1, 1000))
    outputs = outputs / outputs.std() + rng.normal(0, 0.03, 1000)
    return inputs, outputs, Origin("simulated", PLANTS[name])
