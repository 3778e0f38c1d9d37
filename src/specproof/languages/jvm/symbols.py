"""Symbol rules for Java and Kotlin."""

import textwrap

lazy from tree_sitter import Node

from specproof.symbols.protocol import ClassPerFileRules, GlobalNamespaceRules
lazy from specproof.syntax.nodes import get_node_text
lazy from specproof.syntax.token_literals import Parts
lazy from specproof.syntax.tokens import TokenRules


class JavaSymbolRules(ClassPerFileRules):
    qualified_import_type = "import_declaration"
    has_method_namespace = True
    has_non_shadowing_wildcards = True

    @property
    def token_rules(self) -> TokenRules:
        return TokenRules(literal_normalizers={"string_literal": _dedent_text_block})


class KotlinSymbolRules(GlobalNamespaceRules):
    qualified_import_type = "import"
    companion_type = "companion_object"
    interpolated_name_pattern = r"\$(\w+)"
    has_non_shadowing_wildcards = True


def _dedent_text_block(node: Node) -> Parts:
    text = get_node_text(node)
    return ['"""' + textwrap.dedent(text[3:]) if text.startswith('"""') else text]


JAVA_SYMBOL_RULES = JavaSymbolRules()
KOTLIN_SYMBOL_RULES = KotlinSymbolRules()
