"""The settings in `specproof.toml` or `[tool.specproof]`.

A plain dataclass, so that pydantic is imported only to validate a file that is not in the cache.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from specproof.model.specs import SectionKind

Level = Literal["error", "warning", "off"]


@dataclass(frozen=True)
class RunnerSettings:
    """A command that `specproof run` starts."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "use_attribute_docstrings": True,
    }

    command: list[str]
    """The program and its arguments. No shell is involved."""
    directory: str = "."
    """The working directory."""
    junit: str | list[str] = field(default_factory=list)
    """The reports that it writes, relative to the project root. A known runner needs none."""

    def __post_init__(self) -> None:
        if not any(self.command[:1]):
            raise ValueError("`command` must start with a program")

    def __str__(self) -> str:
        return f"{self.command} in {self.directory}" + (f", junit {self.junit}" * bool(self.junit))

    @property
    def reports(self) -> list[str]:
        return [self.junit] if isinstance(self.junit, str) else self.junit


@dataclass(frozen=True)
class Settings:
    """Settings of specproof. Paths and globs are relative to the project root."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "alias_generator": lambda name: name.replace("_", "-"),
        "use_attribute_docstrings": True,
    }

    specs: list[str] = field(default_factory=list)
    """Globs of the spec files. Default: found by content."""
    exclude: list[str] = field(default_factory=list)
    """Globs of files that are neither specs nor tests."""
    junit: list[str] = field(default_factory=list)
    """JUnit XML files, directories or globs. Setting this makes `green` the default stage."""
    runner: list[RunnerSettings] = field(default_factory=list)
    """The commands that `run` starts. Default: detected from the project's files."""
    cover: Literal["criteria", "requirements", "both"] = "criteria"
    """Which items need a test. A spec with no criteria is gated on its requirements."""
    allow_skip: list[str] = field(default_factory=list)
    """Globs of test files or test ids whose skip fails no gate."""
    baseline: str = ""
    """A file of accepted gaps, written by `check --update-baseline`."""
    severity: dict[str, Level] = field(default_factory=dict)
    """Severity by rule name."""
    path_severity: dict[str, dict[str, Level]] = field(default_factory=dict)
    """Severity by glob, then by rule name. The last glob that matches wins."""
    labels: dict[SectionKind, list[str]] = field(default_factory=dict)
    """More headings for each section of a spec."""
    id_patterns: list[str] = field(default_factory=list)
    """Regular expressions for ids that specproof does not recognize by default."""
    max_spec_words: int = 2500
    """Above this, `lint` warns that a spec is too long for an agent's brief."""
    max_rounds: int = 3
    """Rounds of `review --loop`, or of the completion hook, before a reviewer must decide."""
    require_approval: bool = False
    """`review` fails on an added or edited spec whose present text is not approved."""
    locale: str = ""
    """The language of the HTML report, such as `en`, `zh` or `ja`. Default: that of the specs."""
    templates: str = ""
    """A directory whose files replace the built-in templates of the same name."""
