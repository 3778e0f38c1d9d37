"""Findings as SARIF 2.1.0, within what GitHub code scanning accepts."""

import inspect
import os
import re
from pathlib import Path
from urllib.parse import quote

from specproof import __version__
from specproof.model.findings import Finding
from specproof.reporters.findings.view import FindingsView, format_full_message, iter_fingerprints
from specproof.reporters.source_urls import get_repository_path
from specproof.rules.catalog import get_all_rules
from specproof.rules.registry import Rule
from specproof.text.escaping import encode_json
from specproof.text.formatting import truncate_text

MAX_RESULTS = 25_000
MAX_RELATED = 100
MAX_DESCRIPTION = 1024

type Json = dict[str, object]


def render_sarif(view: FindingsView) -> bytes:
    # Code scanning ignores `suppressions`, and would open an alert for an accepted finding.
    findings = [finding for finding in view.findings if not finding.accepted]
    rules_by_name = get_all_rules()
    retained = findings[:MAX_RESULTS]
    rules = {
        finding.rule: rules_by_name.get(finding.rule)
        or Rule(finding.rule, finding.severity or "note", finding.rule)
        for finding in retained
    }
    notices = [("note", line) for line in [*view.summary, view.conclusion]]
    if len(retained) < len(findings):
        notices.append(
            ("warning", f"Only the first {len(retained):,} of {len(findings):,} are listed.")
        )
    driver = {
        "name": "specproof",
        "version": __version__,
        "rules": list(map(_make_rule, rules.values())),
    }
    invocation = {
        "executionSuccessful": True,
        "toolExecutionNotifications": [
            {"level": level, "message": _make_message(text)} for level, text in notices if text
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_make_result(view, *pair) for pair in iter_fingerprints(retained)],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return encode_json({"$schema": schema, "version": "2.1.0", "runs": [run]})


def _make_rule(rule: Rule) -> Json:
    documentation = inspect.cleandoc(rule.documentation)
    summary = " ".join(documentation.split("\n\n")[:2]).replace("\n", " ")
    return {
        "id": rule.name,
        "shortDescription": {"text": documentation.partition("\n")[0]},
        "fullDescription": {"text": truncate_text(summary, MAX_DESCRIPTION)},
        "help": {"text": documentation, "markdown": documentation},
        "defaultConfiguration": {"level": rule.severity},
    }


def _make_result(view: FindingsView, finding: Finding, fingerprint: str) -> Json:
    root = view.project.root
    end_column = len(view.get_source_line(finding)) + 1
    result: Json = {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _make_message(format_full_message(finding)),
        "locations": [_make_location(root, finding.path, finding.line, end_column)],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
    }
    if finding.related:
        result["relatedLocations"] = [
            {
                "id": number,
                "message": _make_message(related.label),
                **_make_location(root, related.path, related.line),
            }
            for number, related in enumerate(finding.related[:MAX_RELATED], 1)
        ]
    return result


def _make_message(text: str) -> Json:
    """Escape `text`: SARIF reads `[words](target)` as a link and `{0}` as a placeholder."""
    if "](" in text:
        text = re.sub(r"[\\\[\]]", r"\\\g<0>", text)
    return {"text": re.sub(r"\{\d+\}", r"{\g<0>}", text)}


def _make_location(root: Path, path: str | None, line: int | None, end_column: int = 1) -> Json:
    uri = quote(os.fsencode(get_repository_path(root, path) or "."))
    region = {
        "startLine": line or 1,
        "startColumn": 1,
        "endLine": line or 1,
        "endColumn": end_column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
