"""A host's own instructions, through the driver, the register map and the queue."""

import random

import pytest

from amaranth_pairing import InputError, UsageError
from amaranth_pairing.cores import SerialCore
from amaranth_pairing.host import Driver, connect
from amaranth_pairing.host.simulated import SimulatedTransport
from tests.bus.stand_in import AdderCore
from tests.compiler.programs import entry
from tests.cores.test_secrets import core_named

P = 2**89 - 1
RADIX = 2**91
CORE = SerialCore(
    name="test",
    modulus=P,
    entry_points=[entry(lambda x: [x * x + 1], 1, 1)],
    word_width=32,
    queue_depth=2,
    ice40=True,
)


@pytest.fixture(scope="module")
def driver():
    with connect(CORE) as driver:
        yield driver


@pytest.mark.parametrize("modulus", [P, 3, 2**89 - 3, 3**40])
def test_random_instructions_on_few_registers_run_as_if_one_by_one(driver, modulus):
    rng = random.Random(modulus)
    meaning = {
        "mul": lambda a, b: a * b * pow(RADIX, -1, modulus),
        "add": lambda a, b: a + b,
        "sub": lambda a, b: a - b,
        "double": lambda a, _: 2 * a,
        "halve": lambda a, _: a * pow(2, -1, modulus),
        "copy": lambda a, _: a,
    }
    registers = [1, 2, 3, 4, 255]  # 3 and 4 lie under constants
    for length in (*[6] * 30, 300):
        values = {register: rng.randrange(2 * modulus) for register in registers}
        expected, instructions = dict(values), []
        for name in rng.choices(list(meaning), weights=[3, 2, 2, 1, 1, 1], k=length):
            a, b, d = rng.choices(registers, k=3)
            instructions.append((name, a, b if name in ("mul", "add", "sub") else None, d))
            expected[d] = meaning[name](expected[a], expected[b]) % modulus
        instructions += [("reduce", register, None, register) for register in registers]
        result = driver.run_queue(instructions, write=values, read=registers, modulus=modulus)
        assert result.value == {register: value % modulus for register, value in expected.items()}


def test_comparing_and_selecting(driver):
    top = 2**96 - 1
    instructions = [("below", 1, 2, 3), ("below", 2, 1, 4), ("pick", 3, 2, 5), ("pick", 4, 2, 6)]
    result = driver.run_queue(instructions, write={1: top - 1, 2: top}, read=range(3, 7))
    assert result.value == {3: 1, 4: 0, 5: top, 6: 0}


def test_an_addition_runs_beside_a_product_that_it_does_not_need(driver):
    def cycles(*more):
        return driver.run_queue([("mul", 1, 2, 3), *more], write={1: 5, 2: 7}).cycles

    assert cycles() == cycles(("add", 1, 2, 4), ("sub", 4, 1, 2)) < cycles(("add", 1, 3, 4))


def test_registers_last_and_entry_points_bring_their_own_modulus(driver):
    driver.run_queue([("add", 200, 200, 201)], write={200: 9}, modulus=7)
    assert driver.run_queue([("reduce", 201, None, 202)], read=[202], modulus=7).value == {202: 4}
    assert driver.run("f", {"x0": 10}).value == {"y0": 101}


def test_the_queue_on_the_bus():
    bus = SimulatedTransport(CORE, engine="amaranth")
    bus.write(0x4040, [11, 0, 0])
    bus.write(0x4140, [3, 0, 0])
    bus.write(0x1FE, [0x0101010F, 0x02050501])  # modulus r1; mul r2, r5, r5
    # Codes that name no operation do nothing, even if their low bits name one.
    bus.write(0x100, [0x01010112, 0x01010107, 0x01010104])
    assert bus.read(5, 1) == [0b11]
    bus.write(0x100, [0x0300020B])  # reduce r3, r2; the write waits for room
    bus.pause(500)
    assert (bus.read(5, 1), bus.read(0x4040, 1)) == ([0], [11])
    assert bus.read(0x40C0, 1) == [9 * pow(RADIX, -1, 11) % 11]
    bus.close()


@pytest.mark.parametrize(
    ("instructions", "options", "message"),
    [
        ([("div", 1, 2, 3)], {}, "instruction 1: unknown operation 'div'; the known ones are mul, add"),
        ([("add", 1, 2)], {}, r"instruction 1 must be \(operation, a, b, destination\)"),
        ([("add", 1, None, 3)], {}, "b must be a register from 1 to 255, not None"),
        ([("halve", 1, 2, 3)], {}, "halve has one operand"),
        ([("add", 1, 2, 256)], {}, "destination must be a register from 1 to 255, not 256"),
        ([("add", 0, 2, 3)], {}, "a must be a register from 1 to 255, not 0"),
        ([("copy", 1, None, 2), ("mul", 2, 3, 3)], {"write": {1: 2 * P}}, "register 2 to be below twice"),
        ([], {"write": {1: -1}}, "register 1 is negative"),
        ([], {"read": [1.5]}, "must be an integer, not float"),
        ([], {"modulus": 10}, "must be odd"),
        ([], {"modulus": 2**89 + 1}, "of at most 89 bits"),
    ],
)
def test_nothing_runs_if_anything_is_wrong(driver, instructions, options, message):
    driver.run_queue([], write={9: 4})
    with pytest.raises(InputError, match=message):
        driver.run_queue([("double", 9, None, 9), *instructions], **options)
    assert driver.run_queue([], read=[9]).value == {9: 4}


def test_a_core_without_a_queue_says_so():
    with connect(AdderCore(), engine="amaranth") as driver, pytest.raises(UsageError, match="no instruction"):
        driver.run_queue([])


def test_a_register_that_an_entry_point_or_nobody_wrote_is_refused(driver):
    driver.run_queue([], write={1: 100, 2: 200})
    driver.run("f", {"x0": 10})
    for instructions, read in (([("add", 1, 2, 3)], []), ([], [1]), ([("copy", 77, None, 3)], [])):
        with pytest.raises(InputError, match=r"register (1|77) holds no known value"):
            driver.run_queue(instructions, read=read)


def test_a_register_that_another_driver_may_have_changed_is_refused(driver):
    driver.run_queue([], write={1: 100})
    Driver(CORE, driver._transport).run_queue([], write={1: 5})
    with pytest.raises(InputError, match="register 1 holds no known value"):
        driver.run_queue([("double", 1, None, 2)])


@pytest.mark.parametrize("leave", [[], [("add", 1, 1, 1)], [("copy", 1, None, 4), ("pick", 2, 4, 1)]])
def test_a_register_from_a_larger_modulus_is_refused(driver, leave):
    driver.run_queue(leave, write={1: 5_000_000, 2: 1})
    with pytest.raises(InputError, match="add needs register 1 to be below twice the modulus"):
        driver.run_queue([("add", 1, 2, 3)], modulus=1009)


def test_a_register_that_was_read_and_fits_serves_a_smaller_modulus(driver):
    assert driver.run_queue([("add", 1, 1, 2)], write={1: 600}, read=[2]).value == {2: 1200}
    assert driver.run_queue([("reduce", 2, None, 2)], read=[2], modulus=1009).value == {2: 191}


def test_the_slots_of_secret_operands_are_registers_too():
    core = core_named("lightweight")
    values = {register: register * 101 for register in range(1, 256)}
    with connect(core, engine="amaranth") as driver:
        # A secret that an interrupted program has left.
        driver._transport.write(0x4000 + 64 * core.info.entry("value").inputs["k"], [77, 0])
        driver.run_queue([], write=values)
        assert driver.run_queue([], read=values).value == values
