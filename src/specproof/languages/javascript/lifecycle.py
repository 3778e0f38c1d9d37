"""The test lifecycle of Jest, Vitest, Mocha, Playwright, node:test and Deno."""

import re
from itertools import batched
from typing import override

from specproof.languages.javascript import conventions
from specproof.languages.javascript.assertions import CUSTOM_MATCHER_PREFIX
from specproof.languages.javascript.module_aliases import iter_alias_stubs
from specproof.symbolic import terms
from specproof.symbolic.describe_blocks import BlockFramework, Modifiers, index_functions
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.interpreter.values import Function, Instance, Module
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import NULL, Term

_PREFIXED_FUNCTIONS = conventions.SKIPPED_FUNCTIONS | conventions.FOCUSED_FUNCTIONS


class JavaScriptFramework(BlockFramework):
    # `When`, `BeforeAll` and `AfterAll` are Cucumber's, whose `Then` steps are compared as tests.
    functions = index_functions(
        dict.fromkeys(conventions.TEST_FUNCTIONS - _PREFIXED_FUNCTIONS, ("test",))
        | dict.fromkeys(
            conventions.CONTAINER_FUNCTIONS - _PREFIXED_FUNCTIONS | {"When"}, ("describe",)
        ),
        focus_prefix="f",
        skip_prefixes=("x",),
    )
    setup_hooks = (*conventions.SETUP_HOOKS, "BeforeAll")
    teardown_hooks = (*conventions.TEARDOWN_HOOKS, "AfterAll")
    namespaces = conventions.TEST_NAMESPACES
    chained_modifiers = conventions.MODIFIERS | {"extend", "test", "it"}
    curried_modifiers = conventions.PARAMETRIZING_MODIFIERS | {
        "extend",
        *conventions.CONDITIONAL_SKIP_MODIFIERS,
    }
    container_modifiers = conventions.CONTAINER_MODIFIERS
    skip_modifiers = tuple(conventions.RUN_MODE_MODIFIERS)
    conditional_skip_modifiers = conventions.CONDITIONAL_SKIP_MODIFIERS

    @override
    def find_parameter_sets(self, modifiers: Modifiers, args: tuple[Term, ...]) -> Term | None:
        table_args = modifiers.get("each") or modifiers.get("for")
        if not table_args:
            return None
        table = table_args[0]
        return _parse_template_table(table) if table.text == "template" and table.args else table

    @override
    def configure_module(self, loader: ModuleLoader, module: Module) -> None:
        super().configure_module(loader, module)
        for setup_path in loader.module_resolver.find_setup_files(module.path):
            module.variables |= {
                name: value
                for name, value in loader.load_module(setup_path).variables.items()
                if name.startswith(CUSTOM_MATCHER_PREFIX)
            }
        module.stubs += iter_alias_stubs(loader, module)

    @override
    def prepare_step(
        self, interpreter: Interpreter, step: Function, instance: Instance
    ) -> Function:
        may_wait = step.parameters or re.search(
            r"\b(await|return|Promise|cy)\b", step.node.source_text
        )
        interpreter.ends_synchronously = not may_wait
        return step.bind_receiver(instance)


def _parse_template_table(template: Term) -> Term:
    """Return the rows of a tagged `template`: a header line, then one cell for each `${}`."""
    header, *parts = template.args
    columns = [terms.make_string(name) for name in re.findall(r"\w+", header.text)] or [NULL]
    cells = [
        part
        for part in parts
        if not (part.op is TermOp.STR and re.fullmatch(r"\s*[|\n]\s*", part.text))
    ]
    rows = batched(cells, len(columns), strict=False)
    return terms.make_list(
        *(terms.make_dict(dict(zip(columns, row, strict=False))) for row in rows)
    )
