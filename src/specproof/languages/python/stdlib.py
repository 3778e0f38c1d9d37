"""The standard library calls that only Python has: `str.format` and `asyncio.run`."""

import itertools
import re

from specproof.symbolic import predicates, terms
from specproof.symbolic.interpreter.call_site import Call
from specproof.symbolic.interpreter.state import Interpreter
from specproof.symbolic.library_models.stdlib import get_short_path, model_stdlib_call
from specproof.symbolic.operations import TermOp
from specproof.symbolic.terms import Term


def model_python_stdlib_call(interpreter: Interpreter, call: Call) -> Term | None:
    if call.name == "format" and call.receiver and call.receiver.op is TermOp.STR:
        return _format_string(call.receiver.text, call)
    if call.args and (call.name == "run_until_complete" or get_short_path(call) == "asyncio.run"):
        for assertion in interpreter.assertions[call.first_assertion_index :]:
            assertion.is_pending = False
        return call.args[0]
    return model_stdlib_call(interpreter, call)


def _format_string(template: str, call: Call) -> Term | None:
    """Return the f-string that equals `template.format(...)` with the arguments of `call`.

    Return None unless every field has an argument and every argument has a field.
    """
    values = {str(index): arg for index, arg in enumerate(call.positional_args)} | call.keyword_args
    parts, automatic_indexes = list[Term](), itertools.count()
    # The split alternates between literal text and field names.
    for index, fragment in enumerate(re.split(r"(?<!\{)\{(\w*)(?:![rsa])?\}", template)):
        if index % 2 == 0:
            parts.append(terms.make_string(fragment.replace("{{", "{").replace("}}", "}")))
        elif value := values.get(fragment or str(next(automatic_indexes))):
            parts.append(value)
        else:
            return None
    return predicates.concatenate_strings(*parts) if set(values.values()) <= set(parts) else None
