"""The word-serial modular adder, which also subtracts, doubles, halves, reduces, compares and selects."""

from dataclasses import dataclass

from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib import enum, memory, wiring

from amaranth_pairing._checks import MAX_WIDTH, require_integer, require_operand, require_type
from amaranth_pairing.errors import InputError

from .._words import add_on_chain, select_word
from ..interface import UnitComponent
from ..loadable import LoadableModulus


class SerialOperation(enum.IntEnum, shape=3):
    """What a `SerialAdder` computes.

    `ADD`, `SUBTRACT`, `DOUBLE`, `HALVE` and `REDUCE` are modular. The other three take plain unsigned
    integers: `COPY` gives a; `BELOW` gives 1 if a < b, else 0; and `PICK` gives b if a is odd, else 0.
    """

    ADD = 0
    SUBTRACT = 1
    DOUBLE = 2
    HALVE = 3
    REDUCE = 4
    COPY = 5
    BELOW = 6  # 1 if a < b, else 0
    PICK = 7  # b if a is odd, else 0

    @property
    def operand_count(self) -> int:
        """1 if it takes only `a`, and 2 if it takes `b` too."""
        return 2 if self.name in ("ADD", "SUBTRACT", "BELOW", "PICK") else 1


def _operation(given: SerialOperation | str) -> SerialOperation:
    try:
        return SerialOperation[given] if isinstance(given, str) else SerialOperation(given)
    except (KeyError, ValueError):
        known = ", ".join(SerialOperation.__members__)
        raise InputError(f"operation must be one of {known}, not {given!r}") from None


@dataclass(frozen=True, kw_only=True)
class SerialAdder(LoadableModulus):
    """`a + b`, `a - b`, `2a`, `a / 2` or `a`, modulo `modulus`, a word per cycle (Lavice et al., Fig. 5).

    `COPY`, `BELOW` and `PICK` take any numbers that fit the words, so that a core can check its input and
    select without a branch.

    The paper computes both candidates for a result, with two adders and two buffers. Here one of each
    is enough, in as many cycles as a single-port RAM needs to move the words: the modulus is taken
    away as `a` comes in, `b` is added as it comes in, and if that left a negative number the modulus
    is put back as the result goes out.

    `create()` gives a component with a stream `i` (fields `word` and `operation`) and a stream `o`
    (field `value`). It takes the `word_count` words of `a`, then those of `b` if the operation has one,
    and gives those of the result, each number least significant word first. All words of an operation
    carry the same `SerialOperation`. Any word may come or be taken late, and the cycles never depend
    on the data. `i.ready` depends combinationally on `o.ready`. Reset drops the operation in flight.

    Parameters
    ----------
    modulus : int
        Odd, of up to 2,048 bits. It need not be prime.
    word_width : int
        The bits of a word, at least 2.
    canonical : bool
        If true, operands and results are below the modulus. If false, they are below twice the modulus,
        and have the words of a `SystolicMultiplier`'s. Either way, `REDUCE` takes a number below twice
        the modulus and gives one below the modulus.
    loadable : bool
        If true, the modulus comes from the `settings` port, which must be steady from an operation's
        first word in to its last word out; see `with_modulus`.
    width : int, optional
        The most bits that a modulus may have; by default those of `modulus`.

    Raises
    ------
    InputError
        If the modulus is even or wider than `width`, or a parameter is out of range.
    """

    modulus: int
    word_width: int = 64
    canonical: bool = True
    loadable: bool = False
    width: int | None = None

    def __post_init__(self) -> None:
        self._check_modulus()
        require_type("canonical", self.canonical, bool)
        require_integer("word_width", self.word_width, 2, MAX_WIDTH)

    @property
    def word_count(self) -> int:
        """The words of an operand or a result. They have room for a sign above the operand's bits."""
        return -(-(self.modulus_bits + (1 if self.canonical else 2)) // self.word_width)

    @property
    def operand_bound(self) -> int:
        """The operands of `ADD`, `SUBTRACT`, `DOUBLE` and `HALVE` must be below this; their results are."""
        return self.modulus if self.canonical else 2 * self.modulus

    def latency(self, operation: SerialOperation | str) -> int:
        """The cycles from the first word in to the first word out. The others follow one per cycle."""
        return _operation(operation).operand_count * self.word_count + 1

    def interval(self, operation: SerialOperation | str) -> int:
        """The cycles from the first word of this operation to the first word of the next."""
        return (_operation(operation).operand_count + 1) * self.word_count

    def model(self, operation: SerialOperation | str, a: int, b: int | None = None) -> int:
        """The result, bit for bit. The operation may be given by its name."""
        operation = _operation(operation)
        bound = self.operand_bound
        if (b is None) != (operation.operand_count == 1):
            raise InputError(f"{operation.name} takes {operation.operand_count} operand(s), but b is {b}")
        if operation >= SerialOperation.COPY:
            for name, value in (("a", a), ("b", b or 0)):
                require_operand(name, value, 1 << self.word_count * self.word_width)
            return a if b is None else int(a < b) if operation == SerialOperation.BELOW else a % 2 * b
        require_operand("a", a, 2 * self.modulus if operation == SerialOperation.REDUCE else bound)
        if b is not None:
            require_operand("b", b, bound)
            return (a + b if operation == SerialOperation.ADD else a - b) % bound
        if operation == SerialOperation.HALVE:
            return (a + a % 2 * self.modulus) // 2
        return 2 * a % bound if operation == SerialOperation.DOUBLE else a % self.modulus

    def create(self) -> "SerialAdderUnit":
        """A new component."""
        return SerialAdderUnit(self, block_ram=False)

    def create_in_block_ram(self) -> "SerialAdderUnit":
        """The same, with its buffer and its modulus in block RAM, for parts that have no smaller RAM.

        It has no `settings`. While its input `load_modulus` is high, the words of `a` become the modulus.
        """
        return SerialAdderUnit(self, block_ram=True)


class SerialAdderUnit(UnitComponent):
    """Two or three passes over the words, with one adder. M is the `operand_bound`, p the modulus.

    ========  =======  =======  =======================
    pass      take a   take b   give
    ========  =======  =======  =======================
    ADD       a - M    + b      + M if negative
    SUBTRACT  a        - b      + M if negative
    DOUBLE    2a - M            + M if negative
    HALVE     a                 + p if odd, then halve
    REDUCE    a - p             + p if negative
    COPY      a
    BELOW     a        - b      the borrow
    PICK      0        b or 0
    ========  =======  =======  =======================
    """

    load_modulus: Signal

    def __init__(self, config: SerialAdder, *, block_ram: bool) -> None:
        self._config, self._block_ram = config, block_ram
        operands = {"word": config.word_width, "operation": 3}
        if block_ram:
            super().__init__(operands, config.word_width, load_modulus=wiring.In(1))
        else:
            super().__init__(operands, config.word_width, config.setting_widths)

    def _words_in_ram(
        self, m: Module, name: str, number: int, index: Value, upcoming: Value
    ) -> tuple[memory.WritePort, Signal]:
        """A RAM that starts as `number`: its write port at `index`, and the word that is there."""
        width, count = self._config.word_width, self._config.word_count
        words = [number >> n * width & (1 << width) - 1 for n in range(count)]
        # Yosys honours no_rw_check only on a read port whose register it merges in itself.
        attrs = {"no_rw_check": "1", "ram_style": "block"}
        m.submodules[name] = ram = memory.Memory(shape=width, depth=count, init=words, attrs=attrs)
        write, read = ram.write_port(), ram.read_port(domain="comb")
        word = Signal(width, name=f"{name}_word", reset_less=True)
        m.d.comb += [write.addr.eq(index), read.addr.eq(upcoming)]
        m.d.sync += word.eq(read.data)
        return write, word

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        width, count = config.word_width, config.word_count
        word, operation = self.i.payload.word, self.i.payload.operation
        below, pick = operation == SerialOperation.BELOW, operation == SerialOperation.PICK
        subtract, halve = (operation == SerialOperation.SUBTRACT) | below, operation == SerialOperation.HALVE
        plain = operation >= SerialOperation.COPY
        double, reduce = operation == SerialOperation.DOUBLE, operation == SerialOperation.REDUCE

        taking_a, taking_b, giving = Signal(init=1), Signal(), Signal()
        index, first, last = Signal(range(count)), Signal(init=1), Signal()
        advance, step = Signal(), Signal()
        m.d.comb += [
            last.eq(index == count - 1),
            advance.eq(self.o.ready | ~self.o.valid),
            self.i.ready.eq(advance & ~giving),
            step.eq(advance & (giving | self.i.valid)),
        ]
        with m.If(step):
            m.d.sync += [first.eq(last), index.eq(Mux(last, 0, index + 1))]
            with m.If(last):
                has_b = taking_a & operation.matches(*(op for op in SerialOperation if op.operand_count == 2))
                m.d.sync += [taking_a.eq(giving), taking_b.eq(has_b), giving.eq(~giving & ~has_b)]
        with m.If(advance):
            m.d.sync += self.o.valid.eq(giving)

        def doubled(words: Value, name: str) -> Value:
            spilled = Signal(name=f"{name}_spilled")
            with m.If(step):
                m.d.sync += spilled.eq(words[-1] & ~last)
            return Cat(spilled, words[:-1])

        upcoming = Mux(step, Mux(last, 0, index + 1), index)
        if self._block_ram:
            load, modulus = self._words_in_ram(m, "modulus", config.modulus, index, upcoming)
            m.d.comb += [load.data.eq(word), load.en.eq(step & taking_a & self.load_modulus)]
        else:
            whole_modulus, modulus = Signal(count * width), Signal(width)
            m.d.comb += [
                whole_modulus.eq(self.setting("modulus") if config.loadable else config.modulus),
                modulus.eq(select_word(whole_modulus, width, index)),
            ]
        restore, halving, reducing, comparing, odd = Signal(), Signal(), Signal(), Signal(), Signal()
        single = Mux(giving, halving | reducing, reduce)
        bound = Signal(width)
        m.d.comb += bound.eq(
            modulus if config.canonical else Mux(single, modulus, doubled(modulus, "modulus"))
        )

        # The first stage of the buffer is also the output register.
        in_ram, stored = self._block_ram and count > 1, Signal(width)
        # A reset keeps the last stage out of a Xilinx shift register, whose output is slow.
        stages = range(1 if in_ram else count)
        buffer = [Signal(width, name=f"buffer{n}", reset_less=n == 0 or n < count - 1) for n in stages]
        oldest = buffer[-1]
        if in_ram:
            store, oldest = self._words_in_ram(m, "buffer", 0, index, upcoming)
            m.d.comb += [store.data.eq(stored), store.en.eq(step)]
        carry = Signal()
        negate_bound, negate_word = taking_a & ~subtract & ~halve & ~plain, taking_b & subtract
        incoming = Mux(double, doubled(word, "word"), Mux(negate_word, ~word, word))
        left, right, total = Signal(width), Signal(width), Signal(width + 1)
        m.d.comb += [
            left.eq(Mux(taking_a, Mux(negate_bound, ~bound, 0), oldest)),
            right.eq(Mux(giving, Mux(restore, bound, 0), incoming)),
            total.eq(add_on_chain(left, right, Mux(first, negate_bound | negate_word, carry))),
        ]
        # The carry out of a - b is still here when the first word is given.
        drops_total = Mux(giving, comparing, pick & (taking_a | ~odd))
        m.d.comb += stored.eq(Mux(drops_total, giving & first & ~carry, total))
        with m.If(step):
            m.d.sync += [stage.eq(value) for stage, value in zip(buffer, [stored, *buffer], strict=False)]
            m.d.sync += carry.eq(total[-1])
            with m.If(~giving):
                m.d.sync += [halving.eq(halve), reducing.eq(reduce), comparing.eq(below)]
                with m.If(taking_a & first):
                    m.d.sync += odd.eq(word[0])
                with m.If(~halve):
                    m.d.sync += restore.eq(total[-2] & ~plain)  # The last word leaves the sign here.
                with m.Elif(first):
                    m.d.sync += restore.eq(word[0])

        # While a word is offered, the next is in the adder, and its lowest bit is all that halving needs.
        next_bit = giving & (left[0] ^ right[0] ^ carry)
        m.d.comb += self.o.payload.value.eq(Mux(halving, Cat(buffer[0][1:], next_bit), buffer[0]))
        return m
