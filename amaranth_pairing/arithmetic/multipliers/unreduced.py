"""What Montgomery's product gives without its last subtraction, however the rounds are arranged."""

from amaranth_pairing._checks import require_operand

from ..interface import MultiplierConfig


class UnreducedMontgomery(MultiplierConfig):
    """With a radix above four times the modulus, operands and results both stay below twice the modulus."""

    @property
    def operand_bound(self) -> int:
        return 2 * self.modulus

    def result_bound(self, a_bound: int, b_bound: int) -> int:
        """Results are below this when the operands are below these."""
        return ((a_bound - 1) * (b_bound - 1) + (self.radix - 1) * self.modulus) // self.radix + 1

    def model(self, a: int, b: int) -> int:
        """The result, bit for bit."""
        require_operand("a", a, self.operand_bound)
        require_operand("b", b, self.operand_bound)
        quotient = -a * b * pow(self.modulus, -1, self.radix) % self.radix
        return (a * b + quotient * self.modulus) // self.radix
