"""What static test discovery needs from a language."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from specproof.discovery.config import DiscoveryConfig
from specproof.model.sources import RunMode, SourceFile
lazy from specproof.syntax.parser import Grammar


class SourceInput(NamedTuple):
    """A file to search for tests."""

    path: str
    data: bytes
    config: DiscoveryConfig
    has_test_name: bool
    """The file is a test file by the naming convention of its language, or by `config`."""


class TestDiscovery(NamedTuple):
    """The discovery facet of a language."""

    discover_tests: Callable[[SourceInput], SourceFile]
    allows_suites_in_any_file: bool = False
    """A file without tests is kept for its base types and its tags, whatever its path."""


class DiscoverableLanguage(Protocol):
    @property
    def grammar(self) -> Grammar | None: ...

    @property
    def discovery(self) -> TestDiscovery: ...


class DiscoveryPatterns(NamedTuple):
    """Adapts `SourceFileBuilder` to a language. The patterns are compiled on first use."""

    language: str
    grammar: Grammar
    comment_start: bytes = rb"/[/*]"
    common_assertions: tuple[bytes, ...] = (b"assert",)
    """Substrings of most assertions. They are searched for before any pattern, for speed."""
    extra_assertions: bytes = b""
    """Matches the assertions that the language-neutral pattern does not."""
    has_significant_indentation: bool = False
    run_mode_statements: tuple[tuple[bytes, bytes, RunMode], ...] = ()
    """Statements that set a test's run mode: a substring to search for, a pattern, the mode."""
