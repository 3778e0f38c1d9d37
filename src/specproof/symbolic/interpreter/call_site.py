"""The description of an external call that library models receive."""

from typing import NamedTuple

from specproof.symbolic import terms
from specproof.symbolic.interpreter.values import Environment
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import Term


class Call(NamedTuple):
    """A call of a function that the test code does not define."""

    function: Term
    receiver: Term | None
    args: tuple[Term, ...]
    environment: Environment
    first_assertion_index: int
    """The number of assertions that were recorded before `receiver` was evaluated."""

    @property
    def name(self) -> str:
        return self.function.text if self.function.op in (TermOp.NAME, TermOp.ATTR) else ""

    @property
    def qualifier(self) -> str:
        """The last component of `receiver` if that is a dotted name, else the empty string."""
        return self.receiver.text if self.receiver and terms.get_dotted_name(self.receiver) else ""

    @property
    def is_static(self) -> bool:
        """Whether the receiver is absent, a module or a class."""
        return self.receiver is None or bool(self.qualifier)

    @property
    def positional_args(self) -> tuple[Term, ...]:
        return terms.get_positional_args(self.args)

    @property
    def keyword_args(self) -> dict[str, Term]:
        return terms.get_keyword_args(self.args)

    def has_import(self, prefix: str | tuple[str, ...]) -> bool:
        """Return whether the calling file imports a module whose name starts with `prefix`."""
        return any(name.startswith(prefix) for name in self.environment.module.imports)
