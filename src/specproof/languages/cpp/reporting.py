"""How GoogleTest names C++ tests in its reports."""

from collections.abc import Sequence

from specproof.matching.naming_rules import ContainerKey
from specproof.matching.protocol import ResultNaming
from specproof.model.sources import SourceFile, TestContainer


class CppNaming(ResultNaming):
    has_instantiated_suites = True

    def get_container_key(self, file: SourceFile, blocks: Sequence[TestContainer]) -> ContainerKey:
        path, suites = super().get_container_key(file, blocks)
        return file.package if suites else path, suites  # A GoogleTest suite spans files.


RESULT_NAMING = CppNaming()
