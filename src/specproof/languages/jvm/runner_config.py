"""Parses the test filters of Maven (Surefire, Failsafe), Gradle and TestNG."""

import re
lazy from xml.etree import ElementTree

from specproof.runners.arguments import Arguments
from specproof.runners.filters import (
    Filter,
    Invocation,
    exclude_all,
    exclude_matching,
    include_matching,
)
lazy from specproof.symbolic.interpreter.module_loader import ModuleLoader

_DEFAULT_CLASSES_BY_PLUGIN = frozendict(
    surefire="Test*,*Test,*Tests,*TestCase", failsafe="IT*,*IT,*ITCase"
)
_DISABLING_ELEMENTS = ("skip", "skipTests", "skipExec", "testFailureIgnore")
_DISABLING_PROPERTIES = ("skipTests", "maven.test.skip", "maven.test.failure.ignore")
_DISABLING_FLAGS = (*(f"-D{name}" for name in _DISABLING_PROPERTIES), "-fn", "--fail-never")
_GRADLE_TASK_PATTERN = (
    r"(?m)^[ \t]*(?:tasks\.)?(?:test|withType[(<]Test\b[^{\n]*"
    r"""|(?:named|getByName)[^{\n]*["']test["'][^{\n]*)\s*\{"""
)
_GRADLE_DISABLING_PATTERN = (
    r"\b(?:enabled\s*=?\s*false|isEnabled = false|ignoreFailures\s*=?\s*true|onlyIf\b.*)"
)


def parse_maven_arguments(arguments: Arguments) -> list[Filter]:
    return [
        *map(exclude_all, filter(arguments.has_flag, _DISABLING_FLAGS)),
        *_parse_selectors(arguments.get_values("-Dtest"), "-Dtest"),
        *include_matching("tags", arguments.get_values("-Dgroups"), "-Dgroups"),
        *exclude_matching("tags", arguments.get_values("-DexcludedGroups"), "-DexcludedGroups"),
    ]


def parse_gradle_arguments(arguments: Arguments) -> list[Filter]:
    filters = _parse_selectors(arguments.get_values("--tests"), "--tests")
    if "test" in arguments.get_values("-x", "--exclude-task"):
        filters.insert(0, exclude_all("-x test"))
    return filters


def _parse_xml(loader: ModuleLoader, path: str) -> ElementTree.Element | None:
    try:
        # Given text, expat ignores the declared encoding, which it may not support.
        return ElementTree.fromstring(loader.read_text(path).lstrip())
    except ElementTree.ParseError:
        loader.unparsed_config_paths.add(path)
        return None


def parse_pom(loader: ModuleLoader, path: str) -> tuple[Invocation, ...]:
    """Return an invocation for each test plugin in the POM at `path`; none if it is malformed."""
    if (project := _parse_xml(loader, path)) is None:
        return ()
    default_profiles = [
        profile
        for profile in project.iterfind(".//{*}profile")
        if profile.findtext(".//{*}activeByDefault") == "true"
    ]
    sections = [project, *default_profiles]
    properties = {
        element.tag.rpartition("}")[2]: (element.text or "").strip()
        for section in sections
        for element in section.iterfind("{*}properties/*")
    }
    invocations = []
    pom_paths = (pom_path for pom_path in loader.tree.paths if pom_path.endswith("pom.xml"))
    for plugin_name, default_classes in _DEFAULT_CLASSES_BY_PLUGIN.items():
        plugins = [
            plugin
            for section in sections
            for plugin in section.iterfind("{*}build//{*}plugin")
            if plugin.findtext("{*}artifactId") == f"maven-{plugin_name}-plugin"
        ]
        if (
            plugins
            or plugin_name == "surefire"
            or any(plugin_name in loader.read_text(pom_path) for pom_path in pom_paths)
        ):
            invocations.append(_parse_plugin(plugins, properties, default_classes))
    return tuple(invocations)


def _parse_plugin(
    plugins: list[ElementTree.Element], properties: dict[str, str], default_classes: str
) -> Invocation:
    """Return the filters of one Maven plugin, whose declarations are `plugins`."""

    def get_values(name: str) -> list[str]:
        texts = [
            (element.text or "").strip()
            for plugin in plugins
            for element in plugin.iterfind(f".//{{*}}configuration//{{*}}{name}")
        ]
        if name in ("groups", "excludedGroups", "test"):
            texts.append(properties.get(name, ""))
        expanded_texts = (
            re.sub(r"\$\{([\w.-]+)\}", lambda match: properties.get(match[1], ""), text)
            for text in texts
        )
        return list(filter(None, expanded_texts))

    disabling_names = [name for name in _DISABLING_ELEMENTS if "true" in get_values(name)]
    disabling_names += [name for name in _DISABLING_PROPERTIES if properties.get(name) == "true"]
    included_classes = get_values("test") or get_values("include") or [default_classes]
    return (
        *(exclude_all(f"<{name}>true") for name in disabling_names),
        *_parse_class_patterns(included_classes, get_values("exclude")),
        *include_matching("tags", get_values("groups"), "<groups>"),
        *exclude_matching("tags", get_values("excludedGroups"), "<excludedGroups>"),
    )


def parse_gradle_script(script: str) -> tuple[Invocation, ...]:
    """Return the invocation of the `test` task, and an unfiltered one for any other test task."""
    script = re.sub(r"(?m)^\s*//.*", "", script)
    task_headers = re.finditer(_GRADLE_TASK_PATTERN, script)
    task_text = "\n".join(_extract_block(script, header.end()) for header in task_headers)
    task_text += "\n".join(re.findall(r"(?m)^\s*(?:tasks\.)?test\.(.*)", script))

    def get_values(name_pattern: str) -> list[str]:
        lines = re.findall(rf"\b{name_pattern}\b[ (](.*)", task_text)
        return [*re.findall(r"""["']([^"'$]+)["']""", line) for line in lines]

    disabling_statements = re.findall(_GRADLE_DISABLING_PATTERN, task_text)
    negated_selectors = [f"!{selector}" for selector in get_values("excludeTestsMatching")]
    filters = [
        *map(exclude_all, disabling_statements),
        *_parse_class_patterns(get_values("include"), get_values("exclude")),
        *_parse_selectors(get_values("includeTestsMatching"), "includeTestsMatching"),
        *_parse_selectors(negated_selectors, "excludeTestsMatching"),
        *include_matching("tags", get_values("include(?:Tags|Groups|Categories)"), "includeTags"),
        *exclude_matching("tags", get_values("exclude(?:Tags|Groups|Categories)"), "excludeTags"),
    ]
    if "jupiter" in script and "useJUnit" not in script:
        filters.append(exclude_all("the lack of useJUnitPlatform()"))
    has_other_task = re.search(r"(?:register|create|task)\W[^\n]*\bTest\b", script)
    if has_other_task and not disabling_statements:
        return (tuple(filters), ())
    return (tuple(filters),)


def _extract_block(script: str, start: int) -> str:
    """Return the text from offset `start` to the brace that closes the enclosing block."""
    depth = 1
    for brace in re.finditer(r"[{}]", script[start:]):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return script[start : start + brace.start()]
    return script[start:]


def parse_testng_suite(loader: ModuleLoader, path: str) -> tuple[Invocation, ...]:
    """Return the invocation that the suite file `path` defines; none if it is malformed."""
    if (suite := _parse_xml(loader, path)) is None:
        return ()

    def get_names(element_path: str) -> list[str]:
        return [element.get("name", "") for element in suite.iterfind(f".//{element_path}")]

    class_names = [] if get_names("package") else get_names("class")
    method_patterns = (f" (?:{name})$" for name in get_names("methods/exclude"))
    filters = (
        *_parse_selectors(class_names, "the listed classes"),
        *exclude_matching("title", method_patterns, "<exclude>"),
        *include_matching("tags", get_names("run/include"), "the included groups"),
        *exclude_matching("tags", get_names("run/exclude"), "the excluded group"),
    )
    return (filters,)


def _parse_class_patterns(included: list[str], excluded: list[str]) -> list[Filter]:
    """Return the filters for patterns that are class names, or paths if they name a directory."""

    def has_directory(pattern: str) -> bool:
        return bool(re.search(r"[a-z]/", pattern))

    def convert_to_glob(pattern: str) -> str:
        return "**/" + pattern.replace(".class", ".java")

    if any(map(has_directory, included)):
        filters = include_matching("glob", map(convert_to_glob, included), "include")
    else:
        filters = _parse_selectors(included, "the included classes")
    excluded_globs = map(convert_to_glob, filter(has_directory, excluded))
    filters += exclude_matching("glob", excluded_globs, "exclude")
    for pattern in excluded:
        if not has_directory(pattern):
            filters += _parse_selectors([f"!{pattern}"], "exclude")
    return filters


def _parse_selectors(values: list[str], setting: str) -> list[Filter]:
    """Return the title filters for comma-separated test selectors. `!` negates a selector."""
    selectors = [selector.strip() for value in values for selector in value.split(",")]
    included = tuple(_convert_selector(text) for text in selectors if not text.startswith("!"))
    excluded = tuple(_convert_selector(text[1:]) for text in selectors if text.startswith("!"))
    reason = f"{setting} {', '.join(selectors)}"
    exclusion = Filter("title", False, excluded, reason)
    return [Filter("title", True, included, reason), exclusion] if included else [exclusion]


def _convert_selector(selector: str) -> str:
    """Convert `*Test#slow*` or `com.acme.FooTest.slow` to a regex for a test's title."""
    parts = re.split(r"[.#/]", selector.strip().removesuffix(".java").removesuffix(".class"))
    class_index = next(
        (index for index, part in enumerate(parts) if not part.islower() and part != "**"), 0
    )
    patterns = [
        re.escape(part).replace(r"\*", r"\w*").replace(r"\+", "|") for part in parts[class_index:]
    ]
    return "^" + " (?:.* )?".join(f"(?:{pattern})" for pattern in patterns if pattern) + "( |$)"
