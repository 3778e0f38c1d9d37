"""How JUnit, TestNG, Surefire and Gradle name Java and Kotlin tests in their reports."""

from specproof.matching.protocol import ResultNaming
from specproof.model.sources import TestDefinition

_PARAMETERIZED_TEST_HINT = (
    'start the name of each case with its method: `name = "{displayName} [{index}]"`, or set '
    "`junit.jupiter.params.displayname.default={displayName} [{index}] {arguments}`"
)
_TEST_FACTORY_HINT = "start the name of each dynamic test with its factory: `ibans [DE00]`"


class JvmNaming(ResultNaming):
    class_namespace = "jvm"
    uses_display_names = True
    may_reformat_method_names = True
    may_report_display_name_as_class = True

    def get_same_file_hint(self, test: TestDefinition) -> str:
        if not test.is_parametrized:
            return super().get_same_file_hint(test)
        return _PARAMETERIZED_TEST_HINT if test.case_pattern else _TEST_FACTORY_HINT


JAVA_RESULT_NAMING = JvmNaming()
KOTLIN_RESULT_NAMING = JvmNaming()
