"""The parse result of one source file."""

from typing import Literal

from msgspec import Struct

WILDCARD = "\0"
"""Represents a computed part of a title: `${x}`, `%s`, `$var`, `<name>`, `{0}`."""

PLACEHOLDER = "specproof: placeholder"
"""A test whose body contains this text is still a scaffold."""

TagSource = Literal[
    "name", "title", "annotation", "docstring", "comment", "body", "banner", "header", "property"
]
RunMode = Literal["run", "skip", "todo", "xfail"]
BodyKind = Literal["checks", "no-check", "constant", "empty", "placeholder"]


class TagText(Struct, array_like=True, frozen=True, gc=False):
    """Text that may contain tags or spec hints, attached to a test or container by syntax.

    Comment markers are stripped, and line breaks are kept: line N of `text` is at `line + N`.
    Commented-out code and TODO comments are excluded. An annotation gives its value
    (`@Tag("AC-1")` gives `AC-1`), and one named `covers` gives `covers: AC-1, AC-2`.
    """

    text: str
    line: int
    place: TagSource


class TestContainer(Struct, array_like=True, gc=False):
    """A class, `describe`, module or feature that contains tests."""

    name: str
    line: int
    parent: int = -1
    tag_texts: tuple[TagText, ...] = ()
    """Its annotations, comments and display name. The linker reads `name` separately."""
    has_string_title: bool = False
    """`name` is free text, not an identifier."""
    display_name: str = ""
    bases: tuple[str, ...] = ()
    """Classes and interfaces that it extends, or shared examples that it includes."""
    collected: bool = True
    """False if only subclasses run its tests: an abstract class, a mixin or shared examples."""
    mode: RunMode = "run"
    overridden_tests: tuple[str, ...] = ()
    """Inherited tests that it replaces by assignment: `test_save = None`."""


class TestDefinition(Struct, array_like=True, gc=False):
    """One test definition in source code."""

    name: str
    """The function's name, or the title with `WILDCARD` for each computed part."""
    line: int
    """The line of its name."""
    start: int
    """Byte offset of the definition, with its decorators or annotations."""
    end: int
    end_line: int
    tag_texts: tuple[TagText, ...] = ()
    """Its tag texts and the banner comment above it. The linker reads `name` separately."""
    container_index: int = -1
    """The index of the innermost container, or -1."""
    body: BodyKind = "checks"
    mode: RunMode = "run"
    """The unconditional run mode, set on the test, an enclosing container or the file."""
    has_string_title: bool = False
    """`name` is free text, not an identifier."""
    display_name: str = ""
    """A display name that a runner may report instead of `name`, with wildcards."""
    case_pattern: str = ""
    """The name pattern of its parametrized or repeated cases, with wildcards, if it has one."""
    is_parametrized: bool = False
    """It may yield several cases: parameter sets, repeats, a factory or an enclosing loop."""
    parent: int = -1
    """For a subtest or named table row, the index of the enclosing test."""
    only: bool = False
    """`.only`, on the test or on an enclosing container."""
    shadowed: bool = False
    """A later definition of the same name replaces it."""
    parameter_set_count: int = 0
    """The number of cases of a parametrized test, if its source lists them all; otherwise 0."""
    uncollected_reason: str = ""
    """Why no runner collects it, if its source makes that certain."""
    has_unreported_skip: bool = False
    """Its runner may report it as passed although `mode` is `skip`."""


class SourceFile(Struct, array_like=True, gc=False):
    path: str
    language: str
    """The language's name in the registry. TypeScript is `javascript`."""
    tests: list[TestDefinition]
    containers: list[TestContainer] = []
    header: tuple[TagText, ...] = ()
    """Leading comments and the docstring. An `annotation` here (`pytestmark`) tags every test."""
    unattached_tags: tuple[TagText, ...] = ()
    """Comments with `covers:` that belong to no test, container or header."""
    package: str = ""
    """The declared package or namespace, dotted."""
    syntax_errors: tuple[int, ...] = ()
    """Lines that the grammar could not parse."""
    imports: tuple[tuple[str, str, str], ...] = ()
    """Imported functions that may be collected as tests: module, name or `*`, and local name."""
    excluded_systems: tuple[str, ...] = ()
    """The operating systems on which Go does not build it."""
    config_key: str = ""
    """Identifies the discovery configuration used. Caches of derived data add it to their key."""

    def get_enclosing_containers(self, test: TestDefinition) -> list[TestContainer]:
        """Return the containers that enclose `test`, innermost first."""
        containers = []
        index = test.container_index
        while index >= 0:
            containers.append(self.containers[index])
            index = self.containers[index].parent
        return containers
