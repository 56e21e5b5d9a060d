"""A serial line to simulated pins, in simulated time. It counts round trips, the same on any machine.

with Line(core) as line, line.connect() as driver:
    driver.pairing(P, Q)
assert line.round_trips < 20
"""

import contextlib
import re
from unittest import mock

from amaranth.hdl import Module, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing._cache import digest, source_digest
from amaranth_pairing.bus import UartBridge
from amaranth_pairing.bus.uart.uart import MIN_DIVISOR
from amaranth_pairing.host import Driver, pacing, port
from amaranth_pairing.sim import simulate
from tests.host.board import Pins

HERTZ = 60_000_000
# The fastest rate is the cheapest to simulate, and leaves the link the least time between requests.
BAUD = HERTZ // MIN_DIVISOR

_BEFORE_A_FRAME = re.compile(b"(?<=\x7e)(?=\x7e[^\x7e])")


class _Top(wiring.Component):
    rx: In(1, init=1)
    tx: Out(1, init=1)
    busy: Out(1)
    reset: In(1)

    def __init__(self, core):
        self._core = core
        super().__init__()

    def elaborate(self, platform):
        m, bridge = Module(), UartBridge(self._core, divisor=MIN_DIVISOR)
        m.submodules.bridge = ResetInserter(self.reset)(bridge)
        m.d.comb += [bridge.rx.eq(self.rx), self.tx.eq(bridge.tx), self.busy.eq(bridge.busy)]
        return m


class Line:
    """Stands in for pyserial's port and for the host's clock. A reply takes `latency` seconds to be seen.

    `to_board` and `to_host` may be replaced by functions that damage a frame, with the flags after it.
    """

    def __init__(self, core, *, latency=0.001):
        self._core, self._latency = core, latency
        key = digest("line", core.cache_key, str(core.info.identity), source_digest("bus"))
        self.pins = Pins(simulate(lambda: _Top(core), key=key), MIN_DIVISOR)
        self.to_board = self.to_host = lambda frame: frame
        self.messages = []  # each write to the port; the host waits for a reply after every one
        self._received, self._skipped = b"", 0
        self._patches = contextlib.ExitStack()

    @property
    def round_trips(self):
        """Since the line was made, retries included."""
        return len(self.messages)

    def transport(self):
        return port.SerialTransport("the simulated line", baud=BAUD)

    def connect(self):
        return Driver(self._core, self.transport())

    def reset(self):
        simulation = self.pins.simulation
        simulation.set("reset", 1)
        self.pins.hold(1, 1)
        simulation.set("reset", 0)

    def __enter__(self):
        self._patches.enter_context(mock.patch("serial.Serial", return_value=self))
        for module in (port, pacing):
            self._patches.enter_context(mock.patch.object(module, "time", self))
        return self

    def __exit__(self, *exception):
        self._patches.close()
        self.pins.simulation.close()

    # What the host uses of `time`.

    def monotonic(self):
        return (self.pins.simulation.cycles + self._skipped) / HERTZ

    def sleep(self, seconds):
        simulation, cycles = self.pins.simulation, round(seconds * HERTZ)
        before = simulation.cycles
        simulation.run_until("busy", 0, limit=cycles)
        self._skipped += cycles - (simulation.cycles - before)

    # What it uses of the port.

    @property
    def in_waiting(self):
        return len(self._received)

    def write(self, message):
        self.messages.append(message)
        for frame in _BEFORE_A_FRAME.split(message):
            self.pins.send(self.to_board(frame))
        self.pins.hold(1, 1000 / MIN_DIVISOR)  # a long write is acknowledged late
        replies = filter(None, _BEFORE_A_FRAME.split(self.pins.collect()))
        self._received += b"".join(map(self.to_host, replies))
        self.sleep(self._latency)

    def read(self, size):
        if not self._received:
            self.sleep(0.02)
        data, self._received = self._received[:size], self._received[size:]
        return data

    def close(self):
        pass
