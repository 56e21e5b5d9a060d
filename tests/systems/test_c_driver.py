"""The exported C driver: on the Verilated export, and through ctypes on each kind of core."""

import ctypes
import dataclasses
import re
import secrets
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from amaranth_pairing.cli import main
from amaranth_pairing.cores import get_core
from amaranth_pairing.flow import KnownAnswer
from amaranth_pairing.host import Driver
from tests.bus import lanes
from tests.bus.stand_in import ENTRIES, QUICK, AdderCore
from tests.compiler.programs import entry
from tests.cores.test_programmable import core_for
from tests.cores.test_secrets import core_named, programmable
from tests.known import TOY_CURVE
from tests.systems import common as c
from tests.systems.c_driver import (
    BAD_ARGUMENT,
    BUSY,
    INTERRUPTED,
    OK,
    RANDOM,
    REFUSED,
    STRICT,
    TIMEOUT,
    U32,
    WRONG_ANSWER,
    WRONG_HARDWARE,
    words_of,
)

SUM = KnownAnswer("a sum", "add", {"a": 3, "b": 5}, {"sum": 8, "runs": 1})


@pytest.mark.verilator
@pytest.mark.parametrize("curve", [TOY_CURVE, pytest.param("bls12-381", marks=pytest.mark.slow)])
@pytest.mark.large
def test_the_manuals_function_computes_a_pairing_on_the_verilated_core(curve, request, tmp_path):
    if curve == TOY_CURVE:
        folder, count = request.getfixturevalue("axi_export"), 1
    else:
        folder, count = tmp_path / "out", 12
        assert main(["export", "--target", "xc7", "--name", "pairing", "-o", str(folder)]) == 0
    (tmp_path / "example.c").write_text(c.code_on("export.md", "The C driver", "c"))
    subprocess.run(
        [*STRICT, f"-I{folder}", "-c", "example.c", folder / "pairing.c"], cwd=tmp_path, check=True
    )
    sources = [folder / "pairing.v", Path(__file__).with_name("verilated_host.cc"), *tmp_path.glob("*.o")]
    build = [
        "verilator",
        "--cc",
        "--exe",
        "--build",
        "-CFLAGS",
        f"-I{folder}",
        "-MAKEFLAGS",
        "OPT_GLOBAL=-O0",
    ]
    subprocess.run([*build, *sources], cwd=tmp_path, check=True, capture_output=True)

    def run(operands):
        text = " ".join(f"{word:x}" for word in words_of(operands, count))
        output = subprocess.check_output([tmp_path / "obj_dir/Vpairing"], input=text, text=True, timeout=600)
        lists = re.findall(r"^(value|reply):(.*)", output, re.MULTILINE)
        return output, {label: [int(word, 16) for word in words.split()] for label, words in lists}

    operands, value = c.pairing_case(curve=curve)
    output, found = run(operands)
    cycles = int(re.match(r"(\d+) cycles", output)[1])
    assert found == {
        "value": words_of(value, count),
        "reply": [*words_of(value, count), 0, cycles, 0xFFFF, c.DONE],
    }
    output, found = run([operands[0] + 1, *operands[1:]])
    assert output.startswith("refused: P is not on the curve\n")
    assert "value" not in found
    assert found["reply"][-1] == c.DONE | c.REFUSED


def test_each_status(connect):
    driver = connect(AdderCore(), SUM)
    assert (driver.opened, driver("selftest"), driver("selftest")) == (OK, OK, WRONG_ANSWER)
    assert (driver.run(0, [2**63, 2**32 - 1], 2), driver.device.cycles) == (
        (OK, [2**63 + 2**32 - 1, 3]),
        QUICK,
    )
    assert (driver.run(0, [1, 0], 2), driver.device.faults[0]) == ((REFUSED, [0, 0]), 0b10)
    assert [driver.library.t_fault_text(*at) for at in ((0, 1), (0, 2), (9, 0))] == [b"b is zero", None, None]
    assert [driver("start", *arguments) for arguments in ((4, None, 1), (0, None, 0), (0, None, 2))] == [
        BAD_ARGUMENT
    ] * 3
    assert driver.finish(2)[0] == BAD_ARGUMENT
    assert driver.run(3, [], 0)[0] == INTERRUPTED
    for address, word in ((c.CONTROL, c.ABORT), (c.SCRATCH, 0)):
        assert driver("start", 0, driver.array([1, 1]), 1) == OK
        driver.bus.write(address, [word])
        assert driver.finish(2)[0] == INTERRUPTED
    # An abort after the end, whose event a handler has cleared.
    assert driver("start", 0, driver.array([1, 1]), 1) == OK
    driver("interrupts", c.DONE)
    driver.bus.pause(100)
    driver.bus.write(c.CONTROL, [c.ABORT])
    driver.bus.write(c.EVENTS, [0xFF])
    assert (driver.finish(2)[0], driver.bus.read(c.IRQ_ENABLE, 1)) == (INTERRUPTED, [c.DONE])
    driver.patient = False
    assert [driver("start", 2, None, 1), driver("start", 2, None, 1), driver("abort")] == [OK, BUSY, OK]
    assert driver.run(0, [1, 1], 2) == (OK, [2, 1])
    assert connect(AdderCore(identity=1), SUM, bus=driver.bus).opened == WRONG_HARDWARE


def test_no_driver_takes_anothers_result_after_an_abort(connect):
    driver = connect(AdderCore(), SUM)
    other = connect(AdderCore(), SUM, bus=driver.bus)
    assert (driver("start", 0, driver.array([1, 1]), 1), other("abort")) == (OK, OK)
    assert other.run(0, [5, 5], 2) == (OK, [10, 1])
    assert driver.finish(2)[0] == INTERRUPTED


def test_a_packet_for_another_program_leaves_no_key(connect):
    core, other = core_named("programmable"), programmable([entry(lambda x, y, z: [x], 3, 1)])
    driver = connect(core, bus=connect(other).bus)
    assert driver.by_packet(core.info.entry("value").number, [0xBEEF, 1])[0] == WRONG_HARDWARE
    assert driver.bus.read(c.slot(core.info.entry("value").inputs["k"]), 1) == [0]


def test_plain_memory_that_stays_busy_is_a_time_out(connect):
    driver, memory = connect(AdderCore(), SUM), (U32 * 0x10000)()
    assert driver("open", memory) == WRONG_HARDWARE
    memory[:4] = [c.PAIR, 1, 0x89AB_CDEF, 0x0123_4567]
    assert (driver("open", memory), driver("start", 1, driver.array([7, 9]), 1)) == (OK, OK)
    assert (memory[c.slot(1)], memory[c.CONTROL]) == (9, c.START | 1)
    memory[c.STATUS] = 1
    assert driver.finish(2)[0] == TIMEOUT


def test_text_stays_text(connect):
    nasty = '*/ "\\ ??/ é\n#error'
    points = [
        dataclasses.replace(e, name=name, faults=(nasty,))
        for e, name in zip(ENTRIES, ("add", "Add", nasty, "?"), strict=True)
    ]
    core = type(
        "Core", (), {"info": dataclasses.replace(AdderCore().info, name=nasty, entries=tuple(points))}
    )()
    core.create, core.cache_key = AdderCore().create, "nasty"
    assert (
        connect(core, dataclasses.replace(SUM, description=nasty)).library.t_fault_text(2, 0)
        == nasty.encode()
    )


def test_each_lane_has_its_own_results_and_faults(connect):
    driver = connect(lanes.THREE_LANES, dataclasses.replace(SUM, outputs={"sum": 8}))
    assert driver.run(0, [1, 2, 0, 4, 5, 6], 3, cases=3) == (REFUSED, [3, 0, 11])
    assert list(driver.device.faults) == [0, 1, 0]
    assert (driver.by_packet(0, [7, 8]), driver.by_packet(0, [0, 8])[0]) == ((OK, 15), REFUSED)
    assert driver("start", 0, driver.array([1, 1]), 1) == OK
    assert (driver.by_packet(0, [2, 2])[0], driver.finish(1)[0]) == (OK, INTERRUPTED)


def test_a_program_is_loaded_and_paged_beside_the_python_driver(connect):
    def paging(exponent, modulus):
        entries = entry(lambda x: [x * x], 1, 1, "short"), entry(lambda x: [x**exponent], 1, 1, "long")
        return core_for(*entries, modulus=modulus, instructions=512)

    first, second = paging(3**400, 1009), paging(5**300, 65521)
    driver = connect(first, engine=None)
    other = connect(second, bus=driver.bus)
    assert first.load_plan.segments > 2
    for _ in range(2):
        assert driver.run(1, [11], 1) == (OK, [pow(11, 3**400, 1009)])
        assert Driver(first, driver.bus).run("long", {"x0": 2}).value == {"y0": pow(2, 3**400, 1009)}
    assert other.run(1, [11], 1) == (OK, [pow(11, 5**300, 65521)])

    assert driver.library.t_case_packet(1, None, None, ctypes.c_size_t(0)) == 0
    assert driver.by_packet(0, [40])[0] == WRONG_HARDWARE
    assert (driver("abort"), driver.send("program")) == (OK, [0])
    assert driver.by_packet(0, [40]) == (OK, 1600 % 1009)
    assert driver("start", 1, driver.array([1]), 1) == OK
    driver.bus.pause(100_000)
    assert driver.bus.read(c.STATUS, 1) + driver.bus.read(c.EVENTS, 1) == [0b1101, c.SEGMENT_WANTED]
    assert (driver("abort"), driver.run(1, [3], 1)) == (OK, (OK, [pow(3, 3**400, 1009)]))


@pytest.mark.large
def test_a_protected_core_gets_randomness_and_is_wiped(connect):
    core = get_core("x25519-protected")
    driver, ours, theirs = (
        connect(core, engine=None),
        X25519PrivateKey.generate(),
        X25519PrivateKey.generate(),
    )
    operands = [
        int.from_bytes(data, "little")
        for data in (ours.private_bytes_raw(), theirs.public_key().public_bytes_raw())
    ]
    assert driver("start", 0, driver.array(operands), 1) == BAD_ARGUMENT
    driver.device.random = RANDOM(lambda _: secrets.randbits(32))
    assert driver.run(0, operands, 1) == (OK, [int.from_bytes(ours.exchange(theirs.public_key()), "little")])
    [result] = core.info.entries[0].outputs.values()
    assert driver.bus.read(c.slot(result), 8) == [0] * 8
