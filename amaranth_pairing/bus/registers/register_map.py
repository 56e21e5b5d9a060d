"""The register map, as data. The gateware, the drivers, the exports and the manual all read it from here.

Addresses count 32-bit words. A byte-addressed bus multiplies them by four.
The descriptions go into C comments and Markdown tables as they stand.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from amaranth_pairing.cores.interface import MAX_OPERAND_WORDS, MAX_SLOTS, CoreInfo

MAP_MAGIC = int.from_bytes(b"PAIR", "big")
#: What the register `VERSION` holds. It rises with any change that an existing driver would misread.
#: `MAGIC` and `VERSION` never move.
MAP_VERSION = 1
ADDRESS_BITS = 16

# A write to any of these addresses pushes an instruction, so that a burst pushes many.
QUEUE_BASE = QUEUE_WORDS = 0x100
# Likewise for random words. Each is answered when the core takes it, or dropped if the core is idle.
RANDOM_BASE, RANDOM_WORDS = 0x200, 0x100

# Likewise for the words of a program. Each goes to LOAD_ADDRESS, which then counts up.
LOAD_BASE, LOAD_WORDS = 0x300, 0x100

WINDOW_WORDS = MAX_SLOTS * MAX_OPERAND_WORDS
# Aligned to its own size, so that the address bits are the slot and the word.
WINDOW_BASE = WINDOW_WORDS

# The drivers' tags lie between 0 and this one, which the C driver's packets write.
PACKET_TAG = 0xFFFF

# Never mapped. An adapter reports a malformed access by writing here.
NOWHERE = (1 << ADDRESS_BITS) - 1


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    width: int
    description: str

    @property
    def bits(self) -> slice:
        return slice(self.offset, self.offset + self.width)

    def extract(self, word: int) -> int:
        return word >> self.offset & (1 << self.width) - 1


@dataclass(frozen=True)
class Register:
    """One word, or a range of `words`. Where there are `fields`, other bits read as 0 and ignore writes."""

    name: str
    address: int
    access: Literal["r", "w", "rw"]
    description: str
    fields: tuple[Field, ...] = ()
    words: int = 1


ENTRY = Field("entry", 0, 8, "the number of the entry point to run")
START = Field("start", 8, 1, "1 starts it, unless the core is busy")
RUN_BANK = Field("bank", 9, 1, "the bank to run on, on a core with lanes")
ABORT = Field("abort", 10, 1, "1 stops the core, and wipes secrets and their results; it overrides start")
RESET_STREAM = Field("reset_stream", 11, 1, "1 makes the streams forget a packet and its reply")
BUSY = Field("busy", 0, 1, "an operation or a wipe is running")
QUEUE_FULL = Field("queue_full", 1, 1, "a pushed instruction would have to wait")
STARVED = Field("starved", 2, 1, "the core waits for randomness or microcode; CYCLES does not count that")
WANTS_SEGMENT = Field("wants_segment", 3, 1, "the core goes on once the host has loaded SEGMENT")
TAG = Field(
    "tag", 0, 16, "any number; cleared by a reset, an abort, or an operand, start or push during their wipe"
)
LANE = Field("lane", 0, 8, "the lane that OPERANDS shows")
BANK = Field("bank", 8, 1, "the bank that OPERANDS shows")
DONE = Field("done", 0, 1, "an operation has ended, and was not aborted")
REFUSED = Field("refused", 1, 1, "an operation has ended with a bit set in FAULTS")
SEGMENT_WANTED = Field("segment_wanted", 2, 1, "the core has stopped for a segment of its program")
ABORTED = Field("aborted", 3, 1, "an abort has cut an operation short")
REJECTED = Field(
    "rejected",
    4,
    1,
    "a start had no effect, since the core was busy or has no such entry point; "
    "the operands of a running bank were accessed; or a push was dropped",
)
BAD_ACCESS = Field(
    "bad_access",
    5,
    1,
    "an unmapped address, a write to a read-only register or of part of a word, or a malformed packet",
)
_EVENTS = (DONE, REFUSED, SEGMENT_WANTED, ABORTED, REJECTED, BAD_ACCESS)

MAGIC = Register("MAGIC", 0, "r", f"0x{MAP_MAGIC:08x}")
VERSION = Register("VERSION", 1, "r", "the version of this map")
IDENTITY_LOW = Register(
    "IDENTITY_LOW",
    2,
    "r",
    "bits 0 to 31 of the hash of the core, and of its microcode unless that is loadable",
)
IDENTITY_HIGH = Register("IDENTITY_HIGH", 3, "r", "bits 32 to 63 of that hash")
CONTROL = Register(
    "CONTROL", 4, "w", "starts or aborts an operation", (ENTRY, START, RUN_BANK, ABORT, RESET_STREAM)
)
STATUS = Register("STATUS", 5, "r", "the state of the core", (BUSY, QUEUE_FULL, STARVED, WANTS_SEGMENT))
FAULTS = Register(
    "FAULTS",
    6,
    "r",
    "why the last operation refused its input, one bit per reason; valid when not busy, and for lane 0",
)
CYCLES = Register(
    "CYCLES",
    7,
    "r",
    "busy cycles since the last start, modulo 2^32, without those in which the core was starved",
)
SCRATCH = Register(
    "SCRATCH", 8, "rw", "keeps what the host writes, so that a reset or an abort shows", (TAG,)
)
SELECT = Register("SELECT", 9, "rw", "chooses the lane and the bank that OPERANDS shows", (LANE, BANK))
PROGRAM = Register("PROGRAM", 10, "r", "the identity of the loaded program, or 0")
SEGMENT = Register("SEGMENT", 11, "r", "the segment of the program that the core wants")
LOAD_ADDRESS = Register("LOAD_ADDRESS", 12, "rw", "where the next word of a program goes")
EVENTS = Register("EVENTS", 13, "rw", "what has happened; a bit stays set until 1 is written to it", _EVENTS)
IRQ_ENABLE = Register(
    "IRQ_ENABLE", 14, "rw", "the events that hold irq high while they are set; none after a reset", _EVENTS
)

QUEUE = Register(
    "QUEUE",
    QUEUE_BASE,
    "w",
    "a word written anywhere here is an instruction for the queue",
    words=QUEUE_WORDS,
)
RANDOM = Register(
    "RANDOM",
    RANDOM_BASE,
    "w",
    "a word written anywhere here is randomness; it is answered when the core takes it, "
    "or dropped if the core is idle",
    words=RANDOM_WORDS,
)
LOAD = Register(
    "LOAD",
    LOAD_BASE,
    "w",
    "a word written anywhere here goes to LOAD_ADDRESS, which then counts up",
    words=LOAD_WORDS,
)
OPERANDS = Register(
    "OPERANDS",
    WINDOW_BASE,
    "rw",
    f"the slots, {MAX_OPERAND_WORDS} words apart: plain integers, least significant word first. "
    "A secret operand reads as 0. In the running bank, reads give 0 and writes are ignored",
    words=WINDOW_WORDS,
)

#: The one-word registers of the map, in address order. Each has a `name`, an `address` in
#: words, an `access` (r, w or rw), a `description` and `fields`. A field has a `name`, an `offset`, a `width`
#: and a `description`.
REGISTERS = (
    MAGIC,
    VERSION,
    IDENTITY_LOW,
    IDENTITY_HIGH,
    CONTROL,
    STATUS,
    FAULTS,
    CYCLES,
    SCRATCH,
    SELECT,
    PROGRAM,
    SEGMENT,
    LOAD_ADDRESS,
    EVENTS,
    IRQ_ENABLE,
)
ALL_REGISTERS = (*REGISTERS, QUEUE, RANDOM, LOAD, OPERANDS)


class Condition(NamedTuple):
    """Which cores have a register, in words and as a test."""

    cores: str
    holds: Callable[[CoreInfo], bool]


def _takes_randomness(info: CoreInfo) -> bool:
    return info.holds_secrets or any(entry.random_words for entry in info.entries)


_PROGRAMMABLE = Condition("a programmable core", lambda info: info.loads)
ONLY_ON = {
    SELECT: Condition("a core with lanes", lambda info: info.lanes > 1),
    QUEUE: Condition("a core with an instruction queue", lambda info: info.queue_depth > 0),
    RANDOM: Condition("a core that holds secrets or draws randomness", _takes_randomness),
    **dict.fromkeys((PROGRAM, SEGMENT, LOAD_ADDRESS, LOAD), _PROGRAMMABLE),
}


def register_map(info: CoreInfo) -> tuple[Register, ...]:
    """The registers and ranges that this core has, in address order."""
    return tuple(r for r in ALL_REGISTERS if r not in ONLY_ON or ONLY_ON[r].holds(info))


def slot_address(slot: int) -> int:
    """Where an operand's least significant word is."""
    return WINDOW_BASE + slot * MAX_OPERAND_WORDS


def start_word(entry: int, bank: int = 0) -> int:
    """What to write to `CONTROL` to start an entry point."""
    return entry << ENTRY.offset | 1 << START.offset | bank << RUN_BANK.offset


def select_word(lane: int, bank: int) -> int:
    """What to write to `SELECT` to reach the slots of one lane in one bank."""
    return lane << LANE.offset | bank << BANK.offset
