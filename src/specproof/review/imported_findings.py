"""Parses the findings of a reviewing agent or another tool: SARIF 2.1.0, or specproof's JSON."""

from pathlib import Path
from typing import Literal
from urllib.parse import unquote

import msgspec
from msgspec import Struct

from specproof.model.errors import InputError
from specproof.model.findings import Finding, Severity
from specproof.project.decoding import decode_text

RULE_PREFIX = "external/"
_MAX_FILE_BYTES = 32 << 20

type _Level = Literal["error", "warning", "note", "none"]


class _Entry(Struct):
    message: str
    rule: str = "finding"
    severity: Severity = "error"
    path: str | None = None
    line: int | None = None
    hint: str = ""
    subject: str = ""
    detail: str = ""


class _Message(Struct, frozen=True):
    text: str = ""
    id: str = ""


class _Artifact(Struct, frozen=True):
    uri: str = ""


class _Region(Struct, frozen=True, rename="camel"):
    start_line: int | None = None


class _PhysicalLocation(Struct, frozen=True, rename="camel"):
    artifact_location: _Artifact = _Artifact()
    region: _Region = _Region()


class _Location(Struct, rename="camel"):
    physical_location: _PhysicalLocation = _PhysicalLocation()


class _Suppression(Struct):
    status: str = "accepted"


class _Result(Struct, rename="camel"):
    message: _Message
    rule_id: str = ""
    rule_index: int = -1
    level: _Level | None = None
    kind: str = "fail"
    baseline_state: str = ""
    locations: list[_Location] = []
    suppressions: list[_Suppression] | None = None


class _Configuration(Struct, frozen=True):
    level: _Level = "warning"


class _Rule(Struct, rename="camel"):
    id: str = "finding"
    default_configuration: _Configuration = _Configuration()


class _Driver(Struct):
    rules: list[_Rule] = []


class _Tool(Struct):
    driver: _Driver = msgspec.field(default_factory=_Driver)


class _Invocation(Struct, rename="camel"):
    execution_successful: bool = True


class _Run(Struct):
    results: list[_Result]
    """SARIF omits it when the tool did not run."""
    tool: _Tool = msgspec.field(default_factory=_Tool)
    invocations: list[_Invocation] = []


class _Document(Struct):
    runs: list[_Run] = []
    findings: list[_Entry] | None = None


def read_imported_findings(root: Path, path: str) -> list[Finding]:
    """Return the findings in the file `path`, which is absolute or relative to `root`."""
    try:
        with (root / path).open("rb") as stream:
            data = stream.read(_MAX_FILE_BYTES + 1)
        if len(data) > _MAX_FILE_BYTES:
            raise InputError(f"{path} is over the limit of {_MAX_FILE_BYTES >> 20} MiB")
        document = msgspec.json.decode(decode_text(path, data), type=_Document | list[_Entry])
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{path} is neither SARIF nor specproof's JSON: {error}") from error
    if isinstance(document, list):
        document = _Document(findings=document)
    if document.findings is None and not document.runs:
        raise InputError(f"{path} has neither a SARIF run nor a `findings` list")
    if not all(call.execution_successful for run in document.runs for call in run.invocations):
        raise InputError(f"{path}: the tool that wrote it failed (`executionSuccessful` is false)")
    entries = [*(document.findings or ()), *(*_convert_run(run, root) for run in document.runs)]
    if any("\0" in (entry.path or "") for entry in entries):
        raise InputError(f"{path}: the path of a finding contains a NUL character")
    return [
        Finding(
            " ".join(entry.message.split()),
            entry.path,
            entry.line if entry.line and 0 < entry.line < 2**31 else None,
            entry.hint,
            # The subject identifies a finding across rounds, so it has no line number.
            entry.subject or f"{entry.path or ''}: {entry.message}",
            entry.detail,
            severity=entry.severity,
            rule=RULE_PREFIX + "-".join(entry.rule.split()),
        )
        for entry in entries
    ]


def _convert_run(run: _Run, root: Path) -> list[_Entry]:
    rules_by_index = dict(enumerate(run.tool.driver.rules))
    rules_by_id = {rule.id: rule for rule in run.tool.driver.rules}
    entries = []
    for result in run.results:
        if result.kind in ("pass", "notApplicable") or result.baseline_state == "absent":
            continue
        rule = rules_by_index.get(result.rule_index) or rules_by_id.get(result.rule_id) or _Rule()
        level = (
            result.level or rule.default_configuration.level if result.kind == "fail" else "none"
        )
        is_suppressed = any(entry.status == "accepted" for entry in result.suppressions or ())
        location = (result.locations or [_Location()])[0].physical_location
        uri = location.artifact_location.uri
        path = unquote(uri.removeprefix("file://"))
        entry = _Entry(
            result.message.text or result.message.id,
            result.rule_id or rule.id,
            "note" if level == "none" or is_suppressed else level,
            path.removeprefix(f"{root.as_posix()}/") or None,
            location.region.start_line,
        )
        entries.append(entry)
    return entries
