"""Reading a command's files, or its standard input for "-". They may hold keys, so they stay in memory."""

import contextlib
import io
import json
import sys
from collections.abc import Iterator
from typing import cast

from amaranth_pairing._fields import Document, naming
from amaranth_pairing._json import parse_json
from amaranth_pairing._text import decode_text, without_keys
from amaranth_pairing.errors import InputError, UsageError

_MAX_FILE_BYTES = 256 << 20
_MAX_LINE = 1 << 24
_BLOCK_BYTES = 1 << 16


def source_name(path: str) -> str:
    return "standard input" if path == "-" else path


def read_document(path: str) -> Document:
    """The one JSON value in a file."""
    with naming(source_name(path)):
        try:
            return Document(source_name(path), parse_json(_read(path)))
        except MemoryError:
            raise InputError("it is too large for this computer's memory") from None


def read_plain_text(path: str) -> str:
    with naming(source_name(path)):
        return decode_text(_read(path))


def read_lines(path: str) -> Iterator[object]:
    """The JSON value of each line that is not blank, or in its place an `InputError`. It holds one line."""
    with _opened(path) as file:
        # A stray carriage return must not start an item, or the verdicts would not match the lines.
        text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)[:4]), errors="replace", newline="\n")
        while line := text.readline(_MAX_LINE + 1):
            if len(line) > _MAX_LINE:
                while line and not line.endswith("\n"):
                    line = text.readline(_BLOCK_BYTES)
                yield InputError(f"the line has more than {_MAX_LINE:,} characters, which is the limit")
            # Files that were joined have a byte-order mark each.
            elif line := line.lstrip("\ufeff").strip():
                try:
                    yield parse_json(line.encode(), is_line=True)
                except InputError as error:
                    yield InputError(str(error))  # without the traceback, which holds the line
        text.detach()


def _read(path: str) -> bytearray:
    data = bytearray()
    with _opened(path) as file:
        # One read of the limit would reserve that much for the smallest file.
        while block := file.read(_BLOCK_BYTES):
            data += block
            if len(data) > _MAX_FILE_BYTES:
                raise InputError(f"it is larger than {_MAX_FILE_BYTES >> 20} MiB, which is the limit")
    return data


@contextlib.contextmanager
def _opened(path: str) -> Iterator[io.BufferedReader]:
    try:
        with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            yield cast(io.BufferedReader, file)
    except OSError as error:
        raise UsageError(f"cannot read {without_keys(source_name(path))}: {error.strerror}") from None
