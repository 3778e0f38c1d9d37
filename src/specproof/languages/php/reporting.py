"""How PHPUnit names tests in its reports."""

from collections.abc import Iterator, Sequence

from specproof.matching.protocol import ResultNaming
from specproof.model.results import Suite, TestCaseResult


class PhpNaming(ResultNaming):
    may_reformat_method_names = True

    def iter_name_variants(self, case: TestCaseResult, suites: Sequence[Suite]) -> Iterator[str]:
        yield from super().iter_name_variants(case, suites)
        # If a data provider fails or is empty, only the suite has the method's name.
        if not case.classname and case.suite >= 0:
            suite_name = suites[case.suite].name
            if case.name in ("Error", suite_name):
                yield suite_name.rpartition("::")[2]


RESULT_NAMING = PhpNaming()
