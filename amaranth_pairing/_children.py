"""Starting an outside program so that an interruption ends it, and whatever it has started."""

import contextlib
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from types import FrameType
from typing import Any, NoReturn

import psutil


class Terminated(SystemExit):
    """SIGTERM came while a tool ran. Uncaught, it ends Python quietly, with the signal's usual status."""


@contextlib.contextmanager
def running(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """The process, with no input and its errors in its output. The options are those of `Popen`."""
    with (
        _sigterm_unwinds(),
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT, **options) as process,
    ):
        try:
            yield process
        finally:
            if process.poll() is None:
                _end(psutil.Process(process.pid))
                process.wait()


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
def _sigterm_unwinds() -> Iterator[None]:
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
