"""Translates the test texts into the training language, or the training texts into the test language."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np

from sepadan.cache import folder_digest
from sepadan.data.dataset import Dataset
from sepadan.data.languages import short_code
from sepadan.encoders.embedding_cache import TextCache
from sepadan.encoders.transformer.snapshot import model_folder
from sepadan.errors import SepadanError, brief, require_choice
from sepadan.progress import progress_bar

_BATCH = 16


class Translation:
    def __init__(
        self,
        translate: str = "none",
        translator: str | None = None,
        translator_prompt: str | None = None,
        device: str = "auto",
    ) -> None:
        require_choice("task.translate", translate, ("none", "test", "train", "human"))
        self.direction, self.translator, self.prompt = translate, translator, translator_prompt or ""
        self.device = device
        self.facts: dict[str, Any] = {}

    @property
    def changes_test(self) -> bool:
        return self.direction in ("test", "human") and bool(self.facts)

    def apply(self, data: Dataset) -> Dataset:
        languages = data.train_languages
        if self.direction == "none" or (languages == [data.language] and not self.translator):
            return data
        known = data.language is not None and len(languages) == 1
        if self.direction == "human":
            if not known or languages[0] not in data.translations:
                raise SepadanError(
                    "task.translate=human needs one data.train_language, and parallel data such as nusax: "
                    "every evaluated text in that language too, under the same id."
                )
            self.facts = {"translator": "human"}
            return _with_texts(data, {data.split: data.translations[languages[0]]})
        if not (self.translator or known):
            raise SepadanError("Translation needs data.language and one data.train_language, or task.translator=MODEL.")
        names = [data.split] if self.direction == "test" else [n for n in ("train", "dev") if data.spare_split(n)]
        if not names:
            raise SepadanError("task.translate=train needs training texts. Give data.train_path, or leave it out.")
        pair = [short_code(str(code)) for code in (data.language, *languages)] if known else []
        model = self.translator or "Helsinki-NLP/opus-mt-" + "-".join(pair if self.direction == "test" else pair[::-1])
        folder, revision = model_folder(str(model), None, setting="task.translator")
        self.facts = {"translator": model, "translator_revision": revision, "texts_translated": 0}
        return _with_texts(data, {name: self._translated(folder, data.splits[name]["text"].tolist()) for name in names})

    def _translated(self, folder: Path, texts: list[str]) -> list[str]:
        cache = TextCache("translation", folder_digest(folder), self.prompt)
        found = cache.get(texts)
        if missing := sorted(set(texts) - found.keys(), key=lambda text: (-len(text), text)):
            translate = _translator(folder, self.device)
            with progress_bar("translate", len(missing), "text") as bar:
                for batch in np.array_split(np.array(missing, object), -(-len(missing) // _BATCH)):
                    cache.put(done := dict(zip(batch, translate([self.prompt + t for t in batch]), strict=True)))
                    found |= done
                    bar.update(len(batch))
            self.facts["texts_translated"] += len(missing)
        return [found[text] for text in texts]


def _with_texts(data: Dataset, texts: dict[str, list[str]]) -> Dataset:
    changed = {name: data.splits[name].assign(text=column) for name, column in texts.items()}
    return dataclasses.replace(data, splits=data.splits | changed)


def _translator(folder: Path, device: str) -> Any:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    from sepadan.encoders.transformer.reference import quietly
    from sepadan.encoders.transformer.runner import choose_device

    try:
        with quietly():
            tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            model = AutoModelForSeq2SeqLM.from_pretrained(folder, trust_remote_code=False).to(choose_device(device))
    except (ValueError, OSError, TypeError) as error:
        raise SepadanError(f"task.translator: {folder} is no sequence-to-sequence model ({brief(error)}).") from None
    longest = min(getattr(model.config, "max_position_embeddings", 512), 512)

    def translate(texts: list[str]) -> list[str]:
        """With the model's own search. Each text has its own limit, so that its neighbours do not change it."""
        batch = tokenizer(texts, padding=True, truncation=True, max_length=longest, return_tensors="pt")
        limits = (2 * batch["attention_mask"].sum(1) + 10).clamp(max=longest - 1).tolist()
        with quietly():
            ids = model.generate(**batch.to(model.device), max_new_tokens=max(limits), do_sample=False)
        return [tokenizer.decode(row[: n + 1], skip_special_tokens=True) for row, n in zip(ids, limits, strict=True)]

    return translate
