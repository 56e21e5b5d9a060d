"""The fused machine's operations, before they are cut into steps and scheduled."""

import enum
from dataclasses import dataclass

from ...bounds import Addend, Variable


class Kind(enum.Enum):
    SUM = enum.auto()  # modulo p, of any number of addends in any order
    EXACT = enum.auto()  # one step in `Mode.EXACT`
    GATED = enum.auto()  # one step in `Mode.GATED`
    PRODUCT = enum.auto()  # of the sum of `addends` and the sum of `others`
    INVERSE = enum.auto()
    LOAD = enum.auto()
    STORE = enum.auto()


@dataclass(frozen=True, eq=False)
class Operation:
    """`slot` is the host's, for a load or a store."""

    kind: Kind
    result: Variable
    addends: tuple[Addend, ...] = ()
    others: tuple[Addend, ...] = ()
    slot: int = 0

    @property
    def sources(self) -> tuple[Variable, ...]:
        return tuple(value for _, value in (*self.addends, *self.others))

    @property
    def products(self) -> int:
        return int(self.kind is Kind.PRODUCT)

    @property
    def additions(self) -> int:
        return sum(max(len(addends) - 1, 0) for addends in (self.addends, self.others))
