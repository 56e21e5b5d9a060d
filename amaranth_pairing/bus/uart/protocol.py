"""The constants of the serial protocol, which docs/interfaces.md describes.

request   FLAG  kind  sequence  address(2)  count  [words]  crc(2)  FLAG
reply     FLAG  kind  sequence                     [words]  crc(2)  FLAG
"""

import enum
import struct

from amaranth.lib.crc import catalog

#: The serial link's usual rate. Whole-megahertz clocks and common USB serial chips divide to it exactly.
DEFAULT_BAUD = 1_000_000

# The high half of `kind`. The framing, `kind` and `sequence` stay the same in every version.
LINK_VERSION = 1

# Byte stuffing as in RFC 1662: a flag ends a frame wherever it stands, so no time-out is needed.
FLAG = 0x7E
ESCAPE = 0x7D
ESCAPE_MASK = 0x20

CRC = catalog.CRC16_IBM_3740
CRC_BYTES = 2

# The words of a write wait here, with their CRC, until the frame is known to be whole.
BUFFER_BYTES = 256
MAX_BURST = (BUFFER_BYTES - CRC_BYTES) // 4


class Operation(enum.IntEnum):
    """Bits 0 to 2 of `kind`."""

    READ = 1
    WRITE = 2
    REFUSED = 7


# Bit 3 of `kind`. Neither end answers a reply, so a port that echoes starts no endless exchange.
REPLY = 0x08


def kind(operation: Operation, *, reply: bool = False) -> int:
    return LINK_VERSION << 4 | (REPLY if reply else 0) | operation


def request_header(operation: Operation, sequence: int, address: int, count: int) -> bytes:
    return struct.pack("<BBHB", kind(operation), sequence, address, count)
