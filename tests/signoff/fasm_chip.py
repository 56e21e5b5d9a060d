"""A made-up part, with one tile of each kind, and designs on it whose FASM is written by hand."""

import json
from dataclasses import dataclass, field

from amaranth_pairing.signoff.xray.audit import complete_fasm
from amaranth_pairing.signoff.xray.database import Database
from amaranth_pairing.signoff.xray.fasm import parse

PART = "xc7toy-1"
DSP, RAM, PLL, CLB = "DSP_R_X9Y0", "BRAM_L_X6Y0", "CMT_TOP_L_UPPER_T_X8Y0", "CLBLM_L_X2Y0"
PLL_PIN = "CMT_TOP_R_UPPER_T_PLLE2_"

_SITES = {
    DSP: ["DSP48_X0Y10", "DSP48_X0Y11"],
    RAM: ["RAMB18_X0Y8", "RAMB18_X0Y9", "RAMB36_X0Y4"],
    PLL: ["PLLE2_ADV_X0Y0"],
    CLB: ["SLICE_X8Y0", "SLICE_X9Y0"],
    "LIOB33_X0Y1": ["IOB_X0Y1", "IOB_X0Y2"],
    "LIOB33_X0Y3": ["IOB_X0Y3", "IOB_X0Y4"],
    "LIOB33_X0Y51": ["IOB_X0Y51", "IOB_X0Y52"],
    "LIOB33_SING_X0Y0": ["IOB_X0Y0"],
    "HCLK_IOI3_X1Y26": [],
}
_TIED = ["D0", "INMODE0", "INMODE2", "OPMODE6"]
_RAM_PINS = ["CLKARDCLK{}", "ENARDEN{}", "ADDRARDADDR{}3", "DIPADIP{}0", "REGCLKARDRCLK{}"]
_WIRES = {
    DSP: [f"DSP_{n}_{pin}" for n in (0, 1) for pin in ("A0", "CEP", "OPMODE0", "OPMODE4", "OPMODE5")],
    RAM: [f"BRAM_FIFO36_{pin.format(side)}" for pin in _RAM_PINS for side in "LU"]
    + [f"BRAM_FIFO36_WEA{side}{n}" for side in "LU" for n in range(4)]
    + [f"BRAM_{half}_WEA{n}" for half in ("FIFO18", "RAMB18") for n in range(4)]
    + [f"BRAM_FIFO36_{port}L15" for port in ("ADDRARDADDR", "ADDRBWRADDR")]
    + [f"BRAM_{half}_ADDR{p}TIEHIGH{n}" for half in ("FIFO18", "RAMB18") for p in "AB" for n in (0, 1)],
    CLB: ["CLBLM_M_B2"],
    PLL: [PLL_PIN + pin for pin in ("CLKIN1", "CLKFBIN", "CLKINSEL", "PWRDWN", "RST")],
}
_BITS = {
    "dsp_r": [f"DSP_{n}_{pin}.DSP_{rail}_R 26_01" for n in (0, 1) for pin in _TIED for rail in ("GND", "VCC")]
    + ["DSP48.DSP_0.AREG_0 26_13 26_37 27_11"],
    "bram_l": ["RAMB18_Y0.RSTREG_PRIORITY_A_RSTREG !27_124", "RAMB18_Y0.FIFO_MODE 27_150"],
    "bram_l.block_ram": ["RAMB18_Y0.INIT_00[000] 00_00", "RAMB18_Y0.INIT_00[001] 00_16"],
    "clblm_l": ["ON 01_33 !02_00", "OFF !01_33", "LUT[00] 00_00", "LUT[01] 00_05", "LUT[02] 03_63"],
    "cmt_top_l_upper_t": ["ALWAYS 00_00"],
    "hclk_ioi3": ["STEPDOWN 00_14"],
    "liob33": [
        f"IOB_Y{half}.{name} 00_{64 * (1 - half) + n}"
        for half in (0, 1)
        for n, name in enumerate(
            ["A_B.STEPDOWN", "A_LVTTL.IN", "A_LVCMOS18.IN", "A.IN_ONLY", "PULLTYPE.PULLUP"]
        )
    ],
}
_PACKAGE = """pin,bank,site,tile,pin_function
A1,14,IOB_X0Y0,LIOB33_SING_X0Y0,IO_25_14
A2,14,IOB_X0Y1,LIOB33_X0Y1,IO_L1N_14
A3,14,IOB_X0Y3,LIOB33_X0Y3,IO_L2N_14
A4,15,IOB_X0Y52,LIOB33_X0Y51,IO_L3P_PUDC_B_15
"""


def kind(tile):
    return tile.rpartition("_")[0]


def base(tile):
    """The address of a tile's first frame."""
    return 0x100 * (list(_SITES).index(tile) + 1)


def switchbox(tile):
    return f"INT_L_X0Y{list(_SITES).index(tile)}"


def make_database(root):
    grid = {}
    for row, (tile, sites) in enumerate(_SITES.items()):
        bits = {"CLB_IO_CLK": {"baseaddr": hex(base(tile)), "offset": 2, "words": 4}}
        grid[tile] = {"type": kind(tile), "grid_x": 1, "grid_y": row, "bits": bits}
        grid[tile]["sites"] = dict.fromkeys(sites, "")
        grid[switchbox(tile)] = {"type": "INT_L", "grid_x": 0, "grid_y": row, "sites": {}, "bits": {}}
    grid[RAM]["bits"]["BLOCK_RAM"] = {"baseaddr": "0x00800000", "offset": 10, "words": 10}
    alias = {"type": "LIOB33", "start_offset": 2, "sites": {}}
    grid["LIOB33_SING_X0Y0"]["bits"]["CLB_IO_CLK"].update(alias=alias, offset=0, words=2)
    joints = [
        {
            "tile_types": ["INT_L", kind(tile)],
            "grid_deltas": [1, 0],
            "wire_pairs": [[f"TO_{wire}", f"IN_{wire}"] for wire in wires],
        }
        for tile, wires in _WIRES.items()
    ]
    # The output of one LUT reaches the DSP block's switchbox.
    to_lut = [1, list(_SITES).index(CLB) - list(_SITES).index(DSP)]
    joints.append(
        {"tile_types": ["INT_L", kind(CLB)], "grid_deltas": to_lut, "wire_pairs": [["LUT", "OUT_B"]]}
    )
    files = {
        "mapping/parts.yaml": f"{PART}:\n  package: none\n  device: xc7toy\n",
        "mapping/devices.yaml": '"xc7toy":\n  fabric: "die"\n',
        f"{PART}/part.yaml": "",
        f"{PART}/part.json": json.dumps({"iobanks": {"14": "X1Y26"}}),
        f"{PART}/package_pins.csv": _PACKAGE,
        f"{PART}/required_features.fasm": f"{PLL}.ALWAYS\n",
        "die/tilegrid.json": json.dumps(grid),
        "die/tileconn.json": json.dumps(joints),
        "tile_type_DSP_R.json": json.dumps({"pips": {}}),
        "ppips_int_l.db": "".join(
            f"INT_L.TO_{wire}.VCC_WIRE default\n" for wires in _WIRES.values() for wire in wires
        ),
    }
    for tile, wires in _WIRES.items():
        files[f"ppips_{kind(tile).lower()}.db"] = "".join(f"T.{wire}.IN_{wire} always\n" for wire in wires)
    files["ppips_clblm_l.db"] += "T.OUT_B.CLBLM_M_B always\n"
    for name, lines in _BITS.items():
        files[f"segbits_{name}.db"] = "".join(f"T.{line}\n" for line in lines)
    for name, text in files.items():
        path = root / "toy7" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return Database(root, PART)


def cell(kind, parameters=(), inputs=(), outputs=(), **attributes):
    inputs, outputs = dict(inputs), dict(outputs)
    return {
        "type": kind,
        "parameters": {k: f"{v:b}" if isinstance(v, int) else v for k, v in dict(parameters).items()},
        "attributes": attributes,
        "port_directions": dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output"),
        "connections": inputs | outputs,
    }


@dataclass
class Design:
    """Nets 2 to 9 are signals."""

    netlist: dict = field(default_factory=lambda: {"logic": cell("X", outputs={"O": list(range(2, 10))})})
    routed: dict = field(default_factory=dict)
    lines: list = field(default_factory=list)

    def place(self, name, tile, bel):
        self.routed[name] = cell("", NEXTPNR_BEL=f"X1Y{list(_SITES).index(tile)}/{bel}")

    def add(self, prefix, features):
        self.lines += [f"{prefix}.{feature}" for feature in features.split()]

    def route(self, tile, wire, source="LOGIC_OUTS0"):
        self.lines.append(f"{switchbox(tile)}.TO_{wire}.{source}")

    def set(self, name, **parameters):
        self.netlist[name]["parameters"] |= cell("", parameters)["parameters"]

    def completed(self, database):
        return parse(complete_fasm("\n".join(self.lines), self.netlist, self.routed, database))
