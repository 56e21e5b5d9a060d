"""A core's register map and entry points, as the JSON of an export."""

from dataclasses import asdict

from amaranth_pairing.bus.registers import commands
from amaranth_pairing.bus.registers import register_map as regs
from amaranth_pairing.cores.interface import MAX_OPERAND_WORDS, WORD_BITS, CoreInfo

FORMAT, FORMAT_VERSION = "amaranth-pairing register map", 1
WORD_BYTES = WORD_BITS // 8


def describe_map(info: CoreInfo) -> dict[str, object]:
    """Offsets and sizes are in bytes. Numbers that may exceed 32 bits are hex strings."""
    return {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "map_version": regs.MAP_VERSION,
        "core": info.name,
        "identity": f"{info.identity:#018x}",
        "modulus": hex(info.modulus),
        "size": WORD_BYTES << regs.ADDRESS_BITS,
        "lanes": info.lanes,
        "operand_words": info.operand_words,
        "slot_stride": WORD_BYTES * MAX_OPERAND_WORDS,
        "registers": [
            {
                "name": register.name,
                "offset": WORD_BYTES * register.address,
                "size": WORD_BYTES * register.words,
                "access": register.access,
                "description": register.description,
                "fields": [asdict(field) for field in register.fields],
            }
            for register in regs.register_map(info)
        ],
        "command": [asdict(field) for field in (commands.ADDRESS, commands.COUNT, commands.OPERATION)],
        "entries": [
            {
                "name": entry.name,
                "number": entry.number,
                "operand_slots": entry.inputs,
                "secret_operands": list(entry.secrets),
                "result_slots": entry.outputs,
                "faults": list(entry.faults),
                "compiled_cycles": entry.cycles,
                "random_words": entry.random_words,
                "resident": entry.resident,
            }
            for entry in info.entries
        ],
    }
