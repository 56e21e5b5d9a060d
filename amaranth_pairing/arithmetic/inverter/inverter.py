"""The constant-time modular inverter."""

from dataclasses import dataclass

from amaranth.hdl import Module, Mux, Signal, Value, signed
from sympy import isprime

from amaranth_pairing._checks import MAX_WIDTH, require_integer, require_modulus, require_operand
from amaranth_pairing.compiler.isa import Instruction, Opcode
from amaranth_pairing.compiler.units import RunState
from amaranth_pairing.errors import InputError

from ..interface import UnitComponent, UnitConfig
from .skewed import SkewedPair, even_spans

# What a step adds to the cofactor, as indices of its table of constants.
_NOTHING, _MODULUS, _NEGATED_MODULUS, _TWICE_MODULUS, _SEED = range(5)


@dataclass(frozen=True, kw_only=True)
class ModularInverter(UnitConfig):
    """`value = factor / a mod modulus`, and 0 for `a = 0`. Operand and result are below the modulus.

    It takes one divstep per cycle (Bernstein and Yang, "Fast constant-time gcd computation and modular
    inversion", started from delta = 1/2), and always `steps` of them. From f = p, g = a, d = 0, e = K::

        g odd, delta > 0:   delta, f, g, d, e = 1 - delta, g, (g - f) / 2, e, (e - d) / 2 mod p
        g odd otherwise:    delta,    g,    e = 1 + delta,    (g + f) / 2,    (e + d) / 2 mod p
        g even:             delta,    g,    e = 1 + delta,     g      / 2,     e      / 2 mod p

    This keeps d * a = f * K mod p, and ends with f = 1 or -1. There is no comparison, so no carry has
    to cross the word within a cycle, and there is no DSP block.

    `create()` gives a component with a stream `i` (field `a`) and a stream `o` (field `value`). It works
    on one operand at a time, and accepts the next in the cycle after the result is taken. Reset drops
    the operation in flight.

    Parameters
    ----------
    modulus : int
        An odd prime of up to 2,048 bits.
    factor : int
        A constant that multiplies the result at no cost. With `radix ** 2`, a value in a multiplier's
        Montgomery form gives its inverse in the same form.
    max_chain : int
        The longest carry chain, at least 4 bits. Each further chain adds two cycles.

    Raises
    ------
    InputError
        If the modulus is not an odd prime in range, or the factor is a multiple of it.
    """

    modulus: int
    factor: int = 1
    max_chain: int = 56

    operations = (Opcode.INVERT,)
    reset_clears = True

    def __post_init__(self) -> None:
        require_modulus(self.modulus)
        if not isprime(self.modulus):
            raise InputError(f"modulus must be prime, not {self.modulus}")
        require_integer("factor", self.factor, 1)
        if self.factor % self.modulus == 0:
            raise InputError(f"factor must not be a multiple of the modulus, as {self.factor} is")
        require_integer("max_chain", self.max_chain, 4, MAX_WIDTH)

    @property
    def steps(self) -> int:
        """Divsteps enough for any operand: the least n with 9437 b + 1 <= 4096 n, for a b-bit modulus.

        Bernstein and Harrison proved this in HOL Light, for all odd f and 0 <= g <= f <= 2^b: theorem
        DIVSTEP_ENDTOEND_BITS_SIMPLE in its Divstep/divstep_bounds.ml.
        """
        return -(-(9437 * self.modulus.bit_length() + 1) // 4096)

    @property
    def _halvings(self) -> int:
        """Halvings that take the cofactor from its bound, (steps + 2) p / 2, to between -p and 2p.

        The bound holds as d and e start below p, and a step adds at most p / 2 to the larger size.
        """
        return ((self.steps + 2) // 2).bit_length()

    @property
    def _cofactor_spans(self) -> list[slice]:
        return even_spans(((self.steps + 3) * self.modulus).bit_length() + 1, self.max_chain)

    @property
    def latency(self) -> int:
        """The cycles from the one that accepts an operand to the one that offers its result."""
        return 2 + self.steps + self._halvings + 2 * len(self._cofactor_spans)

    @property
    def interval(self) -> int:
        """The least number of cycles from one accepted operand to the next."""
        return self.latency + 1

    @property
    def operand_bound(self) -> int:
        """The operand must be below this, and so is the result."""
        return self.modulus

    def model(self, a: int) -> int:
        """The result, bit for bit."""
        require_operand("a", a, self.modulus)
        return self.factor * pow(a, -1, self.modulus) % self.modulus if a else 0

    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int:
        return self.model(a)

    def create(self) -> UnitComponent:
        """A new component."""
        return _Inverter(self)


class _Inverter(UnitComponent):
    """The divisors f and g decide each step, and the cofactors d and e follow a cycle later."""

    def __init__(self, config: ModularInverter) -> None:
        self._config = config
        p, width = config.modulus, config.modulus.bit_length()
        self._divisors = SkewedPair(even_spans(width + 2, config.max_chain), initial=p, operand_width=width)
        # K makes up for the halvings that follow the divsteps.
        seed = (config.factor << (config._halvings + 2)) % p
        self._cofactors = SkewedPair(config._cofactor_spans, initial=0, constants=[0, p, -p, 2 * p, 2 * seed])
        self._elapsed = Signal(range(config.latency + 1), name="elapsed")
        super().__init__({"a": width}, width)

    def _during(self, m: Module, first: int, last: int, name: str) -> Signal:
        """High from cycle `first` to cycle `last`, where cycle 0 accepts the operand."""
        flag = Signal(name=name)
        with m.If(self.i.valid & self.i.ready if first == 1 else self._elapsed == first - 1):
            m.d.sync += flag.eq(1)
        with m.Elif(1 if first == last else self._elapsed == last):
            m.d.sync += flag.eq(0)
        return flag

    def _decide(self, m: Module) -> None:
        steps, step = self._config.steps, self._divisors.step
        delta = Signal(signed(steps.bit_length() + 1), reset_less=True)  # rounded down
        odd: Value = step.go & self._divisors.work[0]
        m.d.comb += [
            step.go.eq(self._during(m, 1, steps, "dividing")),
            step.add.eq(odd & delta[-1]),
            step.subtract.eq(odd & ~delta[-1]),
            step.swap.eq(step.subtract),
        ]
        m.d.sync += delta.eq(Mux(step.go, Mux(step.swap, ~delta, delta) + 1, 0))

    def _follow(self, m: Module) -> None:
        """Seed e, repeat the divsteps, then move f * d into e and reduce it."""
        config, decided, step = self._config, self._divisors.step, self._cofactors.step
        last_divstep = config.steps + 1
        centre = last_divstep + config._halvings + 1
        # By this cycle the top segment has caught up, so the sign of e is known.
        finish = centre + len(config._cofactor_spans)
        seeding = self._during(m, 1, 1, "seeding")
        discarding = self._during(m, last_divstep, last_divstep, "discarding")
        centring = self._during(m, centre, centre, "centring")
        finishing = self._during(m, finish, finish, "finishing")

        add, subtract, swap = Signal(), Signal(), Signal()
        f_negative = self._divisors.kept[1]
        m.d.sync += [
            add.eq(decided.add | (discarding & ~f_negative)),
            subtract.eq(decided.subtract | (discarding & f_negative)),
            swap.eq(decided.swap),
        ]
        d, e = self._cofactors.kept, self._cofactors.work
        m.d.comb += [
            step.go.eq(self._during(m, 1, centre, "following") | finishing),
            step.add.eq(add),
            step.subtract.eq(subtract),
            step.swap.eq(swap),
            step.discard.eq(discarding),
        ]
        # Centring takes e from (-p, 2p) to (-p, p), and finishing from there to [0, p).
        with m.If(seeding):
            m.d.comb += step.constant.eq(_SEED)
        with m.Elif(e[0] ^ (d[0] & (add | subtract))):
            m.d.comb += step.constant.eq(Mux(centring, _NEGATED_MODULUS, _MODULUS))
        with m.Else():
            m.d.comb += step.constant.eq(Mux(finishing & e[-1], _TWICE_MODULUS, _NOTHING))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.divisors = divisors = self._divisors
        m.submodules.cofactors = cofactors = self._cofactors
        self._decide(m)
        self._follow(m)

        idle, done = Signal(init=1), Signal()
        accepting, ending = self.i.valid & idle, self._elapsed == self._config.latency - 1
        m.d.sync += self._elapsed.eq(Mux(accepting | ~(idle | done), self._elapsed + 1, 0))
        with m.If(accepting):
            m.d.sync += idle.eq(0)
        with m.If(ending):
            m.d.sync += done.eq(1)
        with m.If(done & self.o.ready):
            m.d.sync += [done.eq(0), idle.eq(1)]
        m.d.comb += [
            self.i.ready.eq(idle),
            divisors.preset.eq(idle),
            divisors.load.eq(accepting),
            divisors.operand.eq(self.i.payload["a"]),
            # An operand out of range may leave g other than 0, which must not spoil the next one.
            divisors.clear.eq(done),
            cofactors.preset.eq(idle),
            cofactors.clear.eq(idle),
            self.o.valid.eq(done),
            self.o.payload["value"].eq(cofactors.work),
        ]
        return m
