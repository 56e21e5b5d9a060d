"""The on-disk cache of compiled microcode, simulation models and reports."""

import errno
import functools
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import platformdirs

from .errors import ToolError

_MANIFEST = "SHA256"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# A write that is refused can leave a few blocks free.
_LEAST_FREE_BYTES = 1 << 16


def cache_root() -> Path:
    return Path(os.environ.get("AMARANTH_PAIRING_CACHE") or platformdirs.user_cache_dir("amaranth-pairing"))


def digest(*parts: str | bytes) -> str:
    """A hash that tells ("ab", "c") from ("a", "bc")."""
    state = hashlib.sha256()
    for part in parts:
        data = part.encode() if isinstance(part, str) else part
        state.update(len(data).to_bytes(8, "little") + data)
    return state.hexdigest()


def _digest_files(folder: Path, files: list[Path]) -> str:
    return digest(*(x for f in sorted(files) for x in (f.relative_to(folder).as_posix(), f.read_bytes())))


@functools.cache
def source_digest(*subpackages: str) -> str:
    """A hash of these subpackages' source, so that no entry outlives the code that made it."""
    root = Path(__file__).parent
    files = [f for name in subpackages for f in (root / name).rglob("*")]
    return _digest_files(root, [f for f in files if f.is_file() and "__pycache__" not in f.parts])


def _content_digest(entry: Path) -> bytes:
    return _digest_files(entry, [f for f in entry.rglob("*") if f.is_file() and f.name != _MANIFEST]).encode()


def _is_whole(entry: Path) -> bool:
    try:
        return (entry / _MANIFEST).read_bytes() == _content_digest(entry)
    except OSError:
        return False


def _unwritable(entry: Path, reason: str | None) -> ToolError:
    advice = "set AMARANTH_PAIRING_CACHE to a writable folder with room"
    return ToolError(f"cannot write the cache in {entry.parent} ({reason}); {advice}")


def _fill(scratch: Path, fill: Callable[[Path], None]) -> None:
    try:
        fill(scratch)
        (scratch / _MANIFEST).write_bytes(_content_digest(scratch))
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise _unwritable(scratch, error.strerror) from None
        raise
    except ToolError:
        # Yosys cuts its output short without a word, and then the next tool blames that file.
        if shutil.disk_usage(scratch).free < _LEAST_FREE_BYTES:
            raise _unwritable(scratch, os.strerror(errno.ENOSPC)) from None
        raise


def cached_directory(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """The entry for `key`, made by `fill` in a scratch folder if it is missing or damaged.

    An entry appears by one rename, after its checksum is written, so an interrupted `fill` leaves
    nothing that a later run would trust. Every file that `fill` leaves is hashed on each use.
    """
    entry = cache_root() / kind / digest(key)[:32]
    if _is_whole(entry):
        return entry
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix="partial-", dir=entry.parent))
    except OSError as error:
        raise _unwritable(entry, error.strerror) from None
    try:
        _fill(scratch, fill)
        if entry.exists() and not _is_whole(entry):
            shutil.rmtree(entry, ignore_errors=True)
        try:
            scratch.rename(entry)
        except OSError as error:
            # Losing the race to another process is fine: it made the same entry.
            if not _is_whole(entry):
                raise ToolError(f"cannot write the cache entry {entry} ({error.strerror})") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return entry
