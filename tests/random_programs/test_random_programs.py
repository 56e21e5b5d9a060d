"""Python's integers, the integer model, the instruction-level model and the RTL agree on random programs.

A seed picks the program, the machine's parameters and the modulus: from 3 to 2^521 - 1, composites included,
as far as the machine allows. Operands are random, at the edges of the field, and out of range. On the RTL,
moduli have up to 80 bits, and each register write must also be the model's, in the model's cycle.

`-m slow` adds more seeds, and `-k throughput` picks a machine. A failure's id names the machine and the seed.
With those, `machines.random_core` gives the core again (`test_on_the_rtl` also passes it a size), and
`core.program.listing()` its microcode.
"""

import itertools

import pytest

from amaranth_pairing.compiler import run_model
from tests.cores.lock_step import run_on_rtl
from tests.random_programs.generator import INPUTS
from tests.random_programs.machines import MACHINE_NAMES, random_core


def seeds(total, quick, few_dsp):
    """All but the first `quick` are slow, or `few_dsp` on the machines that take long."""

    def is_slow(machine, seed):
        return seed >= (few_dsp if machine.startswith(("few-dsp", "any-")) else quick)

    cases = [
        pytest.param(machine, seed, marks=[pytest.mark.slow] * is_slow(machine, seed))
        for machine, seed in itertools.product(MACHINE_NAMES, range(total))
    ]
    return pytest.mark.parametrize(("machine", "seed"), cases)


@seeds(total=50, quick=2, few_dsp=1)
def test_on_the_models(machine, seed):
    core, program = random_core(machine, seed)
    for operands in program.cases(32 * core.info.operand_words):
        expected = program.on_integers(operands)
        assert program.entry_point.evaluate(program.modulus, operands) == expected
        run = run_model(
            core.program, "f", dict(zip(INPUTS, operands, strict=True)), randomness=itertools.count(1)
        )
        assert (list(run.outputs.values()), run.faults) == expected


@seeds(total=4, quick=1, few_dsp=0)
def test_on_the_rtl(machine, seed):
    """Narrow and short, for the sake of Amaranth's simulator."""
    size = {"max_bits": 80, "steps": 10, "depth": 2} if seed else {"max_bits": 35, "steps": 4, "depth": 1}
    core, program = random_core(machine, seed, **size)
    cases = program.cases(32 * core.info.operand_words)[: 3 if seed else 2]
    assert run_on_rtl(core, cases) == [program.on_integers(operands) for operands in cases]
