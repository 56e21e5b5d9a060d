"""Many Groth16 proofs under one key, by one equation with a random weight for each.

With the weights w, the product of e(-wA, B) over the proofs must cancel e(sum of w, times alpha, beta),
e(sum of w times the inputs' point, gamma) and e(sum of wC, delta). So a proof costs one Miller loop and two
short multiplications. If the equation fails, halves are tried while that is cheap, and the proofs that are
left get a check of their own. Only that check calls a proof invalid.
"""

import secrets
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.groups.joint_scalars import HALF_BITS
from amaranth_pairing.host import Result

from .g1_sums import affine_points, projective, starts_for, sums_of_multiples
from .groth16_files import Claim
from .groth16_key import PreparedKey
from .session import Numbers
from .streams import Outcome

# An equation with a wrong proof in it holds with a chance of one in this many.
_WEIGHTS = (1 << HALF_BITS) - 1
# The core sums weights times inputs modulo p, and they count modulo r. In limbs, the sums stay below both.
_LIMB_BITS, _LIMBS = 96, 3
# Of what checking each proof takes, the equations may take this share. Estimates may be a little low.
_SHARE = 0.85
# After a batch with more than this share of bad proofs, equations would only be a detour.
_MOSTLY_GOOD = 1 / 16


class _Weighed(NamedTuple):
    place: int
    claim: Claim
    weight: int
    miller_loop: Numbers
    weighted_c: Numbers


class Batches:
    """The batches of one stream."""

    def __init__(self, key: PreparedKey) -> None:
        self._key, self._session = key, key.session
        self._expects_good = True

    def check(self, claims: list[Claim]) -> Iterable[Outcome]:
        key, began = self._key, self._session.cycles
        budget = int(_SHARE * key.cycles_of_each(len(claims)))
        outcomes: dict[int, Outcome] = {}
        if self._is_worth_combining(len(claims), budget):
            weighed = self._weigh(claims, outcomes)
            good = self._find_good(weighed, began + budget)
            outcomes |= dict.fromkeys(good, Result(True, self._session.cycles - began))
        if rest := [n for n in range(len(claims)) if n not in outcomes]:
            outcomes |= zip(rest, key.check_each([claims[n] for n in rest]), strict=True)
        invalid = sum(isinstance(outcome, Result) and not outcome for outcome in outcomes.values())
        self._expects_good = invalid <= _MOSTLY_GOOD * len(claims)
        return (outcomes[n] for n in range(len(claims)))

    def _is_worth_combining(self, count: int, budget: int) -> bool:
        key = self._key
        if (
            not self._expects_good
            or key.needs_each_sum
            or not self._session.driver.has_entry("groth16-weigh")
        ):
            return False
        return key.cycles_of("groth16-weigh", count) + self._cycles_of_equation(count) <= budget

    def _weigh(self, claims: list[Claim], outcomes: dict[int, Outcome]) -> list[_Weighed]:
        """The core validates each proof here. Its refusals go to `outcomes`."""
        weights = [1 + secrets.randbelow(_WEIGHTS) for _ in claims]
        cases = [(*self._key.proof_slots(claim), w) for claim, w in zip(claims, weights, strict=True)]
        weighed, size = [], len(self._key.one)
        for n, answer in enumerate(self._session.answers("groth16-weigh", cases)):
            if isinstance(answer, InputError):
                outcomes[n] = self._key.refusal(claims[n], answer)
            else:
                weighed.append(_Weighed(n, claims[n], weights[n], answer.value[:size], answer.value[size:]))
        return weighed

    def _find_good(self, weighed: list[_Weighed], deadline: int) -> list[int]:
        """The places of the proofs that an equation vouches for, within a `deadline` in cycles."""
        good, doubtful = [], deque([weighed])
        while doubtful:
            proofs = doubtful.popleft()
            cost = self._cycles_of_equation(len(proofs))
            if cost >= self._key.cycles_of_each(len(proofs)) or self._session.cycles + cost > deadline:
                continue
            if self._holds(proofs):
                good += [proof.place for proof in proofs]
            elif half := len(proofs) // 2:
                doubtful += proofs[:half], proofs[half:]
        return good

    def _holds(self, proofs: Sequence[_Weighed]) -> bool:
        session, key = self._session, self._key
        total_weight, *limb_sums = self._weighted_inputs(proofs)
        by_limb = [list(zip(key.bases[1:], limb_sums[n::_LIMBS], strict=False)) for n in range(_LIMBS)]
        by_limb = [[(key.bases[0], 0 if n else total_weight), *terms] for n, terms in enumerate(by_limb)]
        alpha, *limbs = sums_of_multiples(
            session, [[(projective(key.key.alpha.point), total_weight)], *by_limb]
        )
        [inputs] = sums_of_multiples(session, [[(limb, 1 << _LIMB_BITS * n) for n, limb in enumerate(limbs)]])
        [c] = session.fold("g1-add", [[proof.weighted_c for proof in proofs]])

        in_g2 = key.key.beta.point, key.key.gamma.point, key.key.delta.point
        loops = key.miller_loops(list(zip(affine_points(session, [alpha, inputs, c]), in_g2, strict=True)))
        product = session.fold("product-join", [loops + [proof.miller_loop for proof in proofs]])
        return session.each("product-finish", product) == [key.one]

    def _weighted_inputs(self, proofs: Sequence[_Weighed]) -> list[int]:
        """The weighted sum of the proofs' rows, which zeros may follow."""
        size, rows = len(self._key.one), [_row(proof.claim) for proof in proofs]
        zeros, columns = [0] * size, range(0, len(rows[0]), size)
        cases = [
            (*(row[n : n + size] + zeros)[:size], *zeros, proof.weight, 0)
            for n in columns
            for row, proof in zip(rows, proofs, strict=True)
        ]
        weighted = self._session.each("weighted-sum", cases)
        lists = [weighted[n : n + len(rows)] for n in range(0, len(weighted), len(rows))]
        return [number for part in self._session.fold("weighted-sum", lists, 1, 1) for number in part]

    def _cycles_of_equation(self, count: int) -> int:
        """About what `_holds` takes, and not less."""
        key, bases = self._key, len(self._key.bases)
        parts = -(-(1 + _LIMBS * (bases - 1)) // len(key.one))

        def folding(entry: str, values: int) -> int:
            # The last rounds leave lanes empty.
            return key.cycles_of(entry, values) + values.bit_length() * key.cycles_of(entry, 1)

        first_sums = 1 + _LIMBS * starts_for(bases)
        starts = [
            ("weighted-sum", count * parts),
            ("g1-sum-multiples", first_sums),
            ("g1-sum-multiples", 1),
            ("g1-affine", 3),
            ("product-pair-trusted", 3),
            ("product-finish", 1),
        ]
        folds = [("weighted-sum", count * parts), ("g1-add", count + first_sums), ("product-join", count + 3)]
        return sum(key.cycles_of(*start) for start in starts) + sum(folding(*fold) for fold in folds)


def _row(claim: Claim) -> list[int]:
    """1, which counts the weight itself, and the limbs of each input."""
    mask = (1 << _LIMB_BITS) - 1
    return [1, *(value >> _LIMB_BITS * n & mask for value in claim.inputs for n in range(_LIMBS))]
