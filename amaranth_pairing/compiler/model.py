"""The instruction-level model: runs encoded microcode with the machine's timing, bit for bit."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from amaranth_pairing.errors import InputError, UsageError

from .backend import Write
from .machine import HOST_WORD_BITS
from .machines import backend_for
from .program import FAULT_REGISTER, Program, Routine

# The model keeps every write, and takes some tens of microseconds for an instruction.
MAX_MODEL_STEPS = 2_000_000


@dataclass(frozen=True)
class ModelRun:
    outputs: dict[str, int]
    faults: int
    cycles: int
    writes: list[Write]


def _require_short(program: Program, start: Routine) -> None:
    steps = start.cycles // program.machine.threads
    # The pipeline of a machine with threads is followed through its idle slots too.
    if steps > MAX_MODEL_STEPS and program.machine.threads == 1:
        steps = program.count(lambda instruction: Counter(issued=1))[start].total()
    if steps > MAX_MODEL_STEPS:
        raise InputError(
            f"{start.name} runs {steps:,} instructions, and the model follows at most {MAX_MODEL_STEPS:,}"
        )


def run_model(
    program: Program, entry_name: str, operands: Mapping[str, int], *, randomness: Iterable[int] = ()
) -> ModelRun:
    """Run an entry point on the instruction-level model: the encoded words, with the machine's timing.

    `operands` has a number for each input slot, by name. `randomness` gives the values that `random`
    instructions draw. The result has `outputs` (a number for each output slot, by name), `faults` (the
    fault bits), `cycles`, and `writes`, which lists every register write.

    Raises
    ------
    InputError
        If an operand is missing or does not fit a slot, or the run is longer than 2,000,000 instructions.
        Also if the microcode breaks the machine's timing or a unit's bounds; it then names the instruction.
    UsageError
        If the program has no such entry point.
    """
    machine = program.machine
    entries = {entry.routine.name: entry for entry in program.entries}
    if (entry := entries.get(entry_name)) is None:
        raise UsageError(f"there is no entry point {entry_name!r}; the program has {', '.join(entries)}")
    _require_short(program, entry.routine)
    slots, bits = {}, machine.operand_words * HOST_WORD_BITS
    for name, slot in entry.inputs.items():
        if not 0 <= operands.get(name, -1) < 1 << bits:
            raise InputError(f"{entry_name} needs the operand {name} as an unsigned number of {bits} bits")
        slots[slot] = operands[name]

    datapath, cycle = backend_for(machine).executor(program, slots, iter(randomness)), 0
    for issue in program.issues(entry.routine):
        cycle = issue.step * machine.threads
        try:
            datapath.execute(issue)
        except InputError as error:
            place = f"cycle {cycle}, address {issue.address}, `{issue.instruction.text()}`"
            raise InputError(f"{place}: {error}") from None
    writes = datapath.finish()
    outputs = {name: slots[slot] for name, slot in entry.outputs.items()}
    return ModelRun(outputs, slots[FAULT_REGISTER], cycle, writes)
