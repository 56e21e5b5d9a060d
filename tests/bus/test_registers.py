"""The register block on its own bus, at the addresses that released drivers use."""

import contextlib

import pytest

from amaranth_pairing.bus import MAP_VERSION, REGISTERS
from amaranth_pairing.bus.registers.register_map import ALL_REGISTERS
from amaranth_pairing.host.simulated import SimulatedTransport
from tests.bus import lanes
from tests.bus.stand_in import QUICK, AdderCore

CONTROL, STATUS, FAULTS, CYCLES, SCRATCH, SELECT = range(4, 10)
EVENTS = 13
DONE, REFUSED, SEGMENT_WANTED, ABORTED, REJECTED, BAD_ACCESS = 1, 2, 4, 8, 16, 32


@pytest.fixture
def bus():
    transport = SimulatedTransport(AdderCore(), engine="amaranth")
    yield transport
    transport.close()


def test_an_operation_from_start_to_results(bus):
    bus.write(0x4000, [0xFFFFFFFF, 1])
    bus.write(CONTROL, [0x100])
    assert bus.read(STATUS, 1) == [1]
    assert bus.read(0x4000, 1) == [0]
    bus.pause(100)
    assert bus.read(STATUS, 3) == [0, 0b10, QUICK]
    assert bus.read(0x4080, 2) == [0xFFFFFFFF, 1]


def test_a_start_while_busy_does_not_disturb_the_count(bus):
    for _ in range(2):
        bus.write(CONTROL, [0x100])
        bus.write(CONTROL, [0x101])
        bus.pause(100)
        assert bus.read(STATUS, 3) == [0, 0b11, QUICK]


def test_only_the_start_bit_starts(bus):
    bus.write(CONTROL, [0xFFFFFE00])
    assert bus.read(STATUS, 3) == [0, 0, 0]


def test_unmapped_addresses_are_answered_and_alias_nothing(bus):
    bus.write(SCRATCH, [0xFFFF1234])
    bus.write(0x4000, [77])
    for address in (9, 15, 16, 16 + CONTROL, 16 + SCRATCH, 0x3FFF, 0x8000, 0x8000 + SCRATCH, 0xC000, 0xFFFF):
        bus.write(address, [0x100])
        assert bus.read(address, 1) == [0]
    assert bus.read(STATUS, 4) == [0, 0, 0, 0x1234]
    assert bus.read(0x4000, 1) == [77]


def test_one_bank_is_open_while_the_other_runs():
    with contextlib.closing(SimulatedTransport(lanes.THREE_LANES, engine="amaranth")) as bus:
        bus.write(SELECT, [0xFFFFFF02])
        assert bus.read(SELECT, 1) == [0x102]
        bus.write(0x4040, [9])
        bus.write(SELECT, [0x002])
        bus.write(CONTROL, [0x301])
        bus.write(0x4040, [77])
        assert (bus.read(STATUS, 1), bus.read(0x4040, 1)) == ([1], [77])
        bus.write(SELECT, [0x102])
        assert bus.read(0x4040, 1) == [0]
        bus.pause(1000)
        assert bus.read(STATUS, 3) == [0, 0b11, lanes.LONG]
        assert (bus.read(0x4000, 1), bus.read(0x40C0, 1)) == ([0b10], [9])


def test_the_released_addresses_and_access_modes_stay():
    """Drivers in the field rely on these. Moving one takes a new version of the map."""
    assert MAP_VERSION == 1
    assert [(register.address, register.name, register.access) for register in REGISTERS] == [
        (0, "MAGIC", "r"),
        (1, "VERSION", "r"),
        (2, "IDENTITY_LOW", "r"),
        (3, "IDENTITY_HIGH", "r"),
        (4, "CONTROL", "w"),
        (5, "STATUS", "r"),
        (6, "FAULTS", "r"),
        (7, "CYCLES", "r"),
        (8, "SCRATCH", "rw"),
        (9, "SELECT", "rw"),
        (10, "PROGRAM", "r"),
        (11, "SEGMENT", "r"),
        (12, "LOAD_ADDRESS", "rw"),
        (13, "EVENTS", "rw"),
        (14, "IRQ_ENABLE", "rw"),
    ]
    assert [(it.address, it.words, it.name, it.access) for it in ALL_REGISTERS if it not in REGISTERS] == [
        (0x100, 0x100, "QUEUE", "w"),
        (0x200, 0x100, "RANDOM", "w"),
        (0x300, 0x100, "LOAD", "w"),
        (0x4000, 0x4000, "OPERANDS", "rw"),
    ]


def test_the_end_of_an_operation_is_an_event_until_it_is_cleared(bus):
    bus.write(0x4000, [1])
    bus.write(0x4040, [1])
    bus.write(CONTROL, [0x100])
    assert bus.read(EVENTS, 1) == [0]
    bus.pause(100)
    assert bus.read(STATUS, 1) + bus.read(EVENTS, 1) == [0, DONE]
    bus.write(0x4040, [0])
    bus.write(CONTROL, [0x100])
    bus.pause(100)
    assert bus.read(STATUS, 1) == [0]
    bus.write(EVENTS, [DONE])
    assert bus.read(EVENTS, 1) == [REFUSED]


@pytest.mark.parametrize(
    ("running", "address", "word", "event"),
    [
        (False, CONTROL, 0x103, REJECTED),
        (True, CONTROL, 0x100, REJECTED),
        (True, 0x4000, 5, REJECTED),
        (True, 0x4000, None, REJECTED),
        (True, SCRATCH, 5, 0),
        (False, CONTROL, None, 0),
        (False, CONTROL, 0x400, 0),
        (False, CONTROL, 0x500, 0),
        (True, CONTROL, 0x400, ABORTED),
        (False, STATUS, 1, BAD_ACCESS),
        (False, SELECT, None, BAD_ACCESS),
        (False, 0x100, 1, BAD_ACCESS),
        (False, 0xFFFF, None, BAD_ACCESS),
    ],
)
def test_each_misuse_is_its_own_event(bus, running, address, word, event):
    if running:
        bus.write(CONTROL, [0x101])
    bus.read(address, 1) if word is None else bus.write(address, [word])
    assert bus.read(EVENTS, 1) == [event]
    assert bus.read(STATUS, 1) == [running and event != ABORTED]
    assert bus.read(EVENTS, 1) == [event]


def test_only_the_bank_that_runs_rejects_an_access():
    with contextlib.closing(SimulatedTransport(lanes.THREE_LANES, engine="amaranth")) as bus:
        bus.write(CONTROL, [0x301])
        bus.write(0x4040, [77])
        assert bus.read(EVENTS, 1) == [0]
        bus.write(SELECT, [0x100])
        bus.write(0x4040, [77])
        assert bus.read(EVENTS, 1) == [REJECTED]
