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

    Operands and results are plain integers in numbered slots. They move a 32-bit word at a time, least
    significant word first. While ``busy`` is high, ``start`` and ``write`` are ignored and reads give 0. The
    same holds for a slot, word or entry point that the core does not have. A core may also ignore writes to
    the slots of its results, slot 0 among them.

    The slot of a secret operand reads as 0. A run that takes one ends with a wipe of that operand and of
    every intermediate value. A reset then wipes the results too, and the core is busy until that is done.

    Parameters
    ----------
    lanes : int
        With more than one, there are the ports ``lane`` and ``bank``.
    queue : bool
        Adds ``queue``, for a core with an instruction queue.
    secrets : bool
        Adds ``abort``, for a core with ``holds_secrets``.
    random : bool
        Adds ``random`` and ``starved``, for a core that draws randomness.
    loads : bool
        Adds ``starved`` and the ports from ``load`` on, for a core that loads its program.

    Members
    -------
    slot, word : In
        The address of a ``write`` or a ``read``.
    write, write_data : In
        Store ``write_data`` in this cycle. One write is accepted per cycle, and ``start`` or ``read`` may
        follow in the next.
    read : In
        Pulse to read. Wait for ``read_valid`` before the next read or start.
    read_valid, read_data : Out
        Every read is answered by one pulse, a few cycles later.
    start, entry : In
        Pulse ``start`` to run entry point number ``entry``.
    busy : Out
        High from the cycle after ``start`` until the results can be read. An operation's cycle count
        is the number of cycles for which it is high.
    faults : Out
        Why the last operation refused its input, with one bit per reason, or 0 if it did not. It is valid
        while ``busy`` is low. Slot 0 holds the same word.
    lane, bank : In
        A core with several lanes runs an entry point on all of them at once, and each lane has two banks of
        slots. These ports complete the address of a write or a read, and ``bank`` also tells ``start`` which
        bank to run on. The other bank stays open to the host while the core is busy. ``faults`` is that of
        lane 0, so read slot 0 for the others.
    queue : In(stream)
        Instructions on slots, which run in order and keep the core busy. One that comes while an entry
        point starts or runs is dropped.
    abort : In
        Pulse to stop the operation, if there is one, and to wipe its operands and results. It sets the last
        fault bit. The core is busy while it wipes, which it also does after a reset.
    random : In(stream)
        Random words, which the core takes only while it computes.
    starved : Out
        High while the core stalls for lack of random words or of a segment of its program.
    load, load_address : In
        Pulse ``load`` to store ``write_data`` at a load address, which docs/interfaces.md lists. A busy
        core ignores it unless ``wants`` is high.
    wants, segment : Out
        The core has stopped, and goes on when this segment of its program has been loaded.
    program_id : Out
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
    """A core's hardware. A subclass passes ``{"host": Out(CoreSignature(...))}`` to ``__init__``.

    Members
    -------
    host : Out(CoreSignature)
        The host interface.
    """

    host: CoreInterface

    def elaborate(self, platform: Platform | None) -> Module | Fragment:
        raise NotImplementedError


@dataclass(frozen=True)
class EntryInfo:
    """What a host needs to know to run one entry point.

    Attributes
    ----------
    name : str
        Such as "pairing".
    number : int
        The value for the ``entry`` port.
    inputs, outputs : dict of str to int
        The slot of each operand and of each result, by name.
    faults : tuple of str
        The meaning of each fault bit, from bit 0 up.
    cycles : int
        The compiler's count, which is good for time-outs. A driver reports the cycles counted on the RTL.
    floor : int
        A lower bound on the cycles, which is how long its products keep the multipliers busy.
    random_words : int
        How many random 32-bit words a run draws.
    resident : bool
        False if some of its code is not in memory after configuration, so that a host must supply it.
    secrets : tuple of str
        The operands that read as 0. If there are any, a run ends with a wipe, which ``cycles`` includes.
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

    Attributes
    ----------
    name : str
        What messages call the core.
    identity : int
        A 64-bit hash of the hardware and its microcode, or on a loadable core of the hardware alone.
    modulus : int
        The modulus of its arithmetic.
    operand_words : int
        The size of a slot, in 32-bit words.
    slots : int
        How many slots the host can address.
    entries : tuple of EntryInfo
        The entry points, in the order of their numbers.
    lanes : int
        How many cases one start computes.
    queue_depth : int
        The size of the instruction queue, or 0 if there is none.
    holds_secrets : bool
        Whether the core treats every run as secret, and has an ``abort`` port.
    loads : bool
        Whether the host can load another program.
    wipe_cycles : int
        The most cycles for which the core stays busy after an abort or a reset.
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
        """The entry point of that name. Raises `UsageError` if the core has none."""
        for entry in self.entries:
            if entry.name == name:
                return entry
        known = ", ".join(entry.name for entry in self.entries)
        raise UsageError(
            f"the {self.name} core has no entry point {name!r}; it has {known}{how_to_add(name)}"
        )


class Core(Protocol):
    """What the buses, the simulators and the drivers need of a core. `NamedCore` implements it.

    Reading its properties elaborates no hardware.
    """

    @property
    def info(self) -> CoreInfo:
        """What a host needs to drive the core."""
        ...

    @property
    def cache_key(self) -> str:
        """Text that changes whenever the hardware that `create` gives does."""
        ...

    def create(self) -> CoreComponent:
        """A new component in the ``sync`` domain. Its ``host`` has a `CoreSignature` to match `info`."""
        ...
