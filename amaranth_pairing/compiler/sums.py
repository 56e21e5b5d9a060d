"""Chooses which of a trace's sums get a register. The others are folded into whatever uses them.

Additions, subtractions and small factors form a graph of linear nodes. A node without a register is
written out again in each sum and each pre-adder that uses it. That saves a step, but may cost reads.
"""

import functools
import heapq
from collections.abc import Collection, Mapping
from typing import Protocol

from amaranth_pairing.formulas.language.field import Op

from .trace import Call, Node, Trace

# Nodes, and the coefficient of each.
Form = dict[int, int]

# Beyond this, a factor is cheaper as a product with a constant.
_LARGEST_FACTOR = 64
_IMPOSSIBLE = 1e9
_MAX_PASSES = 4
# These bound the work of a trial: the terms of a sum, and the nodes beyond its users that it writes out anew.
_MOST_TERMS = 48
_MOST_FOLLOWERS = 48


class Prices(Protocol):
    """What a form costs on a datapath whose terms shift by up to `max_shift` bits."""

    @property
    def max_shift(self) -> int: ...

    def of_sum(self, form: Form) -> float: ...

    def of_factor(self, form: Form) -> float | None:
        """In the multiplier's pre-adder; None if that cannot take it."""


@functools.cache
def digits(coefficient: int, max_shift: int) -> tuple[int, ...]:
    """The fewest factors that terms can apply and that add up to the coefficient."""
    if coefficient <= 0:
        return tuple(-digit for digit in digits(-coefficient, max_shift)) if coefficient else ()
    repeats, rest = divmod(coefficient, 1 << max_shift)
    small = (-1, 8) if rest == 7 else (rest & 4, rest & 2, rest & 1)
    return tuple(sorted((*[1 << max_shift] * repeats, *filter(None, small)), reverse=True))


def term_count(form: Form, max_shift: int) -> int:
    return sum(len(digits(coefficient, max_shift)) for coefficient in form.values())


class _Search:
    """Starts with a register for every node, and takes each single change that lowers the cost."""

    def __init__(self, linear: Mapping[int, Form], factors: Collection[int], prices: Prices) -> None:
        self.linear, self.factors, self.prices = linear, factors, prices
        self.stored = set(linear)
        self.forms = {node: dict(form) for node, form in linear.items()}
        self.users: dict[int, list[int]] = {node: [] for node in linear}
        for node, form in linear.items():
            for operand in form.keys() & linear.keys():
                self.users[operand].append(node)

    def cost(self, node: int, form: Form) -> float:
        if term_count(form, self.prices.max_shift) > _MOST_TERMS:
            return _IMPOSSIBLE
        if node in self.stored:
            return self.prices.of_sum(form)
        if node in self.factors:
            price = self.prices.of_factor(form)
            return _IMPOSSIBLE if price is None else price
        return 0

    def expand(self, node: int, changed: Mapping[int, Form]) -> Form:
        total: Form = {}
        for operand, factor in self.linear[node].items():
            if operand in self.linear and operand not in self.stored:
                form = changed[operand] if operand in changed else self.forms[operand]
            else:
                form = {operand: 1}
            for atom, coefficient in form.items():
                total[atom] = total.get(atom, 0) + factor * coefficient
        return {atom: coefficient for atom, coefficient in total.items() if coefficient}

    def try_toggling(self, node: int) -> bool:
        saving = self.cost(node, self.forms[node])
        self.stored ^= {node}
        saving -= self.cost(node, self.forms[node])
        changed: dict[int, Form] = {}
        pending = sorted(self.users[node])
        while pending and saving > -_IMPOSSIBLE / 2:
            if (user := heapq.heappop(pending)) not in changed:
                changed[user] = self.expand(user, changed)
                saving += self.cost(user, self.forms[user]) - self.cost(user, changed[user])
                if len(changed) > len(self.users[node]) + _MOST_FOLLOWERS:
                    saving -= _IMPOSSIBLE
                for follower in () if user in self.stored else self.users[user]:
                    heapq.heappush(pending, follower)
        # A tie goes to the node without a register, which shortens the chain of dependencies.
        if saving > 0 or (saving == 0 and node not in self.stored):
            self.forms.update(changed)
            return True
        self.stored ^= {node}
        return False


def _linear(node: Node, modulus: int) -> Form | None:
    if node.op is Op.SCALE:
        factor = (node.immediate + modulus // 2) % modulus - modulus // 2
        return {node.operands[0]: factor} if abs(factor) <= _LARGEST_FACTOR else None
    if node.op in (Op.ADD, Op.SUB):
        (a, b), sign = node.operands, 1 if node.op is Op.ADD else -1
        return {a: 1, b: sign} if a != b else {a: 2} if sign > 0 else {}
    return None


def fold_sums(
    trace: Trace, live: Collection[int], modulus: int, prices: Prices, multiplied: int = 0
) -> tuple[dict[int, Form], set[int]]:
    """Each `live` linear node as a sum of values in registers, and the nodes that have one.

    The first `multiplied` results go through the multiplier, and so may stay sums.
    """
    linear: dict[int, Form] = {}
    factors, needed = set(trace.results[:multiplied]), set(trace.results[multiplied:])
    for index in live:
        node = trace.nodes[index]
        if isinstance(node, Call):
            needed.update(node.x, node.y)
        elif isinstance(node, Node) and (form := _linear(node, modulus)) is not None:
            linear[index] = form
        elif isinstance(node, Node):
            (factors if node.op in (Op.MUL, Op.SCALE, Op.BELOW) else needed).update(node.operands)
    search = _Search(linear, factors, prices)
    free = [node for node in linear if node not in needed]
    # Mere multiples, then nodes with few users, are the surest gains.
    free.sort(key=lambda node: (len(linear[node]) > 1, len(search.users[node]), node))
    for _ in range(_MAX_PASSES):
        if not sum(search.try_toggling(node) for node in free):
            break
    return search.forms, search.stored
