"""What the driver needs of a way to reach the registers."""

import abc
from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Transport(Protocol):
    """A link to a core's registers. Implement it to use `Driver` over a bus of your own.

    It moves 32-bit words to and from consecutive word addresses, and raises `ToolError` on a failure.
    """

    @property
    def name(self) -> str:
        """What messages call the far end, such as "the board on /dev/ttyUSB0"."""
        ...

    def read(self, address: int, count: int) -> list[int]:
        """Read `count` words, starting at `address`."""
        ...

    def write(self, address: int, words: Sequence[int]) -> None:
        """Write the words, starting at `address`. Each must be written exactly once."""
        ...

    def pause(self, cycles: int) -> None:
        """Let a busy core run. It should need at most `cycles` more; returning early does no harm."""
        ...

    def close(self) -> None:
        """Release the link."""
        ...


class Read(NamedTuple):
    address: int
    words: int


class Write(NamedTuple):
    address: int
    words: Sequence[int]


Access = Read | Write
# For each access, the words that it read. A write has none.
Replies = list[list[int]]


class RemoteTransport(Transport):
    """A transport whose round trips are slow, to a core that runs in real time. It must be subclassed."""

    latency: float
    """The seconds that the shortest round trip has taken."""

    @abc.abstractmethod
    def transfer(self, accesses: Sequence[Access]) -> Replies:
        """Make the accesses in order, in few round trips.

        Reads, and writes to `SCRATCH`, `SELECT` and the operands, may also happen ahead of their turn.
        So a read may see one of those writes that follows it. Any other write happens once, in its turn.
        """


def transfer(transport: Transport, accesses: Sequence[Access]) -> Replies:
    """Make the accesses in order, together if the transport can."""
    if isinstance(transport, RemoteTransport):
        return transport.transfer(accesses)
    replies: Replies = []
    for access in accesses:
        if isinstance(access, Read):
            replies.append(transport.read(access.address, access.words))
        else:
            transport.write(access.address, access.words)
            replies.append([])
    return replies
