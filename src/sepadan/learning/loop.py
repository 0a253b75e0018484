"""The one training loop: warm-up and decay, checks on dev, the best weights kept, and resuming."""

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sepadan.errors import SepadanError
from sepadan.progress import progress_bar, say

_WARM_UP = 0.1  # of all steps
_SECONDS_BETWEEN_CHECKPOINTS = 120
Log = Callable[[str, float, int], None]  # a curve's name, its value and the step


@dataclass
class Plan:
    items: int
    batch_size: int
    epochs: int
    seed: int
    patience: int | None = None  # checks on dev without a gain, after which training stops
    fewest_steps: int = 0  # before which patience does not run out
    may_stay_untrained: bool = True
    merit_name: str = "dev_spearman"
    log: Log | None = None
    checkpoint: Path | None = None

    @property
    def steps_an_epoch(self) -> int:
        return math.ceil(self.items / self.batch_size)

    def batch(self, step: int) -> np.ndarray:
        epoch, at = divmod(step, self.steps_an_epoch)
        order = np.random.default_rng([self.seed, epoch]).permutation(self.items)
        return order[at :: self.steps_an_epoch]


@dataclass
class Summary:
    first: float  # the merit before training
    best: float
    best_epoch: int


def train(
    parameters: dict[str, tuple[torch.Tensor, float]],
    loss: Callable[[np.ndarray], torch.Tensor],
    merit: Callable[[], float],
    plan: Plan,
) -> Summary:
    """Each parameter comes with its rate. They end as they were at the check with the highest merit."""
    tensors = {name: tensor for name, (tensor, _) in parameters.items()}
    rates = sorted({rate for _, rate in parameters.values()})
    groups = [{"params": [t for t, own in parameters.values() if own == rate]} for rate in rates]
    optimiser = torch.optim.Adam(groups, fused=True)
    total, log = plan.epochs * plan.steps_an_epoch, plan.log or (lambda *_: None)
    state = _resume(plan, tensors, optimiser) or {"step": 0, "merits": []}
    merits: list[float] = state["merits"]

    def check() -> None:
        with torch.no_grad():
            merits.append(merit())
        log(plan.merit_name, merits[-1], state["step"])
        if np.argmax(merits) == len(merits) - 1:
            state["best"] = {name: tensor.detach().to("cpu", copy=True) for name, tensor in tensors.items()}

    def is_stale() -> bool:
        waited = len(merits) - 1 - np.argmax(merits)
        return bool(plan.patience and waited >= plan.patience and state["step"] >= plan.fewest_steps)

    if not merits and plan.may_stay_untrained:
        check()
    elif not merits:
        merits.append(-math.inf)
    saved = time.monotonic()
    with progress_bar("train", total, "step", state["step"]) as bar, torch.random.fork_rng(devices=[]):
        while (step := state["step"]) < total and not is_stale():
            torch.manual_seed(plan.seed * 1_000_003 + step)  # so that a resumed run drops out the same units
            share = min((step + 1) / max(_WARM_UP * total, 1), (total - step) / ((1 - _WARM_UP) * total), 1)
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * share
            value = loss(plan.batch(step))
            if not value.isfinite():
                raise SepadanError("Training diverged: the loss is not finite. Lower the rate.")
            value.backward()
            torch.nn.utils.clip_grad_norm_(tensors.values(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            state["step"] += 1
            log("loss", value.item(), state["step"])
            bar.update()
            if ends_epoch := state["step"] % plan.steps_an_epoch == 0:
                check()
                bar.set_postfix_str(f"{plan.merit_name} {merits[-1]:.4f}")
            if plan.checkpoint and (ends_epoch or time.monotonic() - saved > _SECONDS_BETWEEN_CHECKPOINTS):
                torch.save(state | {"now": tensors, "optimiser": optimiser.state_dict()}, f"{plan.checkpoint}.part")
                Path(f"{plan.checkpoint}.part").replace(plan.checkpoint)
                saved = time.monotonic()
    assign(tensors, state["best"])
    return Summary(merits[0], max(merits), int(np.argmax(merits)))


def assign(tensors: dict[str, torch.Tensor], values: dict[str, torch.Tensor]) -> None:
    with torch.no_grad():
        for name, tensor in tensors.items():
            tensor.copy_(values[name])


def _resume(plan: Plan, tensors: dict[str, torch.Tensor], optimiser: Any) -> dict[str, Any] | None:
    state = None
    if plan.checkpoint and plan.checkpoint.exists():
        with contextlib.suppress(Exception):  # a checkpoint torn by a power cut: start again
            state = torch.load(plan.checkpoint, weights_only=True, map_location="cpu")
    if state:
        assign(tensors, state.pop("now"))
        optimiser.load_state_dict(state.pop("optimiser"))
        say(f"  Resuming at step {state['step']:,}.")
    return state
