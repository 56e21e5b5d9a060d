"""Exports, run with the very commands that their README gives."""

import dataclasses
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import types
from pathlib import Path

import pytest

import amaranth_pairing
from amaranth_pairing import InputError, UsageError
from amaranth_pairing.cli import main
from amaranth_pairing.cores import CoreSignature, compose
from amaranth_pairing.curves import get_curve
from amaranth_pairing.flow import KnownAnswer, export
from tests.bus import lanes
from tests.bus.stand_in import QUICK, AdderCore
from tests.compiler.programs import entry
from tests.cores.test_programmable import core_for
from tests.known import TOY_CURVE, known_cases

ICARUS = pytest.param("iverilog", marks=pytest.mark.icarus)
VERILATOR = pytest.param("verilator", marks=pytest.mark.verilator)
# The bytes of the first operand are the two that the serial link must escape.
SUM = KnownAnswer("a sum", "add", {"a": 0x7E7D << 40, "b": 5}, {"sum": (0x7E7D << 40) + 5, "runs": 1})
BUSES = ["axi", "wishbone", "uart", "none"]
LANE_SUM = dataclasses.replace(SUM, outputs={"sum": SUM.outputs["sum"]})


def simulate(folder, simulator):
    [command] = re.findall(rf"^{simulator} .*", (folder / "README.md").read_text(), re.MULTILINE)
    return subprocess.run(command, shell=True, cwd=folder, text=True, capture_output=True)


def passed_cycles(folder, simulator):
    done = simulate(folder, simulator)
    assert done.returncode == 0, done.stdout + done.stderr
    return int(re.search(r"^PASS: \S+ in (\d+) cycles$", done.stdout, re.MULTILINE)[1])


def assert_fails(folder, simulator, reason):
    done = simulate(folder, simulator)
    assert done.returncode != 0
    assert f"FAIL: {reason}" in done.stdout
    assert "PASS" not in done.stdout


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toy") / 'a "new" $folder; here'
    assert main(["export", "--curve", TOY_CURVE, "-o", str(folder)]) == 0
    return folder


@pytest.mark.parametrize(
    "simulator", [ICARUS, pytest.param("verilator", marks=[pytest.mark.verilator, pytest.mark.slow])]
)
def test_a_pairing_passes_in_the_cycles_that_run_counts(toy, simulator, tmp_path, capsys):
    capsys.readouterr()
    assert main(["run", "pairing", "--curve", TOY_CURVE, "--json"]) == 0
    [result] = json.loads(capsys.readouterr().out)["results"]
    assert passed_cycles(shutil.copytree(toy, tmp_path / "copy"), simulator) == result["cycles"]


@pytest.mark.slow
@pytest.mark.verilator
@pytest.mark.parametrize("bus", BUSES)
def test_bls12_381_passes(bus, tmp_path):
    assert main(["export", "--bus", bus, "-o", str(tmp_path)]) == 0
    assert passed_cycles(tmp_path, "verilator") > 14_745  # the number of products


@pytest.mark.parametrize("name", ["bls12-381", "bn254"])
def test_the_known_answer_is_the_one_of_pari(name):
    curve = get_curve(name)
    [expected] = [value for P, Q, value in known_cases(name) if (curve.g1, curve.g2) == (P, Q)]
    assert tuple(KnownAnswer.of_generators(curve).outputs.values()) == expected


@pytest.mark.large
def test_the_bytes_are_the_same_from_another_checkout(toy, tmp_path):
    shutil.copytree(Path(amaranth_pairing.__file__).parent, tmp_path / "amaranth_pairing")
    script = "import sys, amaranth_pairing.cli as cli; print(cli.__file__); sys.exit(cli.main())"
    command = [sys.executable, "-c", script, "export", "--curve", TOY_CURVE, "-o", "out"]
    environment = os.environ | {"PYTHONHASHSEED": "7", "AMARANTH_PAIRING_CACHE": str(tmp_path / "cache")}
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).startswith(
        str(tmp_path)
    )
    assert contents(tmp_path / "out") == contents(toy)
    assert not re.search(rb"\.py\b|\.cc\b|/\w+/\w+/", b"".join(contents(toy).values()))


@pytest.mark.parametrize("simulator", [ICARUS, VERILATOR])
@pytest.mark.parametrize("bus", BUSES)
def test_each_testbench_passes(bus, simulator, tmp_path):
    export(AdderCore(), tmp_path, SUM, bus=bus, mhz=5, name="adder")
    if simulator == "iverilog":
        assert passed_cycles(tmp_path, simulator) == QUICK
    else:
        lint = ["verilator", "--lint-only", "--timing", "--top-module", "adder_tb", "adder_tb.v", "adder.v"]
        subprocess.run(lint, cwd=tmp_path, check=True)


@pytest.mark.verilator
def test_no_port_of_a_bare_core_is_a_keyword(tmp_path):
    options = dict.fromkeys(CoreSignature.__init__.__kwdefaults__, True)
    members = CoreSignature(lanes=2, **options).members.flatten()
    ports = ", ".join(f"input wire {'_'.join(path)}" for path, member in members if member.is_port)
    (tmp_path / "ports.sv").write_text(f"module ports({ports});\nendmodule\n")
    subprocess.run(["verilator", "--lint-only", "-Wno-SYMRSVDWORD", "ports.sv"], cwd=tmp_path, check=True)


@pytest.mark.icarus
@pytest.mark.verilator
def test_a_bare_programmable_core_passes_and_lints(tmp_path):
    known = KnownAnswer("a product", "f", {"x0": 3, "x1": 5}, {"y0": 15})
    export(core_for(entry(lambda x, y: [x * y], 2, 1)), tmp_path, known, bus="none", name="bare")
    assert passed_cycles(tmp_path, "iverilog") > 0
    subprocess.run(["verilator", "--lint-only", "bare.v"], cwd=tmp_path, check=True)


@pytest.mark.large
@pytest.mark.verilator
def test_a_bare_ladder_core_lints(tmp_path):
    assert main(["export", "--core", "x25519", "--bus", "none", "--name", "bare", "-o", str(tmp_path)]) == 0
    subprocess.run(["verilator", "--lint-only", "bare.v"], cwd=tmp_path, check=True)


@pytest.mark.icarus
@pytest.mark.verilator
def test_two_exports_live_in_one_design_and_one_program(toy, tmp_path):
    export(AdderCore(), tmp_path, SUM)
    export(AdderCore(identity=1), tmp_path, SUM)
    designs = [path for folder in (toy, tmp_path) for path in folder.glob("*_axi.v")]
    assert len(designs) == 3
    for design in designs:
        shutil.copy(design, tmp_path / f"{design.stem}.sv")
    names = [f"{design.stem}.sv" for design in designs]
    subprocess.run(["iverilog", "-o", "all.vvp", *names], cwd=tmp_path, check=True)
    subprocess.run(["verilator", "--lint-only", "-Wno-MULTITOP", *names], cwd=tmp_path, check=True)
    (tmp_path / "main.c").write_text("int main(void) { return 0; }")
    headers = [flag for design in designs for flag in ("-include", design.with_suffix(".h"))]
    drivers = [design.with_suffix(".c") for design in designs]
    subprocess.run(["cc", "-Werror", *headers, "main.c", *drivers], cwd=tmp_path, check=True)


def test_every_axi_port_tells_vivado_its_interface(toy):
    [design] = toy.glob("balanced_bn_0x29_*_axi.v")
    header = design.read_text().partition(");")[0]
    ports = re.findall(
        r'INFO = "xilinx.com:(\S+) (\w+) (\w+)" \*\)\n(?:.*PARAMETER = "(.*)".*\n)?.* (\w+),', header
    )
    found = {name: tuple(attributes) for *attributes, name in ports}
    assert len(found) == 2 + 19 + 4 + 5 + 1
    clocked = "ASSOCIATED_BUSIF s_axi:s_axis:m_axis, ASSOCIATED_RESET aresetn"
    assert found["aclk"] == ("signal:clock:1.0", "aclk", "CLK", clocked)
    assert found["aresetn"] == ("signal:reset:1.0", "aresetn", "RST", "POLARITY ACTIVE_LOW")
    assert found["s_axi_wstrb"] == ("interface:aximm:1.0", "s_axi", "WSTRB", "")
    assert found["m_axis_tlast"] == ("interface:axis:1.0", "m_axis", "TLAST", "")
    assert found["irq"] == ("signal:interrupt:1.0", "irq", "INTERRUPT", "SENSITIVITY LEVEL_HIGH")


@pytest.mark.icarus
@pytest.mark.verilator
def test_fusesoc_lints_and_simulates(tmp_path):
    export(AdderCore(), tmp_path / "core", SUM, name="adder")
    fusesoc = [sys.executable, "-m", "fusesoc.main", "--cores-root", "core", "run", "--target"]
    environment = os.environ | dict.fromkeys(
        ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"), str(tmp_path)
    )
    run = {"cwd": tmp_path, "env": environment, "text": True}
    subprocess.check_output([*fusesoc, "lint", "amaranth-pairing:cores:adder"], **run)
    assert "PASS: add" in subprocess.check_output([*fusesoc, "sim", "amaranth-pairing:cores:adder"], **run)


@pytest.mark.parametrize(
    ("simulator", "bus", "reason"),
    [
        pytest.param("iverilog", "none", "slot 2 holds", marks=pytest.mark.icarus),
        pytest.param("iverilog", "uart", "the reply is", marks=pytest.mark.icarus),
        pytest.param("iverilog", "wishbone", "slot 2 holds", marks=pytest.mark.icarus),
        pytest.param("verilator", "axi", "slot 2 holds", marks=[pytest.mark.verilator, pytest.mark.large]),
    ],
)
def test_a_planted_wrong_answer_fails(simulator, bus, reason, tmp_path):
    wrong = dataclasses.replace(SUM, outputs={**SUM.outputs, "sum": SUM.outputs["sum"] ^ 1 << 63})
    export(AdderCore(), tmp_path, wrong, bus=bus, mhz=5)
    assert_fails(tmp_path, simulator, reason)


@pytest.mark.icarus
@pytest.mark.parametrize(
    ("known", "reason"),
    [
        (KnownAnswer("nothing", "hang", {}, {}), "still busy"),
        (KnownAnswer("nothing", "absent", {}, {}), "the core never became busy"),
        (KnownAnswer("a sum", "add", {"a": 0, "b": 5}, {"sum": 5, "runs": 1}), "the core refused"),
    ],
)
def test_a_core_that_hangs_idles_or_refuses_fails(known, reason, tmp_path):
    export(AdderCore(), tmp_path, known)
    assert_fails(tmp_path, "iverilog", reason)


@pytest.mark.icarus
@pytest.mark.parametrize("bus", BUSES)
def test_a_core_with_lanes_passes(bus, tmp_path):
    export(lanes.THREE_LANES, tmp_path, LANE_SUM, bus=bus, mhz=5)
    assert passed_cycles(tmp_path, "iverilog") == lanes.QUICK


@pytest.mark.icarus
def test_a_core_that_lacks_its_last_lane_fails(tmp_path):
    two_lanes = lanes.WithLanes(lanes.ONE_LANE, 2)
    export(
        types.SimpleNamespace(info=lanes.THREE_LANES.info, create=two_lanes.create),
        tmp_path,
        LANE_SUM,
        bus="none",
    )
    assert_fails(tmp_path, "iverilog", "a read of slot 0 got no answer")


@pytest.mark.icarus
def test_text_stays_text(tmp_path):
    export(AdderCore(), tmp_path, dataclasses.replace(SUM, description='a sum\nendmodule `include "x"'))
    assert passed_cycles(tmp_path, "iverilog") == QUICK


def test_only_an_earlier_export_is_replaced(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "p_litex.py").write_text("mine")
    export(AdderCore(), tmp_path, SUM, name="p")
    export(AdderCore(), tmp_path, SUM, name="p", bus="none")
    assert set(contents(tmp_path)) == {"notes.txt", "p_litex.py", "p.v", "p_tb.v", "p.core", "README.md"}
    assert "input wire start," in (tmp_path / "p.v").read_text()

    (tmp_path / "README.md").write_text("# My project")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=r"README\.md' is not from an export"):
        export(AdderCore(), tmp_path, SUM)
    assert contents(tmp_path) == before
    with pytest.raises(UsageError, match="cannot write"):
        export(AdderCore(), tmp_path / "notes.txt", SUM)


def test_exports_in_one_folder_each_keep_their_readme(tmp_path):
    export(AdderCore(), tmp_path, SUM, name="first", bus="none")
    first = contents(tmp_path)
    for _ in range(2):
        export(AdderCore(), tmp_path, SUM, name="second", bus="none")
    both = contents(tmp_path)
    assert first.items() <= both.items()
    assert b"second_tb.v second.v" in both["second_README.md"]
    export(AdderCore(), tmp_path, SUM, name="first", bus="none")
    with pytest.raises(InputError, match="would replace a file of the export 'first'"):
        export(AdderCore(), tmp_path, SUM, name="first_tb", bus="none")
    assert contents(tmp_path) == both


def test_a_full_disk_leaves_the_earlier_export_whole(tmp_path):
    export(AdderCore(), tmp_path, SUM, name="p", bus="wishbone")
    before, usual = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(message):
        if message.startswith("conversion: done"):
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, usual[1]))

    with pytest.raises(UsageError, match="cannot write"):
        try:
            export(AdderCore(), tmp_path, SUM, name="p", bus="none", progress=fill_the_disk)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert contents(tmp_path) == before


def test_a_known_answer_must_cover_every_result(tmp_path):
    with pytest.raises(UsageError, match="exactly the operands and results of add"):
        export(AdderCore(), tmp_path, dataclasses.replace(SUM, outputs={}))


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (["--name", "../up"], 2, "must be a lower-case letter"),
        (["--name", ""], 2, "must be a lower-case letter"),
        (["--multiplier", "qpmm", "--name", "logic"], 2, "'logic' is a keyword"),
        (["--multiplier", "qpmm", "--name", "busy"], 2, "'busy' is the name of a port"),
        (["--modulus", "7"], 2, "goes with a --multiplier alone"),
        (["--multiplier", "qpmm", "--modulus", "7"], 2, "not both"),
        (["--multiplier", "qpmm", "--dsp-budget", "7"], 2, "has one size"),
        (["--multiplier", "qpmm", "--case", "x"], 2, "--case goes with"),
        (["--bus", "spi"], 2, "unknown bus 'spi'"),
        (["--mhz", "50"], 2, "go with --bus uart"),
        (["--bus", "uart", "--mhz", "4.5"], 3, "cannot be divided down"),
        (["--bus", "uart", "--mhz", "nan"], 3, "cannot be divided down"),
        (["--bus", "uart", "--baud", "0"], 3, "cannot be divided down"),
    ],
)
def test_refusals_write_nothing(arguments, status, reason, tmp_path, capsys):
    assert main(["export", "--curve", TOY_CURVE, *arguments, "-o", str(tmp_path / "out")]) == status
    assert reason in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "out").exists()


@pytest.mark.icarus
def test_a_users_image_on_the_programmable_core(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = "from amaranth_pairing.formulas import *\n"
    source += "f = entry_point(name='f', faults='x is 1')(lambda x: Outcome([x * x], [(x - 1).is_zero()]))"
    Path("f.py").write_text(source)
    Path("case.json").write_text('{"x": "0x20"}')
    assert main(["compile", "f.py", "--modulus", "1009", "--width", "32"]) == 0
    arguments = ["export", "--image", "f.image.json", "-o", "out"]
    assert main(arguments) == 3
    assert "f refuses the operands 1, 2, 3 and so on (x is 1); give" in capsys.readouterr().err
    assert main([*arguments, "--case", "case.json"]) == 0
    assert passed_cycles(tmp_path / "out", "iverilog") > 0
    assert "segments" not in (tmp_path / "out/README.md").read_text()
    assert main(["selftest", "--image", "f.image.json", "--case", "case.json", "--engine", "amaranth"]) == 0


@pytest.mark.icarus
def test_no_key_of_a_case_is_exported(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    key, public = 0x1BADC0DE, 0x1234567
    source = "from amaranth_pairing.formulas import *\n"
    source += "f = entry_point(name='f', secrets=('k',), faults='k is x')"
    Path("f.py").write_text(source + "(lambda k, x: Outcome([k * x], [(k - x).is_zero()]))")
    assert main(["compile", "f.py", "--modulus", str(2**31 - 1), "--width", "32"]) == 0
    arguments = ["export", "--image", "f.image.json", "--case", "case.json", "-o", "out"]

    Path("case.json").write_text(json.dumps({"k": key, "x": public}))
    assert main(arguments) == 0
    text = b"".join(contents(tmp_path / "out").values()).decode().lower()
    assert f"{public:x}" in text and f"{key:x}" not in text and str(key) not in text
    assert passed_cycles(tmp_path / "out", "iverilog") > 0

    Path("case.json").write_text(json.dumps({"k": key, "x": 1}))
    assert main(arguments) == 3
    assert "an export holds no secret of yours" in capsys.readouterr().err


def test_a_program_that_pages_comes_with_its_segments(tmp_path):
    entries = entry(lambda x: [x * x], 1, 1, "short"), entry(lambda x: [x ** (2**300)], 1, 1, "long")
    core = core_for(*entries, instructions=256)
    with pytest.raises(UsageError, match="long does not fit the instruction memory"):
        export(core, tmp_path, KnownAnswer("1", "long", {"x0": 1}, {"y0": 1}))
    export(core, tmp_path, KnownAnswer("a square", "short", {"x0": 5}, {"y0": 25}), name="pairing")
    assert (tmp_path / "pairing_registers.md").read_text().count("It needs segments from the host") == 1
    words = [
        int(word, 16)
        for word in re.findall(r"^\w{8}$", (tmp_path / "pairing_segments.hex").read_text(), re.M)
    ]
    assert [low | high << 32 for low, high in zip(words[::2], words[1::2], strict=True)] == list(
        core.program.words
    )


@pytest.mark.icarus
@pytest.mark.parametrize("multiplier", ["solinas", pytest.param("qpmm", marks=pytest.mark.slow)])
def test_dsp_primitives_stand_still_while_the_core_waits_for_randomness(multiplier, tmp_path):
    """A second draw waits for the bus, while the products before it are in the multiplier."""

    def squares(x):
        terms, results, noise = [x + n for n in range(1, 9)], [], []
        for n, term in enumerate(terms):
            results.append(term * term)
            noise += [x.field.random() for _ in range(n % 3)]
        return [sum(results) + sum(noise).masked(x.is_zero())]

    p, x = 2**61 - 1, 0x1234_5678_9ABC_DEF1
    core = compose(
        "wide",
        multiplier=multiplier,
        modulus=p,
        target="xcup",
        units=["randomness"],
        entry_points=[entry(squares, 1, 1)],
    )
    right = sum((x + n) ** 2 for n in range(1, 9)) % p
    export(core, tmp_path, KnownAnswer("squares", "f", {"x0": x}, {"y0": right}), bus="wishbone")
    assert any(re.search(r"^ +\w*DSP48E2", path.read_text(), re.MULTILINE) for path in tmp_path.glob("*.v"))
    assert passed_cycles(tmp_path, "iverilog") > core.info.entries[0].cycles  # it has had to wait
