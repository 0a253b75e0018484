"""A transformer under a classification head, in the format that the transformers pipeline loads."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from sepadan.encoders.base import Dense
from sepadan.encoders.state import State
from sepadan.encoders.transformer import reference
from sepadan.encoders.transformer.encoder import Transformer
from sepadan.encoders.transformer.runner import choose_device
from sepadan.learning import network
from sepadan.learning.unpadded import skip_padding
from sepadan.tasks.tally import Tally

SAVED_AS = ("saved_as", "partner_saved_as")


class Head:
    def __init__(self, model: Any, tokenizer: Any, device: str, folder: Path | None = None) -> None:
        self.device, self.folder, self.tokenizer = choose_device(device), folder, tokenizer
        self.model = model.to(self.device)
        self.labels = [model.config.id2label[number] for number in range(model.config.num_labels)]
        skip_padding(model.base_model, first_only=True)

    @classmethod
    def new(cls, encoder: Transformer, labels: list[str], longest: int, seed: int) -> "Head":
        names = {"id2label": dict(enumerate(labels)), "label2id": {label: i for i, label in enumerate(labels)}}
        model, _ = network.load(
            AutoModelForSequenceClassification, encoder, seed, ignore_mismatched_sizes=True, **names
        )
        source = encoder.setup.model.source
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=encoder.trust_remote_code)
        tokenizer.model_max_length = longest
        return cls(model, tokenizer, encoder.device)

    def save(self, folder: Path) -> None:
        with reference.quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def logits(self, texts: list[str], training: bool = False) -> torch.Tensor:
        batch = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(self.device)
        return self.model.train(training)(input_ids=batch["input_ids"], attention_mask=batch["attention_mask"]).logits

    def encode(self, texts: list[str]) -> Dense:
        with torch.no_grad():
            blocks = [self.logits(texts[at : at + 16]).float().softmax(1).cpu() for at in range(0, len(texts), 16)]
        return torch.cat(blocks).numpy()

    def truncated(self, texts: list[str]) -> np.ndarray:
        lengths = np.array(list(map(len, self.tokenizer(texts, verbose=False)["input_ids"])))
        return lengths > self.tokenizer.model_max_length


class Heads:
    """One trained model, or two whose probabilities are averaged."""

    def __init__(self, *heads: Head) -> None:
        self.heads, self.labels = heads, heads[0].labels

    @classmethod
    def saved(cls, folders: list[Path], device: str) -> "Heads":
        def loaded(folder: Path) -> Head:
            model = AutoModelForSequenceClassification.from_pretrained(folder, trust_remote_code=False)
            return Head(model, AutoTokenizer.from_pretrained(folder, trust_remote_code=False), device, folder)

        with reference.quietly():
            return cls(*map(loaded, folders))

    def encode(self, texts: list[str]) -> Dense:
        return np.mean([head.encode(texts) for head in self.heads], axis=0)

    def examine(self, texts: list[str]) -> dict[str, np.ndarray]:
        return {"truncated": np.any([head.truncated(texts) for head in self.heads], axis=0)}

    def probabilities(self, texts: list[str], tally: Tally | None = None) -> Dense:
        return tally.encode(self, texts, np.arange(len(texts))[None]) if tally else self.encode(texts)

    def facts(self, tally: Tally) -> dict[str, Any]:
        size = sum(tensor.nbytes for head in self.heads for tensor in head.model.parameters()) / 1e6
        folders = {key: head.folder and head.folder.name for key, head in zip(SAVED_AS, self.heads, strict=False)}
        # The meter saw only the forward passes, and not the weights being loaded.
        own = {"size_mb": size, "device": self.heads[0].device, "dimensions": None, "peak_memory_mb": None}
        return tally.facts(self) | folders | own

    def state(self) -> State:
        return {}
