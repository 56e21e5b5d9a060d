"""The steps of compilation that depend on the datapath."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, Protocol, TypeVar

from .allocate.blocks import Block
from .allocate.homes import Home, Layout
from .bounds import Body, Builder, Compute, Operation, OperationT, Variable
from .isa import Base, Encoding, Instruction, Opcode, Operand, Step, StepT
from .lower import Lowering
from .program import FAULT_REGISTER, Issue, Program
from .trace import Trace


class Write(NamedTuple):
    """A result reaching the register file. Cycle 1 is the first in which the core is busy."""

    cycle: int
    register: int
    value: int
    address: int
    instruction: Step


class Executor(Protocol[StepT]):
    """A datapath during one run, bit for bit. It raises `InputError` where microcode breaks its rules."""

    def execute(self, issue: Issue[StepT]) -> None: ...

    def finish(self) -> list[Write]:
        """All writes, by their cycles."""
        ...


class Work(NamedTuple):
    """A unit takes nothing else for `length` steps, and its result can be used after `latency`.

    Where there are several `units`, they take such work in turn.
    """

    units: Sequence[str]
    mnemonic: str
    text: str
    length: int = 1
    latency: int | None = None


class Arranged(Protocol):
    """A scheduled block. `scratch` numbers the registers of the values that live only within it."""

    @property
    def scratch(self) -> dict[Variable, int]: ...


ArrangedT = TypeVar("ArrangedT", bound=Arranged)


class Stage(NamedTuple, Generic[OperationT, ArrangedT]):
    ops: list[OperationT]
    block: ArrangedT


class Stages(NamedTuple, Generic[OperationT, ArrangedT]):
    """A loop of n passes as `start`, n - 1 times `kernel`, and `end`. Results cross from each to the next.

    The calls after the first follow `wait` idle steps.
    """

    start: Stage[OperationT, ArrangedT]
    kernel: Stage[OperationT, ArrangedT]
    end: Stage[OperationT, ArrangedT]
    wait: int


class EntryBody(NamedTuple, Generic[OperationT]):
    """An entry point's operations, and the registers of those arguments and results that have any."""

    body: Body[OperationT]
    arguments: Sequence[Home] = ()
    results: Sequence[Home] = ()


class Backend(ABC, Generic[OperationT, ArrangedT, StepT]):
    """It lowers to operations of its own, arranges these in time, and emits instructions of its own."""

    # The steps of an entry point's return during which its last results may still land.
    closing_overlap = 0

    @abstractmethod
    def lower_routine(self, trace: Trace) -> Body[OperationT]: ...

    @abstractmethod
    def lower_entry_point(
        self, trace: Trace, inputs: Sequence[int], outputs: Sequence[int]
    ) -> EntryBody[OperationT]:
        """A body that takes its operands from these slots, and gives plain integers and the fault bits."""

    @abstractmethod
    def copy(self, result: Variable, value: Variable) -> OperationT: ...

    @abstractmethod
    def arrange(self, ops: list[OperationT], layout: Layout[OperationT]) -> ArrangedT:
        """Schedule a block, and give its temporaries their registers."""

    def arrange_loop(
        self, alone: ArrangedT, ops: list[OperationT], layout: Layout[OperationT], passes: Sequence[int]
    ) -> Stages[OperationT, ArrangedT] | None:
        """Overlap the passes through a block that replaces its arguments, if that beats running it `alone`.

        Its calls make so many `passes`.
        """
        return None

    @abstractmethod
    def emit(
        self, block: ArrangedT, operand: Callable[[Variable], Operand], overlap: int
    ) -> tuple[list[StepT], int]:
        """The block's code and its steps. `overlap` steps of control come between it and the next."""

    @abstractmethod
    def call(self, blocks: Sequence[Operand], target: int, count: int) -> list[StepT]:
        """The code that passes the blocks out, x and y to a routine, and runs it `count` times."""

    def idle(self, steps: int) -> list[StepT]:
        """The code of the `wait` of `Stages`."""
        return []

    @abstractmethod
    def ret(self) -> StepT: ...

    @abstractmethod
    def encode(self, instruction: StepT) -> int: ...

    @abstractmethod
    def executor(self, program: Program, slots: dict[int, int], randomness: Iterator[int]) -> Executor[StepT]:
        """The datapath at the start of a run on `slots`, in which it leaves its results."""

    @property
    @abstractmethod
    def unit_names(self) -> list[str]:
        """The rows that every picture has."""

    @abstractmethod
    def work(self, instruction: StepT, length: int) -> Iterator[Work]:
        """What an instruction gives the units to do. Interlocks, if any, say that it takes `length` steps."""


AnyBackend = Backend[Operation, Arranged, Step]


class InstructionBackend(Backend[Compute, Block, Instruction]):
    """What the datapaths share that run the instructions of `isa`, with the host's slots in registers."""

    def __init__(self, encoding: Encoding, builder: Callable[[], Builder]) -> None:
        self._encoding, self._builder = encoding, builder

    def lowering(self, trace: Trace) -> Lowering:
        return Lowering(trace, self._builder())

    def lower_routine(self, trace: Trace) -> Body[Compute]:
        return self.lowering(trace).routine()

    def lower_entry_point(
        self, trace: Trace, inputs: Sequence[int], outputs: Sequence[int]
    ) -> EntryBody[Compute]:
        arguments = [Home(Base.ABSOLUTE, slot) for slot in inputs]
        results = [Home(Base.ABSOLUTE, slot) for slot in (FAULT_REGISTER, *outputs)]
        return EntryBody(self.lowering(trace).entry_point(len(outputs)), arguments, results)

    def call(self, blocks: Sequence[Operand], target: int, count: int) -> list[Instruction]:
        out, x, y = blocks
        return [Instruction(Opcode.ARGS, out, x, y), Instruction(Opcode.CALL, target=target, count=count)]

    def ret(self) -> Instruction:
        return Instruction(Opcode.RET)

    def encode(self, instruction: Instruction) -> int:
        return self._encoding.encode(instruction)
