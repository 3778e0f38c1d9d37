"""Findings as a GitLab Code Quality report."""

from specproof.reporters.findings.view import FindingsView, format_full_message, iter_fingerprints
from specproof.reporters.source_urls import get_repository_path
from specproof.text.escaping import encode_json

_SEVERITIES = {"error": "major", "warning": "minor", "note": "info", None: "info"}


def render_gitlab(view: FindingsView) -> bytes:
    root = view.project.root
    entries = [
        {
            "description": format_full_message(finding),
            "check_name": finding.rule,
            "fingerprint": fingerprint,
            "severity": _SEVERITIES[finding.severity],
            "location": {
                "path": get_repository_path(root, finding.path) or ".",
                "lines": {"begin": finding.line or 1},
            },
        }
        for finding, fingerprint in iter_fingerprints(view.non_baseline_findings)
    ]
    return encode_json(entries)
