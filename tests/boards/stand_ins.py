"""Programs that stand in for openXC7 and Vivado. They take the documented options, and place nothing."""

import json
import shutil
import sys

from tests.signoff.fasm_chip import PART, PLL, make_database, switchbox
from tests.signoff.routed import Routed
from tests.signoff.test_audit import pll

# Each passes on what it read, so that the bitstream tells the way that it came.
_OPENXC7 = {
    "nextpnr-xilinx": """
if sys.argv[1:] == ["--version"]:
    print('"nextpnr-xilinx" -- Next Generation Place and Route (Version 0.9.0)', file=sys.stderr)
    sys.exit()
given = parse("chipdb xdc json fasm freq seed log write sdf", "timing-allow-fail")
assert "create_clock" in read(given.xdc) and "top" in json.loads(read(given.json))["modules"]
reached = os.environ["REACHED"]
# The first is the placer's estimate.
lines = [f"Info: Max frequency for clock 'clk': {f} MHz (PASS at 1.00 MHz)\\n" for f in ("999.00", reached)]
Path(given.log).write_text("".join(lines) if reached else "")
Path("options").write_text(f"{read(given.chipdb)} {given.freq} {given.seed}")
cells = json.loads(read(given.json))["modules"]["top"]["cells"]
[pll] = [name for name, cell in cells.items() if cell["type"] == "PLLE2_BASE"]
for option, canned in (("fasm", "top.fasm"), ("write", "routed.json"), ("sdf", "routed.sdf")):
    text = read(Path(given.chipdb).with_name(canned))
    Path(getattr(given, option)).write_text(text.replace('"it"', json.dumps(pll)))
""",
    "xc7frames2bit": """
given = parse("part_file part_name frm_file output_file")
assert read(given.frm_file).startswith("0x")
if reason := os.environ.get("PACKING_ERROR"):
    sys.exit(reason)
Path(given.output_file).write_text(f"{read('options')} {read(given.part_file)} {given.part_name}")
""",
}

_VIVADO = """
*options, script = sys.argv[1:]
assert options[:2] == ["-mode", "batch"] and options[-1] == "-source"
assert "write_bitstream" in read(script)
if os.environ["REACHED"]:
    Path("top.bit").write_text("from Vivado")
    print(f"Made top.bit with Vivado 2025.2; it reaches {os.environ['REACHED']} MHz")
"""

_PRELUDE = """
import argparse, json, os, sys
from pathlib import Path

def read(name):
    return Path(name).read_text()

def parse(options, flags="", positional=""):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in options.split():
        parser.add_argument(f"--{name}", required=True)
    for name in flags.split():
        parser.add_argument(f"--{name}", action="store_true")
    for name in positional.split():
        parser.add_argument(name)
    return parser.parse_args()
"""

# Vivado's commands, for a real Tcl interpreter. Each prints itself.
VIVADO_COMMANDS = """
proc note {args} { puts "> [join $args]" }
foreach name {link_design opt_design place_design phys_opt_design route_design
              report_utilization report_timing_summary set_property create_clock} {
    interp alias {} $name {} note $name
}
proc read_edif {file} { close [open $file]; note read_edif }
proc read_xdc {file} { source $file }
proc get_ports {name} { return $name }
proc get_timing_paths {check -max_paths count} { return $check }
proc get_property {name path} { return $::env($name$path) }
proc version {-short} { return 2025.2 }
proc write_bitstream {-force file} { close [open $file w]; note write_bitstream }
source [lindex $argv end]
"""


class Toolbox:
    """A PATH with only the shell's utilities and what a test installs."""

    def __init__(self, folder, monkeypatch):
        self._folder, self._monkeypatch = folder, monkeypatch
        (folder / "bin").mkdir(parents=True)
        for name in ("sh", "awk", "dirname", "mv", "rm", "sed", "tail"):
            (folder / "bin" / name).symlink_to(shutil.which(name))
        (folder / "bin" / "python3").symlink_to(sys.executable)
        self.tclsh = shutil.which("tclsh")
        monkeypatch.setenv("PATH", str(folder / "bin"))
        monkeypatch.setenv("REACHED", "91.50")

    def install(self, name, source):
        program = self._folder / "bin" / name
        program.write_text(f"#!{sys.executable} -IS\n{_PRELUDE}{source}")
        program.chmod(0o755)

    def install_openxc7(self, wire_ps=0, input_divider="HIGH_TIME[5:0]=2 LOW_TIME[5:0]=3 EDGE[0]"):
        """It "routes" a PLL for 125 / 5 * 48 / 15 MHz, and a path of 2.554 ns and a wire out of a RAM."""
        for name, source in _OPENXC7.items():
            self.install(name, source)
        design = pll(48)
        design.lines = [line for line in design.lines if "DIVCLK" not in line]
        tile = design.lines[0].rpartition(".")[0]
        design.lines += [f"{tile}.DIVCLK_DIVCLK_{feature}" for feature in input_divider.split()]
        routed = Routed()
        routed.register("last")
        routed.cell("ram", "RAMB18E1_RAMB18E1", clock="CLKARDCLK")
        routed.wire("ram.DOADO0", "last.D", wire_ps)
        routed.cells |= design.routed
        canned = {
            "top.fasm": "\n".join(design.lines),
            "routed.json": routed.netlist(),
            "routed.sdf": routed.sdf(),
        }
        for name, text in canned.items():
            (self._folder / name).write_text(text)

        family, part = self._folder / "zynq7", "xc7z020clg400-1"
        database = make_database(self._folder)
        settings = sorted(pll(48).completed(database)[PLL].keys() | {"PLLE2_ADV.DIVCLK_DIVCLK_EDGE"})
        database.folder.rename(family)
        with (family / "segbits_cmt_top_l_upper_t.db").open("a") as bits:
            for frame, name in enumerate(settings, 1):
                bits.writelines(f"T.{name}[{n}] {frame}_{n}\n" for n in range(40))
        pips = [line.partition(".")[2] for line in design.lines if "INT_L" in line]
        (family / "segbits_int_l.db").write_text("".join(f"T.{pip} 99_{n}\n" for n, pip in enumerate(pips)))
        tiles = json.loads((family / "die/tilegrid.json").read_text())
        tiles[switchbox(PLL)]["bits"] = tiles[PLL]["bits"]
        (family / "die/tilegrid.json").write_text(json.dumps(tiles))
        (family / PART).rename(family / part)
        (family / "mapping/parts.yaml").write_text(f"{part}:\n  device: xc7toy\n")
        (family / part / "part.yaml").write_text("yaml")
        (self._folder / "xc7z020clg400.bin").write_text("chipdb")
        self._monkeypatch.setenv("CHIPDB", str(self._folder))
        self._monkeypatch.setenv("PRJXRAY_DB_DIR", str(self._folder))

    def install_vivado(self):
        self.install("vivado", _VIVADO)

    def install_vivado_on_tcl(self):
        assert self.tclsh, "this test needs tclsh"
        commands = self._folder / "vivado.tcl"
        commands.write_text(VIVADO_COMMANDS)
        self.install("vivado", f"os.execv({self.tclsh!r}, ['tclsh', {str(commands)!r}, sys.argv[-1]])")
