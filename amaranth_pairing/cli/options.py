"""What the commands share: their parser, and the way that they fail."""

import argparse
import contextlib
import os
import sys
import textwrap
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NoReturn, TypeAlias

from amaranth_pairing._children import Terminated
from amaranth_pairing._text import without_keys
from amaranth_pairing.errors import ToolError, ToolkitError, UsageError

Subparsers: TypeAlias = "argparse._SubParsersAction[ArgumentParser]"

# What a shell reports for a program ended by SIGINT, by SIGPIPE and by SIGTERM.
_INTERRUPTED = 130
_BROKEN_PIPE = 141
_TERMINATED = 143


class _HelpFormatter(argparse.HelpFormatter):
    """Keeps a description's paragraphs, and never breaks a line within a name such as --dsp-budget."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        return textwrap.wrap(" ".join(text.split()), width, break_on_hyphens=False)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        paragraphs = (self._split_lines(part, width - len(indent)) for part in text.split("\n\n"))
        return textwrap.indent("\n\n".join(map("\n".join, paragraphs)), indent)


class ArgumentParser(argparse.ArgumentParser):
    """A parser whose complaint is a `UsageError`, and so one line.

    The manual's reference is generated from the help texts, which it reads as reStructuredText.
    """

    # Set this on a command whose optional positional argument may follow an option, which argparse
    # otherwise rejects.
    intermixed = False

    def format_help(self) -> str:
        self.formatter_class = _HelpFormatter
        return super().format_help()

    def parse_known_args(  # pyright: ignore[reportIncompatibleMethodOverride]
        self, args: Iterable[str] | None = None, namespace: argparse.Namespace | None = None
    ) -> tuple[argparse.Namespace, list[str]]:
        # A new flag could make a script's abbreviation ambiguous.
        self.allow_abbrev = False
        args, namespace = None if args is None else list(args), namespace or argparse.Namespace()
        if not self.intermixed:
            return super().parse_known_args(args, namespace)
        self.intermixed = False  # the intermixed parse calls back here
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self.intermixed = True

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{without_keys(message)} (see {self.prog} --help)")


def run_command(command: Callable[[], int], program: str) -> int:
    """Call `command` and return its exit status. Any failure becomes one line on standard error.

    Python's own status for an uncaught exception is 1, which here means "invalid".
    """
    # Python makes a closed standard stream None.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    status, reason = _outcome(command)
    if reason is not None:
        with contextlib.suppress(OSError):
            print(f"{program}: {' '.join(reason.splitlines())}", file=sys.stderr)
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # The interpreter's last flush would fail too, and replace the status.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    return status


def _outcome(command: Callable[[], int]) -> tuple[int, str | None]:
    """The exit status, and the reason to show."""
    try:
        try:
            status = command()
        except SystemExit as stop:
            # argparse leaves this way after --help.
            if stop.code:
                raise
            status = 0
        sys.stdout.flush()
    except ToolkitError as error:
        return error.exit_status, str(error)
    except KeyboardInterrupt:
        return _INTERRUPTED, "interrupted"
    except Terminated:
        return _TERMINATED, "terminated"
    except BrokenPipeError:
        # The reader has seen enough, as `head` does.
        return _BROKEN_PIPE, None
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return ToolError.exit_status, f"{place}{error.strerror or error}"
    except MemoryError:
        return ToolError.exit_status, "out of memory"
    except BaseException as error:  # a panic in a Rust library is no `Exception`
        return ToolError.exit_status, _internal_error(error)
    return status, None


def _internal_error(error: BaseException) -> str:
    if sys.flags.dev_mode:
        with contextlib.suppress(OSError):
            traceback.print_exception(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    summary = without_keys(traceback.format_exception_only(error)[-1].strip())
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"internal error at {place}: {summary} (PYTHONDEVMODE=1 shows the traceback)"
