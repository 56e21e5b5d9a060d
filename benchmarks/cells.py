"""How the pages show a table, a time and a board."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from records import Row


class BoardName(NamedTuple):
    title: str
    fpga: str


BOARDS = {
    "arty_a7_35": BoardName("Arty A7-35", "Artix-7 35T"),
    "arty_a7_100": BoardName("Arty A7-100", "Artix-7 100T"),
    "arty_z7_20": BoardName("Arty Z7-20", "Zynq 7020"),
    "icebreaker": BoardName("iCEBreaker", "iCE40 UP5K"),
    "nexys_video": BoardName("Nexys Video", "Artix-7 200T"),
    "orangecrab": BoardName("OrangeCrab", "ECP5 25F"),
    "tang_primer_20k": BoardName("Tang Primer 20K", "Gowin GW2A-18"),
    "ulx3s": BoardName("ULX3S", "ECP5 85F"),
}


def table(header: str, rows: Iterable[Iterable[object]]) -> str:
    """Numbers are rounded to whole ones, and None leaves a cell empty."""

    def cell(value: object) -> str:
        return "" if value is None else f"{value:,.0f}" if isinstance(value, int | float) else str(value)

    lines = [f"| {header} |", "|---" * (header.count("|") + 1) + "|"]
    return "\n".join(lines + [f"| {' | '.join(map(cell, row))} |" for row in rows])


def code(text: str | None) -> str | None:
    return text and f"`{text}`"


def tenths(value: float | None) -> str | None:
    return None if value is None else f"{value:.1f}"


def duration(seconds: float) -> str:
    """Three digits, and always in milliseconds, so that rows compare at a glance."""
    milliseconds = 1000 * seconds
    decimals = max(0, 2 - math.floor(math.log10(milliseconds)))
    return f"{milliseconds:,.{decimals}f} ms"


def cycles_per_case(row: Row) -> float:
    return row["cycles"] / row["lanes"]


def seconds_apart(row: Row) -> float:
    """From one result of a routed design to the next, with every lane of every core at work."""
    if row["fmax_mhz"] is None:
        raise ValueError(f"{row['core']} on {row['target']} is not routed")
    return cycles_per_case(row) / (row["cores"] or 1) / (row["fmax_mhz"] * 1e6)
