"""One way to drive a design on Verilator, CXXRTL or Amaranth's own simulator. The guide is docs/driver.md.

    with simulate(core.create, key=core.cache_key) as simulation:
        simulation.set("host.start", 1)
        simulation.step()
        simulation.run_until("host.busy", 0, limit=1_000_000)

engines.py                `simulate`, which chooses an engine
simulation.py, ports.py   a running design and its ports, the same on every engine
interpreted.py            Amaranth's simulator
compiled.py               what verilator.py and cxxrtl.py share; their C++ lies beside them
waveform.py               the file of a waveform
"""

from .engines import ENGINE_NAMES, simulate
from .simulation import Simulation

__all__ = ["ENGINE_NAMES", "Simulation", "simulate"]
