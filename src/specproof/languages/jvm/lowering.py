"""Lowers Java syntax to the IR. Annotations and modifiers become decorators.

A method's name ends in `()`, because methods and fields have separate namespaces.
"""

import textwrap

from tree_sitter import Node as SyntaxNode

from specproof.symbolic import ir, lowering
from specproof.symbolic.ir import EMPTY_NODE, IRNode
from specproof.symbolic.lowering import Lowerer, get_children, get_field_children, get_field_text
from specproof.symbolic.operations import NodeOp
from specproof.syntax.nodes import get_node_text


def _simplify_type_name(type_text: str) -> str:
    """Return `type_text` without its package and type arguments."""
    return type_text.partition("<")[0].rpartition(".")[2].strip()


def _get_declared_type(syntax: SyntaxNode) -> str:
    return _simplify_type_name(get_field_text(syntax, "type"))


def _lower_type(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    return ir.make_name_node(_simplify_type_name(get_node_text(syntax)))


def _lower_string(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    text = get_node_text(syntax)
    if not text.startswith('"""'):
        return lowering.make_string_node(text[1:-1])
    # The line of the closing delimiter counts toward the indentation, so it must not be blank.
    content = text[3:-3].partition("\n")[2]
    return lowering.make_string_node(textwrap.dedent(content + "|")[:-1])


def _lower_modifiers(lowerer: Lowerer, declaration: SyntaxNode) -> list[IRNode]:
    return [
        lowerer.lower_node(modifier)
        for child in declaration.children
        if child.type == "modifiers"
        for modifier in child.children
        if not modifier.is_extra
    ]


def _lower_annotation(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    args = [
        arg if arg.op is NodeOp.KW else IRNode(NodeOp.KW, "value", arg)
        for arg in lowerer.lower_field_children(syntax, "arguments")
    ]
    return IRNode(NodeOp.ANNOTATION, _simplify_type_name(get_field_text(syntax, "name")), *args)


def _lower_call(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    owner, name = lowerer.lower_field(syntax, "object"), f"{get_field_text(syntax, 'name')}()"
    callee = ir.make_name_node(name) if owner is EMPTY_NODE else IRNode(NodeOp.ATTR, name, owner)
    return IRNode(NodeOp.CALL, "", callee, *lowerer.lower_field_children(syntax, "arguments"))


def _lower_constructor_invocation(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    """Lower `this(...)` or `super(...)`."""
    args = lowerer.lower_field_children(syntax, "arguments")
    return ir.make_call_node(get_field_text(syntax, "constructor"), *args)


def _lower_object_creation(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    type_name = _get_declared_type(syntax)
    call = ir.make_call_node(type_name, *lowerer.lower_field_children(syntax, "arguments"))
    last_child = get_children(syntax)[-1]
    if last_child.type == "class_body":
        return IRNode(NodeOp.SUBCLASS, type_name, call, lowerer.lower_node(last_child))
    return call


def _lower_array_creation(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    if initializer := syntax.child_by_field_name("value"):
        return lowerer.lower_node(initializer)
    return IRNode(NodeOp.OTHER, "array", *lowerer.lower_children(syntax))


def _lower_method_reference(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    owner = lowering.lower_first_child(lowerer, syntax)
    return IRNode(NodeOp.REFERENCE, get_node_text(syntax.children[-1]), owner)


def _lower_parameter(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    if syntax.type == "spread_parameter":
        target = ir.make_name_node(get_field_text(get_children(syntax)[-1], "name"))
        return IRNode(NodeOp.PARAM, "", IRNode(NodeOp.SPREAD, "", target), EMPTY_NODE)
    target = lowerer.lower_node(syntax.child_by_field_name("name") or syntax)
    return IRNode(NodeOp.PARAM, _get_declared_type(syntax), target, EMPTY_NODE)


def _lower_function(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    header = syntax.child_by_field_name("parameters")
    parameter_nodes = [header] if header and header.type == "identifier" else get_children(header)
    parameters = ir.make_list_node(_lower_parameter(lowerer, node) for node in parameter_nodes)
    name = get_field_text(syntax, "name")
    if syntax.type == "constructor_declaration":
        name = "constructor"
    elif name:
        name += "()"
    modifiers = _lower_modifiers(lowerer, syntax)
    return IRNode(NodeOp.FUNCTION, name, parameters, lowerer.lower_body(syntax), *modifiers)


def _lower_class(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    bases = []
    for clause in get_children(syntax):
        if clause.type == "superclass":
            bases += lowerer.lower_children(clause)
        elif clause.type in ("super_interfaces", "extends_interfaces"):
            bases += lowerer.lower_children(get_children(clause)[0])
    body = lowerer.lower_field(syntax, "body")
    if components := get_field_children(syntax, "parameters"):
        members = [*_make_record_members(component) for component in components]
        body = ir.make_block_node([*members, *body.args])
    modifiers = _lower_modifiers(lowerer, syntax)
    if syntax.type == "interface_declaration":
        modifiers.append(ir.make_name_node("abstract"))
    name = get_field_text(syntax, "name")
    return IRNode(NodeOp.CLASS, name, ir.make_list_node(bases), body, *modifiers)


def _make_record_members(component: SyntaxNode) -> tuple[IRNode, IRNode]:
    """Return the field and the accessor that a record's `component` declares."""
    name = ir.make_name_node(get_field_text(component, "name"))
    body = IRNode(NodeOp.RETURN, "", name)
    accessor = IRNode(NodeOp.FUNCTION, f"{name.text}()", ir.make_list_node([]), body)
    return IRNode(NodeOp.FIELD, "", name, EMPTY_NODE), accessor


def _lower_variables(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    declarations = []
    for declarator in syntax.children_by_field_name("declarator"):
        target, value = lowerer.lower_fields(declarator, "name", "value")
        if syntax.type == "local_variable_declaration":
            declaration = IRNode(NodeOp.ASSIGN, "declare", target, value)
        else:
            modifiers = _lower_modifiers(lowerer, syntax)
            declaration = IRNode(
                NodeOp.FIELD, _get_declared_type(syntax), target, value, *modifiers
            )
        declarations.append(declaration.attach_syntax(syntax))
    return ir.make_block_node(declarations)


def _lower_try(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    handlers, finally_body = [], EMPTY_NODE
    for clause in get_children(syntax):
        if clause.type == "catch_clause":
            handlers.append(_lower_catch(lowerer, clause))
        elif clause.type == "finally_clause":
            finally_body = lowering.lower_first_child(lowerer, clause)
    resources = lowerer.lower_field_children(syntax, "resources")
    body = ir.make_block_node([*resources, lowerer.lower_field(syntax, "body")])
    return IRNode(NodeOp.TRY, "", body, EMPTY_NODE, finally_body, *handlers)


def _lower_catch(lowerer: Lowerer, clause: SyntaxNode) -> IRNode:
    parameter = get_children(clause)[0]
    types = [
        *lowerer.lower_children(child)
        for child in get_children(parameter)
        if child.type == "catch_type"
    ]
    target, body = lowerer.lower_field(parameter, "name"), lowerer.lower_field(clause, "body")
    return IRNode(NodeOp.HANDLER, "", ir.make_list_node(types), target, body).attach_syntax(clause)


def _lower_switch(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    cases = []
    for case in get_field_children(syntax, "body"):
        labels, statements = [], []
        for child in get_children(case):
            if child.type == "switch_label":
                labels += lowerer.lower_children(child)
            else:
                statements.append(lowerer.lower_node(child))
        cases.append((labels, statements))
    return lowering.make_switch_chain(lowerer.lower_field(syntax, "condition"), cases)


def _lower_import(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    qualified_name = get_node_text(get_children(syntax)[0])
    if lowering.has_child(syntax, "asterisk"):
        return ir.make_import_node(qualified_name, "*")
    owner_name, _, name = qualified_name.rpartition(".")
    if not lowering.has_child(syntax, "static"):
        return ir.make_import_node(qualified_name, name, name)
    # A static import can name a field or a method.
    return ir.make_block_node(
        ir.make_import_node(owner_name, member_name, member_name)
        for member_name in (name, f"{name}()")
    )


def _lower_for(lowerer: Lowerer, syntax: SyntaxNode) -> IRNode:
    parts = lowerer.lower_fields(syntax, "init", "condition", "update", "body")
    return lowering.make_counting_loop(*parts)


LOWERING_RULES = lowering.make_rule_table(
    {
        "program block ERROR": lowering.make_children_rule(NodeOp.BLOCK),
        "class_body interface_body constructor_body": lowering.make_children_rule(NodeOp.BLOCK),
        "expression_statement parenthesized_expression": lowering.lower_first_child,
        "class_literal static_initializer": lowering.lower_first_child,
        "cast_expression labeled_statement synchronized_statement": lowering.lower_last_child,
        "package_declaration enum_declaration annotation_type_body": lowering.ignore_syntax,
        # Literals
        "decimal_integer_literal hex_integer_literal": lowering.lower_number,
        "decimal_floating_point_literal": lowering.lower_number,
        "true": lowering.make_constant_rule("true"),
        "false": lowering.make_constant_rule("false"),
        "null_literal": lowering.make_constant_rule("null"),
        "string_literal": _lower_string,
        "character_literal": lowering.lower_quoted_string,
        "array_initializer element_value_array_initializer": lowering.make_children_rule(
            NodeOp.LIST
        ),
        # Expressions
        "generic_type scoped_type_identifier": _lower_type,
        "field_access": lowering.make_named_rule(NodeOp.ATTR, "field", "object"),
        "array_access": lowering.make_fields_rule(NodeOp.INDEX, "array", "index"),
        "array_creation_expression": _lower_array_creation,
        "method_invocation": _lower_call,
        "explicit_constructor_invocation": _lower_constructor_invocation,
        "method_reference": _lower_method_reference,
        "object_creation_expression": _lower_object_creation,
        "binary_expression": lowering.lower_binary,
        "unary_expression": lowering.lower_unary,
        "update_expression": lowering.lower_increment,
        "instanceof_expression": lowering.make_fields_rule(
            NodeOp.OP, "left", "right", text="instanceof"
        ),
        "ternary_expression": lowering.make_fields_rule(
            NodeOp.CHOICE, "condition", "consequence", "alternative"
        ),
        "assignment_expression": lowering.lower_assignment,
        # Definitions
        "annotation marker_annotation": _lower_annotation,
        "element_value_pair": lowering.make_named_rule(NodeOp.KW, "key", "value"),
        "method_declaration constructor_declaration lambda_expression": _lower_function,
        "class_declaration interface_declaration record_declaration": _lower_class,
        "annotation_type_declaration": _lower_class,
        "local_variable_declaration field_declaration constant_declaration": _lower_variables,
        "resource": lowering.make_fields_rule(NodeOp.ASSIGN, "name", "value", text="declare"),
        "import_declaration": _lower_import,
        # Statements
        "if_statement": lowering.make_fields_rule(
            NodeOp.IF, "condition", "consequence", "alternative"
        ),
        "switch_expression": _lower_switch,
        "for_statement": _lower_for,
        "enhanced_for_statement": lowering.make_fields_rule(NodeOp.FOR, "name", "value", "body"),
        "while_statement do_statement": lowering.make_fields_rule(
            NodeOp.WHILE, "condition", "body"
        ),
        "try_statement try_with_resources_statement": _lower_try,
        "assert_statement": lowering.make_children_rule(NodeOp.ASSERT),
        "return_statement": lowering.make_children_rule(NodeOp.RETURN),
        "throw_statement": lowering.make_children_rule(NodeOp.THROW),
        "break_statement": lowering.make_children_rule(NodeOp.BREAK),
        "continue_statement": lowering.make_children_rule(NodeOp.CONTINUE),
    }
)
