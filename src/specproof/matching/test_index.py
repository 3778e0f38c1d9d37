"""The index in which cases are looked up: where each test can run, and under which names."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

from specproof.discovery.inheritance import SubclassMap, iter_inheriting_subclasses
from specproof.matching.containers import (
    ReportContainer,
    TestInstance,
    list_block_chain,
    merge_containers,
)
from specproof.matching.naming_rules import ContainerKey, NamingRules
from specproof.model.matrix import TracedTest
from specproof.model.sources import SourceFile, TestContainer


class TestIndex:
    def __init__(
        self,
        tests: list[TracedTest],
        files: list[SourceFile],
        subclasses: SubclassMap,
        folded_tests: set[TracedTest],
        rules_by_language: Mapping[str, NamingRules],
    ) -> None:
        """Index `tests`, which are the result of `collect_tests(files)`."""
        self.containers: dict[tuple[NamingRules, ContainerKey], ReportContainer] = {}
        self.instances: list[TestInstance] = []
        self.folded_tests = folded_tests
        self._subclasses = subclasses
        self._rules_by_language = rules_by_language
        self._unions: dict[tuple[ReportContainer, ...], ReportContainer] = {}
        self._suite_runners: dict[tuple[str, str], str] = {}
        for file in files:
            rules = rules_by_language[file.language]
            for suite_name, runner_name in rules.list_suite_runners(file):
                owner, _ = rules.get_container_key(file, ())
                self._suite_runners[owner, suite_name] = runner_name
        start = 0
        for file in files:
            self._add_file(file, tests[start : start + len(file.tests)])
            start += len(file.tests)
        for file in files:
            if file.imports:
                self._add_imported_tests(file)

    @cached_property
    def containers_by_rules(self) -> dict[NamingRules, list[ReportContainer]]:
        containers_by_rules = defaultdict(list)
        for container in self.containers.values():
            containers_by_rules[container.rules].append(container)
        return containers_by_rules

    @cached_property
    def containers_by_path(self) -> dict[str, list[ReportContainer]]:
        containers_by_path = defaultdict(list)
        for container in self.containers.values():
            containers_by_path[container.file.path].append(container)
        return containers_by_path

    def get_union(self, containers: Sequence[ReportContainer]) -> ReportContainer:
        """Return the merge of `containers`, memoized so that its lookup tables are built once."""
        key = tuple(containers)
        if key not in self._unions:
            self._unions[key] = merge_containers(containers)
        return self._unions[key]

    def _add_file(self, file: SourceFile, tests: list[TracedTest]) -> None:
        containers_by_block = {
            block_index: self._ensure_container(file, list_block_chain(file, block_index))
            for block_index in range(-1, len(file.containers))
        }
        uses_method_names = self._rules_by_language[file.language].uses_method_names
        instances: list[TestInstance] = []
        name_counts: Counter[tuple[int, str]] = Counter()
        for test, source in zip(tests, file.tests, strict=True):
            container, prefixes = containers_by_block[source.container_index]
            parent = None
            if source.parent >= 0:
                parent = instances[source.parent]
                is_folded = test in self.folded_tests
                test = parent.test if is_folded else test
                names = parent.container.rules.get_subtest_names(
                    source, parent.names, name_counts, is_folded=is_folded
                )
            elif uses_method_names and not (source.display_name or source.case_pattern):
                names = (source.name,)
            else:
                names = container.rules.get_expected_names(source, prefixes)
            instance = TestInstance(test, source, container, () if source.shadowed else names)
            instance.parent = parent
            instances.append(instance)
            container.instances.append(instance)
        self.instances += instances
        if self._subclasses and file.containers:
            for instance in instances:
                if instance.names and instance.source.parent < 0:
                    self._add_inherited_instances(file, instance)

    def _add_inherited_instances(self, file: SourceFile, base_instance: TestInstance) -> None:
        """Add an instance of `base_instance`'s test for each subclass that inherits it."""
        source = base_instance.source
        rules = self._rules_by_language[file.language]
        for subclass, base_index in iter_inheriting_subclasses(self._subclasses, file, source):
            base_depth = len(list_block_chain(file, base_index))
            nested_blocks = list_block_chain(file, source.container_index)[base_depth:]
            if nested_blocks and not rules.inherits_nested_classes:
                continue  # The nested class is reported under the class that declares it.
            outer_blocks = list_block_chain(subclass.file, subclass.block_index)
            container, prefixes = self._ensure_container(
                subclass.file, outer_blocks + nested_blocks
            )
            if source.has_string_title:
                for title in rules.get_inclusion_titles(file.containers[base_index]):
                    blocks = [
                        *outer_blocks,
                        TestContainer(title, 0, has_string_title=True),
                        *nested_blocks,
                    ]
                    prefixes += self._ensure_container(subclass.file, blocks)[1]
            names = container.rules.get_expected_names(source, prefixes)
            self._add_instance(
                TestInstance(base_instance.test, source, container, names, subclass=subclass)
            )

    def _add_imported_tests(self, file: SourceFile) -> None:
        """Add an instance of each test function that `file` imports, as runners collect those."""
        container, _ = self._ensure_container(file, [])
        rules = container.rules
        defined_names = {*instance.names for instance in container.instances}
        for module, imported_name, alias in file.imports:
            modules = [
                module_container
                for path in rules.list_module_paths(module, file.path)
                if (module_container := self.containers.get((rules, (path, ()))))
            ]
            for original in modules[0].instances[:] if len(modules) == 1 else ():
                local_name = original.source.name if imported_name == "*" else alias
                is_selected = original.names and imported_name in ("*", *original.names)
                if is_selected and not original.is_imported and local_name not in defined_names:
                    instance = TestInstance(
                        original.test, original.source, container, (local_name,), is_imported=True
                    )
                    self._add_instance(instance)

    def _add_instance(self, instance: TestInstance) -> None:
        instance.container.instances.append(instance)
        self.instances.append(instance)

    def _ensure_container(
        self, file: SourceFile, blocks: list[TestContainer]
    ) -> tuple[ReportContainer, tuple[str, ...]]:
        """Return the container, created if new, and the name prefixes of tests in `blocks`."""
        rules = self._rules_by_language[file.language].select_rules(blocks)
        key = rules.get_container_key(file, blocks)
        container = self.containers.get((rules, key))
        if container is None:
            container = self.containers[rules, key] = ReportContainer(rules, file, key[1])
            if container.qualifiers and any(block.display_name for block in blocks):
                container.display_name = " ".join(
                    block.display_name or block.name for block in blocks
                )
        return container, rules.get_name_prefixes(file, blocks, self._suite_runners)
