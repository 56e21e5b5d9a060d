"""The driver, which works the same on simulated RTL and on a board. The guide is docs/driver.md.

    with connect(core) as driver:  # or connect(core, port="/dev/ttyUSB0")
        value = driver.pairing(core.curve.g1, core.curve.g2).value

driver, array               a driver for one core, and for a simulated array
operations, groups          what both compute: entry points, pairings and their products; G1, G2 and GT
key_agreement, queue        X448 and X25519 on bytes; the instruction queue
jobs, points                one case on its way, and why it was refused
batches, hardware, loader   running cases through the registers, and loading microcode
transport, simulated, port  ways to reach the registers
frames, requests, pacing    on the serial link: framing, groups of requests, and when to poll
"""

from .array import ArrayDriver
from .driver import Driver, connect
from .jobs import Result
from .key_agreement import KeyAgreement
from .transport import Transport

__all__ = ["ArrayDriver", "Driver", "KeyAgreement", "Result", "Transport", "connect"]
