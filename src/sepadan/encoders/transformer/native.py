"""The fast back end: a BERT or RoBERTa forward pass over converted weights, with no padding.

A batch is one matrix with a row for each token. Only attention and pooling see it as texts, in runs of
equal length.
"""

import itertools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from tokenizers import Tokenizer
from torch.nn import functional

from sepadan.encoders.transformer.linear import Layer, linear
from sepadan.encoders.transformer.model import TOKENS, Readout

Runs = list[tuple[int, int]]  # how many texts, and of what length


class Native:
    name = "native"
    mixes_lengths = True

    def __init__(self, folder: Path, precision: str, device: str, prompt: str, max_length: int) -> None:
        self.config = json.loads((folder / "native.json").read_text())
        self.device, self.prompt = device, prompt
        self.dtype = getattr(torch, "float32" if precision == "int8" else precision)
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(max_length, direction=self.config["truncation_side"])
        self.words = folder / "words.f32"

        def tensor(name: str) -> torch.Tensor:
            with safe_open(folder / "layers.safetensors", "pt") as file:  # kept open, all of it would stay in memory
                return file.get_tensor(name)

        def weight_and_bias(name: str) -> list[torch.Tensor]:
            return [tensor(f"{name}.{part}").to(device, self.dtype) for part in ("weight", "bias")]

        def dense(name: str, gelu: bool = False) -> Layer:
            weight, bias = weight_and_bias(name)
            return linear(weight, bias, precision, gelu)

        def norm(name: str) -> Layer:
            weight, bias = (part.clone() for part in weight_and_bias(name))
            return lambda x: functional.layer_norm(x, weight.shape, weight, bias, epsilon)

        epsilon = self.config["epsilon"]
        self.positions, self.segment = tensor("positions").clone(), tensor("segment").clone()
        self.first_norm = norm("embeddings.LayerNorm")
        self.layers = [
            (
                dense(f"{i}.attention.self"),
                dense(f"{i}.attention.output.dense"),
                norm(f"{i}.attention.output.LayerNorm"),
                dense(f"{i}.intermediate.dense", gelu=True),
                dense(f"{i}.output.dense"),
                norm(f"{i}.output.LayerNorm"),
            )
            for i in range(self.config["depth"])
        ]

    def tokenize(self, texts: Sequence[str]) -> tuple[list[list[int]], list[bool]]:
        encodings = self.tokenizer.encode_batch_fast([self.prompt + text for text in texts])
        return [encoding.ids for encoding in encodings], [bool(encoding.overflowing) for encoding in encodings]

    def spans(self, texts: Sequence[str]) -> list[list[tuple[int, int]]]:
        return [encoding.offsets for encoding in self.tokenizer.encode_batch([self.prompt + text for text in texts])]

    def forward(
        self, texts: Sequence[str], tokens: Sequence[list[int]], readouts: Sequence[Readout]
    ) -> Iterator[torch.Tensor]:
        """The vectors of each readout, which come sorted by layer, as soon as that layer is done."""
        runs = [(len(list(same)), length) for length, same in itertools.groupby(map(len, tokens))]
        x = first = self._embed(tokens)
        done = 0
        for readout in readouts:
            for layer in self.layers[done : readout.layer]:
                query_key_value, mix, norm_1, widen, narrow, norm_2 = layer
                x = norm_1(mix(self._attend(query_key_value(x), runs)).add_(x))
                x = norm_2(narrow(widen(x)).add_(x))
                done += 1
                first = x if done == 1 else first
            if readout.pooling == TOKENS:
                yield x
                continue
            states = ((first + x) / 2 if readout.pooling == "first_last" else x).float()
            vectors = torch.cat([_pool(run, readout.pooling) for run in _by_run(states, runs)])
            yield functional.normalize(vectors) if self.config["normalize"] else vectors

    def _embed(self, tokens: Sequence[list[int]]) -> torch.Tensor:
        pad = self.config["position_padding"]
        if pad is None:
            positions = [np.arange(len(ids)) for ids in tokens]
        else:  # RoBERTa counts on from its padding index, and skips padding that stands in the text
            positions = [np.cumsum(real) * real + pad for real in (np.array(ids) != pad for ids in tokens)]
        summed = self._word_vectors(np.concatenate(tokens)) + self.segment + self.positions[np.concatenate(positions)]
        return self.first_norm(summed.to(self.device, self.dtype))

    def _word_vectors(self, ids: np.ndarray) -> torch.Tensor:
        """Read from disk: this table is two thirds of a multilingual model, and a batch needs a few of its rows."""
        distinct, places = np.unique(ids, return_inverse=True)
        rows = np.empty((len(distinct), len(self.segment)), np.float32)
        with self.words.open("rb", buffering=0) as file:
            for row, index in zip(rows, distinct.tolist(), strict=True):
                file.seek(index * row.nbytes)
                file.readinto(row.data)
        return torch.from_numpy(rows[places])

    def _attend(self, query_key_value: torch.Tensor, runs: Runs) -> torch.Tensor:
        parts = []
        for run in _by_run(query_key_value, runs):
            query, key, value = run.unflatten(2, (3, self.config["heads"], -1)).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value)
            parts.append(mixed.transpose(1, 2).flatten(2).flatten(0, 1))
        return parts[0] if len(parts) == 1 else torch.cat(parts)


def _by_run(rows: torch.Tensor, runs: Runs) -> list[torch.Tensor]:
    parts = rows.split([count * length for count, length in runs])
    return [part.unflatten(0, run) for part, run in zip(parts, runs, strict=True)]


def _pool(states: torch.Tensor, pooling: str) -> torch.Tensor:
    if pooling == "cls":
        return states[:, 0]
    return states.amax(dim=1) if pooling == "max" else states.mean(dim=1)
