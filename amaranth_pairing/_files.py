"""Writing results into the user's folders: each set of files whole, or not at all."""

import contextlib
import errno
import os
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from .errors import UsageError

_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextlib.contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(f"cannot write {str(path)!r} ({error.strerror})") from None


def check_writable(path: Path) -> None:
    """Learn before a long build, not after it, that this file cannot be written. It changes nothing."""
    with writing_to(path):
        folder = next(parent for parent in file_place(path).parents if parent.exists())
        tempfile.TemporaryFile(dir=folder).close()


def replace_file(path: Path, content: bytes) -> None:
    replace_paths({path: content})


def replace_files(folder: Path, files: Mapping[str, bytes], *, remove: Iterable[str] = ()) -> None:
    """`replace_paths`, for names within one folder."""
    contents = {folder / name: content for name, content in files.items()}
    replace_paths(contents, remove=[folder / name for name in remove])


def replace_paths(files: Mapping[Path, bytes], *, remove: Iterable[Path] = ()) -> None:
    """Write these files and delete those of `remove` that are not among them: all of that, or none.

    Missing folders are made, links are followed, and a file that is replaced hands on its permissions.
    Raises `UsageError` if the system refuses.
    """
    stale = [path for path in remove if path not in files and (path.is_file() or path.is_symlink())]
    with _signals_deferred(), contextlib.ExitStack() as undo:
        partials: dict[Path, Path] = {}
        for path, content in files.items():
            with writing_to(path):
                place = file_place(path)
                partials[place] = _write_beside(place, content, undo)
        # All old files leave before a new one comes, so not even a crash mixes the two sets.
        # A file that is alone needs only its one rename.
        leaving = [*stale, *filter(Path.exists, partials)] if len(stale) + len(partials) > 1 else []
        retired = [_retire(path, undo) for path in leaving]
        for place, partial in partials.items():
            with writing_to(place):
                if not place.exists():
                    undo.callback(_discard, place)
                partial.replace(place)
        undo.pop_all()
        for path in retired:
            _discard(path)


def file_place(path: Path) -> Path:
    """Where a file of this name lies. A folder, a pipe or a device is never replaced."""
    place = Path(os.path.realpath(path))
    if place.is_symlink():
        raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
    if path.exists() and not path.is_file():
        raise OSError(errno.EEXIST, "it is no ordinary file")
    return place


def spare_name(path: Path, suffix: str) -> Path:
    # The name is cut, since it may be as long as the system allows.
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(6)}.{suffix}")


def _write_beside(place: Path, content: bytes, undo: contextlib.ExitStack) -> Path:
    for folder in reversed(place.parents):
        if not folder.exists():
            undo.callback(_discard_if_empty, folder)
            folder.mkdir(exist_ok=True)
    partial = spare_name(place, "partial")
    undo.callback(_discard, partial)
    with partial.open("xb") as file:
        if place.exists():
            with contextlib.suppress(PermissionError):  # FAT has no permissions to set.
                shutil.copymode(place, partial)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # Some file systems only tell now that they are full.
    return partial


def _retire(path: Path, undo: contextlib.ExitStack) -> Path:
    earlier = spare_name(path, "earlier")
    undo.callback(_bring_back, earlier, path)
    with writing_to(path):
        path.replace(earlier)
    return earlier


def _bring_back(earlier: Path, path: Path) -> None:
    try:
        earlier.replace(path)
    except OSError as error:
        if os.path.lexists(earlier):
            raise UsageError(
                f"cannot write {str(path)!r} ({error.strerror}); the earlier file is now {str(earlier)!r}"
            ) from None


def _discard(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


def _discard_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


@contextlib.contextmanager
def _signals_deferred() -> Iterator[None]:
    """Ctrl-C and a request to end take effect after the block, so they cannot cut its tidying short."""
    arrived: list[int] = []
    # Only the main thread is ever interrupted, and only it may set handlers.
    numbers = _ENDING_SIGNALS if threading.current_thread() is threading.main_thread() else []
    usual = {number: handler for number in numbers if (handler := signal.getsignal(number)) is not None}
    try:
        for number in usual:
            signal.signal(number, lambda number, _: arrived.append(number))
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        for number in arrived:
            signal.raise_signal(number)
