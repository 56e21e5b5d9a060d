"""The migration of images from version 1 of their format. Their words stay as they are."""

import re
from typing import cast

from amaranth_pairing.curves.montgomery import MONTGOMERY_CURVES

Machine = dict[str, int | str]

# It did not record these, and nothing in it gives them.
UNRECORDED = ("result_bound", "adder_bound")
_PRESETS_THEN = {"balanced": {"multiplier": "montgomery", "dsp_budget": 156}}


def _wide(machine: Machine) -> Machine:
    """Version 1 gave each unit's own latency, and apart from it the way through the register file."""
    own = {key: int(machine.pop(key)) for key in ("register_cycles", "product_delay", "sum_delay")}
    machine.pop("slot_bits", None)
    return {
        "multiplier_latency": int(machine["multiplier_latency"])
        + own["register_cycles"]
        + own["product_delay"],
        "adder_latency": int(machine["adder_latency"]) + own["register_cycles"] + own["sum_delay"],
        "register_bits": machine.pop("adder_wrap_width"),
    }


def _ladder(machine: Machine) -> Machine:
    """This was a datapath of its own, which had the logic unit and randomness without saying so."""
    words = int(machine["operand_words"])
    changes: Machine = {
        "adder_latency": int(machine["adder_latency"]) + 1,
        "inverter_latency": int(machine["inverter_latency"]) + 2,
        "inverter_factor": "0x1",
        "logic_latency": 2,
        "logic_interval": 1,
        "randomness_latency": 2,
        "randomness_interval": words + 1,
        "multipliers": 1,
        "adders": 1,
        "register_bits": 32 * words,
        "loadable": 0,
    }
    if "scaler_latency" in machine:
        factors = {hex(curve.p): hex(curve.a24) for curve in MONTGOMERY_CURVES}
        changes["scaler_latency"] = int(machine["scaler_latency"]) + 2
        changes["scaler_factor"] = factors[str(machine["modulus"])]
    return changes


def migrated_machine(stored: Machine) -> Machine:
    machine = dict(stored)
    if machine["datapath"] != "fused":
        machine.setdefault("opcode_bits", 4)
    if machine["datapath"] in ("wide", "polynomial", "ladder"):
        changes = _ladder(machine) if machine["datapath"] == "ladder" else _wide(machine)
        machine |= {**changes, "datapath": "wide"}
    return machine


def _with_secrets(entry: dict[str, object]) -> dict[str, object]:
    """It names none, but the toolkit's own entry points on a scalar can be told by their names."""
    takes_scalar = entry["name"] in ("g1-multiply", "g2-multiply", "gt-power")
    inputs = cast(list[tuple[str, int]], entry["inputs"])
    return {**entry, "secrets": [name for name, _ in inputs if takes_scalar and re.fullmatch(r"k\d+", name)]}


def description_of(core: object, target: object) -> dict[str, object] | None:
    """An image named only its preset. This is what that name stood for, if it now stands for another core."""
    if target is None or (options := _PRESETS_THEN.get(str(core))) is None:
        return None
    return {"name": core, "datapath": "wide", "target": target, "entries": [], **options}


def from_version_1(fields: dict[str, object]) -> dict[str, object]:
    """Only a preset's own program had a curve."""
    entries = cast(list[dict[str, object]], fields["entries"])
    return {
        **fields,
        "description": description_of(fields["core"], fields["target"]),
        "machine": migrated_machine(cast(Machine, fields["machine"])),
        "built_in": [entry["name"] for entry in entries if fields["curve"]],
        "entries": list(map(_with_secrets, entries)),
    }
