# amaranth: UnusedElaboratable=no
"""A Xilinx build, from the netlist on. Stand-ins take the place of openXC7 and Vivado."""

import dataclasses
import json
import os
import re
import subprocess
from collections import Counter

import pytest

from amaranth_pairing import InputError, ToolError, UsageError
from amaranth_pairing.boards import get_board
from amaranth_pairing.cores import get_core
from amaranth_pairing.flow import BoardTop, Resources, build_bitstream
from tests.boards.stand_ins import Toolbox

FILES = [".generated", "check.pyz", "openxc7.sh", "top.edif", "top.json", "top.xdc", "vivado.tcl"]
THROUGH_OPENXC7 = "chipdb 80 7 yaml xc7z020clg400-1"


@pytest.fixture(autouse=True)
def tools(tmp_path, monkeypatch):
    return Toolbox(tmp_path / "the $tools' folder", monkeypatch)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "-a [folder] $of; 'mine'" / "design.bit"


@pytest.fixture
def build(tiny_top, path):
    def build(board=None, **options):
        return build_bitstream(tiny_top(board or get_board("arty_z7_20"), 80), path, seed=7, **options)

    return build


def test_without_a_placer_the_build_ends_with_the_handover(build, path):
    path.parent.mkdir()
    path.write_text("stale")
    built = build()
    assert (built.path, built.fmax_mhz, built.handover) == (None, None, path.parent / "design")
    assert os.listdir(path.parent) == ["design"]
    assert sorted(os.listdir(built.handover)) == FILES
    for file in built.handover.iterdir():
        assert not re.search(r"/share/|/home/|/tmp/|\.(v|cc|py):\d|Yosys \d", file.read_text("latin-1")), (
            file.name
        )

    top = json.loads((built.handover / "top.json").read_text())["modules"]["top"]
    kinds = Counter(cell["type"] for cell in top["cells"].values())
    assert [kinds[kind] for kind in ("PS7", "PLLE2_BASE", "BUFG", "IBUF", "OBUFT")] == [1, 1, 1, 2, 2]
    assert kinds["FDRE"] + kinds["FDSE"] == built.used.ffs == 64 + 3
    assert sum("ASYNC_REG" in cell["attributes"] for cell in top["cells"].values()) == 3
    assert not any(kind.startswith("$") for kind in kinds)
    edif = (built.handover / "top.edif").read_text()
    assert Counter(re.findall(r"cellRef (\w+)", edif)) == kinds + Counter(["GND", "VCC", "top"])
    constrained = re.findall(r"LOC \w+ \[get_ports (\w+)\]", (built.handover / "top.xdc").read_text())
    assert sorted(constrained) == sorted(top["ports"])


def test_the_script_finishes_the_job_from_any_folder(build, tools, tmp_path):
    folder = build().handover.rename(tmp_path / "moved $elsewhere")
    tools.install_openxc7()
    subprocess.run(["sh", f"{folder.name}/openxc7.sh"], cwd=tmp_path, check=True)
    assert (folder / "top.bit").read_text() == THROUGH_OPENXC7

    missed = subprocess.run(["sh", folder / "openxc7.sh"], env=os.environ | {"REACHED": "8.00"})
    assert missed.returncode == 1 and (folder / "top.bit").read_text() == THROUGH_OPENXC7


def test_the_installed_toolchain_makes_the_bitstream(build, tiny_top, tools, path):
    tools.install_vivado()
    built = build()
    assert (path.read_text(), built.fmax_mhz, built.tools["Vivado"]) == ("from Vivado", 91.5, "2025.2")

    tools.install_openxc7()
    built = build()
    assert (path.read_text(), built.fmax_mhz) == (THROUGH_OPENXC7, 91.5)
    assert (built.path, built.tools["nextpnr-xilinx"]) == (path, "0.9.0")

    assert build(toolchain="vivado").path.read_text() == "from Vivado"
    assert build(toolchain="none").path is None
    assert path.read_text() == "from Vivado", "it is this very design's"
    build_bitstream(tiny_top(get_board("arty_z7_20"), 80), path, seed=8, toolchain="none")
    assert list(path.parent.rglob("*.bit")) == []


def test_a_failed_build_leaves_the_earlier_one_whole(build, tiny_top, tools, path, monkeypatch):
    def contents():
        return {file: file.read_bytes() for file in path.parent.rglob("*") if file.is_file()}

    tools.install_openxc7()
    build()
    before = contents()
    monkeypatch.setenv("REACHED", "79.99")
    with pytest.raises(ToolError, match=r"reports are in .*failed"):
        build_bitstream(tiny_top(get_board("arty_z7_20"), 80), path, seed=8)
    assert contents() == before and path in before


@pytest.mark.parametrize(
    ("toolchain", "variable", "value", "reason"),
    [
        ("openxc7", "REACHED", "79.99", "reaches 79.99 MHz, not 80, so no bitstream was made"),
        ("openxc7", "REACHED", "", "timed no clock"),
        ("openxc7", "CHIPDB", "", "set CHIPDB to .* xc7z020clg400.bin"),
        ("openxc7", "PRJXRAY_DB_DIR", "", "set PRJXRAY_DB_DIR to .* zynq7/xc7z020clg400-1/part.yaml"),
        ("openxc7", "PACKING_ERROR", "an unknown frame", "an unknown frame"),
        ("vivado", "REACHED", "", "vivado ended without a bitstream"),
    ],
)
def test_a_failure_leaves_the_netlist_and_no_bitstream(
    toolchain, variable, value, reason, build, tools, path, monkeypatch
):
    getattr(tools, f"install_{toolchain}")()
    monkeypatch.setenv(variable, value)
    with pytest.raises(ToolError, match=reason):
        build()
    assert list(path.parent.rglob("*.bit")) == []
    assert set(FILES) <= set(os.listdir(path.with_suffix("")))


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ({"wire_ps": 10_446}, "reaches 76.92 MHz, not 80, so no bitstream"),
        ({"input_divider": "HIGH_TIME[5:0]=2 LOW_TIME[5:0]=2"}, "PLLE2_BASE .*DIVCLK"),
    ],
)
def test_what_openxc7_leaves_out_stops_its_script(fault, reason, build, tools, path):
    tools.install_openxc7(**fault)
    with pytest.raises(ToolError, match=reason):
        build()
    assert list(path.parent.rglob("*.bit")) == []


def test_a_toolchain_that_cannot_serve_is_refused_first(build, tools, path):
    tools.install("nextpnr-xilinx", "")
    with pytest.raises(ToolError, match="openxc7 toolchain needs xc7frames2bit on the PATH"):
        build(toolchain="openxc7")
    with pytest.raises(ToolError, match=r"nextpnr-himbaechel-xilinx .* run `amaranth-pairing setup xc7`"):
        build(toolchain="nextpnr")
    with pytest.raises(UsageError, match="is openxc7, vivado or none, not 'nextpnr'"):
        build(get_board("kc705"), toolchain="nextpnr")
    with pytest.raises(UsageError, match="is vivado or none, not 'openxc7'"):
        build(get_board("vcu118"), toolchain="openxc7")
    assert not path.parent.exists()


def test_a_design_that_is_too_big_is_not_handed_over(build, path):
    board = get_board("arty_z7_20")
    small = dataclasses.replace(board.device, capacity=Resources(luts=1000, ffs=50, dsps=1, brams=1))
    with pytest.raises(InputError, match=r"needs 67 flip-flops of 50$"):
        build(dataclasses.replace(board, device=small))
    assert not path.parent.exists()


def test_a_users_files_and_edits_are_kept(build, path):
    folder = path.with_suffix("")
    folder.mkdir(parents=True)
    (folder / "top.bit").write_text("mine")
    with pytest.raises(InputError, match="is not from a build"):
        build()

    (folder / "top.bit").unlink()
    build()
    (folder / "notes.txt").write_text("mine")
    build()
    with (folder / "top.xdc").open("a") as file:
        file.write("# mine")
    with pytest.raises(InputError, match=r"top\.xdc. has been edited"):
        build()
    assert (folder / "top.xdc").read_text().endswith("mine") and (folder / "notes.txt").read_text() == "mine"


@pytest.mark.slow
def test_the_vivado_script_in_a_tcl_interpreter(build, tools, path, monkeypatch):
    tools.install_vivado_on_tcl()
    monkeypatch.setenv("SLACK-setup", "2.500")
    monkeypatch.setenv("SLACK-hold", "0.050")
    built = build()
    assert (built.path, built.fmax_mhz) == (path, 100)  # 12.5 ns, less the slack
    log = built.logs["routing"].read_text()
    assert (
        "link_design -top top -part xc7z020clg400-1\n" in log and "set_property LOC H16 clk125_0__io" in log
    )
    steps = "read_edif link_design create_clock opt_design place_design route_design write_bitstream".split()  # noqa: SIM905
    assert [name for name in re.findall(r"^> (\w+)", log, re.M) if name in steps] == steps

    for check, slack, reason in [
        ("-hold", "-0.010", "misses a hold time"),
        ("-setup", "-7.500", "reaches 50.00 MHz, not 80"),
        ("-setup", "", "timed no clock"),
    ]:
        monkeypatch.setenv(f"SLACK{check}", slack)
        with pytest.raises(ToolError, match=reason):
            build()
        assert path.exists()


@pytest.mark.slow
def test_a_core_is_handed_over_with_its_block_ram(path):
    top = BoardTop(get_board("arty_a7_35"), get_core("lightweight", target="xc7"), mhz=80)
    built = build_bitstream(top, path, toolchain="none")
    edif = (built.handover / "top.edif").read_text()
    rams = re.findall(r"cellRef RAMB(18|36)E1.*?SRVAL_A \((?:integer|string .(\d+))", edif, re.DOTALL)
    assert sum(int(size) // 18 for size, _ in rams) == built.used.brams > 0
    assert set(rams) <= {("18", ""), ("36", "36")}  # EDIF has integers for values of up to 32 bits.
    assert re.search(r"INIT_00 \(string .256'h0*[1-9a-f]", edif), "the microcode is missing"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["arty_a7_35", "arty_a7_100", "kc705", "vcu118"])
def test_the_other_boards_are_handed_over(name, build):
    folder = build(get_board(name)).handover
    assert (folder / "openxc7.sh").exists() == (name != "vcu118")
    assert f"cellRef {'MMCME4' if name == 'vcu118' else 'PLLE2'}_BASE" in (folder / "top.edif").read_text()
