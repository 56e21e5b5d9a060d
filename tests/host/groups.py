"""A driver with the group operations that runs on the integer model."""

from amaranth_pairing.cores.interface import CoreInfo, EntryInfo
from amaranth_pairing.formulas.entries.groups import group_entry_points
from amaranth_pairing.host.jobs import make_answer
from amaranth_pairing.host.operations import Operations


class ModelDriver(Operations):
    """Runs the formulas on integers, and counts a cycle a start."""

    def __init__(self, curve):
        self.curve, self.starts = curve, 0
        self.entries = {entry.name: entry for entry in group_entry_points(curve)}
        infos = tuple(
            EntryInfo(e.name, 0, dict.fromkeys(e.inputs, 0), dict.fromkeys(e.outputs, 0), e.faults, 0, 0)
            for e in self.entries.values()
        )
        self.info = CoreInfo("model", 0, curve.p, -(-curve.p.bit_length() // 32), 0, infos)
        super().__init__(self)

    def _compute(self, entry, jobs):
        for job in jobs:
            self.starts += 1
            if isinstance(job, list):
                job = make_answer(entry, *self.entries[entry.name].evaluate(self.curve.p, job), 1)
            yield job

    @property
    def cycles_spent(self):
        return self.starts

    def close(self):
        pass
