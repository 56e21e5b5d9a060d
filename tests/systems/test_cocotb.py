"""The exported Verilog under Icarus, driven by bus models and a SoC that others wrote."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner

from tests.systems.common import ROOT, code_on

pytestmark = pytest.mark.icarus


def run_bench(bench, sources, top, export, folder, monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    runner = get_runner("icarus")
    runner.build(sources=sources, hdl_toplevel=top, build_dir=folder, timescale=("1ns", "1ps"))
    results = runner.test(f"tests.systems.{bench}", top, test_dir=folder, extra_env={"EXPORT": str(export)})
    written = len(
        re.findall(r"^@(?:cocotb\.)?test", Path(__file__).with_name(f"{bench}.py").read_text(), re.M)
    )
    assert get_results(results) == (written, 0)


def test_axi(axi_export, tmp_path, monkeypatch):
    run_bench("bench_axi", [axi_export / "pairing.v"], "pairing", axi_export, tmp_path, monkeypatch)


def test_wishbone(wishbone_export, tmp_path, monkeypatch):
    sources = [wishbone_export / "pairing.v"]
    run_bench("bench_wishbone", sources, "pairing", wishbone_export, tmp_path, monkeypatch)


@pytest.mark.large
def test_the_manuals_litex_soc(wishbone_export, tmp_path, monkeypatch):
    shutil.copytree(wishbone_export, tmp_path / "gateware")
    (tmp_path / "example.py").write_text(code_on("export.md", "LiteX", "py"))
    script, environment = Path(__file__).with_name("litex_soc.py"), os.environ | {"PYTHONPATH": str(tmp_path)}
    sources = subprocess.check_output(
        [sys.executable, "-P", script], cwd=tmp_path, env=environment, text=True
    )
    assert "#define PAIRING_BASE 0x90000000" in (tmp_path / "mem.h").read_text()
    both = ["cc", "-Werror", "-fsyntax-only", "-include", "mem.h", "gateware/pairing.c"]
    subprocess.run(both, cwd=tmp_path, check=True)
    run_bench("bench_litex", sources.splitlines(), "soc", wishbone_export, tmp_path, monkeypatch)
