"""The static model's tokenizer: whole Indonesian words, and short pieces that spell out the rest."""

from collections import Counter

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from sepadan.encoders.base import Dense
from sepadan.encoders.weights import common_words, general_frequencies
from sepadan.encoders.words import count_pieces

UNKNOWN = "[UNK]"


def build_tokenizer(texts: list[str], most_words: int) -> tuple[Tokenizer, list[str]]:
    """The tokenizer, and its whole words, which have the first ids."""
    normalizer, splitter = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()

    def counted(items: list[str]) -> Counter[str]:
        return Counter(word for item in items for word, _ in splitter.pre_tokenize_str(normalizer.normalize_str(item)))

    own = counted(texts)
    candidates = [word for word in counted(common_words()) | own if len(word) <= 100]
    shares = np.array([own[word] for word in candidates]) / own.total() + general_frequencies(candidates)
    words = [candidates[i] for i in np.argsort(-shares, kind="stable")[:most_words]]
    pieces = Counter(
        "##" * (at > 0) + word[at : at + size]
        for word in candidates
        for size in (1, 2, 3)
        for at in range(len(word) - size + 1)
    )
    useful = [piece for piece, count in pieces.items() if count >= 5 or len(piece.removeprefix("##")) == 1]
    ids = {token: number for number, token in enumerate(dict.fromkeys([*words, *useful, UNKNOWN]))}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token=UNKNOWN))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    return tokenizer, words


def spelling_vectors(tokens: list[str], dimensions: int, seed: int) -> Dense:
    """A random projection of each token's character n-grams. With it, names that the teacher blurs still match."""

    def ngrams(token: str) -> list[str]:
        padded = f"{token[2:]} " if token.startswith("##") else f" {token} "
        return [padded, *(padded[at : at + n] for n in (3, 4) for at in range(len(padded) - n + 1))]

    counts, grams = count_pieces(tokens, ngrams)
    counts.data *= np.log(len(tokens) / np.bincount(counts.indices))[counts.indices]
    return counts @ np.random.default_rng(seed).standard_normal((len(grams), dimensions), np.float32)
