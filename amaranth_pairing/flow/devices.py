"""Parts by their own name, or by the name of a board that carries one."""

import difflib
import importlib

from amaranth_pairing._checks import require_type
from amaranth_pairing.errors import UsageError
from amaranth_pairing.targets import DEFAULT_TARGET, TARGETS, Device, Target, find_part, get_target
from amaranth_pairing.targets.device import spelling

_NEAR_NAMES, _LEAST_LIKENESS = 5, 0.6


def find_device(name: str) -> Device:
    """The part of a board, or a part as people type it: `xc7a35t`, `XC7A35T-1CPG236C`, `LFE5U-25F`, `up5k`.

    Case and separators do not matter, and the package and the grades may be left out. docs/flow.md lists the
    parts.

    Raises
    ------
    UsageError
        If the name is unknown, or that of a part that cannot be used.
    ToolError
        If it is a board's, and the `flow` extra is missing.
    """
    require_type("a device's name", name, str)
    if part := find_part(name):
        return part
    # The boards come after the library, so only this lookup by name may reach them.
    boards = importlib.import_module("amaranth_pairing.boards")
    for board in boards.BOARD_NAMES:
        if spelling(board) == spelling(name):
            return boards.get_board(board).device
    chips = [chip for target in TARGETS for chip in target.parts.chips]
    if near := _near(spelling(name), [*boards.BOARD_NAMES, *chips]):
        raise UsageError(f"unknown device {name!r:.40}; the nearest known ones are {', '.join(near)}")
    examples = ", ".join(target.parts.chips[0] for target in TARGETS)
    raise UsageError(
        f"unknown device {name!r:.40}; give a part such as {examples}, "
        f"or one of the boards {', '.join(boards.BOARD_NAMES)}"
    )


def family_of(target: str | None, device: Device | None) -> Target:
    """The family that one of them names, or both; by default the ECP5."""
    if device is None:
        return DEFAULT_TARGET if target is None else get_target(target)
    if target is not None and (family := get_target(target).name) != device.target:
        raise UsageError(f"the {device.name} is of the family {device.target}, not {family}")
    return get_target(device.target)


def _near(spelled: str, names: list[str]) -> list[str]:
    def likeness(name: str) -> float:
        # What was typed may go on with a package and grades.
        return difflib.SequenceMatcher(None, spelled[: len(spelling(name)) + 1], spelling(name)).ratio()

    ranked = sorted(names, key=likeness, reverse=True)
    return [name for name in ranked[:_NEAR_NAMES] if likeness(name) >= _LEAST_LIKENESS]
