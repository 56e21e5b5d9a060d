"""The serial link's requests, and which of them may share one write to the port."""

import math
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from amaranth_pairing.bus.registers import register_map as regs
from amaranth_pairing.bus.uart.protocol import CRC_BYTES, FLAG, MAX_BURST, Operation, request_header
from amaranth_pairing.bus.uart.uart import MIN_DIVISOR

from .frames import encode
from .transport import Access, Read

BITS_A_BYTE = 10
# The replies are shorter than the padding, so they fit a terminal's buffer while the host is still writing.
MAX_GROUP_BYTES = 4096
# Under half of the sequence numbers, so that no reply to one group passes for a reply to the next.
MAX_GROUP_REQUESTS = 120

# The board's clock is not known here, so cycles become bytes at the lowest ratio that the link allows.
_CYCLES_A_BYTE = BITS_A_BYTE * MIN_DIVISOR
# The link takes two cycles to fetch each byte from its buffer, and three for the write on the bus.
_CYCLES_A_WRITTEN_WORD = 11
# From a request's closing flag to the first bit of its reply, rounded up.
_TURNAROUND_CYCLES = 16
# The transmitter rests for a cycle after each byte, and the board's rate may be 2% below the host's.
_REPLY_STRETCH = (1 + 1 / _CYCLES_A_BYTE) * 1.02


@dataclass(frozen=True)
class Request:
    operation: Operation
    address: int
    count: int
    data: bytes = field(default=b"", repr=False)  # it may be a key

    @property
    def is_write(self) -> bool:
        return self.operation is Operation.WRITE

    @property
    def selects(self) -> bool:
        return self._writes_only(regs.SELECT)

    @property
    def writes_operands(self) -> bool:
        return self._writes_only(regs.OPERANDS)

    @property
    def is_repeatable(self) -> bool:
        return not self.is_write or self.selects or self.writes_operands or self._writes_only(regs.SCRATCH)

    def _writes_only(self, register: regs.Register) -> bool:
        return self.is_write and 0 <= self.address - register.address <= register.words - self.count

    @property
    def reply_bytes(self) -> int:
        """Of the words alone."""
        return 0 if self.is_write else 4 * self.count

    @property
    def padding(self) -> bytes:
        """Idle flags that last until the link has answered a repeatable request, whatever the reply holds."""
        cycles = _TURNAROUND_CYCLES + (_CYCLES_A_WRITTEN_WORD * self.count if self.is_write else 0)
        # Two flags and the kind, and then the bytes that an escape may double. A word is read from the bus
        # while the one before it is on the line, so that takes no time.
        longest_reply = 3 + 2 * (1 + self.reply_bytes + CRC_BYTES)
        return bytes([FLAG]) * math.ceil((cycles / _CYCLES_A_BYTE + longest_reply) * _REPLY_STRETCH)

    def frame(self, sequence: int) -> bytes:
        return encode(request_header(self.operation, sequence, self.address, self.count) + self.data)


# It changes nothing, and its reply shows that the link has dealt with all that was sent before it.
PROBE = Request(Operation.READ, 0, 0)


def requests_for(access: Access) -> Iterator[Request]:
    length = access.words if isinstance(access, Read) else len(access.words)
    for offset in range(0, length, MAX_BURST):
        address, count = access.address + offset, min(MAX_BURST, length - offset)
        if isinstance(access, Read):
            yield Request(Operation.READ, address, count)
        else:
            data = struct.pack(f"<{count}I", *access.words[offset : offset + count])
            yield Request(Operation.WRITE, address, count, data)


def next_group(waiting: Iterable[Request], selection: Request | None) -> list[Request]:
    """As many of the first requests as are safe to send unanswered, whichever of them is lost.

    `selection` is the write to `SELECT` that is known to be in force.
    """
    group: list[Request] = []
    size, lane_in_doubt = 0, False
    for request in waiting:
        if not request.is_repeatable:
            # The link knows a retry only if no other request has come between.
            return group or [request]
        # The sequence number is not chosen yet, so allow for its escape and those of the CRC.
        size += len(request.frame(FLAG)) + CRC_BYTES + len(request.padding)
        if size > MAX_GROUP_BYTES or (lane_in_doubt and request.writes_operands):
            break
        lane_in_doubt |= request.selects and request != selection
        group.append(request)
    return group
