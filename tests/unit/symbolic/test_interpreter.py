"""Symbolic evaluation of one function named `main`, in each language."""

import pytest

from specproof.languages import registry
from specproof.symbolic.interpreter import state
from specproof.symbolic.interpreter.functions import invoke_function
from specproof.symbolic.interpreter.module_loader import ModuleLoader
from specproof.symbolic.interpreter.state import Interpreter, StepLimitError
from specproof.symbolic.interpreter.values import Class, Function
from specproof.symbolic.printer import format_term
from specproof.symbolic.terms import Term

from support.memory_tree import MemoryTree


def evaluate_main(files: dict[str, str]) -> tuple[Interpreter, Term]:
    """Call `main` in the first of `files`. Return the interpreter and the result."""
    path = next(iter(files))
    loader = ModuleLoader(MemoryTree(files), list(files), registry)
    module = loader.load_module(path)
    owner = module.find_variable("Main")
    function = (
        owner.find_member("main()") if isinstance(owner, Class) else module.find_variable("main")
    )
    assert isinstance(function, Function)
    interpreter = Interpreter(loader.get_semantics(path))
    return interpreter, invoke_function(interpreter, function, ())


def format_result(files: dict[str, str]) -> str:
    return format_term(evaluate_main(files)[1])


def format_assertions(*lines: str) -> list[tuple[str, list[str]]]:
    """Return each explicit assertion in the Python `lines`, with the kinds of its conditions."""
    source = "\n    ".join(["def main():", *lines]) + "\n"
    interpreter: Interpreter = evaluate_main({"test_main.py": source})[0]
    return [
        (
            format_term(assertion.predicate),
            [condition.kind for condition in assertion.path_conditions],
        )
        for assertion in interpreter.assertions
        if not assertion.is_implicit
    ]


# covers: review#AC-2
def test_interpreter_substitutes_variables_and_helper_arguments():
    assertions = format_assertions(
        "def assert_total(value, expected=2 + 3): assert value == expected",
        "result = total()",
        "assert_total(result)",
    )
    assert assertions == [("total() == 5", [])]


# covers: review#AC-3
@pytest.mark.parametrize(
    ("lines", "expected_kinds"),
    [
        (["if ready(): assert total() == 1"], ["if"]),
        (["if ready(): return", "assert total() == 1"], ["if"]),
        (["assert ready() or total() == 1"], ["if"]),
        (["for row in rows(): assert total() == 1"], ["loop"]),
        (["try: assert total() == 1", "except AssertionError: pass"], ["swallowed", "swallowed"]),
        (["try: assert total() == 1", "except AssertionError: raise"], []),
        (["def callback(): assert total() == 1", "subscribe(callback)"], ["callback"]),
        (["if 1 < 2: assert total() == 1"], []),
    ],
)
def test_interpreter_records_path_conditions_of_assertion(lines, expected_kinds):
    assert format_assertions(*lines) == [("total() == 1", expected_kinds)]


# covers: review#AC-3
@pytest.mark.parametrize(
    "lines",
    [
        ["return", "assert total() == 1"],
        ["if False: assert total() == 1"],
        ["for row in []: assert total() == 1"],
        ["assert total() == 1 or True"],
    ],
)
def test_interpreter_omits_unreachable_or_tautological_assertion(lines):
    assert format_assertions(*lines) == []


# covers: review#AC-2
def test_interpreter_unrolls_loop_over_literals():
    assertions = format_assertions("for value in (1, 2): assert double(value) == value * 2")
    assert assertions == [("double(1) == 2", []), ("double(2) == 4", [])]


# covers: review#AC-5
def test_interpreter_converts_conditional_failure_to_assertion():
    assert format_assertions("if total() != 1: raise AssertionError") == [("total() == 1", [])]


# covers: review#AC-8
def test_interpreter_over_step_limit_raises(monkeypatch):
    monkeypatch.setattr(state, "MAX_STEPS", 20)
    with pytest.raises(StepLimitError):
        format_assertions(*["assert total() == 1"] * 10)


# covers: review#AC-8
def test_interpreter_on_unbounded_recursion_terminates():
    assert format_result({"test_main.py": "def main(): return main()\n"}) == "main()"


# covers: review#AC-2
@pytest.mark.parametrize(
    "files",
    [
        {
            "tests/test_main.py": "from .limits import LIMIT\ndef main(): return LIMIT\n",
            "tests/limits.py": "LIMIT = 5\n",
        },
        {
            "tests/main.test.ts": "import { LIMIT } from './limits.js'\nconst main = () => LIMIT\n",
            "tests/limits.ts": "export const LIMIT = 5\n",
        },
        {
            "tests/a.test.js": "const { LIMIT } = require('./limits')\nconst main = () => LIMIT\n",
            "tests/limits.js": "module.exports = { LIMIT: 5 }\n",
        },
        {
            "src/test/java/Main.java": "class Main { int main() { return Limits.LIMIT; } }\n",
            "src/test/java/Limits.java": "class Limits { static int LIMIT = 5; }\n",
        },
        {
            "app/main_test.go": "package app\nfunc main() int { return limit }\n",
            "app/limits_test.go": "package app\nconst limit = 5\n",
        },
    ],
    ids=lambda files: next(iter(files)),
)
def test_module_loader_resolves_constant_in_other_file(files):
    assert format_result(files) == "5"


# covers: review#AC-5
def test_go_struct_literal_gets_zero_values_from_other_file():
    files = {
        "app/main_test.go": "package app\nfunc main() row { return row{count: 5} }\n",
        "app/rows_test.go": "package app\ntype row struct { name string; count int }\n",
    }
    assert format_result(files) == '{"count": 5, "name": ""}'


# covers: review#AC-2
def test_java_call_selects_overload_by_arguments():
    source = """
        class Main {
            static int pick(String text) { return 1; }
            static int pick(int number) { return 2; }
            int main() { return pick("a") * 10 + pick(0); }
        }
    """
    assert format_result({"src/test/java/Main.java": source}) == "12"


# covers: review#AC-5
@pytest.mark.parametrize("literal", [r'"\u{1F600}"', r'"\uD83D\uDE00"', r"`\u{1F600}`", '"😀"'])
def test_javascript_escaped_code_point_equals_character(literal):
    assert format_result({"main.test.js": f"const main = () => {literal}\n"}) == '"😀"'
