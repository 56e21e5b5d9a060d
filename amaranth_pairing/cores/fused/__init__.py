"""Pre-add, multiply, scale and accumulate in one pipeline, with interleaved threads.

description            its options, and the widths and threads that follow from the multiplier
datapath, timing       the pipeline, and time within a slot
sequencer, microcode   a bundle a slot
registers, slots       the threads' registers, and the host's operands and results
sums, inverters        the units around the multiplier
"""
