"""The handlers that all languages share."""

from specproof.symbolic.interpreter.assignments import evaluate_assignment
from specproof.symbolic.interpreter.definitions import DEFINITION_HANDLERS
from specproof.symbolic.interpreter.expressions import EXPRESSION_HANDLERS
from specproof.symbolic.interpreter.state import Handler
from specproof.symbolic.interpreter.statements import STATEMENT_HANDLERS
from specproof.symbolic.interpreter.try_statements import evaluate_throw, evaluate_try
from specproof.symbolic.operations import NodeOp

CORE_HANDLERS: frozendict[NodeOp, Handler] = frozendict(
    {
        **DEFINITION_HANDLERS,
        **EXPRESSION_HANDLERS,
        **STATEMENT_HANDLERS,
        NodeOp.ASSIGN: evaluate_assignment,
        NodeOp.TRY: evaluate_try,
        NodeOp.THROW: evaluate_throw,
    }
)
"""A language adds `NodeOp.CALL`, and the operations that only its own lowering produces."""
