"""The audit and the frames with the real nextpnr, database and packer."""

import json
import random
import re

import pytest

from amaranth_pairing._tools import find_tool, find_yosys
from amaranth_pairing.errors import ToolError
from amaranth_pairing.signoff.netlist import read_cells, setting, top_of
from amaranth_pairing.signoff.xray.audit import complete_fasm
from amaranth_pairing.signoff.xray.database import Database
from amaranth_pairing.signoff.xray.fasm import parse
from amaranth_pairing.signoff.xray.frames import BITREAD_OPTIONS, assemble, compare, frames_text
from amaranth_pairing.signoff.xray.prepare import prepare_netlist

pytestmark = pytest.mark.slow

PART = "xc7a35tcsg324-1"
PINS = {"oscillator": "E3", "i": "A9", "o": "D10"}


@pytest.fixture(scope="module")
def database():
    return Database(find_tool("bitread").share / "prjxray/database", PART)


@pytest.fixture(scope="module")
def probe(request, tmp_path_factory):
    """The FASM, the netlist and the routed cells of `audit_probe.v`."""
    folder = tmp_path_factory.mktemp("probe")
    (folder / "top.v").write_text(request.path.with_name("audit_probe.v").read_text())
    script = "read_verilog top.v; synth_xilinx -flatten -noclkbuf -top top; write_json top.json"
    find_yosys().run("-q", "-p", script, cwd=folder)
    netlist = json.loads((folder / "top.json").read_text())
    cells = top_of(netlist["modules"])["cells"]
    prepare_netlist(cells)
    (folder / "top.json").write_text(json.dumps(netlist))
    (folder / "top.xdc").write_text(
        "".join(
            f"set_property {rule} [get_ports {port}]\n"
            for port, pin in PINS.items()
            for rule in (f"LOC {pin}", "IOSTANDARD LVCMOS33")
        )
    )
    nextpnr = find_tool("nextpnr-himbaechel-xilinx")
    chip = nextpnr.share / "nextpnr/himbaechel/xilinx/chipdb-xc7a50t.bin"
    options = "--json top.json -o xdc=top.xdc -o fasm=top.fasm --write routed.json --timing-allow-fail"
    nextpnr.run("--device", PART, "--chipdb", str(chip), *options.split(), cwd=folder)
    return (folder / "top.fasm").read_text(), cells, read_cells(folder / "routed.json")


def read_back(database, bitstream, folder, *options):
    dump = folder / "dump"
    find_tool("bitread").run(
        "--part_file", str(database.part_file), *options, "-o", str(dump), str(bitstream)
    )
    return dump.read_text()


def test_the_probe_comes_back_from_its_bitstream(database, probe, tmp_path):
    frames = assemble(complete_fasm(*probe, database), database)
    (tmp_path / "top.frames").write_text(frames_text(frames))
    files = ["--part_file", str(database.part_file), "--frm_file", "top.frames", "--output_file", "top.bit"]
    find_tool("xc7frames2bit").run("--part_name", PART, *files, cwd=tmp_path)
    dump = read_back(database, tmp_path / "top.bit", tmp_path, *BITREAD_OPTIONS)
    compare(frames, dump)
    with pytest.raises(ToolError, match="has a stray"):
        compare(assemble(probe[0], database), dump)


def test_the_probe_has_what_it_is_meant_to(probe):
    cells = probe[1].values()
    rams = [c for c in cells if "RAMB" in c["type"]]
    widths = {(c["type"], max(setting(c, f"WRITE_WIDTH_{port}") for port in "AB")) for c in rams}
    whole, half = ("RAMB36E1", (1, 4, 9, 18, 36, 72)), ("RAMB18E1", (9, 18, 36))
    assert widths == {(kind, width) for kind, sizes in (whole, half) for width in sizes}
    assert sum(c["type"] == "SRLC32E" for c in cells) >= 2
    assert any(isinstance(c["connections"].get("PCIN", ["0"])[0], int) for c in cells)
    assert any(c["parameters"].get("USE_DPORT") == "TRUE" for c in cells)


def test_a_dropped_feature_is_refused_or_restored(database, probe):
    fasm, netlist, routed = probe
    completed = complete_fasm(fasm, netlist, routed, database)
    assert parse(complete_fasm(completed, netlist, routed, database)) == parse(completed)
    lines = completed.splitlines()
    own = [line for line in lines if re.match(r"\w+\.(DSP48\.|DSP_._\w+\.DSP_GND|RAMB|PLLE2_ADV)", line)]
    # These have no effect on the probe, and the width 1 is what blank bits mean.
    own = [line for line in own if not re.search(r"ZINV_RSTREG|Y.\.\w+_WIDTH_._1$", line)]
    for dropped in random.Random(1).sample(own, 20):
        try:
            again = complete_fasm("\n".join(set(lines) - {dropped}), netlist, routed, database)
        except ToolError:
            continue
        assert parse(again) == parse(completed), dropped


def test_the_features_of_a_harness_give_the_bits_that_vivado_wrote(database, tmp_path):
    harness = database.folder / "harness/arty-a7/swbut"
    features = json.loads((harness / "design.json").read_text())["required_features"]
    pudc_b = "LIOB33_X0Y43.IOB_Y0."
    frames = assemble("\n".join(features), database)
    assert any(feature.startswith(pudc_b) for feature in features)
    assert assemble("\n".join(f for f in features if not f.startswith(pudc_b)), database) == frames
    dump = read_back(database, harness / "design.bit", tmp_path, "-z", "-y")
    vivado = {}
    for address, word, bit in re.findall(r"bit_(\w{8})_(\d+)_(\d+)", dump):
        vivado[int(address, 16)] = vivado.get(int(address, 16), 0) | 1 << 32 * int(word) + int(bit)
    # The bitstream has some logic too, which the features leave out.
    assert sum(frame.bit_count() for frame in frames.values()) > 400
    assert all(frame & ~vivado.get(address, 0) == 0 for address, frame in frames.items())
    compare(vivado, read_back(database, harness / "design.bit", tmp_path, *BITREAD_OPTIONS))
