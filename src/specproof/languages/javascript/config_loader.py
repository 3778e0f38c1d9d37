"""Loads a JSON, YAML or JavaScript config file as plain data, without executing it."""

import json
import re
from typing import Any, NamedTuple

lazy import yaml

lazy from specproof.symbolic import terms
lazy from specproof.symbolic.interpreter.functions import invoke_function, make_unknown_arguments
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader
lazy from specproof.symbolic.interpreter.state import EvaluationRules, Interpreter
lazy from specproof.symbolic.interpreter.values import Function, force_value
lazy from specproof.symbolic.operations import TermOp
lazy from specproof.symbolic.terms import Term

type ConfigTable = dict[str, Any]

_STRING_PATTERN = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT_PATTERN = r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
_TRAILING_COMMA_PATTERN = r",(?=\s*+[\]}])"


class RegexLiteral(str):
    """A regular expression, in a position where a plain string is a glob."""


class PartialPath(NamedTuple):
    """A computed path, of which only the literal components are known."""

    parts: str

    def __repr__(self) -> str:
        return f"…/{self.parts}"


def load_config(loader: ModuleLoader, path: str) -> ConfigTable:
    """Return the top-level table of the config file at `path`; empty if it is unparsable."""
    value = _load_value(loader, path)
    if not isinstance(value, dict) and loader.read_text(path).strip():
        loader.unparsed_config_paths.add(path)
    return coerce_table(value)


def _load_value(loader: ModuleLoader, path: str) -> object:
    if re.search(r"\.[cm]?[jt]s$", path):
        default_export = loader.load_module(path).variables.get("default", terms.NULL)
        return _convert_term(force_value(default_export), loader.get_semantics(path))
    text = loader.read_text(path)
    try:
        if path.endswith((".yml", ".yaml")):
            return yaml.safe_load(text)
        for pattern in (_COMMENT_PATTERN, _TRAILING_COMMA_PATTERN):
            text = re.sub(f"({_STRING_PATTERN})|{pattern}", r"\1", text)
        return json.loads(text)
    except yaml.YAMLError, ValueError, RecursionError:
        return None


def coerce_table(value: object) -> ConfigTable:
    """Return `value` if it is a table, else an empty table."""
    return value if isinstance(value, dict) else {}


def get_table(config: ConfigTable, key: str) -> ConfigTable:
    return coerce_table(config.get(key))


def _convert_term(value: Term, semantics: EvaluationRules) -> Any:
    """Convert `value` to plain data, with None for each part that the file computes."""
    if isinstance(value, Function):
        interpreter = Interpreter(semantics)
        return _convert_term(
            invoke_function(interpreter, value, make_unknown_arguments(value)), semantics
        )
    match value.op:
        case TermOp.CALL:
            return _convert_call(value, semantics)
        case TermOp.ATTR if value.text in ("pathname", "href"):
            return _convert_term(value.args[0], semantics)
        case TermOp.DICT:
            entries = terms.get_entries(value).items()
            return {
                key.text: _convert_term(item, semantics)
                for key, item in entries
                if item.op is not TermOp.FUNCTION
            }
        case TermOp.LIST:
            return [_convert_term(item, semantics) for item in value.args]
        case TermOp.STR:
            return value.text
        case TermOp.REGEX:
            return RegexLiteral(value.text)
        case TermOp.CONST:
            return value is terms.TRUE
        case _:
            return None


def _convert_call(call: Term, semantics: EvaluationRules) -> ConfigTable | PartialPath | None:
    """Merge the table arguments of `call`, as `defineConfig` and `mergeConfig` do."""
    arguments = (_convert_term(argument, semantics) for argument in call.args[1:])
    tables = [value for value in arguments if isinstance(value, dict)]
    if tables:
        return {**table for table in tables}
    if terms.get_callee_name(call) in ("resolve", "join", "fileURLToPath", "URL"):
        return PartialPath(
            "/".join(part.text for part in terms.iter_subterms(call) if part.op is TermOp.STR)
        )
    return None
