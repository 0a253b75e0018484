"""Distils a teacher into a static model: one vector for each token, and a sentence as their mean.

A word starts as the teacher's vector for it alone. Least squares then moves the words until their sums match the
teacher's sentence vectors, and scored pairs, if there are any, refine the result.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from tokenizers import Tokenizer

from sepadan.data.dataset import distinct_texts
from sepadan.encoders import base, weights
from sepadan.encoders.base import Dense
from sepadan.encoders.transformer import reference
from sepadan.encoders.transformer.model import release_model
from sepadan.encoders.transformer.static import count_tokens
from sepadan.errors import SepadanError, require_rate, require_whole
from sepadan.learning import bags, loop, losses
from sepadan.progress import say
from sepadan.training.lesson import Lesson
from sepadan.training.vocabulary import build_tokenizer, spelling_vectors

MOST_TEXTS = 200_000
# These were chosen on the dev split of an Indonesian STS Benchmark.
_SPELLING_SHARE, _SPELLING_WEIGHT = 0.25, 0.4  # of the dimensions; beside the meaning's 1
_WHITENING = 0.3  # the power of each direction's variance that divides it; 0.5 would be full whitening
_RIDGE = 3.0
_SOLVER_STEPS = 12


@dataclass
class Distil:
    dimensions: int
    words: int
    epochs: int
    rate: float
    batch_size: int

    def __post_init__(self) -> None:
        for name, least in (("dimensions", 4), ("words", 2), ("epochs", 1), ("batch_size", 4)):
            require_whole(f"recipe.{name}", getattr(self, name), least)
        require_rate("recipe.rate", self.rate)

    def run(self, lesson: Lesson) -> dict[str, float]:
        pairs = lesson.pairs() if lesson.data else None
        texts = list(
            dict.fromkeys(base.spaced(lesson.corpus, MOST_TEXTS) + (distinct_texts(pairs[0]) if pairs else []))
        )
        if len(texts) < 20:
            raise SepadanError("recipe=distil needs corpus=FILE, with at least 20 distinct sentences, one a line.")
        tokenizer, words = build_tokenizer(texts, self.words)
        say(f"  The teacher reads {len(words):,} words and {len(texts):,} sentences.")
        if base.learns(lesson.encoder):
            lesson.encoder.fit(texts)
        taught = [base.encode(lesson.encoder, items) for items in (words, texts)]
        release_model()
        if sparse.issparse(taught[0]):
            raise SepadanError("recipe=distil needs a teacher with dense vectors, such as encoder=xlmr.")
        table = self._table(tokenizer, count_tokens(tokenizer, texts), _unit(taught[0]), _unit(taught[1]), lesson)
        figures = self._refine(table, tokenizer, *pairs, lesson) if pairs else {}

        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import StaticEmbedding

        reference.save(SentenceTransformer(modules=[StaticEmbedding(tokenizer, table)], device="cpu"), lesson.folder)
        return figures | {"tokens": len(table), "dimensions": table.shape[1]}

    def _table(
        self, tokenizer: Tokenizer, counts: sparse.csr_array, words: Dense, sentences: Dense, lesson: Lesson
    ) -> Dense:
        tokens = sorted(vocabulary := tokenizer.get_vocab(), key=vocabulary.__getitem__)
        rarity = weights.idf_of_shares((counts.sum(axis=0) / counts.sum() + weights.general_frequencies(tokens)) / 2)
        rarity = (rarity / rarity.max())[:, None]
        rarity[-1] = 0  # one unknown character does not match another
        spelling = round(self.dimensions * _SPELLING_SHARE)
        sentences -= sentences.mean(axis=0)
        variances, axes = np.linalg.eigh(sentences.T @ sentences / len(sentences))
        kept = np.flatnonzero(variances > 1e-5 * variances[-1])[spelling - self.dimensions :]
        projection = axes[:, kept] * variances[kept] ** -_WHITENING
        start = np.zeros((len(tokens), len(kept)), np.float32)
        start[: len(words)] = (words - words.mean(axis=0)) @ projection
        start *= rarity / np.linalg.norm(start[: len(words)], axis=1).mean()
        sums = counts @ start
        gaps = _unit(sentences @ projection) * np.linalg.norm(sums, axis=1, keepdims=True) - sums
        meaning = start + _ridge(counts, gaps, lesson.log)
        return np.hstack([meaning, _SPELLING_WEIGHT * rarity * _unit(spelling_vectors(tokens, spelling, lesson.seed))])

    def _refine(
        self, table: Dense, tokenizer: Tokenizer, train: pd.DataFrame, dev: pd.DataFrame, lesson: Lesson
    ) -> dict[str, float]:
        """Changes the table in place. Only the rows that the pairs use are held as parameters."""
        texts = [text for frame in (train, dev) for text in (*frame["text_1"], *frame["text_2"])]
        counts, used = bags.compact(count_tokens(tokenizer, texts))
        rows, gold = torch.tensor(table[used], requires_grad=True), train["gold"].to_numpy()

        def loss(batch: np.ndarray) -> torch.Tensor:
            scores = losses.cosines(bags.sums(counts[np.r_[batch, batch + len(train)]], rows))
            return losses.uncorrelated(scores, gold[batch])

        def merit() -> float:
            return losses.spearman(losses.cosines(bags.sums(counts[2 * len(train) :], rows)), dev["gold"])

        summary = loop.train(
            {"rows": (rows, self.rate)}, loss, merit, lesson.plan(len(train), self.batch_size, self.epochs)
        )
        table[used] = rows.detach().numpy()
        return {
            "dev_spearman_before": summary.first,
            "dev_spearman_after": summary.best,
            "best_epoch": summary.best_epoch,
        }


def _unit(vectors: Dense) -> Dense:
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)).astype(np.float32)


def _ridge(counts: sparse.csr_array, targets: Dense, log: loop.Log) -> Dense:
    """Conjugate gradients on every column at once; SciPy's solvers take one column at a time."""
    transposed, diagonal = counts.T.tocsr(), counts.multiply(counts).sum(axis=0)[:, None] + _RIDGE
    residual = transposed @ targets
    solution, direction = np.zeros_like(residual), residual / diagonal
    size = (residual * direction).sum(axis=0)
    for step in range(_SOLVER_STEPS):
        product = transposed @ (counts @ direction) + _RIDGE * direction
        length = size / (direction * product).sum(axis=0).clip(1e-30)
        solution += length * direction
        residual -= length * product
        size, before = (residual * residual / diagonal).sum(axis=0), size
        direction = residual / diagonal + size / before.clip(1e-30) * direction
        log("least_squares_residual", float(size.sum()), step)
    return solution
