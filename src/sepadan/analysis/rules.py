"""Indonesian rules that sort sentences and pairs into categories. docs/statistics.md gives their accuracy."""

import difflib
import re

from sepadan.encoders.words import Tokenizer

words_of = Tokenizer()


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


NEGATIONS = _set(
    "tidak tak bukan belum jangan janganlah tanpa tiada dilarang nggak enggak ngga gak ga gk kagak ndak tdk belom blm "
    "jgn"
)
_NUMBER_WORDS = _set(
    "nol satu dua tiga empat lima enam tujuh delapan sembilan sepuluh sebelas belas puluh seratus ratus seribu ribu "
    "sejuta juta miliar triliun setengah seperempat sejam sehari seminggu sebulan setahun sekilo selusin pertama "
    "kedua ketiga keempat kelima"
)
_QUESTION_WORDS = _set(
    "apa apakah siapa kapan mana dimana kemana berapa mengapa kenapa bagaimana gimana ngapain kok brp"
)
_QUESTION_TAGS = _set("nggak gak ga enggak kagak belum belom blm kah")
_COMMAND_OPENERS = _set(
    "coba buruan cepetan hati awas pakai pake ambil beli bawa kirim cek tulis baca buka tutup minum taruh simpan "
    "pilih isi cari kasih suruh minta bayar pesan tunggu ganti tanya bantu ajak cuci"
)
_COMMAND_WORDS = _set(
    "jangan janganlah jgn tolong mohon harap silakan silahkan mari ayo yuk dilarang please pls plis dong gih usah "
    "monggo hayu ojo ulah tulung"
)
_NOT_COMMANDS = _set(
    "adalah ialah setelah sesudah sekolah masalah jumlah sejumlah telah salah istilah itulah inilah makalah majalah "
    "sebelah ikan makan pekan rekan bahkan akan bukan pendidikan kebijakan kenaikan perbaikan tindakan kerusakan "
    "gerakan pasukan kemarin angin mesin main kain lain selain mungkin ingin izin dingin senin bensin kantin vitamin "
    "admin makin semakin"
)


def sentence_form(text: str) -> str:
    words = words_of(text)
    end = text.rstrip(" \"'”)")[-1:]
    if not words:
        return "narrative"
    if end == "?" or words[0] in ("apakah", "bisakah", "bolehkah"):
        return "question"
    if _COMMAND_WORDS.intersection(words) or _is_command_verb(words[0]):
        return "imperative"
    # Chat leaves the question mark out.
    if end not in ".!" and (_QUESTION_WORDS.intersection(words) or _QUESTION_TAGS.intersection(words[-2:])):
        return "question"
    return "imperative" if end == "!" else "narrative"


def _is_command_verb(word: str) -> bool:
    """A verb with no me-, di-, ber- or ter- before it, such as `tutuplah`, `kirimkan` or `ambilin`."""
    if word in _NOT_COMMANDS or re.match(r"me[mnlr]|di|ber(?!i|sih|es)|ter|pe[mn]", word):
        return False
    return word in _COMMAND_OPENERS or (len(word) > 5 and word.endswith(("lah", "kan", "in")))


def pair_form(first: str, second: str) -> str:
    """A question or a command on either side decides."""
    forms = {sentence_form(first), sentence_form(second)}
    return next(form for form in ("question", "imperative", "narrative") if form in forms)


def negation_differs(first: list[str], second: list[str]) -> bool:
    """One side has more negations. A final `nggak` or `belum` only marks a question."""

    def count(words: list[str]) -> int:
        return sum(word in NEGATIONS for word in (words[:-1] if words and words[-1] in _QUESTION_TAGS else words))

    return count(first) != count(second)


def numbers_differ(first: list[str], second: list[str]) -> bool:
    """Both sides have numbers, in digits or in words, and not the same ones."""
    found = [
        sorted(digits for word in words for digits in re.findall(r"\d+", word))
        + sorted(w for w in words if w in _NUMBER_WORDS)
        for words in (first, second)
    ]
    return all(found) and found[0] != found[1]


def rewording(first: list[str], second: list[str]) -> str:
    """For a pair that means the same: were words replaced in place, or was the sentence rebuilt?"""
    steps = difflib.SequenceMatcher(None, first[:200], second[:200], autojunk=False).get_opcodes()
    if all(kind == "equal" for kind, *_ in steps):
        return "same words"
    kept = sum(end - start for kind, start, end, _, _ in steps if kind == "equal")
    moved = len(set(first) & set(second)) > kept
    added_or_lost = any(kind in ("insert", "delete") for kind, *_ in steps)
    in_place = not moved and not added_or_lost and kept >= 0.3 * max(len(first), len(second))
    return "synonym swap" if in_place else "free paraphrase"
