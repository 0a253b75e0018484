"""Seeded inputs for the benchmarks. Words are drawn by Zipf's law, as in real text."""

from pathlib import Path

import numpy as np
import pandas as pd

WORDS, DIMENSIONS = 200_000, 300
_SYLLABLES = [consonant + vowel for consonant in "bcdghjklmnprstwy" for vowel in "aeiou"]


def vocabulary(size=WORDS):
    return ["".join(_SYLLABLES[i // 80**place % 80] for place in range(3 + (i >= 80**3))) for i in range(size)]


def write_vectors(path: Path, size=WORDS):
    """In Facebook's layout: four decimals, and a space at the end of each line."""
    random = np.random.default_rng(0)
    numbers = [f"{value / 10_000:.4f}" for value in range(-3_000, 3_001)]
    with path.open("w") as file:
        file.write(f"{size} {DIMENSIONS}\n")
        for word in vocabulary(size):
            row = random.integers(len(numbers), size=DIMENSIONS).tolist()
            file.write(f"{word} {' '.join([numbers[i] for i in row])} \n")


def sentences(count, length=12, seed=0):
    random = np.random.default_rng(seed)
    words = np.array(vocabulary(WORDS + 10_000), dtype=object)  # the rarest have no vector
    weights = 1 / np.arange(1, len(words) + 1)
    ends = np.cumsum(random.integers(length // 2, length * 3 // 2 + 1, count)).tolist()
    drawn = words[random.choice(len(words), ends[-1], p=weights / weights.sum())].tolist()
    return [" ".join(drawn[start:end]).capitalize() + "." for start, end in zip([0, *ends], ends, strict=False)]


def write_pairs(path: Path, count, length=12):
    """The second text keeps a share of the first one's words, and the gold follows that share."""
    random = np.random.default_rng(0)
    first, other, shares = sentences(count, length, seed=1), sentences(count, length, seed=2), random.random(count)
    second = [
        " ".join(a.split()[: round(share * length)] + b.split()[round(share * length) :]) or b
        for a, b, share in zip(first, other, shares, strict=True)
    ]
    gold = np.clip(5 * shares + random.normal(0, 0.7, count), 0, 5).round(1)
    pd.DataFrame({"text_1": first, "text_2": second, "gold": gold}).to_csv(path, index=False)
