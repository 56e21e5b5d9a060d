"""Small routed designs, in the two files that nextpnr writes."""

import itertools
import json
import re

from amaranth_pairing.signoff.paths import critical_path


def _escaped(name):
    return re.sub(r"([\\$\[\]:])", r"\\\1", name)


def _delay(ps):
    return f"({ps // 2}:{ps * 3 // 4}:{ps})"


class Routed:
    """Every cell's clock comes from one buffer. A pin is spelled "cell.pin"."""

    def __init__(self, buffer="BUFGCTRL"):
        self.cells, self.wires, self.arcs, self.names = {}, [], {}, {}
        self._bits = itertools.count(2)
        self.cell("clock", buffer)

    def cell(self, name, kind, *, clock=None, skew=0, attributes=(), **parameters):
        spelled = {
            key: f"{value:b}" if isinstance(value, int) else value for key, value in parameters.items()
        }
        self.cells[name] = {
            "type": kind,
            "parameters": spelled,
            "attributes": dict(attributes),
            "port_directions": {},
            "connections": {},
        }
        self.arcs[name] = []
        if clock:
            self.wire("clock.O", f"{name}.{clock}", 1000 + skew)

    def path(self, name, source, sink, ps):
        self.arcs[name].append(f"(IOPATH {source} {sink} {_delay(ps)} {_delay(ps - 10)})")

    def register(self, name, kind="SLICE_FFX", clock="CK", skew=0):
        """350 ps from the clock, and 100 to set up."""
        self.cell(name, kind, clock=clock, skew=skew)
        self.path(name, clock, "Q", 350)
        for edge in ("posedge", "negedge"):
            self.arcs[name].append(f"(SETUPHOLD ({edge} D) (posedge {clock}) {_delay(100)} {_delay(900)})")

    def wire(self, driver, sink, ps=0, name=None):
        (first, output), (second, pin) = driver.rsplit(".", 1), sink.rsplit(".", 1)
        bits = self.cells[first]["connections"].setdefault(output, [next(self._bits)])
        self.cells[second]["connections"][pin] = bits
        self.cells[first]["port_directions"][output] = "output"
        self.cells[second]["port_directions"][pin] = "input"
        self.names[name or f"$made up {bits}"] = {"bits": bits}
        ends = f"{_escaped(first)}/{output} {_escaped(second)}/{pin}"
        self.wires.append(f"(INTERCONNECT {ends} {_delay(ps)} {_delay(ps)})")

    def netlist(self):
        return json.dumps({"modules": {"top": {"cells": self.cells, "netnames": self.names}}})

    def sdf(self):
        lines = ["(DELAYFILE", "(TIMESCALE 1ps)"]
        for name, entries in {"": self.wires, **self.arcs}.items():
            lines += ["(CELL", f"  (INSTANCE {_escaped(name)})", *(f"    {it}" for it in entries), ")"]
        return "\n".join([*lines, ")"])

    def longest(self, folder, delays):
        (folder / "routed.json").write_text(self.netlist())
        (folder / "routed.sdf").write_text(self.sdf())
        return critical_path(folder / "routed.json", folder / "routed.sdf", delays)
