"""The whole transformer, trained under a classification head."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sepadan.cache import digest, locked
from sepadan.data.dataset import Dataset, fingerprint
from sepadan.encoders.state import State
from sepadan.encoders.transformer.encoder import Transformer
from sepadan.encoders.transformer.model import TRAINING_RECORD, release_model
from sepadan.errors import SepadanError, existing_path, require_rate, require_whole
from sepadan.learning.folder import building, describe
from sepadan.progress import say
from sepadan.registry import Registry
from sepadan.tasks.classification import Classifier, labels_of, macro_f1, run_classifier
from sepadan.tasks.outcome import Outcome
from sepadan.tasks.pipeline import Pipeline
from sepadan.tasks.translation import Translation

if TYPE_CHECKING:
    from sepadan.learning.loop import Plan

_HEAD_RATE = 10  # times task.rate
_EPOCHS, _MOST_EPOCHS = 3, 30
_FEWEST_STEPS = 150  # raw XLM-R can give one class for its first 60


class Finetune:
    def __init__(
        self,
        epochs: int | None,
        patience: int,
        rate: float,
        batch_size: int,
        partner: Any,
        out: str,
        **translation: Any,
    ) -> None:
        require_whole("task.epochs", _EPOCHS if epochs is None else epochs)
        require_whole("task.patience", patience)
        require_whole("task.batch_size", batch_size)
        require_rate("task.rate", rate)
        self.epochs, self.patience, self.rate, self.batch_size = epochs, patience, rate, batch_size
        self.partner = None if str(partner).lower() in ("none", "null") else _model_named(str(partner))
        self.out, self.translation = Path(str(out)).expanduser().absolute(), Translation(**translation)
        self.log: Callable[[str, float, int], None] | None = None

    def run(self, pipeline: Pipeline, data: Dataset, seed: int = 0, select: str | None = None) -> Outcome:
        from sepadan.tasks.head import Heads

        encoder = pipeline.encoder
        if not isinstance(encoder, Transformer) or pipeline.post:
            raise SepadanError("task=finetune trains a transformer, with no post. For other encoders, use task=probe.")
        encoder.require_whole_network()
        members = {"": encoder} | ({"partner_": encoder.with_model(*self.partner)} if self.partner else {})
        for member in members.values():
            if not member.setup.model.depth:
                raise SepadanError(f"{member.path} has no transformer layers to fine-tune. Use task=probe.")
        release_model()
        pipeline.partner = members.get("partner_")
        epochs = []

        def learn(train: pd.DataFrame, dev: pd.DataFrame, is_final: bool) -> Classifier:
            epochs.append(self._plan(len(train), seed).epochs)
            if not is_final:
                return Heads(*(self._fit(member, train, dev, seed)[0] for member in members.values()))
            folders = [self._trained(member, train, dev, seed, data, role) for role, member in members.items()]
            return Heads.saved(folders, encoder.device)

        outcome = run_classifier(learn, pipeline, data, self.translation, seed, select, fit_pipeline=False)
        for role, member in members.items():
            model = member.setup.model
            outcome.facts |= {f"{role}model": member.path, f"{role}revision": model.revision}
        outcome.facts["epochs"] = epochs[-1]
        licences = [member.setup.model.licence for member in members.values()]
        outcome.facts["licence"] = ", ".join(dict.fromkeys(filter(None, licences))) if all(licences) else None
        return outcome

    def restore(self, pipeline: Pipeline, state: State, facts: dict[str, Any]) -> Classifier:
        from sepadan.tasks.head import SAVED_AS, Heads

        folders = [existing_path("The run's model", self.out / facts[key]) for key in SAVED_AS if key in facts]
        return Heads.saved(folders, pipeline.encoder.device)

    def _plan(self, texts: int, seed: int) -> "Plan":
        from sepadan.learning.loop import Plan

        plan = Plan(texts, self.batch_size, 1, seed, self.patience, _FEWEST_STEPS, may_stay_untrained=False)
        plan.epochs = self.epochs or min(max(_EPOCHS, math.ceil(_FEWEST_STEPS / plan.steps_an_epoch)), _MOST_EPOCHS)
        return plan

    def _trained(
        self, encoder: Transformer, train: pd.DataFrame, dev: pd.DataFrame, seed: int, data: Dataset, role: str
    ) -> Path:
        """The folder's name holds all that shaped the model, so other test sets reuse it."""
        settings: dict[str, Any] = {
            "epochs": self._plan(len(train), seed).epochs,
            "patience": self.patience,
            "rate": self.rate,
        }
        settings |= {"head_rate": _HEAD_RATE * self.rate, "batch_size": self.batch_size, "seed": seed}
        settings |= {"precision": encoder.precision, "max_length": encoder.max_length}
        key = digest(encoder.setup.model.fingerprint, settings, fingerprint(train), fingerprint(dev))
        name = Path(encoder.path).name
        folder = self.out / f"{re.sub(r'[^A-Za-z0-9-]+', '-', name)[:40]}-{key[:12]}"
        with locked(str(folder)):
            if (folder / TRAINING_RECORD).exists():
                say(f"  Reusing {folder}, which was trained on the same data with the same settings.")
                return folder
            with building(folder, key) as (draft, checkpoint):
                head, figures = self._fit(encoder, train, dev, seed, checkpoint, role)
                head.save(draft)
                material = [f"{data.training_name}: {len(train):,} labelled texts, and {len(dev):,} to stop on"]
                settings = {"encoder": name} | settings
                describe(draft, folder.name, material, settings, figures, encoder, [train, dev], labels=head.labels)
        say(f"  Saved {folder}")
        return folder

    def _fit(
        self,
        encoder: Transformer,
        train: pd.DataFrame,
        dev: pd.DataFrame,
        seed: int,
        checkpoint: Path | None = None,
        role: str = "",
    ) -> tuple[Any, dict[str, float]]:
        import torch

        from sepadan.learning import loop, network
        from sepadan.tasks.head import Head

        labels, texts = labels_of(train), np.array(train["text"].tolist(), object)
        gold = torch.tensor(np.searchsorted(labels, train["gold"].tolist()))
        head = Head.new(encoder, labels, encoder.training_length, seed)
        precision = network.autocast(head.device, encoder.precision)

        def loss(rows: np.ndarray) -> torch.Tensor:
            with precision:
                logits = head.logits(texts[rows].tolist(), training=True)
            return torch.nn.functional.cross_entropy(logits.float(), gold[rows].to(head.device))

        def merit() -> float:
            return macro_f1(dev["gold"], np.array(labels)[head.encode(dev["text"].tolist()).argmax(1)])

        plan = self._plan(len(train), seed)
        plan.merit_name, plan.checkpoint = "dev_f1_by_step", checkpoint
        if checkpoint and (log := self.log):
            plan.log = lambda name, value, step: log(role + name, value, step)
        parameters = {
            name: (tensor, rate if name.startswith(f"{head.model.base_model_prefix}.") else _HEAD_RATE * rate)
            for name, (tensor, rate) in network.trainable(head.model, head.model, self.rate).items()
        }
        summary = loop.train(parameters, loss, merit, plan)
        return head, {"dev_f1": summary.best, "best_epoch": summary.best_epoch}


def _model_named(name: str) -> tuple[str, str | None]:
    """The path and revision of one of our transformers. Any other name is a Hub id or a folder."""
    registry = Registry()
    if name not in registry.choices("encoder"):
        return name, None
    settings = registry.defaults("encoder", name)
    if settings.get("_kind_") != "transformer" or settings["path"] == "???":
        raise SepadanError(f"task.partner={name} cannot be fine-tuned. Name xlmr, indobert, a Hub id or a folder.")
    return settings["path"], settings["revision"]
