"""The loader of a Java or Kotlin project's composed test annotations."""

import re

from specproof.languages.jvm.meta_annotations import (
    AnnotationConfig,
    resolve_test_annotations,
)
lazy from specproof.languages.jvm.java_visitor import JavaVisitor
lazy from specproof.languages.jvm.kotlin_visitor import KotlinVisitor
lazy from specproof.model.languages import LanguageRegistry
lazy from specproof.project.loader import CachedParser, load_cached
lazy from specproof.project.tree import FileTree

_DECLARATION_PATTERN = rb"@interface\b|\bannotation class\b"


def load_annotation_config(
    tree: FileTree, source_paths: list[str], languages: LanguageRegistry[object]
) -> AnnotationConfig | None:
    """Load the test annotations that `source_paths` declare. Return None if there are none."""
    paths = [path for path in source_paths if not languages.is_third_party(path, "java")]
    parser = CachedParser(
        "annotations",
        _parse_declarations,
        dict[str, tuple[str, ...]],
        is_relevant=languages.may_contain_tests,
        is_required=languages.is_test_code,
    )
    declarations = {**declared for declared in load_cached(tree, paths, parser).values()}
    test_annotations = resolve_test_annotations(declarations)
    return AnnotationConfig(test_annotations) if test_annotations else None


def _parse_declarations(path: str, data: bytes) -> dict[str, tuple[str, ...]] | None:
    """Return the annotation types that `data` declares, with the annotations on each."""
    if b"@interface" not in data and b"annotation class" not in data:
        return None
    offsets = [match.start() for match in re.finditer(_DECLARATION_PATTERN, data)]
    # The Kotlin grammar parses an annotation class with no body as an expression.
    data = data.replace(b"annotation class", b"class           ")
    visitor_type = KotlinVisitor if path.lower().endswith(".kt") else JavaVisitor
    return dict(visitor_type(path, data).iter_annotation_types(offsets))


CONFIG_LOADER = load_annotation_config
