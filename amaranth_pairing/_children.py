"""Starting an outside program for `Tool.run`: an interruption ends it, and whatever it has started."""

import contextlib
import ctypes
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import FrameType
from typing import BinaryIO, NoReturn

import psutil

from .errors import ToolError

_HEARTBEAT_SECONDS = 20
_PR_SET_PDEATHSIG = 1


class Terminated(SystemExit):
    """SIGTERM came while a tool ran. Uncaught, it ends Python quietly, with the signal's usual status."""


def run_child(
    command: Sequence[str],
    cwd: Path | None = None,
    output: BinaryIO | None = None,
    heartbeat: Callable[[], None] | None = None,
    env: Mapping[str, str] | None = None,
) -> tuple[int, str]:
    """Run to the end, with no input. Give the exit status, and the text unless that went to `output`."""
    with sigterm_unwinds(), _start(command, cwd, output, env) as process:
        try:
            while True:
                try:
                    printed, _ = process.communicate(timeout=_HEARTBEAT_SECONDS)
                    return process.returncode, printed or ""
                except subprocess.TimeoutExpired:
                    if heartbeat:
                        heartbeat()
        finally:
            if process.poll() is None:
                _end(psutil.Process(process.pid))
                process.wait()


def _start(
    command: Sequence[str], cwd: Path | None, output: BinaryIO | None, env: Mapping[str, str] | None
) -> subprocess.Popen[str]:
    try:
        return subprocess.Popen(
            command,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output or subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            preexec_fn=_die_with_parent(),
        )
    except OSError as error:
        raise ToolError(f"cannot run {command[0]} ({error.strerror})") from None


def _die_with_parent() -> Callable[[], None] | None:
    """On Linux, the kernel ends the tool, though not its children, even if we are killed outright."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    return lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _end(process: psutil.Process) -> None:
    """Vivado, the openXC7 script and Verilator leave the work to their children.

    A process group of their own would hide them from the terminal's Ctrl-Z and hang-up.
    """
    with contextlib.suppress(psutil.Error):
        process.suspend()  # so that it starts no more
        for child in process.children():
            _end(child)
    with contextlib.suppress(psutil.Error):
        process.kill()


def _raise_terminated(number: int, frame: FrameType | None) -> NoReturn:
    raise Terminated(128 + number)


@contextlib.contextmanager
def sigterm_unwinds() -> Iterator[None]:
    """By default SIGTERM skips `finally` blocks, which would leave the tool and its scratch folder."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, _raise_terminated)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
