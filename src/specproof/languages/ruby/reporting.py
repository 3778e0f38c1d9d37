"""How RSpec and Minitest name Ruby tests in their reports."""

import re
from collections.abc import Sequence

from specproof.matching.naming_rules import NamingRules, SuiteRunners
from specproof.matching.title_naming import TitleNaming
from specproof.model.results import TestCaseResult
from specproof.model.sources import SourceFile, TestContainer, TestDefinition

_ONE_LINER_TITLE = r" (?:is expected |example at )"
_SPACE_BEFORE_MEMBER = r"\b([A-Z]\w*) (?=[#.]|::)"


class _MinitestRules(NamingRules):
    def get_expected_names(self, test: TestDefinition, prefixes: Sequence[str]) -> tuple[str, ...]:
        names = super().get_expected_names(test, prefixes)
        return (*names, "test_" + "_".join(test.name.split())) if test.has_string_title else names


_MINITEST_RULES = _MinitestRules()


class RubyNaming(TitleNaming):
    """RSpec's naming. Tests in classes with no titled block follow Minitest's."""

    title_file_suffixes = (".rb",)
    has_classes_in_title_files = True
    inherits_nested_classes = True

    def select_rules(self, blocks: Sequence[TestContainer]) -> NamingRules:
        return (
            _MINITEST_RULES
            if blocks and not any(block.has_string_title for block in blocks)
            else self
        )

    def get_name_prefixes(
        self, file: SourceFile, blocks: Sequence[TestContainer], suite_runners: SuiteRunners
    ) -> tuple[str, ...]:
        [titles] = super().get_name_prefixes(file, blocks, suite_runners)
        # A module has no title, but it qualifies a class that is described inside it.
        modules = [block.name.replace(".", "::") for block in blocks if not block.has_string_title]
        return tuple("::".join((*modules[:end], titles)) for end in range(len(modules) + 1))

    def get_expected_names(self, test: TestDefinition, prefixes: Sequence[str]) -> tuple[str, ...]:
        titles = super().get_expected_names(test, prefixes)
        # RSpec puts no space between a class and `#method`.
        joined_titles = (re.sub(_SPACE_BEFORE_MEMBER, r"\1", title) for title in titles)
        return tuple(dict.fromkeys((*titles, *joined_titles)))

    def get_inclusion_titles(self, base: TestContainer) -> tuple[str, ...]:
        if not base.has_string_title:
            return ()
        return f"behaves like {base.name}", f"it should behave like {base.name}"

    def has_full_title(self, case: TestCaseResult) -> bool:
        return case.file.endswith(".rb") or super().has_full_title(case)

    def is_generated_title(self, case_name: str) -> bool:
        return bool(re.search(_ONE_LINER_TITLE, case_name))


RESULT_NAMING = RubyNaming()
