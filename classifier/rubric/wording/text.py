"""Text in the one form that phrases are matched against.

That form is lower-case UTF-8 with one clause a line. Every word and mark has a space before it, and a line ends
with its mark: `.` for a sentence or line, `?` for a question, `,` and `:` inside a sentence. The first line is a
lone `.`.
"""

import unicodedata
from functools import lru_cache
from typing import Any, Final

from classifier.rubric.values import from_json

MAX_JSON_DEPTH: Final = 6

_NOISE: Final = b'*_`#"~<>[]{}=\\\x00\x01'
_ASCII: Final = bytes.maketrans(_NOISE + b")|", b" " * len(_NOISE) + b"((")
_COMMON_SIGNS: Final = (("’", "'"), ("“", '"'), ("”", '"'), ("—", " - "), ("–", " - "))
_SIGNS: Final = {
    **dict.fromkeys("‘’ʼ", "'"),
    **dict.fromkeys("“”„«»「」", '"'),
    **dict.fromkeys("。।۔", ". "),
    **dict.fromkeys("、،•→", ", "),
    **dict.fromkeys("‐‑", "-"),
    "؟": "?",
}
_UNSPACED_SCRIPTS: Final = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR")


def without_code(text: str) -> str:
    """Drops fenced code, which makes no claim. A text that is nothing but one fence is read inside it."""
    if "```" not in text:
        return text
    parts = text.split("```")
    if len(parts) == 3 and not parts[0].strip() and not parts[2].strip():
        label, _, inside = parts[1].partition("\n")
        if label.strip().lower() in ("", "json", "text", "markdown", "md"):
            return inside
    return "\n".join(parts[::2])


def parse_json(text: str) -> Any:
    """The object or array that the whole text is, else None."""
    text = text.strip()
    if text[:1] + text[-1:] not in ("{}", "[]"):
        return None
    text = text.replace(": None", ": null")
    if (document := from_json(text, None)) is not None:
        return document
    return from_json(text.replace("'", '"').replace("True", "true").replace("False", "false"), None)


def json_fields(value: Any, key: str = "", depth: int = MAX_JSON_DEPTH, listed: bool = False) -> list[tuple[str, str]]:
    """Each value with its key. In a list of records the keys describe data and not the work, so they are left out."""
    if type(value) is dict and depth:
        return [pair for name, item in value.items() for pair in json_fields(item, name, depth - 1, listed)]
    if type(value) is list and depth:
        return [pair for item in value for pair in json_fields(item, key, depth - 1, listed or type(item) is dict)]
    if value is None or value == "" or type(value) in (dict, list) or (listed and " " not in str(value)):
        return []
    return [("" if listed else key, str(value))]


def own_words(text: str) -> str:
    """The text without what it quotes, and with ASCII punctuation."""
    if not text.isascii():
        for sign, plain in _COMMON_SIGNS:
            text = text.replace(sign, plain)
        if not text.isascii():
            text = fold(text)
    if '"' in text:
        parts = text.split('"')
        if len(parts) % 2 and (parts[0].strip() or parts[-1].strip()):
            # One quoted word is a value, as in: the verdict is "approved".
            parts[1::2] = ["0" if " " in part and "\n" not in part else part for part in parts[1::2]]
            text = " ".join(parts)
    if text.startswith("> ") or "\n> " in text:
        text = "\n".join(line for line in text.split("\n") if not line.startswith("> ")).strip() or text
    return text


def fold(text: str) -> str:
    """Signs become ASCII or spaces, and each character of a script that is written without spaces becomes a word."""
    text = unicodedata.normalize("NFKC", text)
    for character in set(text):
        if not character.isascii() and _plain(character) != character:
            return "".join(map(_plain, text))
    return text


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    if character.isascii():
        return character
    if character in _SIGNS:
        return _SIGNS[character]
    category = unicodedata.category(character)
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return ""
    if category[0] not in "LMN":
        return " "  # lone surrogates too, which RE2 cannot take
    return f" {character} " if script(character) in _UNSPACED_SCRIPTS else character


@lru_cache(maxsize=8192)
def script(character: str) -> str:
    return unicodedata.name(character, "?").replace("-", " ").split()[0]


def clauses(text: str) -> bytes:
    """From `own_words` to the form that this module describes. Until the last step \\x01 stands for a line's end."""
    data = f"\n {text.casefold()}\n".encode().translate(_ASCII).replace(b"\n", b" . ").replace(b"(", b" , ")
    if "-" in text:
        data = data.replace(b" - ", b" , ").replace(b"--", b" , ")
    if "'" in text:
        data = data.replace(b" '", b" ").replace(b"' ", b" ").replace(b"'.", b".").replace(b"',", b",")
    data = data.replace(b"...", b". ").replace(b"?", b" ?\x01 ").replace(b";", b". ").replace(b"!", b". ")
    data = data.replace(b". ", b" .\x01 ").replace(b", ", b" ,\x01 ")
    if ":" in text:
        data = data.replace(b": ", b" :\x01 ").replace(b":\x01  .\x01", b":\x01")
    return b" ".join([b"", *data.split(), b""]).replace(b"\x01", b"\n")
