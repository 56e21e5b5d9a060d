"""The transport to simulated RTL, straight onto the register bus."""

import os
from collections.abc import Sequence

from amaranth_pairing._cache import digest, source_digest
from amaranth_pairing.bus import RegisteredCore
from amaranth_pairing.cores.interface import Core
from amaranth_pairing.errors import ToolError
from amaranth_pairing.sim import simulate

# A push into a full queue waits for a product.
_ACCESS_CYCLES = 10_000


class SimulatedTransport:
    name = "the simulated core"

    def __init__(
        self, core: Core, *, engine: str | None = None, vcd: str | os.PathLike[str] | None = None
    ) -> None:
        key = digest("registers", core.cache_key, str(core.info.identity), source_digest("bus"))
        self._simulation = simulate(lambda: RegisteredCore(core), engine=engine, key=key, vcd=vcd)

    def read(self, address: int, count: int) -> list[int]:
        return [self._access("bus.read", address + offset) for offset in range(count)]

    def write(self, address: int, words: Sequence[int]) -> None:
        for offset, word in enumerate(words):
            self._simulation.set("bus.write_data", word)
            self._access("bus.write", address + offset)

    def pause(self, cycles: int) -> None:
        self._simulation.run_until("working", 0, limit=cycles)

    def close(self) -> None:
        self._simulation.close()

    def _access(self, strobe: str, address: int) -> int:
        simulation = self._simulation
        simulation.set("bus.address", address)
        simulation.set(strobe, 1)
        simulation.step()
        simulation.set(strobe, 0)
        if not simulation.run_until("bus.done", 1, limit=_ACCESS_CYCLES):
            raise ToolError(f"{self.name} did not answer an access to address {address:#x}")
        word = simulation.get("bus.read_data")
        simulation.step()
        return word
