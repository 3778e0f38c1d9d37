"""The summary lines of `run`, which follow those of `check`."""

from specproof.model.runs import RunSummary
from specproof.project.run_manifest import RUN_DIRECTORY
from specproof.text.formatting import format_count

_MAX_LISTED_NAMES = 3


def format_run_summary(summary: RunSummary) -> list[str]:
    lines = []
    if summary.commands:
        runners = [
            f"{command.runner} in {command.directory}" if command.directory else command.runner
            for command in summary.commands
        ]
        lines.append(f"Ran {_format_names(runners)}. Reports are in {RUN_DIRECTORY}")
    if summary.base_commit:
        files = format_count(summary.reverted_file_count, "production file")
        lines.append(f"Base: {files} reverted to {summary.base_commit[:10]}")
    if summary.covers:
        lines.append(f"Checked only {', '.join(summary.covers)}")
    if summary.omitted_paths:
        lines.append(f"No runner was started for {_format_names(summary.omitted_paths)}")
    return lines


def _format_names(names: list[str]) -> str:
    remaining_count = len(names) - _MAX_LISTED_NAMES
    others = f" and {remaining_count:,} more" if remaining_count > 0 else ""
    return ", ".join(names[:_MAX_LISTED_NAMES]) + others
