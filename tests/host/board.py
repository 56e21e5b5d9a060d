"""A simulated design with `rx` and `tx` pins, and a pseudo-terminal that makes it a serial port."""

import bisect
import itertools
import os
import random
import select
import threading
import tty

from amaranth_pairing.boards import get_board
from amaranth_pairing.bus.uart.protocol import FLAG
from amaranth_pairing.flow.bitstreams.board import BoardTop
from amaranth_pairing.sim import simulate


class Pins:
    """The far end of the two wires. It sends and listens at once, `period` clock cycles a bit."""

    def __init__(self, simulation, period):
        self.simulation = simulation
        self.period = period
        self._level = 1
        self._edges = []  # the cycles at which tx changed; the first is a start bit
        self._owed = 0.0

    def hold(self, level, bits):
        sim = self.simulation
        sim.set("rx", level)
        self._owed += bits * self.period
        end = sim.cycles + int(self._owed)
        self._owed %= 1
        while sim.run_until("tx", 1 - self._level, limit=end - sim.cycles):
            self._level ^= 1
            self._edges.append(sim.cycles)

    def send(self, data, stop=1):
        for byte in data:
            for level in (0, *(byte >> n & 1 for n in range(8)), stop):
                self.hold(level, 1)

    def collect(self):
        """Wait for the line to fall silent, and return all that it carried."""
        seen = None
        while seen != len(self._edges):
            seen = len(self._edges)
            self.hold(1, 25)
            # A long write is acknowledged only after it has been carried out.
            self.hold(1, 1000 / self.period if not self._edges else 0)
        data = bytearray()
        edges, self._edges, index = self._edges, [], 0
        while index < len(edges):
            passed = [bisect.bisect(edges, edges[index] + (n + 1.5) * self.period) for n in range(9)]
            assert passed[8] % 2 == 0, "the stop bit is missing"
            data.append(sum((1 - count % 2) << n for n, count in enumerate(passed[:8])))
            index = passed[8]
        return bytes(data)


class Board:
    """Runs the simulation in a thread, behind the terminal `port`.

    `to_board` and `to_host` may be replaced by functions that damage what passes.
    """

    def __init__(self, simulation, divisor):
        self.pins = Pins(simulation, divisor)
        self.to_board = self.to_host = lambda data: data
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self._unplugged = threading.Event()
        self._failure = None
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def unplug(self):
        self._unplugged.set()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.unplug()
        self._thread.join()
        os.close(self._slave)
        self.pins.simulation.close()
        if self._failure:
            raise self._failure

    def _serve(self):
        try:
            while not self._unplugged.is_set():
                # Time passes for an idle board too, but slowly, to spare the processor.
                patience = 0 if self.pins.simulation.get("busy") else 0.01
                if select.select([self._master], [], [], patience)[0]:
                    self.pins.send(self.to_board(os.read(self._master, 4096)))
                if reply := self.pins.collect():
                    os.write(self._master, self.to_host(reply))
        except BaseException as failure:
            self._failure = failure
        finally:
            os.close(self._master)


def ulx3s(core):
    """The top level that the ULX3S bitstream is built from, less its PLL and its pin buffers."""
    top = BoardTop(get_board("ulx3s"), core, mhz=60)
    return Board(simulate(lambda: top), top.divisor)


def without_retries():
    """A filter for long requests, which the host repeats faster than a simulated line can carry them."""
    flag, unfinished, last = bytes([FLAG]), b"", b""

    def keep_new(data):
        nonlocal unfinished, last
        *frames, unfinished = (unfinished + data).split(flag)
        kept = b""
        for frame in frames:
            # The flags between the requests of a group give the link its time.
            kept += flag if frame == last else frame + flag
            last = frame or last
        return kept

    return keep_new


def damaging(seed, *, every):
    """A filter that spoils one message in `every`, in each of the ways that a line can."""
    rng = random.Random(seed)

    def flip(data):
        index = rng.randrange(len(data))
        return data[:index] + bytes([data[index] ^ 1 << rng.randrange(8)]) + data[index + 1 :]

    ways = [flip, lambda d: b"", lambda d: d[: len(d) // 2], lambda d: rng.randbytes(40) + d, lambda d: d + d]
    turns = itertools.cycle(way for spoil in ways for way in (spoil, *[bytes] * (every - 1)))
    return lambda data: next(turns)(data)
