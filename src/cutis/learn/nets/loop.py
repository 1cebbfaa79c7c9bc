"""The one training loop: seeded per step, so a run that was killed resumes to the same weights."""

import hashlib
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from cutis import __version__, cores
from cutis.arrays import Array
from cutis.files import cache_folder, replacing
from cutis.learn.backbone import IMAGENET_MEAN, IMAGENET_STD
from cutis.progress import track

CHECKPOINT_SECONDS = 30.0


@dataclass(frozen=True)
class Plan:
    steps: int
    rate: float
    seed: int
    identity: Iterable[object]
    """Everything else that decides the result. A checkpoint is used only if all of it matches."""


class FromPixels(nn.Module):
    """Turns uint8 (N, H, W, 3) into what ImageNet backbones expect, inside the exported graph."""

    mean: Tensor
    std: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN).view(1, 3, 1, 1))
        self.register_buffer("std", torch.tensor(IMAGENET_STD).view(1, 3, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        return (pixels.float().permute(0, 3, 1, 2) - self.mean) / self.std


def train(
    build: Callable[[], nn.Module],
    draw_batch: Callable[[Generator, float], tuple[Array, Array]],
    loss: Callable[[nn.Module, Tensor, Tensor, float], Tensor],
    plan: Plan,
) -> nn.Module:
    """AdamW with warm-up and cosine decay. The callbacks get the share of training done so far."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.set_num_threads(cores.available())
    torch.manual_seed(plan.seed)
    network = build().to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(
        [
            {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": 0.05},
            {"params": [p for p in network.parameters() if p.ndim <= 1], "weight_decay": 0.0},
        ],
        fused=True,
    )
    identity = repr((__version__, plan.steps, plan.rate, plan.seed, *plan.identity))
    checkpoint = cache_folder() / "checkpoints" / f"{hashlib.sha256(identity.encode()).hexdigest()}.pt"
    first = 0
    if checkpoint.exists():
        state = torch.load(checkpoint, map_location=device, weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        first = state["step"]

    def batch_of(step: int) -> tuple[Array, Array]:
        return draw_batch(np.random.default_rng([plan.seed, step]), step / plan.steps)

    steps = range(first, plan.steps)
    batches = cores.map_ordered(batch_of, steps, workers=None if device.type == "cuda" else 1)
    saved = time.monotonic()
    for step, (inputs, targets) in zip(track(steps, "Training"), batches, strict=True):
        done = step / plan.steps
        warm_up = min(1.0, (step + 1) / (0.04 * plan.steps))
        for group in optimiser.param_groups:
            group["lr"] = plan.rate * warm_up * (1 + math.cos(math.pi * done)) / 2
        torch.manual_seed(plan.seed * 1_000_003 + step)
        optimiser.zero_grad()
        loss(network, torch.from_numpy(inputs).to(device), torch.from_numpy(targets).to(device), done).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimiser.step()
        if time.monotonic() - saved > CHECKPOINT_SECONDS or step + 1 == plan.steps:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step + 1}
            with replacing(checkpoint) as temporary:
                torch.save(state, temporary)
            saved = time.monotonic()
    return network.cpu().eval()
