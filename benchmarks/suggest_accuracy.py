"""How often `specproof suggest` recovers the tags that a repository's own tests carry.

    python benchmarks/suggest_accuracy.py REPOSITORY...

The truth is every link that is not inferred. A copy of the repository has everything shaped like
an id removed from its test files. Then, for each spec, all tests are ranked against that spec.
A test is a hit if an item that it cited is among its suggestions.
"""

import re
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from specproof.project.project import Project
from specproof.services.suggest.candidates import suggest_tags
from specproof.services.trace import TraceOptions, build_matrix
from specproof.text.formatting import format_percent

NUMBER = r"\d+(?-i:[a-z](?![a-z]))?"
NUMBERS = rf"{NUMBER}(?:[ \t]*(?:[-–.,/~、_]+|to|and)[ \t]*#?{NUMBER})*"
WORDS = r"requirements?|scenarios?|stor(?:y|ies)|propert(?:y|ies)|criteri\w+|需求|要件"


def build_id_pattern(matrix):
    """Wider than specproof's own reading of tags, so that no id is left to match on."""
    keys = [item.item.key for spec in matrix.specs for item in spec.items]
    families = {key.partition("-")[0] for key in keys if re.match(r"[A-Z]+-", key)}
    families = "|".join(sorted(families | {"AC", "AS", "US", "FR", "SC", "REQ"}))
    start = r"(?:(?<![A-Za-z])|(?-i:(?<=[a-z])(?=[A-Z])))"
    family = rf"{start}(?:{families}|{WORDS})(?-i:[-_][A-Z]+)*[-_ #:：*]{{0,4}}"
    return re.compile(rf"[a-z]+~[\w.-]+~\d+|{family}{NUMBERS}", re.IGNORECASE)


def load_matrix(root, *specs):
    project = Project.open(root)
    return project, build_matrix(project, TraceOptions(specs=specs, stage="links"))


def hide_tags(root):
    """Returns the refs that each test cited, by spec."""
    _, matrix = load_matrix(root)
    truth = defaultdict(lambda: defaultdict(set))
    for test in matrix.tests:
        for link in test.links:
            if not link.inferred:
                truth[link.target.spec.path][test.path, test.line].add(link.target.ref)
    ids = build_id_pattern(matrix)
    for file in matrix.files:
        path = root / file.path
        text = path.read_bytes().decode(errors="replace")
        # An underscore keeps identifiers valid, and is no word.
        path.write_bytes(ids.sub("_", text).encode())
    return truth


def measure_accuracy(root, truth):
    counts = Counter()
    for spec, cited in truth.items():
        project, matrix = load_matrix(root, spec)
        suggestions = suggest_tags(project.tree, matrix).for_orphans
        by_location = {(test.path, test.line): choices for test, choices in suggestions.items()}
        for location, refs in cited.items():
            hits = [suggestion.item.ref in refs for suggestion in by_location.get(location, [])]
            counts.update(tests=1, first=any(hits[:1]), three=any(hits[:3]))
    return counts


def format_row(name, counts):
    first, three = (format_percent(counts[key], counts["tests"]) for key in ("first", "three"))
    return f"| {name} | {counts['tests']:,} | {first} | {three} |"


def main():
    print("| Repository | Tests | First | Top three |\n| --- | --- | --- | --- |")
    total = Counter()
    for repository in map(Path, sys.argv[1:]):
        with tempfile.TemporaryDirectory() as scratch:
            copy = Path(shutil.copytree(repository, Path(scratch, "copy"), symlinks=True))
            counts = measure_accuracy(copy, hide_tags(copy))
        print(format_row(repository.resolve().name, counts))
        total += counts
    print(format_row("All", total))


if __name__ == "__main__":
    main()
