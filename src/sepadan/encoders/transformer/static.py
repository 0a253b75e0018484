"""The back end for static models: a table of token vectors, and their mean. It needs no torch and no cache."""

import itertools
import json
from pathlib import Path

import numpy as np
from scipy import sparse
from tokenizers import Tokenizer

from sepadan.encoders.base import Dense
from sepadan.encoders.tokens import Tokens, from_spans


def count_tokens(tokenizer: Tokenizer, texts: list[str]) -> sparse.csr_array:
    ids = [encoding.ids for encoding in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
    ends = np.cumsum([0, *map(len, ids)], dtype=np.int32)
    columns = np.fromiter(itertools.chain.from_iterable(ids), np.int32, ends[-1])
    return sparse.csr_array((np.ones(ends[-1], np.float32), columns, ends), (len(texts), tokenizer.get_vocab_size()))


class Static:
    def __init__(self, folder: Path, prompt: str) -> None:
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.table = np.asarray(np.load(folder / "table.npy", mmap_mode="r"))
        self.normalize = json.loads((folder / "native.json").read_text())["normalize"]
        self.prompt = prompt

    def encode(self, texts: list[str]) -> Dense:
        vectors = np.empty((len(texts), self.table.shape[1]), np.float32)
        for at in range(0, len(texts), 10_000):  # the tokenizer's encodings are large
            counts = count_tokens(self.tokenizer, [self.prompt + text for text in texts[at : at + 10_000]])
            lengths = np.diff(counts.indptr)
            counts.data /= np.repeat(lengths, lengths)
            vectors[at : at + 10_000] = counts @ self.table[: counts.shape[1]]
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12) if self.normalize else vectors

    def token_vectors(self, texts: list[str]) -> list[Tokens]:
        encodings = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        return [from_spans(text, e.offsets, self.table[e.ids]) for text, e in zip(texts, encodings, strict=True)]
