"""How Jest, Vitest, Mocha, Playwright and node:test name tests in their reports."""

import re
from collections.abc import Sequence

from specproof.matching.name_normalization import normalize_title
from specproof.matching.naming_rules import MODULE_DIRECTORY_HINT
from specproof.matching.protocol import ContainerFinder
from specproof.matching.title_naming import TitleNaming
from specproof.model.sources import WILDCARD, TestDefinition
lazy from specproof.languages.javascript.suite_files import SuiteFileFinder
lazy from specproof.matching.test_index import TestIndex

_REPLACEMENT_PATTERNS = frozendict({"$$": "$", "$&": "{title}", "$'": ""})


class JavaScriptNaming(TitleNaming):
    title_file_suffixes = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
    cross_file_hint = (
        'make the reporter write the file (jest-junit: `addFileAttribute: "true"`; '
        f"node:test: a newer Node), {MODULE_DIRECTORY_HINT}, or give the tests different titles"
    )
    has_helper_tests = True
    reports_in_source_order = True
    omits_parent_cases = True
    may_omit_block_titles = True

    def create_finder(self, index: TestIndex) -> ContainerFinder:
        return SuiteFileFinder(index, self)

    def get_expected_names(self, test: TestDefinition, prefixes: Sequence[str]) -> tuple[str, ...]:
        title = test.name
        names = super().get_expected_names(test, prefixes)
        rewritten_titles = []
        if "$" in title:  # jest-junit passes the title as the replacement to `String.replace`.
            rewritten_titles.append(
                re.sub(r"\$[$&']", lambda match: _REPLACEMENT_PATTERNS[match[0]], title)
            )
        if test.is_parametrized and "%" in title:  # Vitest consumes an argument for `%%`.
            rewritten_titles.append(f"{title} {WILDCARD}undefined")
        if not rewritten_titles:
            return names
        rewritten_names = (normalize_title(prefixes[0] + text) for text in rewritten_titles)
        return tuple(dict.fromkeys((*names, *rewritten_names)))

    def is_compiled_from(self, reported_path: str, source_path: str) -> bool:
        return reported_path.endswith("js") and source_path.endswith(("ts", "tsx"))


RESULT_NAMING = JavaScriptNaming()
