"""The example `litex_bls`: its firmware's parts on this machine, and the whole SoC in simulation."""

import ctypes
import hashlib
import os
import re
import subprocess
import sys

import pytest

from tests.systems.c_driver import STRICT
from tests.systems.common import ROOT

FIRMWARE = ROOT / "examples/firmware"


def run_example(folder, *options, **environment):
    command = [sys.executable, "-m", "examples", "litex_bls", "-o", str(folder), *options]
    return subprocess.run(command, cwd=ROOT, env=os.environ | environment, text=True, capture_output=True)


def test_its_sha256(tmp_path):
    subprocess.run([*STRICT, "-shared", "-fPIC", FIRMWARE / "sha256.c", "-o", tmp_path / "t.so"], check=True)
    library, state, digest = (
        ctypes.CDLL(str(tmp_path / "t.so")),
        (ctypes.c_uint64 * 13)(),
        (ctypes.c_char * 32)(),
    )
    for length in range(200):
        data = bytes(range(255, 255 - length, -1))
        library.sha256_begin(state)
        for part in (data[: length // 3], data[length // 3 :]):
            library.sha256_add(state, part, ctypes.c_size_t(len(part)))
        library.sha256_end(state, digest)
        assert digest.raw == hashlib.sha256(data).digest()


def test_a_missing_compiler_is_named(tmp_path):
    done = run_example(tmp_path / "out", PATH=str(tmp_path))
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout, "install gcc-riscv64-unknown-elf" in line) == (4, "", True)
    assert not (tmp_path / "out").exists()


def test_the_starter_files_replace_no_work(tmp_path):
    (tmp_path / "board.c").write_text("mine")
    done = run_example(tmp_path, "--starter")
    assert (done.returncode, "board.c' is in the way" in done.stderr) == (2, True)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("board.c", "mine")]


@pytest.mark.parametrize("name", ["main.c", "soc.py"])
def test_the_example_is_the_tutorials_result(name):
    page = (ROOT / "docs/tutorials/soc.md").read_text("utf-8")
    [text] = re.findall(rf"`{name}`:\n\n```\w+\n(.*?)```", page, re.S)
    assert (FIRMWARE / name).read_text("utf-8").endswith(text)


@pytest.mark.slow
@pytest.mark.verilator
def test_the_firmware_checks_a_signature(tmp_path):
    done = run_example(tmp_path / "a folder")
    assert done.returncode == 0, done.stderr
    verdicts = re.findall(r"^(.*?)  +(\w+), as the signature (.*); (\d+) cycles, (\d+) of", done.stdout, re.M)
    assert [verdict[:3] for verdict in verdicts] == [
        ("genuine", "accepted", "is valid"),
        ("forged", "rejected", "is invalid"),
        ("damaged", "rejected", "is outside G2"),
    ]
    assert all(int(whole) > int(on_core) > 0 for *_, whole, on_core in verdicts)
