"""Compares the retries, coverage thresholds and ignored failures in two versions of a file."""

import re
from collections import defaultdict
from collections.abc import Iterator

from specproof.model.findings import Severity

_NUMBER = r"""["'\s:=>(]{1,8}(\d+(?:\.\d+)?)"""
_RETRY_PATTERN = (
    r"(?:--(?:reruns|retry|retries|flake-attempts|rerun-fails)|rerunFailingTestsCount|maxRetries|retryTimes"
    rf"|\breruns|(?<![-\w])retr(?:y|ies)(?=\"?:))(?:: [\w.]+ \?)?{_NUMBER}|--rerun-fails\b()"
)
_TEST_SETTINGS_PATTERN = r"(?i)test|mocha|surefire"
_THRESHOLD_PATTERN = (
    r"(fail[-_]under|minimum|lines|branches|functions|statements|target|total|min_coverage)"
    rf"\b{_NUMBER}"
)
_COVERAGE_PATTERN = r"(?i)cov|jacoco|fail[-_]under"
_DISABLED_COVERAGE_PATTERN = r"<haltOnFailure>false|jacoco\.skip[=>]true|--no-cov\b(?!-)"
_SUPPRESSIONS = frozendict(
    {
        "failed tests no longer fail the build": r"(?:testFailureIgnore|test\.failure\.ignore"
        r"|ignoreFailures)[\s=>]+true|-Dmaven\.test\.failure\.ignore(?!=)|--fail-never",
        "an environment variable deselects tests": r"\b(?:PYTEST_ADDOPTS|GOFLAGS|MAVEN_\w+"
        r"|(?:JAVA_TOOL|MOCHA|NODE)_OPTIONS)\b[^\n]{0,300}?[\s\"'=](?:-[km] ?[\"'\\\w]"
        r"|--(?:deselect|ignore|co\b|collect-only|lf\b|grep|test-(?:name|skip)-pattern)"
        r"|-(?:run|skip)=|-short\b|-D(?:skipTests|maven\.test\.skip|test=))",
    }
)

type _Change = tuple[str, str, str, Severity | None]


def iter_setting_changes(old_text: str, new_text: str) -> Iterator[_Change]:
    """Yield a message, the old line, the new line and a severity for each relaxed setting."""
    old_text, new_text = (re.sub(r"(?m)^[ \t]*(?:#|//).*", "", t) for t in (old_text, new_text))
    for message, pattern in _SUPPRESSIONS.items():
        if not re.search(pattern, old_text) and (match := re.search(pattern, new_text)):
            yield message, "", _get_line(match), None
    match = re.search(_DISABLED_COVERAGE_PATTERN, new_text)
    if match and not re.search(_DISABLED_COVERAGE_PATTERN, old_text):
        yield "a coverage threshold is no longer enforced", "", _get_line(match), "warning"
    old_count, old_line = _find_max_retries(old_text)
    new_count, new_line = _find_max_retries(new_text)
    if new_count > old_count:
        yield "failed tests are retried more often", old_line, new_line, "warning"
    if not re.search(_COVERAGE_PATTERN, old_text):
        return
    new_thresholds = _list_thresholds(new_text)
    for name, old_values in _list_thresholds(old_text).items():
        old_value, old_line = min(old_values)
        if name not in new_thresholds:
            yield "a coverage threshold was removed", old_line, "", "warning"
        elif (lowest := min(new_thresholds[name]))[0] < old_value:
            yield "a coverage threshold was lowered", old_line, lowest[1], "warning"


def _find_max_retries(text: str) -> tuple[float, str]:
    counts = [(0.0, "")]
    is_pipeline = re.search(r"(?m)^\s*(?:steps|script|services):", text)
    for match in re.finditer(_RETRY_PATTERN, text):
        line = _get_line(match)
        # In a pipeline, most retries are those of a download or a health check.
        if re.search(_TEST_SETTINGS_PATTERN, line if is_pipeline else text) and "curl" not in line:
            counts.append((float(match[1] or 2), line))
    return max(counts, key=lambda entry: entry[0])


def _list_thresholds(text: str) -> dict[str, list[tuple[float, str]]]:
    thresholds = defaultdict(list)
    for match in re.finditer(_THRESHOLD_PATTERN, text):
        thresholds[match[1].replace("-", "_")].append((float(match[2]), _get_line(match)))
    return thresholds


def _get_line(match: re.Match[str]) -> str:
    text = match.string
    start = text.rfind("\n", max(0, match.start() - 200), match.start()) + 1
    start = start or max(0, match.start() - 200)
    return text[start : match.end() + 200].partition("\n")[0].strip()
