"""How xUnit.net, NUnit and MSTest name C# tests in their reports."""

from collections.abc import Sequence

from specproof.matching.naming_rules import ContainerKey
from specproof.matching.protocol import ResultNaming
from specproof.model.sources import SourceFile, TestContainer


class CSharpNaming(ResultNaming):
    uses_display_names = True
    may_reformat_method_names = True

    def get_container_key(self, file: SourceFile, blocks: Sequence[TestContainer]) -> ContainerKey:
        path, classes = super().get_container_key(file, blocks)
        return file.package if classes else path, classes  # A partial class spans files.


RESULT_NAMING = CSharpNaming()
