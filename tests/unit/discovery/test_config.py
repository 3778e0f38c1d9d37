from specproof.discovery.config import DEFAULT_DISCOVERY_CONFIG, load_discovery_config
from specproof.languages import registry
from specproof.languages.jvm.meta_annotations import AnnotationConfig

from support.memory_tree import MemoryTree


def load_config(files):
    tree = MemoryTree(files)
    return load_discovery_config(tree, tree.paths, registry)


# covers: results#AC-5
def test_load_discovery_config_without_settings_returns_default():
    config = load_config({"pytest.ini": "[pytest]\naddopts = -q\n", "a.py": "", "A.java": ""})
    assert config == DEFAULT_DISCOVERY_CONFIG


# covers: results#AC-5
def test_python_files_of_innermost_config_selects_test_files():
    config = load_config(
        {
            "pyproject.toml": '[tool.pytest.ini_options]\npython_files = ["check_*.py"]\n',
            "api/pytest.ini": "[pytest]\npython_files = *.py\n",
            "check_a.py": "",
        }
    )
    paths = ["check_a.py", "a.py", "api/check_a.py", "api/tests/a.py", "api/tests/conftest.py"]
    test_paths = [path for path in paths if config.is_test_file(path, registry)]
    assert test_paths == ["check_a.py", "api/tests/a.py"]


# covers: results#AC-5
def test_composed_annotation_resolves_across_java_and_kotlin():
    config = load_config(
        {
            "Fast.java": "@Test @interface Fast {}",
            "Flaky.kt": "package a\n\n@Fast @Disabled annotation class Flaky\n",
            "Marker.java": "@Disabled @interface Marker {}",
        }
    )
    test_annotations = config.get_language_config(AnnotationConfig).test_annotations
    assert test_annotations == {"Fast": ("Test",), "Flaky": ("Disabled", "Test")}
    assert config.may_contain_tests("Cart.kt", b"@Fast fun adds() {}", registry)
