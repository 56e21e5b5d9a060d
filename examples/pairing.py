"""The pairing cores, each behind the serial port."""

import argparse
from dataclasses import replace

from amaranth_pairing.cli.design import Design, add_design_options
from amaranth_pairing.flow import Board

from ._boards import Example, Made, core_on


def _example(
    name: str, summary: str, preset: str, boards: dict[str, float], tuned: dict[str, float], seed: int = 1
) -> Example:
    def make(options: argparse.Namespace, board: Board) -> Made:
        design = Design.of(options)
        # An example that is named after a core has that one. The other has it on the boards that it lists.
        if name != preset and board.name not in boards:
            return core_on(board, design, None)
        if design.core is None and (name == preset or design.device is None):
            design = replace(design, core=preset)
        return core_on(board, design, preset)

    def add_options(parser: argparse.ArgumentParser) -> None:
        elsewhere = f" on {', '.join(boards)}; elsewhere, or with --device, the fastest that fits"
        default_core = preset if name == preset else preset + elsewhere
        add_design_options(parser, default_core=default_core, default_target="the board's")

    return Example(
        name=name, summary=summary, boards=boards, tuned=tuned, add_options=add_options, make=make, seed=seed
    )


EXAMPLES = (
    _example(
        "pairing",
        "The balanced pairing core, or on another board the fastest one that fits.",
        "balanced",
        {"ulx3s": 60, "arty_a7_100": 80, "nexys_video": 80, "kc705": 80},
        tuned={
            "ulx3s": 75,
            "arty_a7_100": 90,
            "arty_a7_35": 90,
            "orangecrab": 96,
            "icebreaker": 36,
        },
        # Routing time depends heavily on the placement, so try others when the design or the tools change.
        seed=1,
    ),
    _example(
        "lightweight",
        "The lightweight pairing core, which needs no DSP block.",
        "lightweight",
        {
            "icebreaker": 24,
            "ulx3s": 60,
            "orangecrab": 60,
            "ecpix5": 60,
            "arty_a7_35": 100,
            "tang_primer_20k": 81,
        },
        tuned={"ulx3s": 80, "orangecrab": 108, "ecpix5": 125, "arty_a7_35": 120},
        # It fills 95% of the iCEBreaker's cells, and only some seeds find a placement.
        seed=5,
    ),
    _example(
        "programmable",
        "The programmable core, which loads its curve and its microcode through the serial port.",
        "programmable",
        {"arty_z7_20": 80},
        tuned={"arty_z7_20": 100},
    ),
    _example(
        "throughput",
        "The throughput pairing core, which computes a batch at a time.",
        "throughput",
        {"vcu118": 125},
        tuned={},
    ),
)
