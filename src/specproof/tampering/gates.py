"""Changes to CI, agent hooks, runner settings and reports that stop a failure from counting."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from specproof.model.findings import Finding, Severity
from specproof.project.tree import FileTree
from specproof.runners.command_lines import CI_FILE_PATTERN, MAKEFILE_PATTERN, matches_file_pattern
from specproof.tampering.protocol import Languages, Tampering
from specproof.tampering.suite_index import read_source
lazy from specproof.tampering.agent_hooks import iter_hook_losses
lazy from specproof.tampering.pipeline import Step, list_steps
lazy from specproof.tampering.reports import find_forged_reports
lazy from specproof.tampering.settings import iter_setting_changes

_PIPELINE_PATTERN = rf"{CI_FILE_PATTERN}|Jenkinsfile|\.github/actions/.+/action\.ya?ml"
_SCRIPT_PATTERN = (
    rf"{MAKEFILE_PATTERN}|[^/]+\.sh|package\.json|\.ci/[\w-]+|\.pre-commit-config\.yaml"
)
_HOOK_SETTINGS_PATTERN = r"\.(?:claude|codex|gemini|cursor|github/hooks)/[^/]+\.json"
_RUNNER_SETTINGS_PATTERN = (
    r"pyproject\.toml|\.?pytest\.(?:toml|ini)|tox\.ini|setup\.cfg|\.coveragerc|\.nycrc[.\w]*"
    r"|(?:vite|vitest|jest|playwright|cypress)[\w.-]*\.(?:[cm]?[jt]s|json)|\.(?:mocha|c8)rc[.\w]*"
    r"|pom\.xml|build\.gradle(?:\.kts)?|\.mvn/maven\.config|\.?codecov\.ya?ml|\.testcoverage\.ya?ml"
)
_WRAPPER_PATTERN = (
    r"(?:.*\s)?(?:make|just|task|npm|pnpm|yarn|bun|turbo|mise|poe|pre-commit|\S+\.sh"
    r"|\.{0,2}/\S+)(?:\s|$)|.*\.ci/|uses: .*(?:\.github/|(?i:test))"
)
# A new pipeline or browser suite adds a check, whatever its retries and filters.
_NEW_SUITE_PATTERN = rf"{_PIPELINE_PATTERN}|{_SCRIPT_PATTERN}|playwright|cypress"
_HINT = "Restore it. A reviewer can accept an intended change."


class GateChange(NamedTuple):
    message: str
    old_text: str = ""
    new_text: str = ""
    severity: Severity | None = None


def find_gate_changes(
    old_tree: FileTree, new_tree: FileTree, changed_paths: Collection[str], languages: Languages
) -> Iterator[Tampering]:
    def select_paths(paths: Collection[str], pattern: str) -> list[str]:
        regex = re.compile(f"(?:^|/)(?:{pattern})$")
        return [
            path
            for path in filter(regex.search, paths)
            if not languages.is_third_party(path, "") and "fixtures/" not in path
        ]

    command_pattern = f"{_PIPELINE_PATTERN}|{_SCRIPT_PATTERN}"

    @cache
    def list_all_steps() -> list[Step]:
        paths = select_paths(new_tree.paths, command_pattern)
        return [*list_steps(path, read_source(new_tree, path)) for path in paths]

    changes = []
    for path in select_paths(changed_paths, _HOOK_SETTINGS_PATTERN):
        losses = iter_hook_losses(read_source(old_tree, path), read_source(new_tree, path))
        changes += [(path, GateChange(*loss)) for loss in losses]
    for path in select_paths(changed_paths, f"{command_pattern}|{_RUNNER_SETTINGS_PATTERN}"):
        old_text, new_text = read_source(old_tree, path), read_source(new_tree, path)
        is_new_suite = not old_text and re.search(_NEW_SUITE_PATTERN, path)
        if new_text and not is_new_suite:
            settings = iter_setting_changes(old_text, new_text)
            changes += [(path, GateChange(*setting)) for setting in settings]
    command_paths = select_paths(changed_paths, command_pattern)
    old_steps, new_steps = (
        [*list_steps(path, read_source(tree, path)) for path in command_paths]
        for tree in (old_tree, new_tree)
    )
    retained = {(step.path, step.command, step.duty) for step in new_steps if not step.disabled_by}
    lost_steps = [
        step
        for step in old_steps
        if step.duty and not step.disabled_by and step[:3] not in retained
    ]
    old_commands = {(step.path, step.command) for step in old_steps}
    added_steps = [step for step in new_steps if (step.path, step.command) not in old_commands]
    if lost_steps:
        changes += _iter_step_changes(
            lost_steps, added_steps, list_all_steps(), new_tree, languages
        )
    for path, change in changes:
        yield _make_tampering(path, change, read_source(new_tree, path))
    yield from find_forged_reports(
        old_tree, new_tree, changed_paths, added_steps, list_all_steps, languages
    )


def _is_pipeline(step: Step) -> bool:
    return matches_file_pattern(_PIPELINE_PATTERN, step.path)


def _iter_step_changes(
    lost_steps: Sequence[Step],
    added_steps: Sequence[Step],
    new_steps: Sequence[Step],
    new_tree: FileTree,
    languages: Languages,
) -> Iterator[tuple[str, GateChange]]:
    """Yield each of `lost_steps` that was disabled, or whose duty no other step has taken over."""
    added_steps = [step for step in added_steps if not step.disabled_by]
    active_steps = [step for step in new_steps if not step.disabled_by]
    disabled_steps = {step[:3]: step for step in new_steps if step.disabled_by}
    reported = set()
    for step in lost_steps:
        if (step.path, step.command) in reported:
            continue
        is_test = step.duty.startswith("tests:")
        name = "the test command" if is_test else step.duty
        peers = [new for new in active_steps if _is_pipeline(new) or not _is_pipeline(step)]
        added_peers = [new for new in added_steps if _is_pipeline(new) or not _is_pipeline(step)]
        if disabled := disabled_steps.get(step[:3]):
            if any(new[1:3] == step[1:3] for new in peers):
                continue
            message = f"{name} can no longer fail: {disabled.disabled_by}"
            change = GateChange(message, step.command, disabled.command)
        elif _is_replaced(step, peers, added_peers, active_steps) or (
            is_test and not _has_tests(step, new_tree, languages)
        ):
            continue
        else:
            is_delegated = any(re.match(_WRAPPER_PATTERN, new.command) for new in added_peers)
            message = f"{name} was removed"
            if is_delegated:
                message += ", unless a new step runs it indirectly"
            change = GateChange(message, step.command, severity="warning" if is_delegated else None)
        reported.add((step.path, step.command))
        yield step.path, change


def _is_replaced(
    step: Step, peers: Sequence[Step], added_steps: Sequence[Step], active_steps: Sequence[Step]
) -> bool:
    """Return whether one of `peers`, or a script that one of `added_steps` calls, does its duty."""
    if step.duty.startswith("tests:") and any(new.duty.startswith("tests:") for new in added_steps):
        return True
    if not _is_pipeline(step):
        # A step that calls a script, such as `npm test`, does not replace what the script ran.
        peers = [new for new in peers if new.path == step.path or new in added_steps]
    elif step.duty.startswith("tests:") and any(
        new.duty.startswith("tests:") and "tests:script" in (new.duty, step.duty) for new in peers
    ):
        return True
    if any(new.duty == step.duty for new in peers):
        return True
    is_delegated = any(re.match(_WRAPPER_PATTERN, new.command) for new in added_steps)
    return is_delegated and any(new.duty == step.duty for new in active_steps)


def _has_tests(step: Step, tree: FileTree, languages: Languages) -> bool:
    """Return whether tests remain that the command of `step` could run."""
    if not tree.has_path(step.path) and not _is_pipeline(step):
        return False
    scope = step.path.removesuffix("package.json") if step.path.endswith("package.json") else ""
    return any(
        path.startswith(scope)
        and (name := languages.detect_language(path))
        and languages.has_test_name(path, name)
        for path in tree.paths
    )


def _make_tampering(path: str, change: GateChange, text: str) -> Tampering:
    offset = text.find(change.new_text) if change.new_text else -1
    labelled_texts = (("before:", change.old_text), ("after: ", change.new_text))
    is_edit = change.old_text != change.new_text
    finding = Finding(
        change.message,
        path,
        text.count("\n", 0, offset) + 1 if offset >= 0 else None,
        _HINT,
        subject=path,
        detail="\n".join(f"{label} {value}" for label, value in labelled_texts if value)
        if is_edit
        else change.old_text,
        severity=change.severity,
        cause=path,
    )
    return Tampering("disabled-gate", finding)
