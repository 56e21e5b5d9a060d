"""Users' text: out of their files, and into messages and generated files."""

import json
import re

from .errors import InputError

PEM_MARK = "-----BEGIN "
_SEQUENCE, _LONG_LENGTH = 0x30, 0x80
# A version number, or a sequence that names an algorithm. Hex text, whose 0 is a sequence's tag, has neither.
_FIRST_FIELD = re.compile(rb"\x02|\x30.\x06", re.DOTALL)
_LIKE_A_KEY = re.compile(rf"(?:[0-9a-fA-F](?::\s*)?){{32,}}|{PEM_MARK}.*", re.DOTALL)


def decode_text(data: bytes | bytearray) -> str:
    """The text of a file in UTF-8, UTF-16 or UTF-32. Raises `InputError` for one that is not text."""
    if is_der(data):
        raise InputError(f"it is {wrapped_key('DER')}")
    # All that we read is ASCII, so a comment in some other encoding need not stop us.
    text = data.decode(json.detect_encoding(data), errors="replace").lstrip("\ufeff")
    if (first := text.find("\0")) < 0:
        return text
    if first and not text[first:].strip("\0\r\n"):
        raise InputError("it ends with NUL bytes, which the program that wrote it left there; remove them")
    line = text.count("\n", 0, first) + 1
    raise InputError(f"it has a NUL byte in line {line}, so it is binary or damaged, and not text")


def is_der(data: bytes | bytearray) -> bool:
    """Whether it is one ASN.1 sequence that begins as a private or a public key does."""
    if len(data) < 8 or data[0] != _SEQUENCE:
        return False
    start, length = 2, data[1]
    if length > _LONG_LENGTH:
        start += length - _LONG_LENGTH
        length = int.from_bytes(data[2:start])
    return len(data) == start + length and _FIRST_FIELD.match(data, start) is not None


def wrapped_key(form: str) -> str:
    """What to tell someone who gave a key as PEM or DER."""
    return f"a key in {form} form; give the raw bytes as hex, which `openssl pkey -text` prints"


def without_keys(text: str) -> str:
    """For a message that repeats an argument, which may be a private key in the wrong place."""
    return _LIKE_A_KEY.sub("[hidden]", text)


def printable(text: str) -> str:
    """Control characters as escapes: XML has no way to write most of them, and in CSV they can end a row."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
