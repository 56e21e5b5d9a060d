"""What an exported testbench writes to a core, and what it must read back."""

import random
from typing import NamedTuple

from amaranth_pairing.bus.registers import register_map as registers
from amaranth_pairing.bus.uart.protocol import MAX_BURST, Operation, kind, request_header
from amaranth_pairing.cores.interface import WORD_BITS, CoreInfo
from amaranth_pairing.errors import UsageError
from amaranth_pairing.host.frames import encode

from ..known_answer import KnownAnswer


class Operand(NamedTuple):
    name: str
    slot: int
    value: int


class Exchange(NamedTuple):
    """A request on the serial line, and the one right reply."""

    name: str
    request: bytes
    reply: bytes


def interface_words(info: CoreInfo, known: KnownAnswer) -> dict[str, list[Operand]]:
    """The `operands` to write and the `results` to expect, with their slots."""
    entry = info.entry(known.entry)
    if set(known.inputs) != set(entry.inputs) or set(known.outputs) != set(entry.outputs):
        raise UsageError(f"the known answer does not name exactly the operands and results of {entry.name}")
    return {
        "operands": [Operand(name, slot, known.inputs[name]) for name, slot in entry.inputs.items()],
        "results": [Operand(name, slot, known.outputs[name]) for name, slot in entry.outputs.items()],
    }


def uart_exchanges(info: CoreInfo, known: KnownAnswer) -> dict[str, list[Exchange]]:
    """The exchanges `before` the wait for the core, which start it and feed it, and those `after`."""
    exchanges: list[Exchange] = []

    def add(name: str, operation: Operation, address: int, value: int, words: int = 1) -> None:
        data = value.to_bytes(words * WORD_BITS // 8, "little")
        for offset in range(0, words, MAX_BURST):
            burst = data[4 * offset : 4 * (offset + MAX_BURST)]
            sent, received = (burst, b"") if operation is Operation.WRITE else (b"", burst)
            sequence = len(exchanges) % 256
            request = request_header(operation, sequence, address + offset, len(burst) // 4)
            reply = bytes([kind(operation, reply=True), sequence])
            exchanges.append(Exchange(name, encode(request + sent), encode(reply + received)))

    words = interface_words(info, known)
    for name, slot, value in words["operands"]:
        add(name, Operation.WRITE, registers.slot_address(slot), value, info.operand_words)
    start = registers.start_word(info.entry(known.entry).number)
    add("start", Operation.WRITE, registers.CONTROL.address, start)
    needed = info.entry(known.entry).random_words
    stand_in = random.Random(0)  # a testbench has no secret, and must be the same at every export
    for sent in range(0, needed, registers.RANDOM_WORDS):
        count = min(needed - sent, registers.RANDOM_WORDS)
        add(
            "randomness",
            Operation.WRITE,
            registers.RANDOM_BASE,
            stand_in.getrandbits(count * WORD_BITS),
            count,
        )
    started = len(exchanges)
    add("faults", Operation.READ, registers.FAULTS.address, 0)
    for name, slot, value in words["results"]:
        add(name, Operation.READ, registers.slot_address(slot), value, info.operand_words)
    return {"before": exchanges[:started], "after": exchanges[started:]}
