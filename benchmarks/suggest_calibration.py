"""How far `suggest` can be trusted on untagged tests that were labelled by reading them.

    python benchmarks/suggest_calibration.py [--fit] DIRECTORY LABELS...

DIRECTORY has a clone of each repository at its labelled commit, named OWNER+NAME or NAME. Each row
of a LABELS file has `repo`, `test_file`, `test_line` and `items`: `none`, or `PATH:LINE` for each
item that the test verifies.

`--fit` prints the weights for `services/suggest/calibration.py`. `suggest_labels.tsv` is
model-labelled training data. Only the four best suggestions of each test were judged, so it does
not measure recall.
"""

import argparse
import csv
import math
from collections import Counter, defaultdict
from pathlib import Path

from specproof import api
from specproof.services.suggest.calibration import Evidence
from specproof.services.suggest.candidates import iter_test_evidence, suggest_tags
from specproof.text.formatting import format_percent

ITERATION_COUNT = 1500
LEARNING_RATE = 2.0
PENALTY = 0.0003


def load_labels(paths):
    """Return the item locations of each test location, by repository."""
    labels = defaultdict(dict)
    for path in paths:
        for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t"):
            items = set(row["items"].split()) - {"none"}
            labels[row["repo"]][row["test_file"], int(row["test_line"])] = items
    return labels


def open_repository(directory, name):
    root = directory / name.replace("/", "+")
    project = api.open_project(root if root.exists() else directory / name.partition("/")[2])
    return project.tree, api.build_matrix(project, api.TraceOptions(stage="links"))


def get_location(item):
    return f"{item.spec.path}:{item.item.line}"


def count_hits(tree, matrix, labels):
    for_orphans = suggest_tags(tree, matrix).for_orphans
    by_location = {(test.path, test.line): found for test, found in for_orphans.items()}
    counts = Counter()
    for location, items in labels.items():
        suggestions = by_location.get(location, [])
        hits = [get_location(suggestion.item) in items for suggestion in suggestions]
        is_likely = bool(suggestions) and suggestions[0].confidence == "likely"
        counts.update(tests=1, with_item=bool(items), likely=is_likely, top_three=any(hits))
        counts.update(right=is_likely and hits[0])
    return counts


def format_row(name, counts):
    ratios = ("right", "likely"), ("right", "with_item"), ("top_three", "with_item")
    cells = (
        f"{counts[part]}/{counts[total]} ({format_percent(counts[part], counts[total])})"
        for part, total in ratios
    )
    return f"| {name} | {counts['tests']} | {' | '.join(cells)} |"


def iter_samples(tree, matrix, labels):
    for test, evidence_by_item in iter_test_evidence(tree, matrix):
        if (items := labels.get((test.path, test.line))) is not None:
            for item, evidence in evidence_by_item.items():
                yield evidence, get_location(item) in items


def fit_weights(samples):
    """Return the bias and the weights of a logistic regression. No weight is negative."""
    columns = list(zip(*(evidence for evidence, _ in samples), strict=True))
    means = [sum(column) / len(samples) for column in columns]
    columns = [
        [value - mean for value in column] for column, mean in zip(columns, means, strict=True)
    ]
    rows = list(zip(*columns, strict=True))
    bias, weights = 0.0, [0.0] * len(columns)
    for _ in range(ITERATION_COUNT):
        errors = [
            (is_right - 1 / (1 + math.exp(-bias - math.sumprod(weights, row)))) / len(samples)
            for row, (_, is_right) in zip(rows, samples, strict=True)
        ]
        bias += LEARNING_RATE * sum(errors)
        weights = [
            max(0, weight + LEARNING_RATE * (math.sumprod(errors, column) - PENALTY * weight))
            for weight, column in zip(weights, columns, strict=True)
        ]
    return bias - math.sumprod(weights, means), weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("directory", type=Path)
    parser.add_argument("labels", type=Path, nargs="+")
    options = parser.parse_args()
    repositories = (
        (name, *open_repository(options.directory, name), labels)
        for name, labels in load_labels(options.labels).items()
    )
    if options.fit:
        bias, weights = fit_weights([*iter_samples(*inputs) for _, *inputs in repositories])
        print(Evidence(*(round(weight, 1) for weight in weights)), round(bias, 1))
        return
    print("| Repository | Tests | Likely and right | Coverage | Top three |\n" + "| --- " * 5 + "|")
    total = Counter()
    for name, *inputs in repositories:
        counts = count_hits(*inputs)
        print(format_row(name, counts))
        total += counts
    print(format_row("All", total))


if __name__ == "__main__":
    main()
