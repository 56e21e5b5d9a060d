"""YoWASP's programs: the packages that hold them, and the machine code that their first run compiles."""

import functools
import hashlib
import importlib.metadata
import os
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from ._children import run_child
from ._progress import Progress, duration
from .errors import ToolError


@functools.cache
def packages() -> dict[str, str]:
    """The package of each program that YoWASP has installed."""
    scripts = importlib.metadata.entry_points(group="console_scripts")
    return {it.name.removeprefix("yowasp-"): it.module for it in scripts if it.name.startswith("yowasp-")}


def missing_code(wasm: Path) -> Path | None:
    """Where in YoWASP's cache this module's machine code belongs, unless it is there."""
    try:
        entry = Path(wasm.parent.name, wasm.name, _key(wasm, wasm.stat().st_mtime_ns))
    except OSError:
        return None
    return None if os.path.exists(_cache_root() / entry) else entry


def compile_once(command: Sequence[str], wasm: Path, progress: Progress) -> None:
    """Compile into a cache of our own, and then move the code into YoWASP's.

    YoWASP writes its cache in place. Of two first runs at once, the slower would truncate the file
    that a running tool has mapped, which then dies of SIGBUS.
    """
    entry = missing_code(wasm)
    if entry is None:
        return
    cached = _cache_root() / entry
    started = time.monotonic()

    def heartbeat() -> None:
        progress(f"{duration(time.monotonic() - started)}, compiling {wasm.stem}; this happens once")

    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as private:
            # Any argument compiles the tool, whatever it then exits with. A signal may cut the file short.
            env = os.environ | {"YOWASP_CACHE_DIR": private}
            status, _ = run_child([*command, "--help"], heartbeat=heartbeat, env=env)
            compiled = private / entry
            if status >= 0 and compiled.exists():
                compiled.replace(cached)
    except OSError as error:
        problem = f"cannot write YoWASP's cache in {_cache_root()} ({error.strerror})"
        raise ToolError(f"{problem}; set YOWASP_CACHE_DIR to a writable folder with room") from None


def _cache_root() -> Path:
    return Path(os.environ.get("YOWASP_CACHE_DIR") or platformdirs.user_cache_dir("YoWASP", appauthor=False))


@functools.cache
def _key(wasm: Path, modified: int) -> str:
    """YoWASP's name for a module. Its time of change is an argument so that an upgrade is hashed anew."""
    with wasm.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()
