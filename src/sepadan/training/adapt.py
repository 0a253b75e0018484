"""Continues masked-language-model training on the user's own text."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from sepadan.data.dataset import distinct_texts
from sepadan.encoders.transformer import reference
from sepadan.encoders.transformer.runner import choose_device
from sepadan.errors import SepadanError, require_rate, require_whole
from sepadan.learning import loop, network
from sepadan.learning.unpadded import skip_padding
from sepadan.progress import say
from sepadan.training.lesson import Lesson

_MASKED = 0.15  # of the tokens; 8 in 10 of those become the mask, 1 a random token, and 1 stays
_MOST_HELD_OUT = 500


@dataclass
class Adapt:
    epochs: int
    rate: float
    batch_size: int

    def __post_init__(self) -> None:
        require_whole("recipe.epochs", self.epochs)
        require_whole("recipe.batch_size", self.batch_size)
        require_rate("recipe.rate", self.rate)

    def run(self, lesson: Lesson) -> dict[str, float]:
        from transformers import AutoModelForMaskedLM

        corpus = lesson.corpus
        if not corpus and lesson.data and (split := lesson.data.spare_split("train", "dev")):
            corpus = distinct_texts(lesson.data.splits[split])
            lesson.material.append(f"the texts of {lesson.data.name} ({split}), without their gold")
        texts = np.random.default_rng(lesson.seed).permutation(np.array(list(dict.fromkeys(corpus)), object))
        if len(texts) < 20:
            raise SepadanError("recipe=adapt needs corpus=FILE, with at least 20 distinct sentences, one a line.")
        held_out, train = np.split(texts, [min(len(texts) // 10, _MOST_HELD_OUT)])
        encoder = lesson.transformer()
        source, device = encoder.setup.model.source, choose_device(encoder.device)
        precision = network.autocast(device, encoder.precision)
        sentence_model = reference.load(source, trust_remote_code=encoder.trust_remote_code)
        reference.save(sentence_model, lesson.folder)  # its pooling and tokenizer; the weights are replaced below
        tokenizer, longest = sentence_model.tokenizer, encoder.training_length
        del sentence_model
        model, new_parts = network.load(AutoModelForMaskedLM, encoder, lesson.seed)
        if new_parts:
            say("  This model has no language-model head, so a new one is trained, and the first loss means little.")
        skip_padding(model.to(device).base_model)

        def summed_loss(sentences: np.ndarray) -> tuple[torch.Tensor, int]:
            batch = tokenizer(list(sentences), padding=True, truncation=True, max_length=longest, return_tensors="pt")
            ids, chosen = _masked(batch["input_ids"], tokenizer)
            # Scoring the whole vocabulary at the unmasked places too would cost more than all the layers.
            only_chosen = model.get_output_embeddings().register_forward_pre_hook(lambda _, x: x[0][chosen])
            with only_chosen, precision:
                logits = model(input_ids=ids.to(device), attention_mask=batch["attention_mask"].to(device)).logits
            truth = batch["input_ids"][chosen].to(device)
            return functional.cross_entropy(logits.float(), truth, reduction="sum"), len(truth)

        def loss(rows: np.ndarray) -> torch.Tensor:
            model.train()
            total, count = summed_loss(train[rows])
            return total / max(count, 1)

        def merit() -> float:
            model.eval()
            torch.manual_seed(0)  # the same masks at every check
            parts = [
                summed_loss(held_out[at : at + self.batch_size]) for at in range(0, len(held_out), self.batch_size)
            ]
            return -sum(total.item() for total, _ in parts) / max(sum(count for _, count in parts), 1)

        plan = lesson.plan(len(train), self.batch_size, self.epochs, merit_name="held_out_log_likelihood")
        summary = loop.train(network.trainable(model, model, self.rate), loss, merit, plan)
        with reference.quietly():
            model.save_pretrained(lesson.folder)
        return {"held_out_loss_before": -summary.first, "held_out_loss_after": -summary.best}


def _masked(ids: torch.Tensor, tokenizer: Any) -> tuple[torch.Tensor, torch.Tensor]:
    chosen = (torch.rand(ids.shape) < _MASKED) & ~torch.isin(ids, torch.tensor(tokenizer.all_special_ids))
    fate = torch.rand(ids.shape)
    ids = torch.where(chosen & (fate < 0.8), tokenizer.mask_token_id, ids)
    return torch.where(chosen & (fate > 0.9), torch.randint(len(tokenizer), ids.shape), ids), chosen
