"""Compiled microcode: its listing, model, pictures and stored form. See docs/compiler.md.

    program = build_core(my_entry_point, 1009, core="balanced").program
    print(program.listing(), run_model(program, "my_entry_point", {"x": 5}).outputs)

trace                    runs a formula on a field that records it; folds constants, shares equal
                         operations and drops dead ones
lower, linear, bounds    turn a trace into machine operations in the multiplier's representation, with
                         signs and small factors folded into additions, each proved to be in range
sums                     chooses by local search which sums get a register, for adders of several terms
allocate/                places values that cross a call straight in the callee's block where that is
                         safe, and the others by linear scan
schedule, schedule_loop  list scheduling, forwards and backwards in turn; modulo scheduling of loops
link, program            the one linker, and the microcode that it gives
model                    the one driver of the instruction-level models
isa, units               the instruction table, and what a unit says of itself
machine, backend         what the steps above ask of a datapath; machines/ has the three answers
image, image_*           the stored form of a program, its reader, and the migration of older ones
picture/                 drawings of a schedule
"""

from .image import Image
from .image_file import read_image
from .model import run_model
from .picture.document import draw_schedule
from .program import Program

__all__ = ["Image", "Program", "draw_schedule", "read_image", "run_model"]
