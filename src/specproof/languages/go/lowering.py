"""Lowers Go syntax to the IR. A literal of a struct that the file declares gets all its fields."""

from functools import lru_cache

from tree_sitter import Node as SyntaxNode

from specproof.symbolic import ir, lowering
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.lowering import Lowerer, get_children, get_field_text
from specproof.symbolic.operations import NodeOp
from specproof.syntax.nodes import get_node_text

_SEQUENCE_TYPES = ("slice_type", "array_type", "implicit_length_array_type")
_NUMERIC_PREFIXES = ("int", "uint", "float", "byte", "rune", "time.Duration")
_NILABLE_PREFIXES = ("*", "[]", "map[", "func", "error", "any", "interface", "chan")


def get_struct_variable_name(type_name: str) -> str:
    """Return the name of the module variable that lists the zero values of a struct's fields."""
    return f"type {type_name}"


def _get_type_name(type_syntax: SyntaxNode | None) -> str:
    return get_node_text(type_syntax).lstrip("*").partition("[")[0].rpartition(".")[2]


def _get_declared_names(declaration: SyntaxNode) -> list[str]:
    return [get_node_text(name) for name in declaration.children_by_field_name("name")]


@lru_cache(maxsize=64)
def _collect_declared_types(block: SyntaxNode) -> dict[str, SyntaxNode | None]:
    return {
        get_field_text(type_spec, "name"): type_spec.child_by_field_name("type")
        for declaration in get_children(block)
        if declaration.type == "type_declaration"
        for type_spec in get_children(declaration)
    }


def _resolve_type(type_syntax: SyntaxNode | None) -> SyntaxNode | None:
    """Return the definition of `type_syntax` if an enclosing block declares it."""
    if type_syntax and type_syntax.type == "pointer_type":
        type_syntax = get_children(type_syntax)[0]
    ancestor = type_syntax.parent if type_syntax and type_syntax.type == "type_identifier" else None
    while ancestor:
        if ancestor.type in ("statement_list", "source_file") and (
            definition := _collect_declared_types(ancestor).get(get_node_text(type_syntax))
        ):
            return definition
        ancestor = ancestor.parent
    return type_syntax


def _make_zero_value(type_syntax: SyntaxNode | None) -> IRNode:
    type_text = get_node_text(type_syntax)
    if type_text == "string":
        return IRNode(NodeOp.STR, "")
    if type_text == "bool":
        return IRNode(NodeOp.CONST, "false")
    # Before the numeric prefixes, because "interface" starts with "int".
    if type_text.startswith(_NILABLE_PREFIXES):
        return IRNode(NodeOp.CONST, "null")
    if type_text.startswith(_NUMERIC_PREFIXES):
        return IRNode(NodeOp.NUM, "0")
    return IRNode(NodeOp.DICT, _get_type_name(type_syntax))


def _collect_field_types(struct_type: SyntaxNode) -> dict[str, SyntaxNode | None]:
    field_types = {}
    for declaration in get_children(get_children(struct_type)[0]):
        field_type = declaration.child_by_field_name("type")
        # An embedded field is named after its type.
        for name in _get_declared_names(declaration) or [_get_type_name(field_type)]:
            field_types[name] = field_type
    return field_types


def _lower_element(lowerer: Lowerer, syntax: SyntaxNode, element_type: SyntaxNode | None) -> IRNode:
    value = get_children(syntax)[0] if syntax.type == "literal_element" else syntax
    if value.type == "literal_value":
        return _lower_literal_value(lowerer, value, element_type).attach_syntax(value)
    return lowerer.lower_node(value)


def _lower_literal_value(
    lowerer: Lowerer, body: SyntaxNode | None, type_syntax: SyntaxNode | None
) -> IRNode:
    definition, elements = _resolve_type(type_syntax), get_children(body)
    keyed_parts = (get_children(element) for element in elements if element.type == "keyed_element")
    keyed_elements = [(parts[0], parts[-1]) for parts in keyed_parts]
    if definition and definition.type in ("map_type", *_SEQUENCE_TYPES):
        value_type = definition.child_by_field_name("value") or definition.child_by_field_name(
            "element"
        )
        if definition.type in _SEQUENCE_TYPES and not keyed_elements:
            return ir.make_list_node(
                _lower_element(lowerer, element, value_type) for element in elements
            )
        pairs = (
            IRNode(
                NodeOp.PAIR,
                "",
                _lower_element(lowerer, key, None),
                _lower_element(lowerer, value, value_type),
            )
            for key, value in keyed_elements
        )
        return IRNode(NodeOp.DICT, "", *pairs)
    is_struct = definition is not None and definition.type == "struct_type"
    field_types = _collect_field_types(definition) if definition and is_struct else {}
    if keyed_elements:
        initializers = {get_node_text(key).strip('"'): value for key, value in keyed_elements}
    else:
        field_names = list(field_types) or [str(index) for index in range(len(elements))]
        initializers = dict(zip(field_names, elements, strict=False))
    values = {name: _make_zero_value(field_type) for name, field_type in field_types.items()}
    for name, initializer in initializers.items():
        values[name] = _lower_element(lowerer, initializer, field_types.get(name))
    is_anonymous = type_syntax and type_syntax.type == "struct_type"
    type_name = "struct" if is_anonymous else _get_type_name(type_syntax)
    return IRNode(NodeOp.DICT, type_name, *(ir.make_pair_node(*entry) for entry in values.items()))


def _lower_composite_literal(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    body, type_syntax = syntax.child_by_field_name("body"), syntax.child_by_field_name("type")
    return _lower_literal_value(lowerer, body, type_syntax)


def _lower_type_spec(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    """Lower a struct type to a list of zero values, for literals in other files of the package."""
    definition = syntax.child_by_field_name("type")
    if not definition or definition.type != "struct_type":
        return EMPTY_NODE
    zero_values = ir.make_list_node(
        ir.make_pair_node(name, _make_zero_value(field_type))
        for name, field_type in _collect_field_types(definition).items()
    )
    variable_name = get_struct_variable_name(get_field_text(syntax, "name"))
    return IRNode(NodeOp.FIELD, "", ir.make_name_node(variable_name), zero_values)


def _lower_expression_list(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    expressions = lowerer.lower_children(syntax)
    return expressions[0] if len(expressions) == 1 else ir.make_list_node(expressions)


def _lower_parameters(function: SyntaxNode, field_name: str) -> list[IRNode]:
    parameter_list = function.child_by_field_name(field_name)
    if parameter_list is None or parameter_list.type != "parameter_list":
        return []
    parameters = []
    for declaration in get_children(parameter_list):
        type_name = get_field_text(declaration, "type").lstrip("*")
        for name in _get_declared_names(declaration) or ["_"]:
            target = ir.make_name_node(name)
            if declaration.type.startswith("variadic"):
                target = IRNode(NodeOp.SPREAD, "", target)
            parameters.append(IRNode(NodeOp.PARAM, type_name, target, EMPTY_NODE))
    return parameters


def _lower_function(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    """Lower a function. A method is named `Type.method`, and takes its receiver first."""
    receivers = _lower_parameters(syntax, "receiver")
    name = "".join(f"{receiver.text}." for receiver in receivers) + get_field_text(syntax, "name")
    parameters = ir.make_list_node(receivers + _lower_parameters(syntax, "parameters"))
    results = (result.args[0] for result in _lower_parameters(syntax, "result"))
    named_results = [result for result in results if result.text != "_"]
    decorators = [IRNode(NodeOp.RESULTS, "", *named_results)] if named_results else []
    return IRNode(NodeOp.FUNCTION, name, parameters, lowerer.lower_body(syntax), *decorators)


def _lower_variables(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    names, value = (
        lowerer.lower_repeated_field(syntax, "name"),
        lowerer.lower_field(syntax, "value"),
    )
    container = syntax.parent and syntax.parent.parent
    if container and container.type == "var_declaration":
        container = container.parent
    is_top_level = container and container.type == "source_file"
    op, text = (NodeOp.FIELD, "") if is_top_level else (NodeOp.ASSIGN, "declare")
    if value is EMPTY_NODE or value.text == "iota":
        return ir.make_block_node(IRNode(op, text, name, EMPTY_NODE) for name in names)
    return IRNode(op, text, names[0] if len(names) == 1 else ir.make_list_node(names), value)


def _lower_if(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    parts = lowerer.lower_fields(syntax, "condition", "consequence", "alternative")
    statement = IRNode(NodeOp.IF, "", *parts).attach_syntax(syntax)
    return IRNode(NodeOp.BLOCK, "scoped", lowerer.lower_field(syntax, "initializer"), statement)


def _lower_for(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    clause, body = get_children(syntax)[0], lowerer.lower_field(syntax, "body")
    if clause.type == "range_clause":
        target, iterable = lowerer.lower_fields(clause, "left", "right")
        pair = target if target.op is NodeOp.LIST else ir.make_list_node([target])
        return IRNode(NodeOp.FOR, "pairs", pair, iterable, body)
    if clause.type == "for_clause":
        initializer, condition, update = lowerer.lower_fields(
            clause, "initializer", "condition", "update"
        )
        return lowering.make_counting_loop(initializer, condition, update, body)
    condition = EMPTY_NODE if clause.type == "block" else lowerer.lower_node(clause)
    return IRNode(NodeOp.WHILE, "", condition, body)


def _lower_switch(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    cases = [
        _lower_case(lowerer, case) for case in get_children(syntax) if case.type.endswith("_case")
    ]
    subject = lowerer.lower_field(syntax, "value")
    if syntax.child_by_field_name("alias"):
        initializer = IRNode(
            NodeOp.ASSIGN, "declare", lowerer.lower_field(syntax, "alias"), subject
        )
    else:
        initializer = lowerer.lower_field(syntax, "initializer")
    return IRNode(NodeOp.BLOCK, "scoped", initializer, lowering.make_switch_chain(subject, cases))


def _lower_case(lowerer: Lowerer, case: SyntaxNode) -> lowering.SwitchCase:
    labels: list[IRNode] = []
    statements = []
    for child in get_children(case):
        if child.type == "statement_list":
            statements += lowerer.lower_children(child)
        else:
            label = lowerer.lower_node(child)
            labels += label.args if label.op is NodeOp.LIST else [label]
    return labels, statements


def _lower_receive(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    """Lower a channel receive in a `select` case to an unknown condition."""
    target, value = lowerer.lower_fields(syntax, "left", "right")
    if syntax.child_by_field_name("left"):
        value = IRNode(NodeOp.ASSIGN, "declare", target, value)
    return IRNode(NodeOp.OTHER, "ready", value)


def _lower_import(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    specifier = lowerer.lower_field(syntax, "path").text
    # A major version, such as `v2`, is not the package name.
    segments = (segment for segment in reversed(specifier.split("/")) if not segment[1:].isdigit())
    local_name = get_field_text(syntax, "name") or next(segments, "")
    return ir.make_import_node(specifier, "*" if local_name == "." else local_name)


def _lower_call(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    args = lowerer.lower_field_children(syntax, "arguments")
    return IRNode(NodeOp.CALL, "", lowerer.lower_field(syntax, "function"), *args)


LOWERING_RULES = lowering.make_rule_table(
    {
        "source_file statement_list ERROR": lowering.make_children_rule(NodeOp.BLOCK),
        "block": lowering.make_children_rule(NodeOp.BLOCK, "scoped"),
        "expression_statement parenthesized_expression": lowering.lower_first_child,
        "type_assertion_expression": lowering.lower_first_child,
        "labeled_statement type_conversion_expression": lowering.lower_last_child,
        "package_clause type_alias empty_statement": lowering.ignore_syntax,
        # Literals
        "int_literal float_literal": lowering.lower_number,
        "interpreted_string_literal rune_literal": lowering.lower_quoted_string,
        "raw_string_literal": lambda lowerer, syntax: IRNode(
            NodeOp.STR, get_node_text(syntax)[1:-1]
        ),
        "true": lowering.make_constant_rule("true"),
        "false": lowering.make_constant_rule("false"),
        "nil": lowering.make_constant_rule("null"),
        "composite_literal": _lower_composite_literal,
        # Expressions
        "interface_type": lambda lowerer, syntax: ir.make_name_node("any"),
        "expression_list": _lower_expression_list,
        "selector_expression": lowering.make_named_rule(NodeOp.ATTR, "field", "operand"),
        "qualified_type": lowering.make_named_rule(NodeOp.ATTR, "name", "package"),
        "index_expression": lowering.make_fields_rule(NodeOp.INDEX, "operand", "index"),
        "call_expression": _lower_call,
        "variadic_argument": lowering.make_children_rule(NodeOp.SPREAD),
        "binary_expression": lowering.lower_binary,
        "unary_expression": lowering.lower_unary,
        # Definitions
        "function_declaration method_declaration func_literal": _lower_function,
        "var_declaration const_declaration var_spec_list": lowering.make_children_rule(
            NodeOp.BLOCK
        ),
        "var_spec const_spec": _lower_variables,
        "short_var_declaration": lowering.make_fields_rule(
            NodeOp.ASSIGN, "left", "right", text="declare"
        ),
        "type_declaration": lowering.make_children_rule(NodeOp.BLOCK),
        "type_spec": _lower_type_spec,
        "import_declaration import_spec_list": lowering.make_children_rule(NodeOp.BLOCK),
        "import_spec": _lower_import,
        # Statements
        "assignment_statement": lowering.lower_assignment,
        "inc_statement dec_statement": lowering.lower_increment,
        "receive_statement": _lower_receive,
        "if_statement": _lower_if,
        "expression_switch_statement type_switch_statement select_statement": _lower_switch,
        "for_statement": _lower_for,
        "defer_statement": lowering.make_children_rule(NodeOp.DEFER),
        "go_statement": lowering.make_children_rule(NodeOp.BACKGROUND),
        "return_statement": lowering.make_children_rule(NodeOp.RETURN),
        "break_statement": lowering.make_children_rule(NodeOp.BREAK),
        "continue_statement": lowering.make_children_rule(NodeOp.CONTINUE),
    }
)
