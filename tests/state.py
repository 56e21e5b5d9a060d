"""All that a design stores, for tests of what a secret leaves behind."""

from amaranth.hdl import MemoryInstance, Value


def storage(fragment, path="core"):
    """The name and the value of each flip-flop, and of each word of a memory that can be written."""
    if isinstance(fragment, MemoryInstance):
        rows = range(fragment._data.depth if fragment._write_ports else 0)
        yield from ((f"{path}[{row}]", fragment._data[row]) for row in rows)
        ports = (port for port in fragment._read_ports if port._domain != "comb")
        yield from ((f"{path}.read{n}", port._data) for n, port in enumerate(ports))
    if "sync" in fragment.statements:
        yield from (
            (f"{path}.{signal.name}", signal) for signal in fragment.statements["sync"]._lhs_signals()
        )
    for child, name, _ in fragment.subfragments:
        yield from storage(child, f"{path}.{name}")


def state_of(ctx, stored):
    return [(name, ctx.get(Value.cast(value))) for name, value in stored]


def differences(one, other):
    return {name for (name, x), (_, y) in zip(one, other, strict=True) if x != y}
