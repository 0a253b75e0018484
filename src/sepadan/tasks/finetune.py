"""The whole transformer, trained under a classification head."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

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
from sepadan.tasks.classification import Classifier, labels_of, macro_f1, run_classifier
from sepadan.tasks.outcome import Outcome
from sepadan.tasks.pipeline import Pipeline
from sepadan.tasks.translation import Translation


class Finetune:
    def __init__(self, epochs: int, patience: int, rate: float, batch_size: int, out: str, **translation: Any) -> None:
        for name, value in (("epochs", epochs), ("patience", patience), ("batch_size", batch_size)):
            require_whole(f"task.{name}", value)
        require_rate("task.rate", rate)
        self.settings = {"epochs": epochs, "patience": patience, "rate": rate, "batch_size": batch_size}
        self.out, self.translation = Path(str(out)).expanduser().absolute(), Translation(**translation)
        self.log: Callable[[str, float, int], None] | None = None

    def run(self, pipeline: Pipeline, data: Dataset, seed: int = 0, select: str | None = None) -> Outcome:
        encoder = pipeline.encoder
        if not isinstance(encoder, Transformer) or not encoder.setup.model.depth or pipeline.post:
            raise SepadanError("task=finetune trains a transformer, with no post. For other encoders, use task=probe.")
        encoder.require_whole_network()
        release_model()

        def learn(train: pd.DataFrame, dev: pd.DataFrame, is_final: bool) -> Classifier:
            return (
                self._trained(encoder, train, dev, seed, data) if is_final else self._fit(encoder, train, dev, seed)[0]
            )

        outcome = run_classifier(learn, pipeline, data, self.translation, seed, select, fit_pipeline=False)
        model = encoder.setup.model
        outcome.facts |= {"model": encoder.path, "revision": model.revision, "licence": model.licence}
        return outcome

    def restore(self, pipeline: Pipeline, state: State, facts: dict[str, Any]) -> Classifier:
        from sepadan.tasks.head import Head

        folder = existing_path("The run's model", Path(self.out, facts["saved_as"]))
        return Head.saved(folder, pipeline.encoder.device)

    def _trained(
        self, encoder: Transformer, train: pd.DataFrame, dev: pd.DataFrame, seed: int, data: Dataset
    ) -> Classifier:
        """The folder's name holds all that shaped the model, so other test sets reuse it."""
        from sepadan.tasks.head import Head

        setup = encoder.setup
        settings = self.settings | {"seed": seed, "precision": encoder.precision, "max_length": encoder.max_length}
        key = digest(setup.model.fingerprint, settings, fingerprint(train), fingerprint(dev))
        folder = self.out / f"{re.sub(r'[^A-Za-z0-9-]+', '-', Path(encoder.path).name)[:40]}-{key[:12]}"
        with locked(str(folder)):
            if (folder / TRAINING_RECORD).exists():
                say(f"  Reusing {folder}, which was trained on the same data with the same settings.")
            else:
                with building(folder, key) as (draft, checkpoint):
                    head, figures = self._fit(encoder, train, dev, seed, checkpoint)
                    head.save(draft)
                    material = [f"{data.training_name}: {len(train):,} labelled texts, and {len(dev):,} to stop on"]
                    base = {"encoder": Path(encoder.path).name}
                    describe(
                        draft,
                        folder.name,
                        material,
                        base | settings,
                        figures,
                        encoder,
                        [train, dev],
                        labels=head.labels,
                    )
                    del head
                say(f"  Saved {folder}")
        return Head.saved(folder, encoder.device)

    def _fit(
        self, encoder: Transformer, train: pd.DataFrame, dev: pd.DataFrame, seed: int, checkpoint: Path | None = None
    ) -> tuple[Any, dict[str, float]]:
        import torch

        from sepadan.learning import loop, network
        from sepadan.tasks.head import Head

        labels, settings = labels_of(train), self.settings
        head = Head.new(encoder, labels, encoder.training_length, seed)
        texts, gold = (
            np.array(train["text"].tolist(), object),
            torch.tensor(np.searchsorted(labels, train["gold"].tolist())),
        )
        precision = network.autocast(head.device, encoder.precision)

        def loss(rows: np.ndarray) -> torch.Tensor:
            with precision:
                logits = head.logits(texts[rows].tolist(), training=True)
            return torch.nn.functional.cross_entropy(logits.float(), gold[rows].to(head.device))

        def merit() -> float:
            return macro_f1(dev["gold"], np.array(labels)[head.probabilities(dev["text"].tolist()).argmax(1)])

        plan = loop.Plan(
            len(train), int(settings["batch_size"]), int(settings["epochs"]), seed, int(settings["patience"])
        )
        plan.merit_name, plan.log, plan.checkpoint = "dev_f1_by_step", self.log if checkpoint else None, checkpoint
        summary = loop.train(network.trainable(head.model, head.model, settings["rate"]), loss, merit, plan)
        return head, {"dev_f1": summary.best, "best_epoch": summary.best_epoch}
