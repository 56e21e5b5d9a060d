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
    """Drives `core` through `transport`, which it closes when it is closed. `connect` makes one.

    Raises
    ------
    ToolError
        The far end is not this very core, with this microcode and this version of the register map.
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
        """Write registers, run (operation, a, b, destination) instructions, and read registers back.

        Registers 1 to 255 keep their values from call to call of this driver, but not through an entry
        point, a reset or an abort.
        `modulus` is by default the core's own.

        Raises
        ------
        UsageError
            The core has no instruction queue.
        InputError
            An instruction, a value or the modulus is unfit, or a register holds no known value or one that
            may be too large. Nothing has run.
        """
        return Result(*self._queue.run(instructions, write or {}, read, modulus))

    def close(self) -> None:
        self._transport.close()

    def _compute(self, entry: EntryInfo, jobs: Iterator[Job]) -> Iterator[Answer]:
        return BatchRun(self._hardware, entry).answers(jobs)

    def _keeping_secrets(self) -> contextlib.AbstractContextManager[None]:
        return self._hardware.keeping_secrets()

    @property
    def cycles_spent(self) -> int:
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
    """A driver for `core`: on the board at the serial port `port`, or else simulated.

    `baud` and `timeout`, the seconds for which a request is retried, are for a port.
    `engine` and `vcd` are for a simulation, as in `sim.simulate`.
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
