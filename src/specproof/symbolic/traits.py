"""The properties of a language that language-neutral code branches on."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class LanguageTraits:
    has_explicit_receiver: bool = False
    """A method receives its object as the first parameter."""
    has_implicit_receiver: bool = False
    """A method can name the members of its object without a qualifier."""
    has_function_scope: bool = False
    """An assignment declares a local variable, and a loop opens no scope."""
    has_package_scope: bool = False
    """A file can use the definitions of its package without importing them."""
    has_overloads: bool = False
    """Functions with one name are distinguished by their parameters."""
    has_positional_fields: bool = True
    """A class with no constructor takes its fields as arguments, as a record does."""
    has_undefined_members: bool = False
    """Reading a key that an object literal lacks yields `undefined`."""
    has_strict_booleans: bool = False
    """Only a boolean can be a condition, so `x == true` is the same as `x`."""
    has_falsy_empty_collections: bool = False
    """`not x` asserts that the collection `x` is empty."""
    has_nil_collections: bool = False
    """The length of a null collection is zero."""
    has_error_results: bool = False
    """A function reports failure by returning an error value."""
    has_capitalized_functions: bool = False
    """A capitalized callee is not necessarily a class."""
    has_assertion_count: bool = False
    """A test can declare how many assertions must run."""
    passes_array_as_varargs: bool = False
    """A single array argument is the variable arguments themselves."""
    exception_includes_assertions: bool = True
    """A handler for `Exception` also catches assertion failures."""
    is_builtin_subtype: Callable[[str, str], bool] = lambda name, base_name: False
    """Whether one type of the standard library extends another."""
    constant_names: frozendict[str, str] = frozendict()
    """How the language writes `true`, `false` and `null`, where it differs."""
    test_context_type_pattern: str | None = None
    """Matches the types of parameters through which a runner passes its test context."""
