"""Lowers JavaScript and TypeScript syntax to the IR, discarding types."""

import re

from tree_sitter import Node as SyntaxNode

from specproof.symbolic import ir, lowering
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.lowering import Lowerer, get_children, get_field_children, get_field_text
from specproof.symbolic.operations import NodeOp
from specproof.syntax.nodes import get_node_text


def _lower_template(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    parts = [
        lowering.lower_first_child(lowerer, child)
        if child.type == "template_substitution" and get_children(child)
        else lowering.make_string_node(get_node_text(child))
        for child in get_children(syntax)
    ]
    return IRNode(NodeOp.TEXT, "", *parts)


def _lower_call(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    callee = syntax.child_by_field_name("function") or syntax.child_by_field_name("constructor")
    callee_text, arguments = get_node_text(callee), syntax.child_by_field_name("arguments")
    if arguments and arguments.type == "template_string":
        if callee_text == "String.raw" and "${" not in get_node_text(arguments):
            return IRNode(NodeOp.STR, get_node_text(arguments)[1:-1])
        template = IRNode(NodeOp.LIST, "template", *lowerer.lower_node(arguments).args)
        return IRNode(NodeOp.CALL, "", lowerer.lower_node(callee), template)
    args = lowerer.lower_children(arguments)
    type_arguments = get_field_text(syntax, "type_arguments")
    if type_arguments and callee_text.endswith(("TypeOf", "expectType", "assertType")):
        # In a type assertion, the type is the expected value.
        args.append(ir.make_name_node(re.sub(r"[\s;,'\"]", "", type_arguments)))
    if callee_text in ("require", "import") and args and args[0].op is NodeOp.STR:
        return IRNode(NodeOp.REQUIRE, args[0].text)
    return IRNode(NodeOp.CALL, "", lowerer.lower_node(callee), *args)


def _lower_parameter(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    target = lowerer.lower_node(syntax.child_by_field_name("pattern") or syntax)
    if target.op is NodeOp.PARAM:
        return target
    return IRNode(NodeOp.PARAM, "", target, lowerer.lower_field(syntax, "value"))


def _lower_function(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    only_parameter = syntax.child_by_field_name("parameter")
    parameter_nodes = (
        [only_parameter] if only_parameter else get_field_children(syntax, "parameters")
    )
    parameters = ir.make_list_node(
        _lower_parameter(lowerer, parameter)
        for parameter in parameter_nodes
        if get_field_text(parameter, "pattern") != "this"
    )
    child_types = {child.type for child in syntax.children}
    decorators = [ir.ASYNC_MODIFIER] if "async" in child_types else []
    if "get" in child_types:
        decorators.append(ir.make_name_node("property"))
    binds_name = syntax.type.endswith(("declaration", "definition"))
    name = get_field_text(syntax, "name") if binds_name else ""
    return IRNode(NodeOp.FUNCTION, name, parameters, lowerer.lower_body(syntax), *decorators)


def _lower_object(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    return IRNode(
        NodeOp.DICT, "", *(_lower_property(lowerer, child) for child in get_children(syntax))
    )


def _lower_property(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    if "pair" in syntax.type:
        key, value = syntax.child_by_field_name("key"), lowerer.lower_field(syntax, "value")
        if key and key.type == "property_identifier":
            return ir.make_pair_node(get_node_text(key), value)
        return IRNode(NodeOp.PAIR, "", lowerer.lower_node(key), value)
    value = lowerer.lower_node(syntax)
    match value.op:
        case NodeOp.SPREAD:
            return value
        case NodeOp.FUNCTION:
            method = IRNode(NodeOp.FUNCTION, "", *value.args).attach_syntax(syntax)
            return ir.make_pair_node(value.text, method)
        case NodeOp.PARAM:
            return ir.make_pair_node(value.args[0].text, value)
        case _:
            return ir.make_pair_node(value.text, value)


def _lower_class(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    bases = ir.make_list_node(
        lowerer.lower_node(clause.child_by_field_name("value") or clause)
        for child in get_children(syntax)
        if child.type == "class_heritage"
        for clause in get_children(child)
        if clause.type != "implements_clause"
    )
    body = lowerer.lower_field(syntax, "body")
    return IRNode(NodeOp.CLASS, get_field_text(syntax, "name"), bases, body)


def _lower_field(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    name = get_field_text(syntax, "name") or get_field_text(syntax, "property")
    return IRNode(NodeOp.FIELD, "", ir.make_name_node(name), lowerer.lower_field(syntax, "value"))


def _lower_block(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    """Lower a block, with its function declarations hoisted."""
    statements = lowerer.lower_children(syntax)
    return ir.make_block_node(sorted(statements, key=lambda node: node.op is not NodeOp.FUNCTION))


def _lower_for(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    parts = lowerer.lower_fields(syntax, "initializer", "condition", "increment", "body")
    return lowering.make_counting_loop(*parts)


def _lower_for_in(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    target, iterable, body = lowerer.lower_fields(syntax, "left", "right", "body")
    if get_field_text(syntax, "operator") == "in":
        keys_method = IRNode(NodeOp.ATTR, "keys", iterable)
        iterable = IRNode(NodeOp.CALL, "", keys_method).attach_syntax(iterable.syntax)
    return IRNode(NodeOp.FOR, "", target, iterable, body)


def _lower_try(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    handlers = []
    if clause := syntax.child_by_field_name("handler"):
        parts = lowerer.lower_fields(clause, "type", "parameter", "body")
        handlers.append(IRNode(NodeOp.HANDLER, "", *parts).attach_syntax(clause))
    body, finally_body = lowerer.lower_fields(syntax, "body", "finalizer")
    return IRNode(NodeOp.TRY, "", body, EMPTY_NODE, finally_body, *handlers)


def _lower_switch(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    cases = [
        (lowerer.lower_repeated_field(case, "value"), lowerer.lower_repeated_field(case, "body"))
        for case in get_field_children(syntax, "body")
    ]
    return lowering.make_switch_chain(lowerer.lower_field(syntax, "value"), cases)


def _collect_bindings(syntax: SyntaxNode) -> list[tuple[str, str]]:
    """Return the alias and the original name of each binding in an import or export."""
    match syntax.type:
        case "import_specifier" | "export_specifier":
            name = get_field_text(syntax, "name")
            return [(get_field_text(syntax, "alias") or name, name)]
        case "namespace_import":
            return [(get_node_text(get_children(syntax)[0]), "")]
        case "identifier":
            return [(get_node_text(syntax), "default")]
        case _:
            return [*_collect_bindings(child) for child in get_children(syntax)]


def _lower_import(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    specifier = lowerer.lower_field(syntax, "source").text
    bindings = _collect_bindings(syntax) or [("*", "")]
    return ir.make_block_node(ir.make_import_node(specifier, *binding) for binding in bindings)


def _lower_export(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    if syntax.child_by_field_name("source"):
        return _lower_import(lowerer, syntax)
    declaration = lowerer.lower_field(syntax, "declaration")
    if lowering.has_child(syntax, "default"):
        value = lowerer.lower_field(syntax, "value") if declaration is EMPTY_NODE else declaration
        return IRNode(NodeOp.ASSIGN, "declare", ir.make_name_node("default"), value)
    if syntax.child_by_field_name("declaration"):
        return declaration
    return ir.make_block_node(
        IRNode(NodeOp.ASSIGN, "declare", ir.make_name_node(alias), ir.make_name_node(name))
        for alias, name in _collect_bindings(syntax)
        if alias != name
    )


def _lower_regex(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    flags, pattern = get_field_text(syntax, "flags"), get_field_text(syntax, "pattern")
    return IRNode(NodeOp.REGEX, f"(?{flags}){pattern}" if flags else pattern)


def _lower_jsx_text(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    words = get_node_text(syntax).split()
    return IRNode(NodeOp.STR, " ".join(words)) if words else EMPTY_NODE


def _lower_jsx_attribute(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    name, *values = get_children(syntax)
    value = lowerer.lower_node(values[0]) if values else IRNode(NodeOp.CONST, "true")
    return IRNode(NodeOp.KW, get_node_text(name), value)


LOWERING_RULES = lowering.make_rule_table(
    {
        "program statement_block class_body ERROR": _lower_block,
        "expression_statement parenthesized_expression else_clause": lowering.lower_first_child,
        "finally_clause computed_property_name jsx_expression": lowering.lower_first_child,
        "labeled_statement": lowering.lower_last_child,
        "empty_statement jsx_closing_element": lowering.ignore_syntax,
        # Types
        "as_expression non_null_expression satisfies_expression": lowering.lower_first_child,
        "instantiation_expression": lowering.lower_first_child,
        "type_assertion": lowering.lower_last_child,
        "interface_declaration type_alias_declaration": lowering.ignore_syntax,
        "ambient_declaration type_arguments": lowering.ignore_syntax,
        # Literals
        **{
            word: lowering.make_constant_rule(word)
            for word in ("true", "false", "null", "undefined")
        },
        "number": lowering.lower_number,
        "string": lowering.lower_quoted_string,
        "template_string": _lower_template,
        "regex": _lower_regex,
        "jsx_text": _lower_jsx_text,
        "jsx_attribute": _lower_jsx_attribute,
        "array array_pattern": lowering.make_children_rule(NodeOp.LIST),
        "object object_pattern": _lower_object,
        # Expressions
        "spread_element rest_pattern": lowering.make_children_rule(NodeOp.SPREAD),
        "call_expression new_expression": _lower_call,
        "member_expression": lowering.make_named_rule(NodeOp.ATTR, "property", "object"),
        "subscript_expression": lowering.make_fields_rule(NodeOp.INDEX, "object", "index"),
        "binary_expression": lowering.lower_binary,
        "unary_expression": lowering.lower_unary,
        "update_expression": lowering.lower_increment,
        "ternary_expression": lowering.make_fields_rule(
            NodeOp.CHOICE, "condition", "consequence", "alternative"
        ),
        "sequence_expression": lowering.make_children_rule(NodeOp.BLOCK),
        "assignment_expression augmented_assignment_expression": lowering.lower_assignment,
        "await_expression": lowering.make_children_rule(NodeOp.AWAIT),
        "yield_expression": lowering.make_children_rule(NodeOp.YIELD),
        # Definitions
        "arrow_function function_expression function_declaration": _lower_function,
        "method_definition generator_function generator_function_declaration": _lower_function,
        "assignment_pattern object_assignment_pattern": lowering.make_fields_rule(
            NodeOp.PARAM, "left", "right"
        ),
        "class class_declaration abstract_class_declaration": _lower_class,
        "field_definition public_field_definition": _lower_field,
        "lexical_declaration variable_declaration": lowering.make_children_rule(NodeOp.BLOCK),
        "variable_declarator": lowering.make_fields_rule(
            NodeOp.ASSIGN, "name", "value", text="declare"
        ),
        "import_statement": _lower_import,
        "export_statement": _lower_export,
        # Statements
        "if_statement": lowering.make_fields_rule(
            NodeOp.IF, "condition", "consequence", "alternative"
        ),
        "switch_statement": _lower_switch,
        "for_statement": _lower_for,
        "for_in_statement": _lower_for_in,
        "while_statement do_statement": lowering.make_fields_rule(
            NodeOp.WHILE, "condition", "body"
        ),
        "try_statement": _lower_try,
        "return_statement": lowering.make_children_rule(NodeOp.RETURN),
        "throw_statement": lowering.make_children_rule(NodeOp.THROW),
        "break_statement": lowering.make_children_rule(NodeOp.BREAK),
        "continue_statement": lowering.make_children_rule(NodeOp.CONTINUE),
    }
)
