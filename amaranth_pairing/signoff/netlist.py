"""The top module of a JSON netlist, as Yosys and nextpnr write it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypedDict


class Cell(TypedDict):
    """A connection's bits are the numbers of nets; constants are strings."""

    type: str
    parameters: dict[str, str]
    attributes: dict[str, str]
    port_directions: dict[str, str]
    connections: dict[str, list[int | str]]


class Net(TypedDict):
    bits: list[int | str]
    attributes: dict[str, str]


class Module(TypedDict):
    """As much of a module as is read here."""

    attributes: dict[str, str]
    ports: dict[str, object]
    cells: dict[str, Cell]
    netnames: dict[str, Net]
    settings: dict[str, str]


def top_of(modules: Mapping[str, Module]) -> Module:
    (top,) = (module for module in modules.values() if len(modules) == 1 or "top" in module["attributes"])
    return top


def read_top(path: Path) -> Module:
    return top_of(json.loads(path.read_bytes())["modules"])


def read_cells(path: Path) -> dict[str, Cell]:
    return read_top(path)["cells"]


def setting(cell: Cell, name: str, default: int = 0) -> int:
    """A parameter that is a number. Netlists spell those in binary."""
    return int(cell["parameters"][name], 2) if name in cell["parameters"] else default
