"""The languages of NusaX, by code and by name."""

from pathlib import Path

from sepadan.errors import unknown

# Each with the code that opus-mt's models have in their names.
_LANGUAGES = {
    "ind": ("indonesian", "id"),
    "eng": ("english", "en"),
    "jav": ("javanese", "jv"),
    "sun": ("sundanese", "su"),
    "min": ("minangkabau", "min"),
    "ace": ("acehnese", "ace"),
    "ban": ("balinese", "ban"),
    "bbc": ("toba_batak", "bbc"),
    "bjn": ("banjarese", "bjn"),
    "bug": ("buginese", "bug"),
    "mad": ("madurese", "mad"),
    "nij": ("ngaju", "nij"),
}
CODES = {alias: code for code, aliases in _LANGUAGES.items() for alias in (code, *aliases)}


def language_code(setting: str, name: object) -> str:
    if str(name).lower() not in CODES:
        raise unknown(setting, name, _LANGUAGES)
    return CODES[str(name).lower()]


def short_code(code: str) -> str:
    return _LANGUAGES[code][1]


def language_folders(folder: Path) -> dict[str, Path]:
    return {CODES[e.name.lower()]: e for e in sorted(folder.iterdir()) if e.name.lower() in CODES and e.is_dir()}


def language_of(path: Path) -> str | None:
    """Of a folder named after a language, or of a file in one."""
    return CODES.get((path if path.is_dir() else path.parent).name.lower())
