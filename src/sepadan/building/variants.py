"""Controlled variants of a sentence. The rules are rough, so people judge each result."""

import re

_PREPOSITIONS = "di|ke|dari|pada|untuk|dengan|dalam|karena|saat|ketika|sebagai|kepada|sejak|setelah|sebelum"
_NOT_VERBS = (
    "mereka|menteri|menit|menurut|mengenai|menjelang|melalui|memang|mentah|menu|merah|merek|menara|berita|beras|berat"
)
_ACTIVE = rf"(?!(?:{_NOT_VERBS})\b)me[mnlr][a-z]{{3,}}"
_VERB = (
    rf"\b(?:(?:akan|bisa|dapat|pernah|boleh|ingin|mau|suka)\b|{_ACTIVE}|(?!(?:{_NOT_VERBS}|berbagai)\b)ber[a-z]{{3,}})"
)
_PHRASE = rf"(?:(?!(?:{_PREPOSITIONS}|yang|dan|tidak|akan|telah|sudah|sedang|bisa|dapat|pernah)\b)[\w-]+ ?){{1,3}}"
_ROLES = re.compile(
    rf"({_PHRASE}) ((?:(?:telah|sudah|sedang|akan|pernah) )?(?!merupakan|menjadi|memiliki|mempunyai){_ACTIVE}) "
    rf"({_PHRASE})([.!?]?$| (?:{_PREPOSITIONS}) .*)"
)
_NUMBERS = ("dua", "tiga", "empat", "lima", "enam", "tujuh", "delapan", "sembilan")


def negated(text: str) -> str | None:
    rules = (
        (r" (?:tidak|tak)(?= )", ""),
        (r"\b(?:sudah|telah)\b", "belum"),
        (r"\bbelum\b", "sudah"),
        (r"\b(?:adalah|merupakan)\b", "bukan"),
        (rf"(?<!untuk)(?<!yang)(?<!sedang)(?<!dengan) ({_VERB})", r" tidak \1"),
    )
    return next((re.sub(rule, new, text, count=1) for rule, new in rules if re.search(rule, text)), None)


def renumbered(text: str) -> str | None:
    if digit := re.search(r"[0-9](?![0-9])", text):
        return f"{text[: digit.start()]}{int(digit[0]) % 7 + 2}{text[digit.end() :]}"
    word = re.search(rf"\b(?:{'|'.join(_NUMBERS)})\b", text)
    return word and text[: word.start()] + _NUMBERS[_NUMBERS.index(word[0]) - 3] + text[word.end() :]


def roles_swapped(text: str) -> str | None:
    if not (match := _ROLES.fullmatch(text)):
        return None
    subject, verb, thing, rest = match.groups()
    # With one capital, the subject is most likely no name.
    subject = subject if any(letter.isupper() for letter in subject[1:]) else subject.lower()
    return f"{thing[0].upper()}{thing[1:].strip()} {verb} {subject.strip()}{rest}"


KINDS = {"negation": negated, "number": renumbered, "role swap": roles_swapped}
