"""A running design, the same on every engine."""

import sys
from collections.abc import Iterable
from typing import Protocol, Self

from amaranth_pairing.errors import UsageError

from .ports import Port
from .waveform import Waveform

# A compiled model hands control back this often, so that Ctrl-C works.
_CYCLES_A_CALL = 10_000


class Model(Protocol):
    """What an engine provides. Values are bit patterns, never negative."""

    @property
    def ports(self) -> Iterable[Port]: ...

    def set(self, port: Port, bits: int) -> None: ...

    def get(self, port: Port) -> int: ...

    def run(self, limit: int, port: Port | None, bits: int) -> int:
        """Run `limit` cycles, or fewer if `port` shows `bits` first. Return how many."""
        ...

    def close(self) -> None: ...


class Simulation:
    """A design under a clock that runs only when asked. `simulate` makes one. It is a context manager.

    Ports are named by their paths, as in ``"i.payload"``. On the compiled engines `step` and `run_until` loop
    in C++, so one long call is far faster than many short ones.

    Attributes
    ----------
    engine : str
        The engine in use.
    cycles : int
        The clock edges so far.
    """

    def __init__(self, engine: str, model: Model, waveform: Waveform | None = None) -> None:
        self.engine = engine
        self.cycles = 0
        self._model: Model | None = model
        self._waveform = waveform
        self._ports = {port.name: port for port in model.ports}
        for port in self._ports.values():
            if port.is_input:
                self.set(port.name, port.init)

    def set(self, name: str, value: int) -> None:
        """Drive an input until it is set again. A value that does not fit raises `UsageError`."""
        port = self._port(name)
        if not port.is_input:
            raise UsageError(f"port {name!r} is an output")
        self._running.set(port, _to_bits(port, value))

    def get(self, name: str) -> int:
        """A port's value after the last clock edge, with the inputs as they now are."""
        port = self._port(name)
        bits = self._running.get(port)
        return bits - (bits >> port.width - 1 << port.width) if port.signed else bits

    def step(self, cycles: int = 1) -> None:
        """Run the clock."""
        self._run(cycles, None, 0)

    def run_until(self, name: str, value: int, *, limit: int) -> bool:
        """Run until the port has this value, for at most `limit` cycles. Return whether it has."""
        port = self._port(name)
        bits = _to_bits(port, value)
        self._run(limit, port, bits)
        return self._running.get(port) == bits

    def close(self) -> None:
        """Free the model and finish the waveform. One that Ctrl-C has cut short is dropped."""
        model, self._model = self._model, None
        if model is None:
            return
        try:
            model.close()
            if self._waveform is not None and not isinstance(sys.exception(), KeyboardInterrupt):
                self._waveform.finish()
        finally:
            if self._waveform is not None:
                self._waveform.discard()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def _running(self) -> Model:
        if self._model is None:
            raise UsageError("the simulation is closed")
        if self._waveform is not None:
            self._waveform.check()
        return self._model

    def _port(self, name: str) -> Port:
        if name not in self._ports:
            raise UsageError(f"the design has no port {name!r}; it has {', '.join(self._ports)}")
        return self._ports[name]

    def _run(self, limit: int, port: Port | None, bits: int) -> None:
        if limit < 0:
            raise UsageError(f"a number of cycles cannot be negative, as {limit} is")
        while limit:
            asked = min(limit, _CYCLES_A_CALL)
            done = self._running.run(asked, port, bits)
            self.cycles += done
            limit = limit - done if done == asked else 0


def _to_bits(port: Port, value: int) -> int:
    least = -(1 << port.width - 1) if port.signed else 0
    if not least <= value < least + (1 << port.width):
        raise UsageError(f"{value:#x} does not fit the {port.width}-bit port {port.name!r}")
    return value & (1 << port.width) - 1
