"""The driver: checks the hardware, moves operands, and runs entry points."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol, Self, cast

from amaranth_pairing.bus.uart.protocol import DEFAULT_BAUD
from amaranth_pairing.compiler import Image, read_image
from amaranth_pairing.cores.interface import Core, EntryInfo
from amaranth_pairing.cores.wide.load_plan import LoadPlan
from amaranth_pairing.errors import UsageError

from .batches import BatchRun
from .hardware import Hardware
from .jobs import Answer, Job, Result
from .loader import Loader
from .operations import Operations
from .port import DEFAULT_TIMEOUT, SerialTransport
from .queue import InstructionQueue, Queued
from .simulated import SimulatedTransport
from .transport import Transport


class _LoadingCore(Core, Protocol):
    """A core whose `info` says that it `loads` its program."""

    @property
    def load_plan(self) -> LoadPlan: ...
    def with_image(self, image: Image) -> Self: ...


class Driver(Operations):
    """Runs one core through its registers. Get one from `connect`, or give your own `Transport`.

    It is a context manager, and closing it closes `transport`. Its methods share these conventions:

    - A point is a flat sequence of integers: x and then y, each with its real coefficient first. None is the
      point at infinity. A `group` is 1 for G1 or 2 for G2.
    - A computation returns a `Result`, whose `cycles` is the sum over all the starts that it took.
    - Refused input raises `InputError`, and the driver stays usable. The items of a list count from 1.

    If an interrupted program left the core busy, the driver waits for it before writing operands. Before and
    after a run with secret operands it aborts instead, which wipes the core.

    Attributes
    ----------
    core : Core
        The core that it drives.

    Raises
    ------
    ToolError
        The hardware is not exactly this core, with this microcode and this version of the register map.
        A method raises it if the link fails, if the core is reset or aborted during the operation, or if
        the core stays busy for twice its compiled cycle count.
    """

    def __init__(self, core: Core, transport: Transport) -> None:
        super().__init__(core)
        self._transport = transport
        self._hardware = Hardware(self._info, transport)
        self._queue = InstructionQueue(self._hardware)
        try:
            self._hardware.check_identity()
            self._use(core)
        except BaseException:
            transport.close()
            raise

    def _use(self, core: Core) -> None:
        self.core, self._info, self._hardware.info = core, core.info, core.info
        if core.info.loads:
            self._hardware.loader = Loader(self._transport, cast(_LoadingCore, core).load_plan)

    def load(self, image: Image | str | os.PathLike[str]) -> None:
        """Replace a programmable core's modulus, constants and microcode with an image, or a file of one.

        `self.core` is then the core with that program.

        Raises
        ------
        UsageError
            The core's microcode is built in, or the file cannot be opened.
        InputError
            The image is damaged, or is for another machine. Nothing was sent, and the last program stays.
        """
        if not self._info.loads:
            raise UsageError(
                f"the {self._info.name} core's microcode is built in; the programmable core loads it"
            )
        image = read_image(image) if isinstance(image, str | os.PathLike) else image
        self._use(cast(_LoadingCore, self.core).with_image(image))
        self._hardware.begin()

    def run_queue(
        self,
        instructions: Iterable[Queued],
        *,
        write: Mapping[int, int] | None = None,
        read: Iterable[int] = (),
        modulus: int | None = None,
    ) -> Result[dict[int, int]]:
        """Write registers, run instructions through the core's queue, and read registers back.

        Registers 1 to 255 keep their values from one call of this driver to the next, but not through an
        entry point, a reset or an abort. docs/interfaces.md describes the queue.

        Parameters
        ----------
        instructions
            Tuples of (operation, a, b, destination). `b` is None for an operation with one operand.
        write
            Values to store first, by register number.
        read
            The registers whose values make up the result.
        modulus
            An odd number with no more bits than the core's own modulus, which is the default.

        Raises
        ------
        UsageError
            The core has no instruction queue.
        InputError
            An instruction, a value or the modulus is invalid, or a register holds no known value or one that
            may be too large. Nothing has run.
        """
        return Result(*self._queue.run(instructions, write or {}, read, modulus))

    def close(self) -> None:
        """Close the transport, which releases the serial port or ends the simulation."""
        self._transport.close()

    def _compute(self, entry: EntryInfo, jobs: Iterator[Job]) -> Iterator[Answer]:
        return BatchRun(self._hardware, entry).answers(jobs)

    def _keeping_secrets(self) -> contextlib.AbstractContextManager[None]:
        return self._hardware.keeping_secrets()

    @property
    def cycles_spent(self) -> int:
        """The core's busy cycles, summed over all starts since the driver was made."""
        return self._hardware.busy_cycles


def connect(
    core: Core,
    *,
    port: str | None = None,
    baud: int | None = None,
    timeout: float | None = None,
    engine: str | None = None,
    vcd: str | os.PathLike[str] | None = None,
) -> Driver:
    """A driver for `core`: on the board at a serial port, or else in simulation.

    Parameters
    ----------
    core
        On a board, the same core, curve and target that the bitstream was built with.
    port
        The serial port, such as ``/dev/ttyUSB0``.
    baud
        With a port, the rate that the bitstream was built for. The default is 1,000,000.
    timeout
        With a port, the seconds for which an unanswered request is retried. The default is 3.
    engine
        Without a port, the simulator, as in `~amaranth_pairing.sim.simulate`.
    vcd
        Without a port, a file for the waveform.

    Raises
    ------
    UsageError
        Options for a port are mixed with options for a simulation.
    ToolError
        The port is missing, in use or silent, the board holds another design, or the simulator failed.
    """
    if port is None:
        if baud is not None or timeout is not None:
            raise UsageError("a baud rate or a time-out needs a serial port")
        return Driver(core, SimulatedTransport(core, engine=engine, vcd=vcd))
    if engine is not None or vcd is not None:
        raise UsageError("an engine or a waveform needs a simulation, not a serial port")
    baud = DEFAULT_BAUD if baud is None else baud
    timeout = DEFAULT_TIMEOUT if timeout is None else timeout
    return Driver(core, SerialTransport(port, baud=baud, timeout=timeout))
