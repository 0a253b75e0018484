"""The report's words and numbers, in English or Indonesian."""

import math
from collections.abc import Sequence
from pathlib import Path

from sepadan.errors import require_choice
from sepadan.registry import read_yaml

TEXT = Path(__file__).parent / "text"
MISSING = "–"


class Language:
    def __init__(self, code: str = "en", labelled: bool = False) -> None:
        require_choice("language", code, ("en", "id"))
        self.code = code
        self.texts = read_yaml(TEXT / f"{code}.yaml")
        self.texts |= self.texts["labelled"] if labelled else {}
        self._separators = str.maketrans({".": self.texts["decimal"], ",": self.texts["thousands"]})

    def __call__(self, key: str, /, **fields: object) -> str:
        return str(self.texts[key]).format(**fields)

    def local(self, digits: str) -> str:
        return digits.translate(self._separators)

    def number(self, value: float | None, decimals: int = 4, sign: str = "") -> str:
        if value is None or math.isnan(value):
            return MISSING
        return self.local(f"{value:{sign}z,.{decimals}f}")

    def interval(self, low: float, high: float, decimals: int = 3) -> str:
        between = "; " if self.texts["decimal"] == "," else ", "
        return "" if math.isnan(low) else f"[{self.number(low, decimals)}{between}{self.number(high, decimals)}]"

    def p_value(self, p: float) -> str:
        return f"<{self.number(0.0001)}" if p < 0.0001 else self.number(p)

    def derived(self, name: str) -> str:
        """A derived category or slice. Gold bands are numbers."""
        return str(self.texts["derived"].get(name) or self.local(name))

    def phrase(self, english: str) -> str:
        """Of the few that runs store in English."""
        for part, own in self.texts["phrases"].items():
            english = english.replace(part, own)
        return english

    def listed(self, names: Sequence[str], most: int = 3) -> str:
        shown = max(count for count in range(1, most + 1) if count == 1 or len("".join(names[:count])) <= 80)
        if len(names) > shown + 1:
            names = [*names[:shown], self("more", count=len(names) - shown)]
        return f"{', '.join(names[:-1])} {self('and')} {names[-1]}" if len(names) > 1 else "".join(names)
