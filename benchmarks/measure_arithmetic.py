"""Synthesise the arithmetic units, and rewrite the table in docs/arithmetic.md."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from amaranth.build import Platform
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring

from amaranth_pairing import arithmetic as lib
from amaranth_pairing._files import replace_file
from amaranth_pairing.curves import get_curve
from amaranth_pairing.flow import report

PAGE = Path(__file__).parents[1] / "docs/arithmetic.md"
START, END = "<!-- measure_arithmetic.py writes from here -->", "<!-- to here -->"


class Unit(Protocol):
    @property
    def latency(self) -> int: ...

    @property
    def interval(self) -> int: ...

    def create(self) -> wiring.Component: ...


class _RegisteredProduct(wiring.Component):
    a: Signal
    b: Signal
    value: Signal

    def __init__(self, width: int) -> None:
        super().__init__({"a": wiring.In(width), "b": wiring.In(width), "value": wiring.Out(2 * width)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        a, b = Signal.like(self.a, reset_less=True), Signal.like(self.b, reset_less=True)
        m.d.sync += [a.eq(self.a), b.eq(self.b), self.value.eq(a * b)]
        return m


@dataclass(frozen=True)
class PlainProduct:
    """`a * b` between registers, left to Yosys."""

    width: int
    latency: int = 2
    interval: int = 1

    def create(self) -> wiring.Component:
        return _RegisteredProduct(self.width)


@dataclass(frozen=True)
class Row:
    unit: str
    operands: str
    config: Unit
    paper: str = ""
    target: str = "xc7"

    @property
    def start(self) -> str:
        """The cells that need no synthesis."""
        return f"| {self.unit} | {self.operands} | {self.config.latency} | {self.config.interval} |"


def rows() -> list[Row]:
    xc7, xcup = lib.get_target("xc7").tile, lib.get_target("xcup").tile
    bls12_381, bn254n, bn258 = (get_curve(name).p for name in ("bls12-381", "bn254n", "bn258"))
    curve448, secp256k1 = 2**448 - 2**224 - 1, 2**256 - 2**32 - 977
    four_terms = lib.TermAdder(modulus=bls12_381, terms=4, gain=lib.Gain(7, 5), wrap_width=382)

    def row(
        kind: Callable[..., Unit], operands: str, paper: str = "", target: str = "xc7", **options: object
    ) -> Row:
        given = {"tile", "modulus", "width", "a_width", "b_width", "form"}
        shown = ", ".join(f"{name}={value}" for name, value in options.items() if name not in given)
        unit = f"`{kind.__name__}({shown})`" if shown else f"`{kind.__name__}`"
        return Row(
            unit, operands + ("" if target == "xc7" else f", {target}"), kind(**options), paper, target
        )

    def karatsuba(width: int, paper: str = "", **options: object) -> Row:
        return row(
            lib.KaratsubaMultiplier,
            f"{width} bits",
            paper,
            "xc7",
            a_width=width,
            b_width=width,
            tile=xc7,
            **options,
        )

    return [
        Row("plain registered `a * b`", "224 bits", PlainProduct(224)),
        karatsuba(224, "Awaludin: 140 DSP", schoolbook=True),
        karatsuba(224, "Awaludin: 88 DSP, 5 stages"),
        row(lib.MontgomeryMultiplier, "bn254n", modulus=bn254n, tile=xc7, dsp_budget=90, canonical=False),
        row(lib.DigitFoldMultiplier, "bn254n", modulus=bn254n, tile=xc7, dsp_budget=90, canonical=False),
        row(
            lib.SolinasMultiplier,
            "Curve448",
            "Awaludin: 88 DSP, latency 12, interval 4",
            modulus=curve448,
            tile=xc7,
            dsp_budget=88,
        ),
        row(lib.SolinasMultiplier, "secp256k1", modulus=secp256k1, tile=xc7, dsp_budget=36),
        row(
            lib.WordSerialMultiplier,
            "256 bits",
            "Bahadori: 12 DSP, latency 43, interval 38",
            modulus=secp256k1,
            tile=xc7,
            dsp_budget=12,
            loadable=True,
        ),
        row(
            lib.SystolicMultiplier, "381 bits", "Lavice: no DSP, 403 cycles", modulus=bls12_381, loadable=True
        ),
        row(lib.QPMMultiplier, "bn254n", modulus=bn254n, tile=xc7),
        row(lib.QPMMultiplier, "bn254n", "Sakamoto: 367 DSP", "xcup", modulus=bn254n, tile=xcup),
        row(lib.QPMMultiplier, "BLS12-381", "Sakamoto: 790 DSP", "xcup", modulus=bls12_381, tile=xcup),
        row(
            lib.PolynomialMultiplier,
            "bn258",
            "Brinci: 11 DSP, 35 cycles",
            modulus=bn258,
            tile=xc7,
            dsp_budget=11,
        ),
        row(lib.PolynomialMultiplier, "bn258", "Brinci: 7 DSP", modulus=bn258, tile=xc7, dsp_budget=7),
        row(lib.ModularAdder, "BLS12-381", modulus=bls12_381, canonical=False),
        Row("`TermAdder(terms=4)`", "BLS12-381", four_terms),
        row(lib.WideAdder, "448 bits", width=448),
        row(lib.RedundantAdder, "400 bits", form=lib.RedundantForm(width=400)),
        row(lib.ModularInverter, "BLS12-381", modulus=bls12_381),
    ]


def main() -> None:
    lines = [
        "| unit | operands | latency | interval | DSP | LUTs | flip-flops | logic, ns | paper |",
        "|---" * 9 + "|",
    ]
    versions = set()
    for row in rows():
        used = report(row.config.create(), target=row.target)
        delay = "" if used.logic_ns is None else f"{used.logic_ns:.1f}"
        lines.append(f"{row.start} {used.dsps} | {used.luts:,} | {used.ffs:,} | {delay} | {row.paper} |")
        versions.add(used.tools["yosys"])
        print(lines[-1], file=sys.stderr)
    table = "\n".join([START, "", *lines, "", f"Synthesised with Yosys {', '.join(versions)}.", "", END])
    text = re.sub(f"{START}.*{END}", lambda _: table, PAGE.read_text(encoding="utf-8"), flags=re.DOTALL)
    replace_file(PAGE, text.encode())


if __name__ == "__main__":
    main()
