"""The directive `register-map`: the map that the gateware and the drivers are made from."""

from collections.abc import Iterator

from docutils.nodes import Node
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from amaranth_pairing.bus.registers.register_map import ALL_REGISTERS, ONLY_ON, Field, Register


def _words(register: Register) -> str:
    last = register.address + register.words - 1
    return f"{register.address:#x}" + (f" to {last:#x}" if register.words > 1 else "")


def _bits(field: Field) -> str:
    return f"{field.offset}" + (f" to {field.offset + field.width - 1}" if field.width > 1 else "")


def markdown_lines() -> Iterator[str]:
    yield "| word | byte on AXI | name | access | contents |\n|---|---|---|---|---|"
    for register in ALL_REGISTERS:
        place = f"{_words(register)} | {4 * register.address:#x}"
        condition = f". Only on {ONLY_ON[register].cores}" if register in ONLY_ON else ""
        yield f"| {place} | `{register.name}` | {register.access} | {register.description}{condition} |"
    for fields in dict.fromkeys(register.fields for register in ALL_REGISTERS if register.fields):
        names = " and ".join(f"`{it.name}`" for it in ALL_REGISTERS if it.fields == fields)
        yield f"\n| bits of {names} | field | contents |\n|---|---|---|"
        yield from (f"| {_bits(it)} | `{it.name}` | {it.description} |" for it in fields)


class RegisterMap(SphinxDirective):
    def run(self) -> list[Node]:
        return self.parse_text_to_nodes("\n".join(markdown_lines()))


def setup(app: Sphinx) -> None:
    app.add_directive("register-map", RegisterMap)
