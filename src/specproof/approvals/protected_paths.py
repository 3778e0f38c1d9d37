"""The directories of approvals, and the files that they protect.

`hook run` imports this module, so it uses only the standard library.
"""

import glob
import json
import re
from collections.abc import Sequence
from pathlib import Path

APPROVALS_DIRECTORY = ".specproof/approved"
ACCEPTANCES_DIRECTORY = ".specproof/accepted"


def find_protected_paths(root: Path, file_names: Sequence[str] = ("",)) -> dict[str, str]:
    """Return the reason for protecting each approval, approved spec and approved test code file.

    An approval whose text contains none of `file_names` is not parsed. A file with the test of a
    suspect link is not protected, because that test must be rewritten.
    """
    # Search only for the prefix of each name that JSON does not escape, ignoring case.
    prefixes = {
        re.split(r"[^\w.-]", name, flags=re.ASCII)[0].lower().encode() for name in file_names
    }
    reasons: dict[str, str] = {}
    suspect_paths: set[str] = set()
    for name in sorted(
        glob.glob("*.json", root_dir=root / APPROVALS_DIRECTORY, include_hidden=True)
    ):
        reasons[f"{APPROVALS_DIRECTORY}/{name}"] = "it records a reviewer's approval"
        with open(f"{root}/{APPROVALS_DIRECTORY}/{name}", "rb", buffering=0) as file:
            data = file.read()
        if not any(map(data.lower().__contains__, prefixes)):
            continue
        try:
            approval = json.loads(data)
            if approval["state"] == "closed":
                continue
            spec_path = approval["spec"]
            reasons[spec_path] = "it is an approved spec"
            actions = (event["action"] for event in reversed(approval["history"]))
            if next((action for action in actions if action != "approved-spec"), "") != "approved":
                continue
            items = approval.get("items", ())
            suspect_ids = {item["id"] for item in items if "suspect" in item}
            for parent in (approval, *items):
                for test in parent.get("tests", ()):
                    path = _get_record_path(test)
                    reasons.setdefault(path, f"it contains approved tests of {spec_path}")
                    if not suspect_ids.isdisjoint(test.get("covers") or [parent["id"]]):
                        suspect_paths.add(path)
            for definition in approval.get("definitions", ()):
                path = _get_record_path(definition)
                reasons.setdefault(path, f"approved tests of {spec_path} use it")
        except ValueError, LookupError, TypeError, AttributeError:
            continue  # `check` rejects a corrupt approval and reports the reason.
    return {path: reason for path, reason in reasons.items() if path not in suspect_paths}


def _get_record_path(record: dict[str, str]) -> str:
    return record.get("path") or record["id"].partition("::")[0]
