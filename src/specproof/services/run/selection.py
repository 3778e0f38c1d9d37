"""Chooses the tests that the red stage and `--covers` run."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from specproof.model.matrix import Matrix, TracedItem
from specproof.model.sources import SourceFile, TestDefinition
from specproof.runners.launcher import SelectedFile


def select_files(matrix: Matrix, items: Iterable[TracedItem]) -> dict[str, SelectedFile]:
    """Return, by path, the files that define, inherit or import a test of `items`."""
    dependents = _index_dependents(matrix.files)
    selection: dict[str, SelectedFile] = {}
    for test in dict.fromkeys(link.test for item in items for link in item.links):
        if test.file and (definition := test.source):
            while definition.parent >= 0:
                definition = test.file.tests[definition.parent]
            for file in _iter_running_files(test.file, definition, dependents):
                selection.setdefault(file.path, SelectedFile(file, [])).tests.append(definition)
    return dict(sorted(selection.items()))


def select_gated_items(matrix: Matrix, refs: Collection[str]) -> None:
    """Ungate each item outside `refs`. A live criterion in `refs` is gated whatever `cover` is."""
    for spec in matrix.specs:
        for item in spec.items:
            is_live = spec.spec.state == "live" and not item.item.removed
            is_leaf = not item.criteria
            item.gated = item.ref in refs and (item.gated or (is_live and is_leaf))


def _index_dependents(files: list[SourceFile]) -> dict[str, list[tuple[SourceFile, str]]]:
    """Map the name of a base class or an imported test to each file and class that uses it."""
    dependents = defaultdict(list)
    for file in files:
        for container in file.containers:
            for base in container.bases:
                name = re.split(r"[<\[(]", base)[0].rpartition(".")[2]
                dependents[name].append((file, container.name))
        for module, name, _ in file.imports:
            dependents[module.rpartition(".")[2] if name == "*" else name].append((file, ""))
    return dependents


def _iter_running_files(
    file: SourceFile, test: TestDefinition, dependents: dict[str, list[tuple[SourceFile, str]]]
) -> Iterator[SourceFile]:
    yield file
    module_name = file.path.rpartition("/")[2].partition(".")[0]
    names = [container.name for container in file.get_enclosing_containers(test)]
    queue = names or [test.name, module_name]
    visited = {"", *queue}
    for name in queue:
        for dependent, class_name in dependents.get(name, ()):
            if dependent.language == file.language:
                yield dependent
                if class_name not in visited:
                    visited.add(class_name)
                    queue.append(class_name)
