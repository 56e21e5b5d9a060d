"""What the examples for a board share."""

import argparse
import shutil
import sysconfig
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from amaranth_pairing.cli.design import Design, choose
from amaranth_pairing.cores import Core, NamedCore
from amaranth_pairing.cores.catalog import PRESETS
from amaranth_pairing.cores.compose import DEFAULT_CURVE, find_curve
from amaranth_pairing.cores.core_file import is_core_file
from amaranth_pairing.flow import Board
from amaranth_pairing.flow.naming import curve_label, fingerprint
from amaranth_pairing.targets import TARGET_NAMES, get_target


class Made(NamedTuple):
    """A core for a board.

    `words` tell its file from those of the example's other designs. `commands` use the board, once the
    options that reach it are added, and then any `operands`. `design` has the options, if it came of those.
    """

    core: Core
    words: list[str]
    commands: dict[str, list[str]]
    design: Design | None = None
    operands: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Example:
    """`boards` has the clock in MHz on each board that it is listed for, the default first.

    Those clocks leave room for other curves and options. `tuned` has the clocks of the example's own design,
    which are close to what it reaches with `seed`.
    """

    name: str
    summary: str
    boards: Mapping[str, float]
    add_options: Callable[[argparse.ArgumentParser], None]
    make: Callable[[argparse.Namespace, Board], Made]
    seed: int = 1
    targets: tuple[str, ...] = TARGET_NAMES
    tuned: Mapping[str, float] = field(default_factory=dict[str, float])

    @property
    def clocks(self) -> dict[str, float]:
        """Those of a build that is given only its board."""
        return {**self.boards, **self.tuned}

    def usual_mhz(self, board: Board, made: Made) -> float:
        clocks = self.boards if made.words else self.clocks
        return clocks.get(board.name, get_target(board.device.target).cautious_mhz)


def toolkit(*arguments: str) -> list[str]:
    """This installation's `amaranth-pairing`, whose folder may not be on the PATH."""
    program = shutil.which("amaranth-pairing", path=sysconfig.get_path("scripts")) or "amaranth-pairing"
    return [program, *arguments]


def _curve_words(design: Design, core: NamedCore) -> list[str]:
    usual = find_curve(PRESETS[design.core.lower()].curve if design.core else DEFAULT_CURVE)
    return [] if core.curve is None or core.curve == usual else [curve_label(core.curve)]


def design_words(exact: Design, core: NamedCore, usual: str | None) -> list[str]:
    """A word for each option that makes `core` differ from the preset `usual`."""
    words = replace(exact, core=None if exact.core == usual else exact.core).words()
    if is_core_file(str(exact.core)):
        return [*words, fingerprint(core.description.describe(), core.curve)]
    return words + _curve_words(exact, core)


def core_on(board: Board, design: Design, usual: str | None) -> Made:
    """The design's core, with the commands that test and use exactly that one.

    The `usual` preset needs no word in a file's name. None stands for the board's own choice.
    """
    design = replace(design, device=board.name)
    core, exact = choose(design)
    is_boards_own = usual is None and not design.words()
    words = _curve_words(design, core) if is_boards_own else design_words(exact, core, usual)
    commands = {"to test it": toolkit("selftest", *exact.arguments())}
    # Of the entry points, only these have a sample.
    if operation := next((name for name in ("pairing", "x448", "x25519") if name in core.built_in), None):
        commands["to use it"] = toolkit("run", operation, *exact.arguments())
    return Made(core, words, commands, design)
