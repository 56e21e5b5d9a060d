"""The top level of an export for each bus: its hardware, and the names and attributes of its ports."""

from collections.abc import Iterator
from typing import NamedTuple

from amaranth.lib import wiring

from amaranth_pairing.bus import AxiArray, AxiCore, UartBridge, WishboneCore
from amaranth_pairing.bus.streams.array import check_array
from amaranth_pairing.bus.streams.multiplier import StreamedMultiplier
from amaranth_pairing.cores.interface import Core
from amaranth_pairing.cores.single import SingleMultiplier
from amaranth_pairing.errors import UsageError

from ..stages.design import Design

BUSES = ("axi", "wishbone", "uart", "none")

_WISHBONE_NAMES = {
    **{name: f"wb_{name}_i" for name in ("clk", "rst")},
    **{f"bus_{name}": f"wb_{name}_i" for name in ("adr", "sel", "cyc", "stb", "we")},
    "bus_dat_w": "wb_dat_i",
    "bus_dat_r": "wb_dat_o",
    "bus_ack": "wb_ack_o",
}
_AXI_NAMES = {"clk": "aclk", "rst": "aresetn"}
_AXI_INTERFACES = {"s_axi": "aximm", "s_axis": "axis", "m_axis": "axis"}


class TopPort(NamedTuple):
    """`inner` is the port of the Amaranth design that `wire`, an expression of this one, is joined to."""

    name: str
    width: int
    is_input: bool
    inner: str
    wire: str
    attributes: dict[str, str]


def top_kind(core: Core, bus: str, cores: int | None) -> str:
    """The bus, or what stands in its place: the `core`'s own ports, a multiplier's `streams`, an `array`."""
    if bus not in BUSES:
        raise UsageError(f"unknown bus {bus!r}; the known ones are {', '.join(BUSES)}")
    if cores is not None:
        if bus != "axi":
            raise UsageError(
                f"an array has no registers, only AXI4-Stream ports, so its bus is axi, not {bus}"
            )
        check_array(core.info, cores)
        return "array"
    if bus != "none":
        return bus
    return "streams" if isinstance(core, SingleMultiplier) else "core"


def top_component(core: Core, kind: str, divisor: int, cores: int | None) -> wiring.Component:
    if cores is not None:
        return AxiArray(core, cores)
    if kind == "streams" and isinstance(core, SingleMultiplier):
        return StreamedMultiplier(core)
    if kind == "uart":
        return UartBridge(core, divisor=divisor)
    return core.create() if kind == "core" else {"axi": AxiCore, "wishbone": WishboneCore}[kind](core)


def top_ports(design: Design, kind: str) -> Iterator[TopPort]:
    """The clock, the reset, and then the rest."""
    is_axi = kind in ("axi", "streams", "array")
    names = _AXI_NAMES if is_axi else _WISHBONE_NAMES if kind == "wishbone" else {}
    ports = [("clk", 1, True), ("rst", 1, True), *((p.name, p.width, p.is_input) for p in design.ports)]
    interfaces = [
        name for name in _AXI_INTERFACES if any(p.name.startswith(f"{name}_") for p in design.ports)
    ]
    for inner, width, is_input in ports:
        name = names.get(inner, inner)
        wire = f"!{name}" if name == "aresetn" else name
        yield TopPort(name, width, is_input, inner, wire, _for_vivado(name, interfaces) if is_axi else {})


def _for_vivado(name: str, interfaces: list[str]) -> dict[str, str]:
    """The attributes from which IP integrator infers interfaces."""
    signals = {
        "aclk": ("clock", "CLK", f"ASSOCIATED_BUSIF {':'.join(interfaces)}, ASSOCIATED_RESET aresetn"),
        "aresetn": ("reset", "RST", "POLARITY ACTIVE_LOW"),
        "irq": ("interrupt", "INTERRUPT", "SENSITIVITY LEVEL_HIGH"),
    }
    if name in signals:
        kind, logical, parameters = signals[name]
        info = f"xilinx.com:signal:{kind}:1.0 {name} {logical}"
        return {"X_INTERFACE_INFO": info, "X_INTERFACE_PARAMETER": parameters}
    interface, _, signal = name.rpartition("_")
    if interface not in interfaces:
        return {}
    info = f"xilinx.com:interface:{_AXI_INTERFACES[interface]}:1.0 {interface} {signal.upper()}"
    protocol = {"X_INTERFACE_PARAMETER": "PROTOCOL AXI4LITE"} if name == "s_axi_awaddr" else {}
    return {"X_INTERFACE_INFO": info, **protocol}
