"""What a recipe is given, and what it reports."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from sepadan.data.dataset import Dataset
from sepadan.encoders.transformer.encoder import Transformer
from sepadan.errors import SepadanError
from sepadan.learning import loop
from sepadan.progress import say
from sepadan.tasks.folds import learning_splits


@dataclass
class Lesson:
    encoder: Any
    data: Dataset | None
    corpus: list[str]
    seed: int
    folder: Path  # where the model goes
    checkpoint: Path
    log: loop.Log
    material: list[str] = field(default_factory=list)  # what was learnt from, in words, for the model card
    learnt_from: list[pd.DataFrame] = field(default_factory=list)

    def plan(self, items: int, batch_size: int, epochs: int, **options: Any) -> loop.Plan:
        return loop.Plan(items, batch_size, epochs, self.seed, log=self.log, checkpoint=self.checkpoint, **options)

    def pairs(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """To learn from, and to choose the checkpoint on."""
        if self.data is None or self.data.kind != "pairs":
            raise SepadanError("This recipe learns from scored pairs. Give data=NAME, or data=file data.path=FOLDER.")
        train, dev, sources = learning_splits(self.data, self.seed)
        self.learnt_from += [train, dev]
        labels = ", model-labelled" * (self.data.settings["data"] == "builtin")
        self.material.append(
            f"{self.data.name} ({' and '.join(sources)}{labels}): {len(train):,} scored pairs to learn from, "
            f"and {len(dev):,} to choose the checkpoint"
        )
        say(f"  {self.material[-1]}.")
        return train, dev

    def transformer(self) -> Transformer:
        """The encoder, for a recipe that changes its layers."""
        encoder = self.encoder
        if not isinstance(encoder, Transformer) or not encoder.setup.model.depth:
            raise SepadanError("This recipe trains a transformer. Give encoder=xlmr, or encoder=model encoder.path=...")
        encoder.require_whole_network()
        return encoder
