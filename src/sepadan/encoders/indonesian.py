"""Indonesian text handling for word-based encoders. Each step maps one word to its replacements."""

import functools
import re
from collections.abc import Callable
from pathlib import Path

from sepadan.data.table import read_table
from sepadan.errors import SepadanError

Step = Callable[[str], list[str]]

# Function words only. Negations, numbers, question words and words of time change a sentence's meaning.
STOP_WORDS = frozenset(
    [
        "yang",
        "yg",
        "dan",
        "di",
        "ke",
        "dari",
        "pada",
        "untuk",
        "utk",
        "dengan",
        "dgn",
        "dalam",
        "oleh",
        "ini",
        "itu",
        "tersebut",
        "adalah",
        "ialah",
        "merupakan",
        "yaitu",
        "yakni",
        "sebuah",
        "seorang",
        "seekor",
        "suatu",
        "para",
        "sang",
        "si",
        "sebagai",
        "bahwa",
        "juga",
        "pun",
        "lah",
        "kah",
        "nya",
        "saja",
        "aja",
        "serta",
        "sedang",
        "bagi",
        "kepada",
        "terhadap",
        "tentang",
        "secara",
        "maka",
        "sih",
        "dong",
        "deh",
        "nih",
        "tuh",
        "kok",
        "ya",
    ]
)
_DOUBLED = re.compile(r"\b([^\W\d]{2,})-\1(?=(?:nya|ku|mu|lah|kah|pun)?\b)", re.IGNORECASE)
# These only look doubled: `hati-hati` (careful) is not several `hati` (liver).
_WHOLE = frozenset(
    [
        "hati",
        "kupu",
        "laba",
        "kura",
        "lumba",
        "cumi",
        "ubur",
        "paru",
        "tiba",
        "pura",
        "sia",
        "mata",
        "langit",
        "laki",
        "oleh",
        "rata",
        "kira",
        "gara",
    ]
)
_CLITIC = re.compile(r"(.{3,}?)(?:nya|ku|mu)?(?:lah|kah|pun)?")
_ENDS_LIKE_A_CLITIC = frozenset(
    [
        "adalah",
        "ialah",
        "masalah",
        "sekolah",
        "setelah",
        "sebelah",
        "langkah",
        "menikah",
        "ataupun",
        "maupun",
        "meskipun",
        "walaupun",
        "bertanya",
        "ditanya",
        "biasanya",
        "akhirnya",
        "misalnya",
        "sebenarnya",
        "seharusnya",
        "sebaiknya",
        "tampaknya",
        "rupanya",
        "pelaku",
        "berlaku",
        "mengaku",
        "bertemu",
    ]
)


def undouble(text: str) -> str:
    """`anak-anaknya` becomes `anaknya`."""
    return _DOUBLED.sub(lambda match: match[0] if match[1].lower() in _WHOLE else match[1], text)


def without_clitics(word: str) -> list[str]:
    """`rumahnya` becomes `rumah`. The rest must be a commoner word, which spares `bangku` and `jumlah`."""
    import wordfreq

    match = _CLITIC.fullmatch(word)
    if not match or match[1] == word or word.lower() in _ENDS_LIKE_A_CLITIC or word.lower() in ("bangku", "bangkunya"):
        return [word]
    frequencies = wordfreq.get_frequency_dict("id")
    return [match[1] if frequencies.get(match[1].lower(), 0) > frequencies.get(word.lower(), 0) else word]


def without_stop_words(word: str) -> list[str]:
    return [] if word.lower() in STOP_WORDS else [word]


def stemmed(word: str) -> list[str]:
    return [_stemmer()(word) or word]


@functools.cache
def _stemmer() -> Callable[[str], str]:
    import Stemmer

    return Stemmer.Stemmer("indonesian").stemWord


def slang_step(path: Path, split: Step) -> Step:
    """From a table whose rows hold a slang word and its standard form."""
    cells = read_table(path).cells
    if cells.shape[1] < 2:
        raise SepadanError(f"encoder.slang: {path} needs two columns: a slang word, and its standard form.")
    table = {slang.lower(): split(standard) for slang, standard in zip(cells[0][::-1], cells[1][::-1], strict=True)}
    return lambda word: table.get(word.lower()) or [word]
