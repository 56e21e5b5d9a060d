"""Summaries for people, as rows of a label and a text."""

import itertools
from collections.abc import Sequence

from amaranth_pairing.cores import CoreInfo
from amaranth_pairing.flow import Bitstream, Report
from amaranth_pairing.signoff.paths import Step

Rows = list[tuple[str, str]]


def entry_rows(info: CoreInfo) -> Rows:
    return [
        (entry.name, f"{entry.cycles:,} cycles, floor {entry.floor:,} (the compiler's count)")
        for entry in info.entries
    ]


def path_rows(path: Sequence[Step]) -> Rows:
    """The critical path, with a run of like cells, such as a carry chain, on one row."""
    runs = [list(run) for _, run in itertools.groupby(path[:-1], key=lambda step: step.cell)]
    rows: Rows = []
    for *others, last in [*runs, path[-1:]]:
        cells = f"{len(others) + 1} x {last.cell}" if others else last.cell
        rows.append(("" if rows else "critical path", f"{last.ns:6.2f} ns  {cells:16} {last.net}".rstrip()))
    return rows


def tool_rows(result: Report | Bitstream) -> Rows:
    return [
        ("tools", ", ".join(f"{name} {version}" for name, version in result.tools.items())),
        *((f"{stage} log", str(path)) for stage, path in result.logs.items()),
        *(("note", note) for note in result.notes),
    ]


def format_rows(rows: Rows) -> str:
    width = max(len(label) for label, _ in rows)
    return "\n".join(f"{label:{width}}  {text}" for label, text in rows)
