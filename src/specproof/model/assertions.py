"""What a test asserts, in a form that is cached and does not depend on any criterion."""

import math
from typing import Literal

from msgspec import Struct

from specproof.model.matrix import AssertionSource

ConstraintKind = Literal[
    "exact", "existence", "range", "choice", "exclusion", "conditional", "no-error", "unknown"
]
Vacuity = Literal[
    "constant", "self-comparison", "own-value", "stub", "swallowed", "unawaited", "unreachable"
]


class Constraint(Struct, array_like=True, gc=False):
    """What an assertion that can fail requires of one value, its subject."""

    kind: ConstraintKind
    source: AssertionSource
    subject: str = ""
    """The last names in the subject's expression, separated by spaces."""
    origin: int = 0
    """Identifies, within the test, the call from whose result the subject is read."""
    numbers: list[float] = []
    strings: list[str] = []
    """The literals and type names in the expected value."""
    constants: list[str] = []
    """The dotted names in the expected value that production code or a library defines."""
    minimum: float = -math.inf
    maximum: float = math.inf
    is_computed: bool = False
    """Part of the expected value is known only at run time."""
    is_scalar: bool = False
    """The subject must equal one literal or constant."""
    is_absence: bool = False
    """The subject must be empty, zero, false or missing."""
    expects_error: bool = False
    is_member_test: bool = False
    """It is `hasattr`, which alone verifies an interface."""


class TestEvidence(Struct, array_like=True, gc=False):
    sources: tuple[AssertionSource, ...]
    constraints: list[Constraint]
    vacuity: Vacuity | None
    """Why no assertion can fail on a fault in production code. None if one can, or may."""
    is_complete: bool
    """False if the test may verify something that `constraints` omits."""
    input_text: str
    """The strings and names that it passes to, or reads from, other code: one on each line."""
    input_numbers: tuple[float, ...]
