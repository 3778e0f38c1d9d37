"""Lowers a syntax tree to the IR, and provides the rules that languages share."""

from collections.abc import Callable, Mapping

from tree_sitter import Node as SyntaxNode

from specproof.symbolic import terms
from specproof.symbolic.ir import (
    EMPTY_NODE,
    IRNode,
    LazyBody,
    MaskedSource,
    make_block_node,
    make_call_node,
    make_name_node,
)
from specproof.symbolic.operations import NodeOp
from specproof.syntax.escapes import decode_escapes
from specproof.syntax.nodes import get_node_text

type LoweringRule = Callable[[Lowerer, SyntaxNode], IRNode]
type SwitchCase = tuple[list[IRNode], list[IRNode]]
"""The labels and the statements of a case. The default case has no labels."""

_WORD_OPERATORS = frozendict({"and": "&&", "or": "||"})
_UNARY_OPS = frozendict(
    {"!": NodeOp.NOT, "not": NodeOp.NOT, "typeof": NodeOp.TYPEOF, "&": NodeOp.ADDRESS}
)


class Lowerer:
    """Applies one language's rules. Syntax that has no rule keeps its structure, as `OTHER`."""

    def __init__(
        self, rules: Mapping[str, LoweringRule], masked_source: MaskedSource | None
    ) -> None:
        self._rules = rules
        self._masked_source = masked_source

    def lower_node(self, syntax: SyntaxNode | None) -> IRNode:
        if syntax is None:
            return EMPTY_NODE
        if rule := self._rules.get(syntax.type):
            node = rule(self, syntax)
        elif syntax.named_child_count:
            node = IRNode(NodeOp.OTHER, syntax.type, *self.lower_children(syntax))
        else:
            node = IRNode(NodeOp.NAME, get_node_text(syntax))
        if self._masked_source and node is not EMPTY_NODE:
            node.masked_source = self._masked_source
        return node if node.syntax or node is EMPTY_NODE else node.attach_syntax(syntax)

    def lower_field(self, syntax: SyntaxNode, field_name: str) -> IRNode:
        return self.lower_node(syntax.child_by_field_name(field_name))

    def lower_fields(self, syntax: SyntaxNode, *field_names: str) -> list[IRNode]:
        return [self.lower_field(syntax, field_name) for field_name in field_names]

    def lower_repeated_field(self, syntax: SyntaxNode, field_name: str) -> list[IRNode]:
        children = syntax.children_by_field_name(field_name)
        return [self.lower_node(child) for child in children if child.is_named]

    def lower_children(self, syntax: SyntaxNode | None) -> list[IRNode]:
        return [self.lower_node(child) for child in get_children(syntax)]

    def lower_field_children(self, syntax: SyntaxNode, field_name: str) -> list[IRNode]:
        return self.lower_children(syntax.child_by_field_name(field_name))

    def lower_body(self, function: SyntaxNode) -> IRNode:
        """Return the body of `function`, lowered lazily. An expression becomes a `return`."""
        syntax = function.child_by_field_name("body")

        def lower_block() -> IRNode:
            body = self.lower_node(syntax)
            if body.op is NodeOp.BLOCK:
                return body
            statement = IRNode(NodeOp.RETURN, "", body).attach_syntax(syntax)
            statement.masked_source = self._masked_source
            return make_block_node([statement])

        return LazyBody(lower_block).attach_syntax(syntax)


def get_children(syntax: SyntaxNode | None) -> list[SyntaxNode]:
    """Return the named children of `syntax`, without comments but with syntax errors."""
    if syntax is None:
        return []
    return [child for child in syntax.named_children if not child.is_extra or child.is_error]


def get_field_children(syntax: SyntaxNode, field_name: str) -> list[SyntaxNode]:
    return get_children(syntax.child_by_field_name(field_name))


def get_field_text(syntax: SyntaxNode, field_name: str) -> str:
    return get_node_text(syntax.child_by_field_name(field_name))


def has_child(syntax: SyntaxNode, node_type: str) -> bool:
    return any(child.type == node_type for child in syntax.children)


def make_rule_table(rules: Mapping[str, LoweringRule]) -> frozendict[str, LoweringRule]:
    """Index `rules` by node type. Each key lists node types, separated by spaces."""
    return frozendict(
        {node_type: rule for node_types, rule in rules.items() for node_type in node_types.split()}
    )


def make_fields_rule(op: NodeOp, *field_names: str, text: str = "") -> LoweringRule:
    """Return a rule that builds an `op` node from the fields `field_names`."""
    return lambda lowerer, syntax: IRNode(op, text, *lowerer.lower_fields(syntax, *field_names))


def make_children_rule(op: NodeOp, text: str = "") -> LoweringRule:
    """Return a rule that builds an `op` node from all children."""
    return lambda lowerer, syntax: IRNode(op, text, *lowerer.lower_children(syntax))


def make_constant_rule(text: str) -> LoweringRule:
    return lambda lowerer, syntax: IRNode(NodeOp.CONST, text)


def make_named_rule(op: NodeOp, name_field: str, value_field: str) -> LoweringRule:
    """Return a rule for syntax that pairs a name with a value: an attribute or a keyword."""
    return lambda lowerer, syntax: IRNode(
        op, get_field_text(syntax, name_field), lowerer.lower_field(syntax, value_field)
    )


def ignore_syntax(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    return EMPTY_NODE


def lower_first_child(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    children = get_children(syntax)
    return lowerer.lower_node(children[0]) if children else EMPTY_NODE


def lower_last_child(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    children = get_children(syntax)
    return lowerer.lower_node(children[-1]) if children else EMPTY_NODE


def lower_binary(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    operator = get_field_text(syntax, "operator")
    operands = lowerer.lower_fields(syntax, "left", "right")
    return IRNode(NodeOp.OP, _WORD_OPERATORS.get(operator, operator), *operands)


def lower_unary(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    operator, operand = syntax.children[0].type, lower_last_child(lowerer, syntax)
    if operator == "-":
        return IRNode(NodeOp.OP, "-", IRNode(NodeOp.NUM, "0"), operand)
    if operator == "delete":
        return IRNode(NodeOp.ASSIGN, "", operand, IRNode(NodeOp.OTHER, "del"))
    if operator in ("+", "*", "void"):
        return operand
    return IRNode(_UNARY_OPS.get(operator, NodeOp.OTHER), operator, operand)


def lower_assignment(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    target, value = lowerer.lower_fields(syntax, "left", "right")
    if operator := get_field_text(syntax, "operator").removesuffix("="):
        value = IRNode(NodeOp.OP, operator, target, value)
    return IRNode(NodeOp.ASSIGN, "", target, value)


def lower_increment(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    """Lower `++` or `--` to an assignment."""
    target = lower_first_child(lowerer, syntax)
    operator = "+" if "++" in get_node_text(syntax) else "-"
    return IRNode(
        NodeOp.ASSIGN, "", target, IRNode(NodeOp.OP, operator, target, IRNode(NodeOp.NUM, "1"))
    )


def lower_number(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    digits = get_node_text(syntax).replace("_", "").lower().rstrip("ln")
    try:
        return IRNode(NodeOp.NUM, terms.make_number(_parse_number(digits)).text)
    except ValueError:
        return make_name_node(digits)


def _parse_number(digits: str) -> float:
    if digits.isdigit():
        return int(digits, 8 if digits[0] == "0" else 10)
    if digits.startswith(("0x", "0o", "0b")):
        return int(digits, 0)
    return float(digits.rstrip("fd"))


def make_string_node(escaped_text: str) -> IRNode:
    """Return the string literal whose content in the source is `escaped_text`."""
    return IRNode(NodeOp.STR, decode_escapes(escaped_text))


def lower_quoted_string(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    return make_string_node(get_node_text(syntax)[1:-1])


def make_counting_loop(
    initializer: IRNode, condition: IRNode, update: IRNode, body: IRNode
) -> IRNode:
    """Return a three-part `for` as a loop over a range if it counts up, otherwise as a `while`."""
    while initializer.op is NodeOp.BLOCK and len(initializer.args) == 1:
        initializer = initializer.args[0]
    counts_up = (
        initializer.op in (NodeOp.ASSIGN, NodeOp.FIELD)
        and condition.op is NodeOp.OP
        and condition.text in ("<", "<=")
        and condition.args[0].text == initializer.args[0].text
    )
    if not counts_up:
        loop = IRNode(NodeOp.WHILE, "", condition, make_block_node([body, update]))
        return make_block_node([initializer, loop])
    counter, start = initializer.args[:2]
    stop = condition.args[1]
    if condition.text == "<=":
        stop = IRNode(NodeOp.OP, "+", stop, IRNode(NodeOp.NUM, "1"))
    step = update.args[1].args[1:] if update.op is NodeOp.ASSIGN else (update,)
    iterable = make_call_node("range", start, stop, *step).attach_syntax(condition.syntax)
    return IRNode(NodeOp.FOR, "", counter, iterable, body)


def make_switch_chain(subject: IRNode, cases: list[SwitchCase]) -> IRNode:
    """Return a `switch` on `subject` as a chain of `if` statements, the default case last."""
    chain = EMPTY_NODE
    default_last = sorted(cases, key=lambda case: not case[0])
    for labels, statements in reversed(default_last):
        body = make_block_node(node for node in statements if node.op is not NodeOp.BREAK)
        if not labels:
            chain = body
            continue
        condition, *alternatives = (
            label if subject is EMPTY_NODE else IRNode(NodeOp.OP, "==", subject, label)
            for label in labels
        )
        for alternative in alternatives:
            condition = IRNode(NodeOp.OP, "||", condition, alternative)
        syntax = labels[0].syntax
        chain = IRNode(NodeOp.IF, "", condition.attach_syntax(syntax), body, chain)
        chain.attach_syntax(syntax)
    return chain
