"""The transport to a board, over a serial port."""

import contextlib
import errno
import itertools
import math
import os
import secrets
import struct
import time
from collections.abc import Iterator, Sequence

import serial
from serial.tools import list_ports

from amaranth_pairing.bus.uart.protocol import DEFAULT_BAUD, LINK_VERSION, REPLY, kind
from amaranth_pairing.errors import ToolError, UsageError

from .frames import Decoder
from .pacing import FASTEST_CLOCK
from .requests import (
    BITS_A_BYTE,
    MAX_GROUP_BYTES,
    MAX_GROUP_REQUESTS,
    PROBE,
    Request,
    next_group,
    requests_for,
)
from .transport import Access, Read, RemoteTransport, Replies, Write

DEFAULT_TIMEOUT = 3.0

_FIRST_WAIT = 0.1  # well above a USB serial chip's latency; doubled for each retry
_POLL = 0.02


class SerialTransport(RemoteTransport):
    """Sends requests in groups. Each has `timeout` seconds beyond its time on the line."""

    def __init__(self, port: str, *, baud: int = DEFAULT_BAUD, timeout: float = DEFAULT_TIMEOUT) -> None:
        if not 0 < baud < 2**31:
            raise UsageError(f"the baud rate must be a positive number below 2**31, not {baud}")
        if not 0 < timeout <= 86_400:
            raise UsageError(f"the time-out must be above 0 and at most 86400 seconds, not {timeout}")
        self._port = port
        self.latency = math.inf
        self._baud = baud
        self._timeout = timeout
        self._decoder = Decoder()
        # A random start keeps a late reply to an earlier program from passing for ours.
        self._sequence = secrets.randbelow(256)
        self._in_step = False
        self._selection: Request | None = None  # the write to SELECT that is known to be in force
        self._group_limit = MAX_GROUP_REQUESTS
        patience = timeout + self._line_time(MAX_GROUP_BYTES)
        try:
            self._serial = serial.Serial(port, baud, timeout=_POLL, write_timeout=patience, exclusive=True)
        except (OSError, ValueError) as error:
            raise ToolError(f"cannot open {port}: {_open_failure(error)}") from None
        # A USB serial chip may hold each reply back for 16 ms. pyserial can change that only on Linux,
        # and not every port there has the setting.
        with contextlib.suppress(AttributeError, NotImplementedError, ValueError):
            self._serial.set_low_latency_mode(True)

    @property
    def name(self) -> str:
        return f"the board on {self._port}"

    def read(self, address: int, count: int) -> list[int]:
        return self.transfer([Read(address, count)])[0]

    def write(self, address: int, words: Sequence[int]) -> None:
        self.transfer([Write(address, words)])

    def transfer(self, accesses: Sequence[Access]) -> Replies:
        bursts = [list(requests_for(access)) for access in accesses]
        payloads = iter(self._deliver(list(itertools.chain.from_iterable(bursts))))
        joined = (b"".join(itertools.islice(payloads, len(requests))) for requests in bursts)
        return [list(struct.unpack(f"<{len(data) // 4}I", data)) for data in joined]

    def pause(self, cycles: int) -> None:
        # The board's clock is not known here. Assume a fast one; the driver asks again.
        time.sleep(min(cycles / FASTEST_CLOCK, 0.05))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._serial.close()

    def _deliver(self, requests: Sequence[Request]) -> list[bytes]:
        """What the reply to each request holds.

        All that follows a lost request is sent again, answered or not. That keeps the order on which the
        driver relies: a tag is written before the operands, and read after the results.
        """
        if requests and requests[0].is_write and not self._in_step:
            # Else the board could take our first write for a retry of an earlier program's last request.
            self._exchange([PROBE])
        payloads: list[bytes] = []
        limit = self._group_limit
        while (done := len(payloads)) < len(requests):
            group = next_group(requests[done : done + self._group_limit], self._selection)
            answered = self._send_group(group)
            payloads += answered
            if len(answered) < len(group):
                # This ends at single requests, which are retried until the time-out.
                self._group_limit = len(group) // 2
        if len(requests) > 1 and self._group_limit == limit:
            self._group_limit = min(2 * limit, MAX_GROUP_REQUESTS)
        return payloads

    def _send_group(self, group: Sequence[Request]) -> list[bytes]:
        """As `_exchange`, but leaves `SELECT` as the answered requests alone would."""
        selection, self._selection = self._selection, None  # in case this is interrupted
        payloads = self._exchange(group)
        answered, unanswered = group[: len(payloads)], group[len(payloads) :]
        for request in answered:
            if request.selects:
                selection = request
        if selection and any(request.selects for request in unanswered):
            self._exchange([selection])
        self._selection = selection
        return payloads

    def _exchange(self, group: Sequence[Request]) -> list[bytes]:
        """One round trip. Returns what the replies hold, up to the first that is missing.

        A single request is repeated until it is answered. A group is sent once, since a second copy could
        still be under way, and lose frames, after the first had been answered. A probe finds its end.
        """
        self._in_step = False
        sequences = [self._next_sequence() for _ in group]
        frames = [request.frame(sequence) for request, sequence in zip(group, sequences, strict=True)]
        message = b"".join(frame + request.padding for request, frame in zip(group, frames, strict=True))
        on_line = self._line_time(len(message))
        probe_sequence = None if len(group) == 1 else self._next_sequence()
        reminder = message if probe_sequence is None else PROBE.frame(probe_sequence) + PROBE.padding

        payloads: list[bytes] = []
        sent = time.monotonic()
        # Nothing follows the last request before its reply has come, so it needs no padding.
        for body in self._converse(message.removesuffix(group[-1].padding), reminder, on_line):
            due = len(payloads)
            if self._answers(body, group[due], sequences[due]):
                payloads.append(body[2:])
            if self._answers(body, group[-1], sequences[-1]) or self._answers(body, PROBE, probe_sequence):
                break
        self.latency = min(self.latency, time.monotonic() - sent)
        self._in_step = True
        return payloads

    def _converse(self, message: bytes, reminder: bytes, on_line: float) -> Iterator[bytes]:
        """Send `message`, then `reminder` ever more rarely, and yield each frame that comes back."""
        deadline = time.monotonic() + on_line + self._timeout
        wait, next_try, heard = _FIRST_WAIT, 0.0, False
        while True:
            try:
                if (now := time.monotonic()) >= next_try:
                    self._serial.write(message)
                    message, next_try = reminder, now + on_line + wait
                    wait *= 2
                received = self._serial.read(max(1, self._serial.in_waiting))
            except OSError as error:
                raise ToolError(f"lost {self.name}; is it still plugged in? ({error})") from None
            heard = heard or bool(received)
            yield from self._decoder.feed(received)
            if time.monotonic() > deadline:
                problem = "sends no valid reply" if heard else "does not answer"
                raise ToolError(
                    f"{self.name} {problem} at {self._baud} baud after {self._timeout:g} s; "
                    "check the port, the baud rate and that the bitstream is loaded"
                )

    def _answers(self, body: bytes, request: Request, sequence: int | None) -> bool:
        if len(body) < 2 or not body[0] & REPLY or body[1] != sequence:
            return False
        if (version := body[0] >> 4) != LINK_VERSION:
            raise ToolError(
                f"{self.name} speaks version {version} of the serial protocol, and this driver "
                f"version {LINK_VERSION}; rebuild the bitstream"
            )
        return body[0] == kind(request.operation, reply=True) and len(body) == 2 + request.reply_bytes

    def _next_sequence(self) -> int:
        self._sequence = (self._sequence + 1) % 256
        return self._sequence

    def _line_time(self, size: int) -> float:
        return size * BITS_A_BYTE / self._baud


def _open_failure(error: Exception) -> str:
    number = getattr(error, "errno", None)
    if number == errno.ENOENT:
        others = ", ".join(sorted(port.device for port in list_ports.comports()))
        return "there is no such port; " + (f"this machine has {others}" if others else "is it plugged in?")
    if number in (errno.EAGAIN, errno.EBUSY):
        return "another program is using it"
    if number == errno.EACCES:
        return "permission denied; on Linux, join the group that owns it (often dialout)"
    if "Could not configure port" in str(error):
        return "it is not a serial port"
    return os.strerror(number) if number else str(error)
