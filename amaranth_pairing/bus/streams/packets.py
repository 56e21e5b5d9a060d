"""The packets of jobs and results, which docs/interfaces.md describes.

job      header (entry, tag)    operands
result   header (status, tag)   faults   cycles   results
"""

import enum

from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.cores.interface import WORD_BITS, CoreInfo

from ..registers.register_map import Field

# Where a core with lanes keeps each lane's fault bits.
FAULT_SLOT = 0

ENTRY = Field("entry", 0, 8, "in a job, the entry point's number")
STATUS = Field("status", 0, 2, "in a result, a `Status`")
TAG = Field("tag", 8, 24, "any number; a result has its job's")

BEAT = data.StructLayout({"data": WORD_BITS, "last": 1})


class Status(enum.IntEnum):
    """Unless it is `COMPUTED`, the result ends after `faults` and `cycles`, which are 0."""

    COMPUTED = 0
    UNKNOWN_ENTRY = 1
    WRONG_LENGTH = 2


def job_ports() -> dict[str, wiring.Member]:
    return {"i": In(stream.Signature(BEAT)), "o": Out(stream.Signature(BEAT))}


def longest_result(info: CoreInfo) -> int:
    """In words: the header, the faults, the cycles and the results."""
    return 3 + max(len(entry.outputs) for entry in info.entries) * info.operand_words


def bank_count(info: CoreInfo) -> int:
    return 2 if info.lanes > 1 else 1
