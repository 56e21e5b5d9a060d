"""The host interface of every core: write operands, start an entry point, wait, read results."""

from dataclasses import dataclass
from typing import Protocol

from amaranth.build import Platform
from amaranth.hdl import Fragment, Module, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.compiler.link import MAX_SLOTS
from amaranth_pairing.errors import UsageError
from amaranth_pairing.formulas.entries.selection import how_to_add

from .wide.load_map import LOAD_ADDRESS_BITS, MAX_SEGMENTS

WORD_BITS = 32
MAX_OPERAND_WORDS = 64
MAX_LANES = 256
QUEUED_INSTRUCTION = data.StructLayout({"operation": 8, "a": 8, "b": 8, "d": 8})


def to_words(value: int, count: int) -> list[int]:
    return [value >> WORD_BITS * index & (1 << WORD_BITS) - 1 for index in range(count)]


class CoreInterface(wiring.PureInterface):
    """The signals of a `CoreSignature`, which says what they mean and which of them a core has."""

    slot: Signal
    word: Signal
    write: Signal
    write_data: Signal
    read: Signal
    read_valid: Signal
    read_data: Signal
    start: Signal
    entry: Signal
    busy: Signal
    faults: Signal
    lane: Signal
    bank: Signal
    queue: stream.Interface
    abort: Signal
    random: stream.Interface
    starved: Signal
    load: Signal
    load_address: Signal
    wants: Signal
    segment: Signal
    program_id: Signal


class CoreSignature(wiring.Signature):
    """The ports of a core, seen from the core.

    Operands and results are plain integers in numbered slots, moved a 32-bit word at a time, least
    significant word first. While `busy`, `start` and `write` are ignored and reads give 0. So are
    accesses to a slot, word or entry point that the core does not have. A core may also ignore writes to
    the slots of its results, slot 0 among them.

    The slot of a secret operand reads as 0. A run that takes one ends with a wipe of it and of every
    intermediate value. A reset then wipes the results too, and the core is `busy` until that is done.

    Members
    -------
    slot, word : In
        Which word `write` and `read` mean.
    write, write_data : In
        Store `write_data` in this cycle. One write a cycle is accepted; `start` or `read` may follow
        in the next.
    read : In
        Pulse to read. Wait for `read_valid` before the next read or `start`.
    read_valid, read_data : Out
        Every `read` is answered by one pulse, a few cycles later.
    start, entry : In
        Pulse `start` to run entry point number `entry`.
    busy : Out
        High from the cycle after `start` until the results can be read. An operation's cycle count
        is the number of cycles for which `busy` is high.
    faults : Out
        Why the last operation refused its input, one bit a reason; 0 if it did not. Valid when not `busy`.
        Slot 0 holds the same word.
    lane, bank : In, only with more than one lane
        Such a core runs an entry point on all its lanes at once, and each lane has two banks of slots.
        These two ports complete the address of a `write` or `read`, and `bank` also tells `start` which
        bank to run on. The other bank stays open to the host while the core is `busy`. `faults` is
        that of lane 0; read slot 0 for the others.
    queue : In(stream), only on a core with an instruction queue
        Instructions on slots, which run in order and keep the core `busy`. One that comes while an entry
        point starts or runs is dropped.
    abort : In, only on a core that `holds_secrets`
        Pulse to stop the operation, if there is one, and wipe its operands and results. It sets the last
        fault bit. Such a core is `busy` while it wipes, which it also does after a reset.
    random, starved : In(stream) and Out, only on a core that draws randomness
        Random words, taken only while it computes. It stands still, with `starved` high, while it lacks any.
    load, load_address : In, only on a core that loads its program
        Pulse `load` to store `write_data` at an address of `wide.load_map`. While `busy`, it is ignored
        unless the core `wants` a segment. Such a core has `starved` too, which is high while it lacks one.
    wants, segment : Out, on the same cores
        The core has stopped, and goes on when this segment of its program has been loaded.
    program_id : Out, on the same cores
        The identity of the loaded program. Loading 0 there ends an operation and begins a load. It stays 0,
        and nothing starts, until a load ends that has lost no word to a reset or a busy core.
    """

    def __init__(
        self,
        lanes: int = 1,
        *,
        queue: bool = False,
        secrets: bool = False,
        random: bool = False,
        loads: bool = False,
    ) -> None:
        super().__init__(
            {
                **({"lane": In(range(MAX_LANES)), "bank": In(1)} if lanes > 1 else {}),
                **({"queue": In(stream.Signature(QUEUED_INSTRUCTION))} if queue else {}),
                **({"abort": In(1)} if secrets else {}),
                **({"random": In(stream.Signature(WORD_BITS)), "starved": Out(1)} if random else {}),
                **(
                    {"load": In(1), "load_address": In(LOAD_ADDRESS_BITS), "starved": Out(1)} if loads else {}
                ),
                **(
                    {"wants": Out(1), "segment": Out(range(MAX_SEGMENTS)), "program_id": Out(WORD_BITS)}
                    if loads
                    else {}
                ),
                "slot": In(range(MAX_SLOTS)),
                "word": In(range(MAX_OPERAND_WORDS)),
                "write": In(1),
                "write_data": In(WORD_BITS),
                "read": In(1),
                "read_valid": Out(1),
                "read_data": Out(WORD_BITS),
                "start": In(1),
                "entry": In(8),
                "busy": Out(1),
                "faults": Out(WORD_BITS),
            }
        )

    def create(self, *, path: tuple[str | int, ...] | None = None, src_loc_at: int = 0) -> CoreInterface:
        return CoreInterface(self, path=path, src_loc_at=1 + src_loc_at)  # pyright: ignore[reportArgumentType]


class CoreComponent(wiring.Component):
    """A core's hardware. A subclass passes `{"host": Out(CoreSignature(...))}` to `__init__`."""

    host: CoreInterface

    def elaborate(self, platform: Platform | None) -> Module | Fragment:
        raise NotImplementedError


@dataclass(frozen=True)
class EntryInfo:
    """One entry point. `inputs` and `outputs` map names to slots; `faults[n]` explains bit `n`.

    `cycles` is the compiler's count, good for time-outs; reported cycles are counted on the RTL.
    `floor` is the number of products times the multiplier's interval. `random_words` is how many it draws.
    One that is not `resident` has code that is not in memory after configuration, which a host must supply.
    `secrets` are the inputs that read as 0. With any, the run ends with a wipe, which `cycles` includes.
    """

    name: str
    number: int
    inputs: dict[str, int]
    outputs: dict[str, int]
    faults: tuple[str, ...]
    cycles: int
    floor: int
    random_words: int = 0
    resident: bool = True
    secrets: tuple[str, ...] = ()


@dataclass(frozen=True)
class CoreInfo:
    """What a host needs to know to drive a core.

    `identity` is a 64-bit hash of the machine and its microcode. `operand_words` is the size of a slot.
    `lanes` is how many cases one start computes. `queue_depth` is 0 on a core without an instruction queue.
    A core that `holds_secrets` takes every run for a secret one, and has a port to abort it.
    `wipe_cycles` is the longest for which a core stays busy after an abort or a reset.
    A core that `loads` its program has an `identity` of the hardware alone.
    """

    name: str
    identity: int
    modulus: int
    operand_words: int
    slots: int
    entries: tuple[EntryInfo, ...]
    lanes: int = 1
    queue_depth: int = 0
    holds_secrets: bool = False
    loads: bool = False
    wipe_cycles: int = 0

    def entry(self, name: str) -> EntryInfo:
        for entry in self.entries:
            if entry.name == name:
                return entry
        known = ", ".join(entry.name for entry in self.entries)
        raise UsageError(
            f"the {self.name} core has no entry point {name!r}; it has {known}{how_to_add(name)}"
        )


class Core(Protocol):
    """A core's configuration. Reading it elaborates nothing."""

    @property
    def info(self) -> CoreInfo: ...

    @property
    def cache_key(self) -> str:
        """Text that changes whenever the hardware that `create` gives does."""
        ...

    def create(self) -> CoreComponent:
        """A new component in the `sync` domain whose `host` has a `CoreSignature` to match `info`."""
        ...
