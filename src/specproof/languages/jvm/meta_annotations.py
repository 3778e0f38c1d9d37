"""Project-defined annotations that are composed from JUnit's."""

from collections.abc import Mapping

from specproof.discovery.config import LanguageConfig
from specproof.languages.jvm import conventions
lazy from specproof.model.languages import LanguageRegistry

type MetaAnnotations = Mapping[str, tuple[str, ...]]
"""Maps the name of an annotation type to the names of the annotations on it."""

_COMPOSABLE = conventions.COMPOSABLE_TEST_ANNOTATIONS | {conventions.COMPOSABLE_SKIP_ANNOTATION}


class AnnotationConfig(LanguageConfig):
    def __init__(self, test_annotations: MetaAnnotations = frozendict()) -> None:
        self.test_annotations = test_annotations
        """Each project annotation that defines a test, with its JUnit meta-annotations."""

    def __repr__(self) -> str:
        return f"AnnotationConfig({self.test_annotations})"

    def may_contain_tests(
        self, path: str, data: bytes, languages: LanguageRegistry[object]
    ) -> bool:
        return any(f"@{name}".encode() in data for name in self.test_annotations)


def resolve_test_annotations(declarations: MetaAnnotations) -> MetaAnnotations:
    """Return the `declarations` that define a test, with their transitive JUnit annotations."""
    test_annotations = {}
    for name, direct_names in sorted(declarations.items()):
        transitive_names, pending = set(), list(direct_names)
        while pending:
            if (meta_name := pending.pop()) not in transitive_names:
                transitive_names.add(meta_name)
                pending += declarations.get(meta_name, ())
        if transitive_names & conventions.COMPOSABLE_TEST_ANNOTATIONS:
            test_annotations[name] = tuple(sorted(transitive_names & _COMPOSABLE))
    return test_annotations
