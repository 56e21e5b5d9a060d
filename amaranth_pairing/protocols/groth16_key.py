"""A Groth16 verification key that the core has validated, and the check of single proofs under it."""

import itertools
from collections.abc import Iterator, Sequence

from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.groups.joint_scalars import TERMS
from amaranth_pairing.host import Result

from .g1_sums import Term, projective, starts_for, sums_of_multiples, term_slots
from .groth16_files import Claim, Key, Located
from .refusals import Given, check_points, refusal_of
from .session import Affine, Numbers, Session, affine_of, point_slots
from .streams import Outcome

_FORGEABLE = "so anyone can forge a proof"


class PreparedKey:
    """Raises `InputError` for a point outside its group, and for a key that shows how to forge a proof."""

    def __init__(self, session: Session, key: Key, *, allow_test_key: bool) -> None:
        self.session, self.key, self._allow_test_key = session, key, allow_test_key
        if not allow_test_key:
            self._check_setup()
        # The empty product of Miller loops, and that of pairings.
        self.one = (1,) + (0,) * (session.curve.embedding_degree - 1)
        self._alpha_beta = self._validate()
        self.bases = [projective(base.point) for base in key.bases]

    def check_each(self, claims: Sequence[Claim]) -> Iterator[Outcome]:
        """One start for each proof, on all lanes, after those that a long list of inputs takes."""
        fixed = (*point_slots(2, self.key.delta.point), *(self.key.gamma.point or ()), *self._alpha_beta)
        cases = [
            (*self.proof_slots(claim), *fixed, *term_slots(terms))
            for claim, terms in zip(claims, self._last_terms(claims), strict=True)
        ]
        for claim, answer in zip(claims, self.session.answers("groth16-verify", cases), strict=True):
            if isinstance(answer, InputError):
                yield self.refusal(claim, answer)
            else:
                valid, inputs = answer.value[0], affine_of(answer.value[1:])
                yield self._forgeable_inputs(inputs) or Result(valid == 1, answer.cycles)

    def cycles_of_each(self, count: int) -> int:
        """About what `check_each` takes for so many proofs."""
        sums = 0 if len(self.bases) <= TERMS else starts_for(len(self.bases) - (TERMS - 1))
        return self.cycles_of("groth16-verify", count) + self.cycles_of("g1-sum-multiples", count * sums)

    def cycles_of(self, entry: str, cases: int) -> int:
        driver = self.session.driver
        return -(-cases // driver.width) * driver.core.info.entry(entry).cycles if cases else 0

    @property
    def needs_each_sum(self) -> bool:
        """Whether the bases show that some inputs sum to infinity, which only `check_each` would see."""
        xs = [base.point[0] for base in self.key.bases if base.point is not None]
        return not self._allow_test_key and (self.key.bases[0].point is None or len(set(xs)) < len(xs))

    @staticmethod
    def proof_slots(claim: Claim) -> Numbers:
        points = (claim.A, claim.B, claim.C)
        return tuple(number for located in points for number in point_slots(located.group, located.point))

    def refusal(self, claim: Claim, error: InputError) -> InputError:
        points = {"P": claim.A, "Q": claim.B, "P2": claim.C}
        return refusal_of(error, {operand: self._given(located) for operand, located in points.items()})

    def miller_loops(self, pairs: Sequence[tuple[Affine, Affine]]) -> list[Numbers]:
        """Of points that have been validated."""
        cases = [(*point_slots(1, P), *point_slots(2, Q), *self.one) for P, Q in pairs]
        return self.session.each("product-pair-trusted", cases)

    def _validate(self) -> Numbers:
        """Returns the Miller loop of alpha and beta.

        A loop validates both its points in one start, and on a serial link starts cost more than cycles.
        """
        _, alpha, beta, gamma, delta, bases = self.key
        in_g1 = [self._given(located) for located in (alpha, *bases)]
        pairs = list(zip(itertools.cycle(in_g1), map(self._given, (beta, gamma, delta))))
        loops, cases = [], [(*P.slots, *Q.slots, *self.one) for P, Q in pairs]
        for (P, Q), answer in zip(pairs, self.session.answers("product-pair", cases), strict=True):
            if isinstance(answer, InputError):
                raise refusal_of(answer, {"P": P, "Q": Q})
            loops.append(answer.value)
        if rest := in_g1[len(pairs) :]:
            check_points(self.session, rest)
        return loops[0]

    def _last_terms(self, claims: Sequence[Claim]) -> list[list[Term]]:
        """The sum of each claim's inputs, in as many terms as one start takes."""
        sums = [list(zip(self.bases, (1, *claim.inputs), strict=True)) for claim in claims]
        if len(self.bases) <= TERMS:
            return sums
        kept = TERMS - 1
        rests = sums_of_multiples(self.session, [terms[kept:] for terms in sums])
        return [[*terms[:kept], (rest, 1)] for terms, rest in zip(sums, rests, strict=True)]

    def _given(self, located: Located) -> Given:
        return Given(f"{located.file}: {located.field}", located.group, located.point, self.session.curve)

    def _forgeable_inputs(self, total: Affine) -> InputError | None:
        """At infinity, A = alpha, B = beta and C at infinity would hold; at alpha, B = beta + gamma."""
        if self._allow_test_key or not (total is None or _equal_up_to_sign(total, self.key.alpha.point)):
            return None
        where = "the point at infinity" if total is None else f"{self.key.alpha.field}, up to sign"
        bases = self.key.bases[0].field.partition("[")[0]
        return self._test_key(f"{bases} with these public inputs sums to {where}, {_FORGEABLE}")

    def _check_setup(self) -> None:
        """Refuse the relations between points that a skipped phase of the setup or a mix-up leaves."""
        _, alpha, beta, gamma, delta, bases = self.key
        # Two of the key's three pairings then merge, and the proof's points can cancel what is left.
        for first, second in itertools.combinations((delta, gamma, beta), 2):
            if _equal_up_to_sign(first.point, second.point):
                raise self._test_key(f"{first.field} equals {second.field} or its negative, {_FORGEABLE}")
        for base in bases:
            if _equal_up_to_sign(base.point, alpha.point):
                raise self._test_key(
                    f"{base.field} equals {alpha.field} or its negative, which no setup gives"
                )
        # Gamma need not be secret, and snarkjs always takes the generator for it.
        curve = self.session.curve
        for located, generator in ((alpha, curve.g1), (beta, curve.g2), (delta, curve.g2)):
            if _equal_up_to_sign(located.point, generator):
                known = "so a secret of the setup is known"
                raise self._test_key(f"{located.field} is the generator or its negative, {known}")

    def _test_key(self, reason: str) -> InputError:
        advice = "finish the setup, or for a test give --allow-test-key (in Python, allow_test_key=True)"
        return InputError(f"{self.key.alpha.file}: {reason}; {advice}")


def _equal_up_to_sign(first: Affine, second: Affine) -> bool:
    if first is None or second is None:
        return first == second
    x = slice(len(first) // 2)
    return first[x] == second[x]
