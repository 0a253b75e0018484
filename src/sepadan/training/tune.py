"""Fine-tunes a sentence encoder on scored pairs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch

from sepadan.encoders.transformer import reference
from sepadan.encoders.transformer.encoder import Transformer
from sepadan.encoders.transformer.runner import choose_device
from sepadan.errors import require_flag, require_rate, require_whole
from sepadan.learning import loop, losses, network
from sepadan.learning.unpadded import skip_padding
from sepadan.progress import say
from sepadan.training.lesson import Lesson

_SHARES = (0.75, 0.5)  # of the tuned weights, in their average with the original ones
_AFFORDABLE_LOSS = 0.002  # on dev


@dataclass
class Tune:
    epochs: int
    rate: float
    batch_size: int
    average: bool

    def __post_init__(self) -> None:
        require_whole("recipe.epochs", self.epochs)
        require_whole("recipe.batch_size", self.batch_size, least=4)
        require_rate("recipe.rate", self.rate)
        require_flag("recipe.average", self.average)

    def run(self, lesson: Lesson) -> dict[str, float]:
        if lesson.corpus:
            say("  recipe=tune learns from the scored pairs alone, and does not use the corpus.")
            lesson.corpus.clear()
        encoder = lesson.transformer()
        train, dev = lesson.pairs()
        device = choose_device(encoder.device)
        precision = network.autocast(device, encoder.precision)
        model = _load(encoder, device)  # left in evaluation mode: dropout would only add noise to a cosine
        model.max_seq_length = encoder.training_length
        skip_padding(model[0].auto_model)
        parameters = network.trainable(model, model[0].auto_model, self.rate)
        tensors = {name: tensor for name, (tensor, _) in parameters.items()}
        original = {name: tensor.detach().clone() for name, tensor in tensors.items()}

        def cosines(pairs: pd.DataFrame) -> torch.Tensor:
            features = model.preprocess([*pairs["text_1"], *pairs["text_2"]], prompt=encoder.setup.prompt or None)
            with precision:
                output = model({key: v.to(device) if torch.is_tensor(v) else v for key, v in features.items()})
            return losses.cosines(output["sentence_embedding"])

        def loss(rows: np.ndarray) -> torch.Tensor:
            return losses.uncorrelated(cosines(train.iloc[rows]), train["gold"].to_numpy()[rows])

        @torch.no_grad()
        def merit() -> float:
            scores = [cosines(dev.iloc[at : at + self.batch_size]) for at in range(0, len(dev), self.batch_size)]
            return losses.spearman(torch.cat(scores), dev["gold"])

        summary = loop.train(parameters, loss, merit, lesson.plan(len(train), self.batch_size, self.epochs))
        tuned = {name: tensor.detach().clone() for name, tensor in tensors.items()}
        merits = {1.0: summary.best}

        def average(share: float) -> None:
            loop.assign(tensors, {name: torch.lerp(original[name], tuned[name], share) for name in tensors})

        for share in _SHARES if self.average and summary.best_epoch else ():
            average(share)
            merits[share] = merit()
            lesson.log("dev_spearman_by_percent_tuned", merits[share], round(100 * share))
        share = min(share for share, value in merits.items() if value >= max(merits.values()) - _AFFORDABLE_LOSS)
        average(share)
        model.max_seq_length = encoder.setup.max_length
        reference.save(model, lesson.folder)
        found = {"dev_spearman_before": summary.first, "dev_spearman_after": merits[share]}
        return found | {"best_epoch": summary.best_epoch, "share_of_tuned_weights": share}


def _load(encoder: Transformer, device: str) -> Any:
    """With the encoder's settings built in, so that the saved model needs none."""
    setup = encoder.setup
    model = reference.load(setup.model.source, device, encoder.trust_remote_code)
    if encoder.pooling:
        model[1].pooling_mode = encoder.pooling
    if setup.prompt != setup.model.prompt:
        model.prompts, model.default_prompt_name = {"query": setup.prompt}, "query"
    return model
