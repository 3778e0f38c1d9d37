"""Environments, and the values that test code defines: functions, classes, objects and modules."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from specproof.symbolic import terms
from specproof.symbolic.ir import IRNode
from specproof.symbolic.operations import NodeOp, TermOp
from specproof.symbolic.summary import PathCondition, Stub
from specproof.symbolic.terms import Term
from specproof.symbolic.traits import LanguageTraits

TEST_CONTEXT = terms.make_term(TermOp.TEST_CONTEXT)
"""The runner's handle on a test: `*testing.T`, or the context of node:test, AVA or Mocha."""
DONE_CALLBACK = terms.make_term(TermOp.DONE)
"""The callback that an asynchronous test calls when it ends."""
UNSET = terms.make_term(TermOp.UNSET)
"""The value of a variable that is declared but not assigned."""


class LazyValue:
    """A constant or import that is evaluated on first use."""

    def __init__(self, name: str, compute_value: Callable[[], Term]) -> None:
        self._compute_value: Callable[[], Term] | None = compute_value
        self.value = terms.make_name(name)

    def get_value(self) -> Term:
        # Cleared first, so that a recursive definition terminates.
        compute_value, self._compute_value = self._compute_value, None
        if compute_value:
            self.value = compute_value()
        return self.value


def force_value(value: Term | LazyValue) -> Term:
    return value.get_value() if isinstance(value, LazyValue) else value


type Variables = dict[str, Term | LazyValue]


@dataclass(eq=False)
class Module:
    """A file of test code whose top level has been evaluated."""

    path: str
    language: str
    traits: LanguageTraits
    load_import: Callable[[Module, str], Module | None]
    """Loads the test code that an importing module names by a specifier."""
    variables: Variables = field(default_factory=dict)
    imports: set[str] = field(default_factory=set)
    specifiers_by_name: dict[str, str] = field(default_factory=dict)
    """The module specifier of each imported name."""
    wildcard_imports: list[str] = field(default_factory=list)
    """The specifiers of wildcard imports."""
    fallback_resolvers: list[Callable[[str], Term | None]] = field(default_factory=list)
    """Resolve a name through a wildcard import, or in the rest of the package."""
    path_conditions: list[PathCondition] = field(default_factory=list)
    stubs: list[Stub] = field(default_factory=list)
    _is_resolving: bool = False

    def find_variable(self, name: str) -> Term | None:
        if name in self.variables:
            return force_value(self.variables[name])
        # Wildcard imports can be circular.
        if self._is_resolving:
            return None
        self._is_resolving = True
        try:
            return next(filter(None, (resolve(name) for resolve in self.fallback_resolvers)), None)
        finally:
            self._is_resolving = False


class Environment:
    """The variables of one lexical scope, linked to those of the enclosing scope."""

    __slots__ = ("module", "nonlocal_names", "owner", "parent", "variables")

    def __init__(
        self,
        module: Module,
        parent: Environment | None = None,
        variables: Variables | None = None,
        owner: Instance | Class | None = None,
    ) -> None:
        self.module = module
        self.parent = parent
        self.variables: Variables = {} if variables is None else variables
        self.owner = owner
        """The object or class whose members need no qualifier."""
        self.nonlocal_names: tuple[str, ...] = ()
        """Names that an assignment looks up in enclosing scopes, despite `has_function_scope`."""

    def create_child(self) -> Environment:
        return Environment(self.module, self)

    def find_variable(self, name: str) -> Term | None:
        environment: Environment | None = self
        while environment:
            if name in environment.variables:
                return force_value(environment.variables[name])
            if environment.owner and (value := environment.owner.find_member(name)):
                return value
            environment = environment.parent
        return self.module.find_variable(name)

    def find_defining_scope(self, name: str) -> Variables | None:
        """Return the variables of the innermost scope that defines `name`."""
        environment: Environment | None = self
        while environment:
            owner = environment.owner
            if name in environment.variables or (owner and owner.find_member(name)):
                return environment.variables
            environment = environment.parent
        return None


class ReferenceValue(Term):
    """A term that has identity and mutable state, and is therefore not interned."""

    def __init__(self, op: TermOp, name: str) -> None:
        super().__init__(op, name)
        self.has_closure = True


class Function(ReferenceValue):
    def __init__(
        self, node: IRNode, environment: Environment, receiver: Term | None = None
    ) -> None:
        super().__init__(TermOp.FUNCTION, node.text.removesuffix("()"))
        self.node = node
        self.environment = environment
        self.receiver = receiver
        self.path_conditions: tuple[PathCondition, ...] = ()
        """The conditions under which it is defined."""
        self.overloads: tuple[Function, ...] = ()

    @property
    def parameters(self) -> tuple[IRNode, ...]:
        return self.node.args[0].args

    @property
    def decorators(self) -> dict[str, IRNode]:
        return get_decorators(self.node)

    def bind_receiver(self, receiver: Term) -> Function:
        method = Function(self.node, self.environment, receiver)
        method.overloads = tuple(overload.bind_receiver(receiver) for overload in self.overloads)
        return method


class Class(ReferenceValue):
    def __init__(self, node: IRNode, environment: Environment) -> None:
        super().__init__(TermOp.CLASS, node.text)
        self.node = node
        self.environment = environment
        self.variables: Variables = {}
        self._bases: list[Term] | None = None

    @property
    def decorators(self) -> dict[str, IRNode]:
        return get_decorators(self.node)

    @property
    def bases(self) -> list[Term]:
        if self._bases is None:
            # Assigned first, so that circular inheritance terminates.
            self._bases = []
            self._bases = [self._resolve_base(base) for base in self.node.args[0].args]
        return self._bases

    def _resolve_base(self, base: IRNode) -> Term:
        if base.op is NodeOp.ATTR:
            owner = self._resolve_base(base.args[0])
            value = owner.find_member(base.text) if isinstance(owner, Class | Namespace) else None
        else:
            value = self.environment.find_variable(base.text)
        return value or terms.make_name(base.text)

    def get_mro(self) -> list[Class]:
        """Return this class, then its ancestors in the test code, breadth first."""
        classes = [self]
        for subclass in classes:
            classes += [
                base for base in subclass.bases if isinstance(base, Class) and base not in classes
            ]
        return classes

    def find_member(self, name: str) -> Term | None:
        for ancestor in self.get_mro():
            if name in ancestor.variables:
                return force_value(ancestor.variables[name])
        return None

    def iter_members(self) -> Iterator[tuple[str, Function | Class]]:
        """Yield the methods and nested classes that are not overridden, inherited ones first."""
        variables: Variables = {}
        for ancestor in reversed(self.get_mro()):
            variables |= ancestor.variables
        for name, value in variables.items():
            if isinstance(value, Function):
                yield from ((name, overload) for overload in (*value.overloads, value))
            elif isinstance(value, Class):
                yield name, value


class Instance(ReferenceValue):
    def __init__(self, classes: list[Class], opaque: Term) -> None:
        super().__init__(TermOp.INSTANCE, classes[0].text if classes else "")
        self.classes = classes
        """Its class, then the enclosing classes whose members it can use."""
        self.opaque = opaque
        """The term that represents it outside the test code, where its fields are unknown."""
        self.variables: Variables = {}

    def find_member(self, name: str) -> Term | None:
        if name in self.variables:
            return force_value(self.variables[name])
        value = next(filter(None, (owner.find_member(name) for owner in self.classes)), None)
        if isinstance(value, Function) and "staticmethod" not in value.decorators:
            return value.bind_receiver(self)
        return value


class Namespace(ReferenceValue):
    """An imported module of test code."""

    def __init__(self, module: Module, name: str) -> None:
        super().__init__(TermOp.NAMESPACE, name)
        self.module = module

    def find_member(self, name: str) -> Term | None:
        return self.module.find_variable(name)


def get_decorators(definition: IRNode) -> dict[str, IRNode]:
    """Return the decorators, annotations and modifiers of `definition`, by unqualified name."""
    return {get_decorator_name(decorator): decorator for decorator in definition.args[2:]}


def get_decorator_name(decorator: IRNode) -> str:
    return decorator.args[0].text if decorator.op is NodeOp.CALL else decorator.text
