"""Fit the seam network: ``pip install torch``, then ``python -m training.seams``."""

import numpy as np
import torch
from joblib import Parallel, delayed
from torch.nn import functional
from tqdm import trange

from dtcore.atomic import atomic_path
from dtcore.methods.spatial.seam_network import WEIGHTS_FILE, Operations, network
from training.seam_examples import examples

SETS, CLIPS, EXAMPLES = 10, 60, 1500
CHANNELS = (16, 28, 32, 32)  # at each level
BATCH, STEPS = 16, 18_000
OUTPUT_WEIGHTS = torch.tensor([1, 1, 0.5, 0.5])[:, None, None]
TORCH = Operations(
    convolve=lambda maps, kernels, bias: functional.conv2d(maps, kernels, bias, padding="same"),
    rectify=functional.relu,
    halve=lambda maps: functional.avg_pool2d(maps, 2),
    double=lambda maps: functional.interpolate(maps, scale_factor=2),
)


def starting_weights(n_signs):
    shapes = {"first": (CHANNELS[0], n_signs, 1, 1), "last": (4, CHANNELS[0], 1, 1)}
    for level, count in enumerate(CHANNELS):
        shapes[f"down {level}"] = shapes[f"up {level}"] = (count, count, 3, 3)
        if level:
            shapes[f"into {level}"] = (count, CHANNELS[level - 1], 1, 1)
            shapes[f"out of {level}"] = (CHANNELS[level - 1], count, 1, 1)
    weights = {}
    for name, shape in shapes.items():
        weights[name] = torch.randn(shape) * (0.1 if name == "last" else 0.6)
        weights[name] /= np.sqrt(np.prod(shape[1:]))
        weights[f"{name} bias"] = torch.full(shape[:1], -4.0 if name == "last" else 0.0)
    return {name: values.requires_grad_() for name, values in weights.items()}


def fit(signs, targets, steps=STEPS):
    torch.manual_seed(0)
    weights = starting_weights(signs.shape[1])
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.1)
    for _ in (progress := trange(steps, mininterval=20)):
        batch = torch.randint(len(signs), (BATCH,)).numpy()
        inputs = torch.from_numpy(signs[batch]).to(torch.float32, memory_format=torch.channels_last)
        loss = functional.binary_cross_entropy_with_logits(
            network(inputs, weights, TORCH),
            torch.from_numpy(targets[batch]).float(),
            OUTPUT_WEIGHTS,
        )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 0.1)
        optimiser.step()
        schedule.step()
        progress.set_postfix(loss=loss.item(), refresh=False)
    return {name: values.detach().numpy().astype(np.float16) for name, values in weights.items()}


if __name__ == "__main__":
    sets = Parallel(-1)(delayed(examples)(seed, CLIPS, EXAMPLES) for seed in range(SETS))
    fitted = fit(*map(np.concatenate, zip(*sets)))
    with atomic_path(WEIGHTS_FILE) as path:
        np.savez(path, **fitted)
