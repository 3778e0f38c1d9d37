"""The operations of terms and of IR nodes.

The string values are part of stored acceptances, through the digest of a term. Do not change them.
"""

from enum import StrEnum, auto


class TermOp(StrEnum):
    """The kind of a `Term`. Each comment gives the term's `text`, then its `args`."""

    # Literals and names: the value or name; no arguments.
    STR = auto()
    NUM = auto()
    CONST = auto()
    REGEX = auto()
    NAME = auto()  # A name that the test code does not define.
    LOCAL = auto()  # A name of the test code; what is known about its value.

    # Containers.
    LIST = auto()
    SET = auto()
    DICT = auto()  # The type name; pairs, then spreads.
    PAIR = auto()  # Key, value.
    NEW = auto()  # The type name; the struct that the pointer refers to.
    SPREAD = auto()  # "**" for keyword arguments; the operand.
    REST = auto()  # The value whose remaining elements a destructuring pattern takes.

    # Expressions.
    ATTR = auto()  # The attribute name; the owner.
    INDEX = auto()  # Owner, key.
    CALL = auto()  # Callee, arguments.
    KW = auto()  # The keyword; the value.
    PARTIAL = auto()  # Callee, bound arguments.
    OP = auto()  # The operator; left, right.
    TEXT = auto()  # The concatenated parts.
    CHOICE = auto()  # Condition, value if true, value if false.
    AWAIT = auto()
    LEN = auto()
    ABS = auto()
    DIFF = auto()  # Two values; it is empty or zero if they are equal.
    TYPEOF = auto()
    LAMBDA = auto()  # The return value of a callback.
    RESULT = auto()  # The position, or "error"; a call that has several results.
    CHANGED = auto()  # The mutating method; the collection, arguments.
    PARAM = auto()
    ANNOTATION = auto()
    OTHER = auto()  # The grammar's node type; its children.

    # Iteration.
    RANGE = auto()  # Start, stop, optional step.
    WHILE = auto()  # The loop condition.
    EACH = auto()  # The iterable of which this is an arbitrary element.
    POSITION = auto()
    MAPPED = auto()  # Iterable, element expression.
    FILTERED = auto()  # Element, condition.
    ROWS = auto()  # A source of parameter sets that cannot be enumerated.
    AMONG = auto()  # The parameters of a fixture.

    # Predicates. The first argument of a relation is its subject.
    EQ = auto()  # The strictness; subject, expected value.
    LT = auto()
    LE = auto()
    GT = auto()
    GE = auto()
    IN = auto()
    CONTAINS = auto()
    STARTS = auto()
    ENDS = auto()
    MATCHES = auto()
    NEAR = auto()  # Subject, expected value, absolute tolerance, relative tolerance.
    TYPE = auto()
    TRUTHY = auto()
    RAISES = auto()
    RUNS = auto()  # A call that does not raise.
    IS = auto()  # The name of a matcher that has no model; subject, arguments.
    NOT = auto()
    AND = auto()
    OR = auto()
    EVERY = auto()  # Iterable, predicate.

    # Values of assertion and mocking libraries.
    MATCHER = auto()
    EXPECT = auto()
    STEP = auto()
    OPTION = auto()
    DIGITS = auto()
    PRINTED = auto()
    RESPONSE = auto()
    RAISING = auto()
    THROWN = auto()
    WARNED = auto()
    MESSAGE = auto()
    MOCK = auto()
    COUNT = auto()
    STUBBING = auto()
    ANSWERING = auto()
    VERIFYING = auto()
    EXPECTING = auto()
    INHERITED = auto()

    # Definitions of the test code; see `interpreter.values`.
    FUNCTION = auto()
    CLASS = auto()
    INSTANCE = auto()
    NAMESPACE = auto()

    # Placeholders.
    TEST_CONTEXT = "tester"
    DONE = auto()  # The callback that ends an asynchronous test.
    UNKNOWN_ARGUMENT = "given"  # The index of a callback's parameter.
    UNSET = auto()
    MISSING = auto()
    TRUNCATED = "deep"  # Replaces a term deeper than `terms.MAX_DEPTH`.

    def __repr__(self) -> str:
        # Digests hash the `repr` of operations.
        return repr(self.value)


class NodeOp(StrEnum):
    """The kind of an `IRNode`. Each comment gives the node's `text`, then its `args`."""

    EMPTY = "nothing"
    OTHER = auto()  # The grammar's node type; its children.

    # Literals and names: the value or name; no arguments.
    STR = auto()
    NUM = auto()
    CONST = auto()
    REGEX = auto()
    NAME = auto()

    # Expressions.
    ATTR = auto()  # The attribute name; the owner.
    INDEX = auto()  # Owner, keys.
    CALL = auto()  # Callee, arguments.
    KW = auto()  # The keyword; the value.
    SPREAD = auto()  # "**" for keyword arguments; the operand.
    OP = auto()  # The operator; left, right.
    NOT = auto()
    TYPEOF = auto()
    ADDRESS = auto()
    AWAIT = auto()
    LIST = auto()  # "set" for a set; the elements.
    DICT = auto()  # The type name; pairs and spreads.
    PAIR = auto()  # Key, value.
    TEXT = auto()  # The concatenated parts.
    CHOICE = auto()  # Condition, value if true, value if false.
    EACH = auto()  # A comprehension: target, iterable, condition, element.
    REFERENCE = auto()  # The method name; the owner.
    SUBCLASS = auto()  # The base class; the constructor call, the class body.
    REQUIRE = auto()  # The module specifier.

    # Definitions.
    FUNCTION = auto()  # The name; parameters, body, decorators.
    LAZY_BODY = "later"
    PARAM = auto()  # The type; target, default.
    RESULTS = auto()  # Named results, listed among a function's decorators.
    CLASS = auto()  # The name; bases, body, decorators.
    FIELD = auto()  # The type; target, value, decorators.
    ANNOTATION = auto()  # The name; keyword arguments.
    IMPORT = auto()  # The module specifier; local name, imported name.

    # Statements.
    BLOCK = auto()  # "scoped" if it opens a scope; the statements.
    ASSIGN = auto()  # "declare" for a new variable; target, value.
    OUTER = auto()  # Names that assignments look up in enclosing scopes.
    IF = auto()  # Condition, then, else.
    FOR = auto()  # "pairs" if the target is (key, value); target, iterable, body.
    WHILE = auto()  # Condition, body.
    TRY = auto()  # Body, else, finally, handlers.
    HANDLER = auto()  # Exception types, target, body.
    WITH = auto()  # Context manager, target, body.
    ASSERT = auto()
    RETURN = auto()
    YIELD = auto()
    THROW = auto()
    BREAK = auto()
    CONTINUE = auto()
    DEFER = auto()
    BACKGROUND = auto()  # A call that runs concurrently.
