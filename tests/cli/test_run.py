"""`amaranth-pairing run`, as a script sees it."""

import json
import os
import subprocess
import sys

import pytest

from amaranth_pairing.cli import main
from amaranth_pairing.cores import get_core
from tests.host.board import ulx3s
from tests.known import ONE, PRESET_PARAMETERS, TOY_BLS24, TOY_CURVE, TOY_GMT8, known_cases

P, Q, VALUE = known_cases(TOY_CURVE)[1]
GOOD = {"P": P, "Q": Q}
TOY = ("--curve", TOY_CURVE)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Returns the status, the output and the reasons given; progress lines are left out."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, cases=None):
        (tmp_path / "in.json").write_text(json.dumps(cases))
        status = main(["run", *arguments])
        out, err = capsys.readouterr()
        return status, out, [line for line in err.splitlines() if line.startswith("amaranth-pairing: ")]

    return run


def done(value, entry="pairing"):
    return {"value": [hex(n) for n in value], "cycles": get_core(curve=TOY_CURVE).info.entry(entry).cycles}


def test_the_sample_is_the_pairing_of_the_generators(run):
    curve = get_core().curve
    (expected,) = [value for p, q, value in known_cases("bls12-381") if (p, q) == (curve.g1, curve.g2)]
    status, out, reasons = run("pairing")
    heading, *numbers = out.splitlines()
    assert (status, reasons) == (0, [])
    assert heading == f"case 1: {get_core().info.entry('pairing').cycles} cycles"
    assert tuple(int(number, 16) for number in numbers) == expected


def test_options_may_stand_anywhere(run):
    status, out, _ = run("--json", "pairing", *TOY, "in.json", "--trusted", cases=GOOD)
    assert (status, json.loads(out)) == (0, {"lanes": 1, "results": [done(VALUE, "pairing-trusted")]})


def test_a_refused_case_does_not_stop_the_others(run):
    cases = [GOOD, {"P": P}, {"P": [P[0], P[1] ^ 1], "Q": Q}, {"P": None, "Q": Q}]
    status, out, reasons = run("pairing", "in.json", *TOY, "--json", cases={"cases": cases})
    first, missing, off_curve, last = json.loads(out)["results"]
    assert (status, first, last) == (3, done(VALUE), done(ONE))
    assert list(off_curve) == ["error"] and off_curve["error"].startswith("P is not on")
    assert reasons == [f"amaranth-pairing: in.json: case 2: {missing['error']} (2 of 4 cases refused)"]
    assert missing["error"].startswith("Q is missing")


@pytest.mark.slow
def test_a_point_of_another_bn254_is_recognised(run):
    p, q, _ = known_cases("bn254n")[1]
    status, out, reasons = run("pairing", "in.json", "--curve", "bn254", cases={"P": p, "Q": q})
    assert status == 3 and out.startswith("case 1: refused: ") and "it lies on bn254n" in reasons[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("curve", "coordinates"),
    [
        (TOY_BLS24, "x0, x1, x2, x3, y0, y1, y2, y3"),
        (TOY_GMT8, "x0, x1, y0, y1"),
    ],
)
def test_a_curve_file_of_another_embedding_degree(run, tmp_path, curve, coordinates):
    family, seed = curve.split(":")
    (tmp_path / "mine.toml").write_text(f'version = 1\nfamily = "{family}"\nseed = "{seed}"\n')
    p, q, value = known_cases(curve)[0]
    cases = [{"P": p, "Q": q}, {"P": p, "Q": None}, {"P": p, "Q": [*q[:-1], q[-1] ^ 1]}, {"P": p, "Q": q[:3]}]
    status, out, _ = run("pairing", "in.json", "--curve", "mine.toml", "--json", cases=cases)
    good, infinite, off_curve, short = json.loads(out)["results"]
    assert (status, good["value"]) == (3, [hex(n) for n in value])
    assert infinite["value"] == ["0x1"] + ["0x0"] * (len(value) - 1)
    assert off_curve == {"error": "Q is not on the curve"}
    assert short == {"error": f"Q must be [{coordinates}] or null, not a list of 3"}


@pytest.mark.slow
@pytest.mark.parametrize("curve", ["bls12-377", "bn462", "bls24-318", "gmt8-544"])
def test_the_sample_of_other_presets(run, curve):
    p, _, value = known_cases(curve)[0]
    assert [hex(n) for n in p] == PRESET_PARAMETERS[curve]["g1"]
    status, out, _ = run("pairing", "--curve", curve, "--target", "xc7", "--json")
    assert (status, json.loads(out)["results"][0]["value"]) == (0, [hex(n) for n in value])


def test_standard_input_in_a_process_of_its_own():
    command = [sys.executable, "-m", "amaranth_pairing", "run", "pairing", "-", *TOY, "--json"]
    process = subprocess.run(command, input=json.dumps([GOOD]).encode("utf-16"), capture_output=True)
    assert (process.returncode, json.loads(process.stdout)["results"]) == (0, [done(VALUE)])


@pytest.mark.parametrize(("sink", "status", "lines"), [("pipe", 141, 0), ("read-only", 4, 1)])
def test_output_that_cannot_be_written(sink, status, lines):
    if sink == "pipe":
        reader, writer = os.pipe()
        os.close(reader)
    else:
        writer = os.open(os.devnull, os.O_RDONLY)
    command = [sys.executable, "-m", "amaranth_pairing", "run", "pairing", "-", *TOY]
    process = subprocess.run(command, input="{}", stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (process.returncode, len(process.stderr.splitlines())) == (status, lines)


def test_a_board(run):
    with ulx3s(get_core(curve=TOY_CURVE)) as board:
        port = ("--port", board.port, "--baud", "115200", "--timeout", "120")
        status, out, _ = run("pairing", "in.json", *TOY, *port, "--json", cases=GOOD)
    assert (status, json.loads(out)["results"]) == (0, [done(VALUE)])


@pytest.mark.large
def test_a_waveform(run, tmp_path):
    assert run("pairing", *TOY, "--vcd", "toy.vcd")[0] == 0
    waveform = (tmp_path / "toy.vcd").read_bytes()
    (tmp_path / "toy.vcd").unlink()
    last_time = int(waveform.rpartition(b"\n#")[2].split()[0])
    assert b"busy" in waveform and last_time > 10 * done(VALUE)["cycles"]


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        ((), 2, "required: OP"),
        (("weil",), 2, "unknown operation"),
        (("pairing", "--frobnicate"), 2, "unrecognized arguments"),
        (("pairing", "--core", "fast"), 2, "balanced"),
        (("pairing", "--curve", "p256"), 2, "bls12-381"),
        (("pairing", "--target", "cyclone"), 2, "ecp5"),
        (("pairing", "--engine", "vcs"), 2, "cxxrtl"),
        (("pairing", "--engine", "cxxrtl", "--port", "tty"), 2, "--engine does not go with --port"),
        (("pairing", "--baud", "9600"), 2, "--baud needs --port"),
        (("pairing", "--vcd", "in.json"), 2, "would be overwritten"),
        (("pairing", *TOY, "--vcd", "absent/a.vcd"), 2, "cannot write the waveform"),
        (("pairing", "absent.json"), 2, "cannot read absent.json"),
        (("pairing", "in.json"), 3, "in.json: expected"),
        (("pairing", *TOY, "--port", "absent"), 4, "cannot open absent"),
    ],
)
def test_a_failure_is_one_line_and_a_status(run, arguments, status, reason):
    got, out, (line,) = run(*arguments)
    assert (got, out) == (status, "")
    assert reason in line


def test_an_interruption_is_one_line(run, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr("amaranth_pairing.cli.connection.connect", interrupt)
    assert run("pairing", *TOY) == (130, "", ["amaranth-pairing: interrupted"])


def test_the_help_says_what_is_checked(run):
    status, out, _ = run("--help")
    assert status == 0 and "on their curves and in G1 or G2" in " ".join(out.split())
