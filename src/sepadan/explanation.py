"""Works one pair through, step by step, so that it can be checked by hand."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from sepadan.encoders.weights import general_idf
from sepadan.errors import SepadanError
from sepadan.scoring import Scorer
from sepadan.tasks.matching import Align, Fused, similarities
from sepadan.tasks.scores import Block, Dice, products

_NUMBERS_SHOWN = 6


def explain_pair(scorer: Scorer, pair: pd.DataFrame) -> str:
    if scorer.classifier or list(pair) != ["text_1", "text_2"] or len(pair) != 1:
        raise SepadanError("explain=true works one pair through. Give two sentences, and an encoder or run for pairs.")
    pipeline, found = scorer.pipeline, scorer(pair).iloc[0]
    block, lines = pipeline.block(pair), []
    for number, row in enumerate(block.sides[:, 0], 1):
        lines += [f"Sentence {number}: {block.texts[row]}", *_stages(pipeline.encoder, block.texts[row])]
        if isinstance(block.vectors, np.ndarray):
            after = " after post" * bool(pipeline.post)
            lines.append(f"  vector{after}: {_numbers(block.vectors[row])} ({block.vectors.shape[1]} numbers)")
    if not isinstance(pipeline.score, Align):
        lines += _products(block, isinstance(pipeline.score, Dice))
    if block.words:
        lines += _alignment(block)
    if isinstance(pipeline.score, Fused):
        parts = pipeline.score.parts(block)
        total = sum(pipeline.score.weights[name] for name in parts)
        terms = [f"{pipeline.score.weights[name] / total:.4f} × {name} {value[0]:.4f}" for name, value in parts.items()]
        lines.append("fused = " + " + ".join(terms))
    lines.append(f"score = {found['score']:.4f}")
    if line := scorer.calibration:
        formula = f"{line.intercept:.4f} + {line.slope:.4f} × score, kept within {line.lowest:g} to {line.highest:g}"
        lines.append(f"estimate = {formula} = {found['estimate']:.2f}")
    return "\n".join(lines)


def _stages(encoder: Any, text: str) -> Iterator[str]:
    if hasattr(getattr(encoder, "tokenizer", None), "stages"):
        yield from (f"  {name}: {' | '.join(words)}" for name, words in encoder.tokenizer.stages(text).items())
    elif hasattr(encoder, "token_vectors"):
        yield f"  tokens: {' | '.join(piece or '·' for piece in encoder.token_vectors([text])[0].pieces)}"
    if hasattr(encoder, "word_weights"):
        weights = encoder.word_weights(text)
        yield f"  unknown words: {', '.join(word for word, weight in weights if weight is None) or 'none'}"
        known = [(word, weight) for word, weight in weights if weight is not None]
        for (word, weight), vector in zip(known, encoder.word_vectors([word for word, _ in known]), strict=True):
            yield f"    {weight:.4f} × {word:<14} {_numbers(vector)}"
        yield f"  {encoder.last_step()}"


def _products(block: Block, is_dice: bool) -> list[str]:
    dot, first, second = (float(values[0]) for values in products(block))
    if is_dice:
        return [f"Dice = 2 × {dot:g} shared words / ({first:g} + {second:g} distinct words)"]
    norms = np.sqrt([first, second])
    return [
        f"dot product = {dot:.6g}",
        f"norms = {norms[0]:.6g} and {norms[1]:.6g}",
        f"cosine = dot product / (norm × norm) = {dot / norms.prod() if norms.all() else 0:.4f}",
    ]


def _alignment(block: Block) -> Iterator[str]:
    assert block.words is not None
    first, second = (block.words[row] for row in block.sides[:, 0])
    if not (first.words and second.words):
        return
    for title, (own, other) in {"1 in 2": (first, second), "2 in 1": (second, first)}.items():
        matches, weights = similarities(own, other), general_idf(own.words)
        yield f"Best matches of sentence {title}: weighted mean {matches.max(axis=1) @ weights / weights.sum():.4f}"
        for word, weight, row in zip(own.words, weights, matches, strict=True):
            yield f"  {word} ~ {other.words[row.argmax()]}: {row.max():.4f}, weight {weight:.2f}"
    yield f"alignment = their harmonic mean = {Align()(block)[0]:.4f}"


def _numbers(vector: Iterable[float]) -> str:
    values = list(vector)
    return (
        f"[{', '.join(f'{value:.4f}' for value in values[:_NUMBERS_SHOWN])}{', ...' * (len(values) > _NUMBERS_SHOWN)}]"
    )
