"""Choosing an engine and starting a design on it."""

import os
from collections.abc import Callable
from pathlib import Path

from amaranth.lib import wiring

from amaranth_pairing._tools import progress
from amaranth_pairing.errors import ToolError, UsageError

from .compiled import Builder, CompiledModel, build_model
from .cxxrtl import CxxrtlBuilder
from .interpreted import InterpretedModel
from .simulation import Simulation
from .verilator import VerilatorBuilder
from .waveform import Waveform

_BUILDERS: dict[str, Callable[[], Builder]] = {"verilator": VerilatorBuilder, "cxxrtl": CxxrtlBuilder}
#: The simulation engines, fastest first.
ENGINE_NAMES = (*_BUILDERS, "amaranth")


def simulate(
    create: Callable[[], wiring.Component],
    *,
    engine: str | None = None,
    key: str | None = None,
    vcd: str | os.PathLike[str] | None = None,
) -> Simulation:
    """Start the component that `create` returns, with a clock for its `sync` domain.

    The domain's reset is never asserted. To test a reset, wrap the component in a `ResetInserter` that a port
    drives. For example::

        from amaranth import Module
        from amaranth.lib import wiring

        from amaranth_pairing.sim import simulate


        class Counter(wiring.Component):
            stride: wiring.In(8)
            count: wiring.Out(32)

            def elaborate(self, platform):
                m = Module()
                m.d.sync += self.count.eq(self.count + self.stride)
                return m


        with simulate(Counter) as sim:
            sim.set("stride", 3)
            sim.run_until("count", 3000, limit=5000)
            print(sim.cycles)  # 1000

    Parameters
    ----------
    create
        Makes the component. It is not called if `key` finds a cached model.
    engine
        One of `ENGINE_NAMES`. The default is the first of them whose tools are installed. The compiled
        engines use ``$CXX``, ``c++``, ``g++`` or ``clang++``; only g++ on Linux is tested.
    key
        Text that changes whenever the component does. Without it, the component is elaborated
        to find its model in the cache. A change of tool version builds a new model, and an interrupted or
        damaged build is never used.
    vcd
        A file for the waveform, which shows a 100 MHz clock. The compiled engines build a second model for
        it. It can show keys, so only its owner may read it. It is written as ``.NAME.*.partial`` and renamed
        when the simulation is closed, so a full disk or Ctrl-C leaves an earlier file intact. A pipe or a
        device is written directly.

    Raises
    ------
    UsageError
        The engine is unknown, or `vcd` cannot be written. A full disk raises it later in the run.
    ToolError
        A tool that the named engine needs is missing, or the build failed.
    """
    builder = _choose_builder(engine)
    # Opened first, so that a bad name fails before a long build.
    waveform = None if vcd is None else Waveform(Path(vcd))
    try:
        if builder is None:
            return Simulation("amaranth", InterpretedModel(create(), waveform), waveform)
        entry = build_model(builder, create, key, trace=waveform is not None)
        return Simulation(builder.name, CompiledModel(entry, waveform), waveform)
    except BaseException:
        if waveform is not None:
            waveform.discard()
        raise


def _choose_builder(engine: str | None) -> Builder | None:
    if engine == "amaranth":
        return None
    if engine in _BUILDERS:
        try:
            return _BUILDERS[engine]()
        except ToolError as error:
            raise ToolError(f"the {engine} engine cannot run: {error}") from None
    if engine is not None:
        raise UsageError(f"unknown engine {engine!r}; the engines are {', '.join(ENGINE_NAMES)}")
    reason = None
    for make in _BUILDERS.values():
        try:
            return make()
        except ToolError as error:
            reason = error
    progress(f"Using Amaranth's simulator, which is hundreds of times slower than the others: {reason}")
    return None
