"""The development boards of docs/boards.md.

Each module here is one board, named as the module is, and defines `BOARD`.
"""

import importlib
import pkgutil

from amaranth_pairing.errors import ToolError, UsageError
from amaranth_pairing.flow import Board

__all__ = ["BOARD_NAMES", "get_board"]

#: The names that `get_board`, ``--board`` and ``--device`` take.
BOARD_NAMES = tuple(sorted(module.name for module in pkgutil.iter_modules(__path__)))


def get_board(name: str) -> Board:
    """The board with this name.

    Raises
    ------
    UsageError
        If the name is not in `BOARD_NAMES`.
    ToolError
        If amaranth-boards is missing. The ``flow`` extra installs it.
    """
    if name not in BOARD_NAMES:
        raise UsageError(f"unknown board {name!r}; the boards are {', '.join(BOARD_NAMES)}")
    try:
        return importlib.import_module(f".{name}", __name__).BOARD
    except ModuleNotFoundError as error:
        if error.name != "amaranth_boards":
            raise
        raise ToolError("amaranth-boards is missing; install amaranth-pairing with its flow extra") from None
