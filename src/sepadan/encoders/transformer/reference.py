"""The back end for every other model: sentence-transformers itself."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from sepadan.encoders.transformer.linear import linear
from sepadan.encoders.transformer.model import TOKENS, Readout, Setup
from sepadan.errors import SepadanError, brief


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Or every raw model reports its unused head."""
    import transformers

    transformers.logging.disable_progress_bar()
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)


def load(source: Path, device: str = "cpu", trust_remote_code: bool = False) -> Any:
    from sentence_transformers import SentenceTransformer

    options = {"trust_remote_code": trust_remote_code, "local_files_only": not trust_remote_code}
    try:
        with quietly():
            return SentenceTransformer(str(source), device=device, **options).float().eval()
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise SepadanError(
                f"{source} needs code of its own to load. If you trust it, set encoder.trust_remote_code=true."
            ) from None
        raise SepadanError(
            f"Cannot load the model in {source} ({brief(error)}). Download or save it again, with its tokenizer."
        ) from None


def save(model: Any, folder: Path) -> None:
    with quietly():
        model.save(str(folder), create_model_card=False)


def layers_and_pooling(model: Any) -> tuple[Any, Any] | None:
    """The model's transformer and pooling modules, if it begins with those."""
    if [type(module).__name__ for module in model][:2] == ["Transformer", "Pooling"]:
        return model[0], model[1]
    return None


class Reference:
    name = "sentence-transformers"
    mixes_lengths = False

    def __init__(self, setup: Setup, device: str) -> None:
        self.model = load(setup.model.source, device, setup.model.trust_remote_code)
        self.own = Readout(setup.model.depth, setup.model.pooling)
        self.device, self.prompt, self.max_length = device, setup.prompt, setup.max_length
        if self.max_length:
            self.model.max_seq_length = self.max_length
        if setup.precision != "int8":
            self.model.to(getattr(torch, setup.precision))
            return
        for module in self.model.modules():
            if type(module) is torch.nn.Linear:
                bias = torch.zeros_like(module.weight[:, 0]) if module.bias is None else module.bias
                module.forward = linear(module.weight.detach(), bias.detach(), "int8")

    def tokenize(self, texts: Sequence[str]) -> tuple[list[list[int]], list[bool]]:
        if not self.own.layer:  # no attention, so lengths only size the batches
            return [[0] * (len(text) // 4 + 1) for text in texts], [False] * len(texts)
        ids = self.model.tokenizer([self.prompt + text for text in texts], verbose=False)["input_ids"]
        limit = self.max_length or max(map(len, ids))
        return [row[:limit] for row in ids], [len(row) > limit for row in ids]

    def spans(self, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        if not getattr(self.model.tokenizer, "is_fast", False):
            raise SepadanError("This model's tokenizer cannot place its tokens in the text. Use score=cosine.")
        limit = {"truncation": bool(self.max_length), "max_length": self.max_length}
        found = self.model.tokenizer([self.prompt + text for text in texts], return_offsets_mapping=True, **limit)
        return list(found["offset_mapping"])

    def forward(
        self, texts: Sequence[str], tokens: Sequence[list[int]], readouts: Sequence[Readout]
    ) -> Iterator[torch.Tensor]:
        if list(readouts) == [self.own]:
            yield self.model.encode(list(texts), prompt=self.prompt, batch_size=len(texts), convert_to_tensor=True)
            return
        transformer, own_pooling, *rest = self.model
        transformer.auto_model.config.output_hidden_states = True
        features = self.model.preprocess(list(texts), prompt=self.prompt or None)
        features = transformer({k: v.to(self.device) if torch.is_tensor(v) else v for k, v in features.items()})
        # The last hidden state may lack a final normalisation that the model's output has.
        layers = [*features["all_layer_embeddings"][:-1], features["token_embeddings"]]
        for layer, name in readouts:
            if name == TOKENS:
                yield layers[layer][features["attention_mask"].bool()]
                continue
            states = (layers[1] + layers[layer]) / 2 if name == "first_last" else layers[layer]
            pooling = own_pooling
            if name != self.own.pooling:
                mode = "mean" if name == "first_last" else name
                pooling = type(own_pooling)(states.shape[-1], mode, include_prompt=own_pooling.include_prompt)
            pooled = {**features, "token_embeddings": states}
            for module in (pooling, *rest):
                pooled = module(pooled)
            yield pooled["sentence_embedding"][:, : self.model.truncate_dim]
