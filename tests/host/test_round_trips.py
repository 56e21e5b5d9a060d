"""Groups of requests on the pins of the serial link: how few round trips they take, and what a loss does."""

import itertools

import pytest

from amaranth_pairing import ToolError
from amaranth_pairing.bus.registers import register_map as regs
from amaranth_pairing.bus.uart.protocol import MAX_BURST
from amaranth_pairing.host.frames import Decoder
from amaranth_pairing.host.transport import Read, Write
from tests.bus.lanes import THREE_LANES
from tests.bus.stand_in import SLOW, AdderCore
from tests.host.line import HERTZ, Line

pytestmark = pytest.mark.verilator

ADDER = AdderCore()
ESCAPED = 0x7E7D7E7D  # twice as long on the line
DAMAGE = {
    "lost": lambda frame: b"",
    "flipped": lambda frame: frame[:3] + bytes([frame[3] ^ 0x80]) + frame[4:],
    "short of a byte": lambda frame: frame[:3] + frame[4:],
}


def at_frames(numbers, change):
    """A filter that changes only these frames, and counts all in `seen`."""

    def apply(frame):
        apply.seen += 1
        return change(frame) if apply.seen - 1 in numbers else frame

    apply.seen = 0
    return apply


def round_trips_of(line, call):
    before = line.round_trips
    call()
    return line.round_trips - before


def add_on_lanes(driver, first):
    """Two batches, whose operands are all new."""
    numbers = range(first, first + 4)
    answers = driver.run_many("add", ({"a": n << 32, "b": n} for n in numbers))
    assert [answer.value["sum"] for answer in answers] == [n << 32 | n for n in numbers]


def test_a_connection_takes_one_round_trip_and_a_start_three():
    with Line(ADDER) as line, line.connect() as driver:
        assert line.round_trips == 1
        assert driver.run("add", {"a": 1, "b": 2}).value["sum"] == 3
        assert line.round_trips == 4


def test_one_early_poll_teaches_the_host_the_boards_clock():
    with Line(ADDER, latency=SLOW / HERTZ / 10) as line, line.connect() as driver:
        counts = [round_trips_of(line, lambda: driver.run("slow-add", {"a": 1, "b": 2})) for _ in range(3)]
        assert counts == [4, 3, 3]
        assert driver._hardware.busy_cycles == 3 * SLOW


def test_each_further_lane_takes_one_round_trip():
    with Line(THREE_LANES) as line, line.connect() as driver:
        case = {"a": 1, "b": 2}
        assert round_trips_of(line, lambda: driver.run("add", case)) == 4  # SELECT is not known yet
        assert round_trips_of(line, lambda: driver.run("add", case)) == 3
        assert round_trips_of(line, lambda: list(driver.run_many("add", [case] * 3))) == 5


def test_fifty_operands_of_381_bits_take_one_round_trip():
    with Line(ADDER) as line:
        writes = [Write(regs.slot_address(slot), range(12)) for slot in range(50)]
        line.transport().transfer([Read(regs.STATUS.address, 3), *writes])
        assert line.round_trips == 1


@pytest.mark.parametrize("words", [1, 2, MAX_BURST])
def test_the_padding_outlasts_the_longest_write_and_reply(words):
    # The stand-in's slots hold two words, so the longest burst ends in them.
    address = regs.slot_address(1) + min(0, 2 - words)
    with Line(ADDER) as line:
        transport = line.transport()
        accesses = [Read(address, words), Write(address, [ESCAPED] * words)] * 3
        for sequence in (0x76, 0x77):
            transport._sequence = sequence
            assert transport.transfer(accesses)[-2][-1] == ESCAPED
        assert line.round_trips == 2


@pytest.mark.parametrize("register", [regs.CONTROL, regs.QUEUE, regs.RANDOM, regs.LOAD_ADDRESS, regs.LOAD])
def test_a_write_that_must_happen_once_travels_alone_and_is_retried_unchanged(register):
    with Line(ADDER) as line:
        line.to_host = at_frames({2}, DAMAGE["lost"])
        line.transport().transfer([Read(0, 1), Read(1, 1), Write(register.address, [0]), Read(0, 1)])
        assert [len(Decoder().feed(message)) for message in line.messages] == [2, 1, 1, 1]
        assert line.messages[2].startswith(line.messages[1])


@pytest.mark.parametrize("direction", ["to_board", "to_host"])
def test_damage_to_any_one_or_two_frames_changes_no_result_and_starts_nothing_twice(direction):
    runs, ways = itertools.count(1), itertools.cycle(DAMAGE.values())
    with Line(ADDER) as line:
        for first, gap in itertools.product(range(9), (0, 1, 3, 4)):
            with line.connect() as driver:
                setattr(line, direction, spoil := at_frames({first, first + gap}, next(ways)))
                run = next(runs)
                result = driver.run("add", {"a": run << 40, "b": run})
                assert result.value == {"sum": run << 40 | run, "runs": run}
                assert spoil.seen > first
                setattr(line, direction, bytes)


@pytest.mark.parametrize(("direction", "step"), [("to_board", 1), ("to_host", 4)])
def test_the_loss_of_any_frame_mixes_up_no_lanes(direction, step):
    with Line(THREE_LANES) as line:
        for number in itertools.count(0, step):
            with line.connect() as driver:
                setattr(line, direction, lose := at_frames({number}, DAMAGE["lost"]))
                add_on_lanes(driver, 1 + 4 * number)
                setattr(line, direction, bytes)
            if lose.seen <= number:
                break
        assert number > 30


def test_a_line_that_carries_only_single_requests_still_works():
    with Line(THREE_LANES) as line, line.connect() as driver:
        line.to_board = lambda frame: frame if frame == line.messages[-1] else b""
        add_on_lanes(driver, 1)


def test_a_reset_before_any_frame_that_follows_the_tag_is_noticed():
    with Line(ADDER) as line, line.connect() as driver:
        for number in range(2, 9):
            line.to_board = at_frames({number}, lambda frame: line.reset() or frame)
            with pytest.raises(ToolError, match="was reset"):
                driver.run("add", {"a": 1, "b": 2})
            assert driver.run("add", {"a": 3, "b": 4}).value["sum"] == 7


def test_an_interruption_at_any_frame_spoils_no_later_call():
    def interrupt(frame):
        line.pins.send(frame[:4])
        raise KeyboardInterrupt

    with Line(THREE_LANES) as line, line.connect() as driver:
        for number in range(0, 30, 4):
            line.to_board = at_frames({number}, interrupt)
            with pytest.raises(KeyboardInterrupt):
                add_on_lanes(driver, 1)
            add_on_lanes(driver, 10 + number)
