"""Where word vectors come from. Each class here is the `_target_` of files in conf/vectors."""

import gzip
import zlib
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from sepadan.cache import cached_folder, digest, file_digest
from sepadan.data.table import read_corpus
from sepadan.encoders.vectors.binary_format import MAGIC, convert_binary
from sepadan.encoders.vectors.download import download
from sepadan.encoders.vectors.store import MATRIX, VERSION, WordVectors, write_index
from sepadan.encoders.vectors.text_format import convert_text
from sepadan.encoders.words import Tokenizer
from sepadan.errors import SepadanError, brief, existing_path, redact, require_whole
from sepadan.progress import progress_bar

DEMONSTRATION_BELOW = 10_000_000  # words of training text; Facebook's vectors saw billions
_BUCKETS = 100_000


class Source(Protocol):
    learns: bool

    def load(self, texts: list[str], tokenizer: Tokenizer) -> WordVectors: ...

    def facts(self) -> dict[str, Any]: ...


class Pretrained:
    """A .vec or .bin file, gzipped or not: the one at `path`, else the one at `url`."""

    learns = False

    def __init__(self, path: str | None, url: str | None = None) -> None:
        self.path = None if path is None and url else existing_path("vectors.path", path)
        self.url = url
        if self.path and not self.path.is_file():
            raise SepadanError(f"vectors.path: {self.path} is a folder. Give the .vec or .bin file in it.")

    def load(self, texts: list[str], tokenizer: Tokenizer) -> WordVectors:
        if self.path:
            return read_vectors(self.path, str(self.path))
        path = download(str(self.url))
        try:
            return read_vectors(path, redact(str(self.url)))
        except SepadanError:
            path.unlink()  # or every later run would fail on the same bad download
            raise

    def facts(self) -> dict[str, Any]:
        return {"vectors_source": self.path.name if self.path else redact(str(self.url))}


def read_vectors(path: Path, name: str) -> WordVectors:
    def convert(folder: Path) -> None:
        from tqdm.utils import CallbackIOWrapper

        with path.open("rb") as raw, progress_bar("convert, once", path.stat().st_size, "B") as bar:
            file: Any = CallbackIOWrapper(bar.update, raw)
            if raw.peek(2).startswith(b"\x1f\x8b"):
                file = gzip.GzipFile(fileobj=file)
            try:
                (convert_binary if file.peek(4).startswith(MAGIC) else convert_text)(file, name, folder)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise SepadanError(f"{name} is damaged ({brief(error)}). Download or copy it again.") from None

    return WordVectors(cached_folder("vectors", digest(VERSION, file_digest(path)), convert))


class Local:
    """Skip-gram FastText, trained here. One worker, because gensim's threads make training irreproducible."""

    learns = True

    def __init__(self, corpus: str | None, dim: int, epochs: int, min_count: int, seed: int = 0) -> None:
        for key, value in (("dim", dim), ("epochs", epochs), ("min_count", min_count)):
            require_whole(f"vectors.{key}", value)
        self.corpus = None if corpus is None else existing_path("vectors.corpus", corpus)
        self.options = {"vector_size": dim, "epochs": epochs, "min_count": min_count, "seed": seed}
        self._words = 0

    def load(self, texts: list[str], tokenizer: Tokenizer) -> WordVectors:
        texts = texts + (read_corpus(self.corpus) if self.corpus else [])
        if not texts:
            raise SepadanError(
                "vectors=local has no text to train on, as it never learns from the evaluated pairs. "
                "Give vectors.corpus=FILE, or data with a train split."
            )
        sentences = [tokenizer(text) for text in texts]
        self._words = sum(map(len, sentences))
        key = digest(VERSION, version("gensim"), self.options, sentences)
        return WordVectors(cached_folder("vectors", key, lambda folder: self._train(sentences, folder)))

    def facts(self) -> dict[str, Any]:
        return {"corpus_words": self._words, "demonstration": self._words < DEMONSTRATION_BELOW}

    def _train(self, sentences: list[list[str]], folder: Path) -> None:
        from gensim.models import FastText
        from gensim.models.callbacks import CallbackAny2Vec

        model = FastText(sg=1, workers=1, bucket=_BUCKETS, **self.options)
        model.build_vocab(sentences)
        if not len(model.wv):
            raise SepadanError("No word occurs vectors.min_count times. Lower it, or give a larger vectors.corpus.")
        with progress_bar("train vectors", model.epochs, "epoch") as bar:
            tick = CallbackAny2Vec()
            tick.on_epoch_end = lambda _: bar.update()
            model.train(sentences, total_examples=len(sentences), epochs=model.epochs, callbacks=[tick])
        vectors = model.wv
        np.concatenate([vectors.vectors_vocab, vectors.vectors_ngrams]).tofile(folder / MATRIX)
        words = [word.encode() for word in vectors.index_to_key]
        write_index(folder, words, model.vector_size, buckets=_BUCKETS, min_n=vectors.min_n, max_n=vectors.max_n)
