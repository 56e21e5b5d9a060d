"""Errors that name the line of the user's program which caused them."""

import contextlib
import functools
import inspect
import linecache
import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

from amaranth_pairing.errors import InputError, ToolkitError

_NOT_THE_USERS = {"amaranth_pairing", *sys.stdlib_module_names}


class ProgramError(InputError):
    """A mistake in a user's program.

    Attributes
    ----------
    reason : str
        What is wrong.
    place : str or None
        The file and the line, with its text; None if unknown.
    """

    def __init__(self, reason: str, place: str | None = None) -> None:
        super().__init__(f"{place}: {reason}" if place else reason)
        self.reason, self.place = reason, place


def _place(file: str, line: int) -> str:
    linecache.checkcache(file)
    text = linecache.getline(file, line).strip()
    return f"{file}:{line}" + (f": `{text}`" if text else "")


def _is_users(module: object) -> bool:
    return str(module).partition(".")[0] not in _NOT_THE_USERS


def _users_line(innermost_first: Iterable[tuple[FrameType, int]]) -> str | None:
    """The innermost line of the user's. One in an installed library counts only if there is no other."""
    lines = [(f.f_code.co_filename, n) for f, n in innermost_first if _is_users(f.f_globals.get("__name__"))]
    own = [(file, n) for file, n in lines if {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)]
    return _place(*(own or lines)[0]) if lines else None


def definition_of(function: object) -> str | None:
    """The place at which a function begins, unless it is one of ours."""
    if isinstance(function, functools.partial):
        return definition_of(function.func)
    if inspect.ismethod(function):
        return definition_of(function.__func__)
    if callable(function):
        function = inspect.unwrap(function)
    if not inspect.isfunction(function) or not _is_users(function.__module__):
        return None
    return _place(function.__code__.co_filename, function.__code__.co_firstlineno)


def formula_error(reason: str) -> ProgramError:
    """An error at the user's innermost line of the present call."""
    return ProgramError(reason, _users_line(traceback.walk_stack(sys._getframe())))


def blamed(error: BaseException, otherwise: str | None) -> ProgramError:
    """The error at the user's innermost line of its traceback, or else at `otherwise`."""
    place = _users_line(reversed(list(traceback.walk_tb(error.__traceback__)))) or otherwise
    if isinstance(error, ProgramError):
        return ProgramError(error.reason, place)
    reason = str(error) if isinstance(error, ToolkitError) else f"{type(error).__name__}: {error}"
    return ProgramError(reason.removesuffix(": "), place)


class Blaming(contextlib.AbstractContextManager[None]):
    """Turns any failure of a user's function into a `ProgramError`. Failures of ours pass as they are."""

    def __init__(self, function: object) -> None:
        self._function = function

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, Exception) and (definition := definition_of(self._function)):
            raise blamed(error, definition) from error
