"""Lowers Python syntax to the IR."""

from tree_sitter import Node as SyntaxNode

from specproof.symbolic import ir, lowering
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.lowering import Lowerer, get_children, get_field_children, get_field_text
from specproof.symbolic.operations import NodeOp
from specproof.syntax.escapes import decode_escapes
from specproof.syntax.nodes import get_node_text

_COMPARISON_OPERATORS = frozendict({"is": "===", "is not": "!==", "<>": "!="})


def _lower_string(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    prefix = get_node_text(syntax.children[0]).lower()
    parts = []
    for child in get_children(syntax):
        if child.type == "interpolation":
            value = lowerer.lower_field(child, "expression")
            format_specifier = get_field_text(child, "format_specifier")
            parts.append(
                IRNode(NodeOp.OTHER, format_specifier, value) if format_specifier else value
            )
        elif child.type == "string_content":
            text = get_node_text(child)
            if "r" not in prefix:
                text = decode_escapes(text)
            if "f" in prefix:
                text = text.replace("{{", "{").replace("}}", "}")
            parts.append(IRNode(NodeOp.STR, text))
    return IRNode(NodeOp.TEXT, "", *parts)


def _lower_comparison(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    """Lower `a < b < c` to `a < b && b < c`."""
    operands = lowerer.lower_children(syntax)
    operators = [
        " ".join(get_node_text(operator).split())
        for operator in syntax.children_by_field_name("operators")
    ]
    conjunction = EMPTY_NODE
    for operator, left, right in zip(operators, operands, operands[1:], strict=False):
        comparison = IRNode(NodeOp.OP, _COMPARISON_OPERATORS.get(operator, operator), left, right)
        is_first = conjunction is EMPTY_NODE
        conjunction = comparison if is_first else IRNode(NodeOp.OP, "&&", conjunction, comparison)
    return conjunction


def _lower_call(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    arguments = syntax.child_by_field_name("arguments")
    if arguments and arguments.type == "argument_list":
        args = lowerer.lower_children(arguments)
    else:
        args = [lowerer.lower_node(arguments)]
    return IRNode(NodeOp.CALL, "", lowerer.lower_field(syntax, "function"), *args)


def _lower_parameter(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    if syntax.type == "typed_parameter":
        syntax = get_children(syntax)[0]
    target = lowerer.lower_node(syntax.child_by_field_name("name") or syntax)
    return IRNode(NodeOp.PARAM, "", target, lowerer.lower_field(syntax, "value"))


def _lower_function(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    parameters = ir.make_list_node(
        _lower_parameter(lowerer, parameter)
        for parameter in get_field_children(syntax, "parameters")
        if not parameter.type.endswith("separator")
    )
    decorators = [ir.ASYNC_MODIFIER] if syntax.children[0].type == "async" else []
    name, body = get_field_text(syntax, "name"), lowerer.lower_body(syntax)
    return IRNode(NodeOp.FUNCTION, name, parameters, body, *decorators)


def _lower_class(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    bases = ir.make_list_node(lowerer.lower_field_children(syntax, "superclasses"))
    body = lowerer.lower_field(syntax, "body")
    return IRNode(NodeOp.CLASS, get_field_text(syntax, "name"), bases, body)


def _lower_decorated_definition(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    *decorators, definition = lowerer.lower_children(syntax)
    return IRNode(definition.op, definition.text, *definition.args, *decorators)


def _lower_if(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    chain = EMPTY_NODE
    for clause in reversed([syntax, *syntax.children_by_field_name("alternative")]):
        if clause.type == "else_clause":
            chain = lowerer.lower_field(clause, "body")
        else:
            condition, body = lowerer.lower_fields(clause, "condition", "consequence")
            chain = IRNode(NodeOp.IF, "", condition, body, chain).attach_syntax(clause)
    return chain


def _lower_for(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    loop = IRNode(NodeOp.FOR, "", *lowerer.lower_fields(syntax, "left", "right", "body"))
    else_body = lowerer.lower_field(syntax, "alternative")
    return ir.make_block_node([loop.attach_syntax(syntax), else_body])


def _lower_as_pattern(lowerer: Lowerer, syntax: SyntaxNode | None) -> tuple[IRNode, IRNode]:
    """Return the value and the target of `value as target`. The target is optional."""
    if syntax and syntax.type == "as_pattern":
        return lowering.lower_first_child(lowerer, syntax), lowerer.lower_field(syntax, "alias")
    return lowerer.lower_node(syntax), EMPTY_NODE


def _lower_try(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    else_body = finally_body = EMPTY_NODE
    handlers = []
    for clause in get_children(syntax):
        if clause.type.startswith("except"):
            types, target = _lower_as_pattern(lowerer, clause.child_by_field_name("value"))
            body = lowering.lower_last_child(lowerer, clause)
            handlers.append(IRNode(NodeOp.HANDLER, "", types, target, body).attach_syntax(clause))
        elif clause.type == "else_clause":
            else_body = lowering.lower_last_child(lowerer, clause)
        elif clause.type == "finally_clause":
            finally_body = lowering.lower_last_child(lowerer, clause)
    body = lowerer.lower_field(syntax, "body")
    return IRNode(NodeOp.TRY, "", body, else_body, finally_body, *handlers)


def _lower_with(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    """Lower a `with` statement to nested ones that have one context manager each."""
    body = lowerer.lower_field(syntax, "body")
    for with_item in reversed(get_children(get_children(syntax)[0])):
        value = with_item.child_by_field_name("value")
        if value and value.type == "parenthesized_expression":
            value = get_children(value)[0]
        body = IRNode(NodeOp.WITH, "", *_lower_as_pattern(lowerer, value), body).attach_syntax(
            syntax
        )
    return body


def _lower_comprehension(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    element, condition = lowerer.lower_field(syntax, "body"), IRNode(NodeOp.CONST, "true")
    for clause in reversed(get_children(syntax)[1:]):
        if clause.type == "if_clause":
            condition = IRNode(
                NodeOp.OP, "&&", lowering.lower_first_child(lowerer, clause), condition
            )
        else:
            target, iterable = lowerer.lower_fields(clause, "left", "right")
            element = IRNode(NodeOp.EACH, "", target, iterable, condition, element)
            condition = IRNode(NodeOp.CONST, "true")
    return element


def _lower_import(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    specifier = get_field_text(syntax, "module_name")
    imports = []
    for clause in syntax.children_by_field_name("name"):
        name = get_field_text(clause, "name") or get_node_text(clause)
        alias = get_field_text(clause, "alias")
        if specifier:
            imports.append(ir.make_import_node(specifier, alias or name, name))
        else:
            # `import a.b` binds `a`.
            module_name = name if alias else name.partition(".")[0]
            imports.append(ir.make_import_node(module_name, alias or module_name))
    if lowering.has_child(syntax, "wildcard_import"):
        imports.append(ir.make_import_node(specifier, "*"))
    return ir.make_block_node(imports)


def _lower_assignment(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    if syntax.child_by_field_name("type") and syntax.parent and _is_in_class_body(syntax.parent):
        return IRNode(NodeOp.FIELD, "", *lowerer.lower_fields(syntax, "left", "right"))
    has_value = syntax.child_by_field_name("right")
    return lowering.lower_assignment(lowerer, syntax) if has_value else EMPTY_NODE


def _is_in_class_body(statement: SyntaxNode) -> bool:
    owner = statement.parent and statement.parent.parent
    return owner is not None and owner.type == "class_definition"


def _lower_match(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    cases = []
    for case in get_field_children(syntax, "body"):
        *patterns, body = lowerer.lower_children(case)
        cases.append(([pattern for pattern in patterns if pattern.source_text != "_"], [body]))
    return lowering.make_switch_chain(lowerer.lower_field(syntax, "subject"), cases)


def _lower_conditional_expression(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    if_true, condition, if_false = (*lowerer.lower_children(syntax), EMPTY_NODE, EMPTY_NODE)[:3]
    return IRNode(NodeOp.CHOICE, "", condition, if_true, if_false)


def _lower_slice(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    # The positions of the colons distinguish `[a:]` from `[:a]`.
    layout = "".join(child.type[0] for child in syntax.children)
    return IRNode(NodeOp.OTHER, layout, *lowerer.lower_children(syntax))


def _lower_delete(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    target = lowering.lower_first_child(lowerer, syntax)
    return IRNode(NodeOp.ASSIGN, "", target, IRNode(NodeOp.OTHER, "del"))


LOWERING_RULES = lowering.make_rule_table(
    {
        "module block ERROR": lowering.make_children_rule(NodeOp.BLOCK),
        "expression_statement parenthesized_expression decorator": lowering.lower_first_child,
        "else_clause as_pattern_target case_pattern": lowering.lower_first_child,
        # Literals
        "integer float": lowering.lower_number,
        "true": lowering.make_constant_rule("true"),
        "false": lowering.make_constant_rule("false"),
        "none": lowering.make_constant_rule("null"),
        "string": _lower_string,
        "concatenated_string": lowering.make_children_rule(NodeOp.TEXT),
        "list tuple expression_list": lowering.make_children_rule(NodeOp.LIST),
        "pattern_list tuple_pattern list_pattern": lowering.make_children_rule(NodeOp.LIST),
        "set": lowering.make_children_rule(NodeOp.LIST, "set"),
        "dictionary": lowering.make_children_rule(NodeOp.DICT),
        "pair": lowering.make_fields_rule(NodeOp.PAIR, "key", "value"),
        # Expressions
        "list_splat list_splat_pattern": lowering.make_children_rule(NodeOp.SPREAD),
        "dictionary_splat dictionary_splat_pattern": lowering.make_children_rule(
            NodeOp.SPREAD, "**"
        ),
        "list_comprehension set_comprehension dictionary_comprehension": _lower_comprehension,
        "generator_expression": _lower_comprehension,
        "binary_operator boolean_operator": lowering.lower_binary,
        "unary_operator not_operator": lowering.lower_unary,
        "comparison_operator": _lower_comparison,
        "conditional_expression": _lower_conditional_expression,
        "attribute": lowering.make_named_rule(NodeOp.ATTR, "attribute", "object"),
        "subscript": lowering.make_children_rule(NodeOp.INDEX),
        "slice": _lower_slice,
        "call": _lower_call,
        "keyword_argument": lowering.make_named_rule(NodeOp.KW, "name", "value"),
        "await": lowering.make_children_rule(NodeOp.AWAIT),
        "yield": lowering.make_children_rule(NodeOp.YIELD),
        # Definitions
        "function_definition lambda": _lower_function,
        "class_definition": _lower_class,
        "decorated_definition": _lower_decorated_definition,
        "import_statement import_from_statement": _lower_import,
        "global_statement nonlocal_statement": lowering.make_children_rule(NodeOp.OUTER),
        # Statements
        "assignment": _lower_assignment,
        "augmented_assignment": lowering.lower_assignment,
        "named_expression": lowering.make_fields_rule(NodeOp.ASSIGN, "name", "value"),
        "delete_statement": _lower_delete,
        "if_statement": _lower_if,
        "match_statement": _lower_match,
        "for_statement": _lower_for,
        "while_statement": lowering.make_fields_rule(NodeOp.WHILE, "condition", "body"),
        "try_statement": _lower_try,
        "with_statement": _lower_with,
        "assert_statement": lowering.make_children_rule(NodeOp.ASSERT),
        "return_statement": lowering.make_children_rule(NodeOp.RETURN),
        "raise_statement": lowering.make_children_rule(NodeOp.THROW),
        "break_statement": lowering.make_children_rule(NodeOp.BREAK),
        "continue_statement": lowering.make_children_rule(NodeOp.CONTINUE),
        "pass_statement": lowering.ignore_syntax,
    }
)
