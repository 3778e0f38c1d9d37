"""One seeded project of specs, tests and results, in specproof's form or a peer's."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

SIZES = {"small": (10, 200), "medium": (200, 5_000), "large": (2_000, 50_000)}  # specs, tests
REQUIREMENTS_PER_SPEC, CRITERIA_PER_SPEC, TESTS_PER_FILE = 5, 10, 20
NOUNS = ["invoice", "order", "session", "upload", "report", "token", "account", "webhook", "coupon"]
VERBS = ["rejects", "stores", "retries", "expires", "exports", "validates", "archives", "merges"]
CASES = ["empty input", "a duplicate key", "an expired lease", "a slow upstream", "a full quota"]
PROSE = [
    "Support sees several tickets a week about a {0} that ends up in the wrong state.",
    "Today the {0} service accepts the request first and checks it in a nightly job.",
    "We keep one row per {0} and record each change in an append-only audit table.",
    "The handler takes a lock on the {0}, applies the change and then emits an event.",
    "Older clients still send the previous {0} payload, so both shapes must be read.",
    "A feature flag lets operators turn the new {0} path off without a deploy.",
]


@dataclass(frozen=True)
class Criterion:
    spec: str
    number: int
    requirement: int
    text: str

    @property
    def ref(self) -> str:
        return f"{self.spec}#AC-{self.number}"


@dataclass(frozen=True)
class Test:
    name: str
    covers: Criterion | None
    fails: bool
    amounts: list[int]


@dataclass(frozen=True)
class Form:
    """The spec and tag syntax of one tool."""

    requirement: str = "- REQ-{n}: {text}"
    criterion: str = "- AC-{criterion.number} (REQ-{criterion.requirement}): {criterion.text}"
    tag: str = "covers: AC-{criterion.number}"
    settings: tuple[str, str] | None = None


FORMS = {
    "specproof": Form(),
    "colliding": Form(tag="covers: {criterion.ref}"),
    "reqcov": Form(
        "- REQ-{n}: {text}\n  Verification: analysis",
        "- AC-{criterion.number}: {criterion.text}\n  Parent: REQ-{criterion.requirement}",
        "@req AC-{criterion.number}",
        ("reqcov.yml", "requirements: [specs/*.md]\nsources: []\ntests: [tests/*.py]\n"
         "junit: [reports/junit.xml]\n"),
    ),
    "spec-trace": Form(
        "{text}",
        "- {criterion.text} `[ac-{criterion.number}]`",
        "SPEC: {criterion.spec}#ac-{criterion.number}",
        ("spec-trace.toml", 'specs_dir = "specs"\n'),
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Language:
    path: str
    classname: str
    file: str
    test: str
    comment: str
    step: str


LANGUAGES = {
    "python": Language(
        "tests/test_{0}.py",
        "tests.test_{0}",
        "import app\n{1}",
        "\n\n{tag}def {name}(tmp_path):\n"
        '    store = app.Store(tmp_path / "items.db")\n    service = app.Service(store)\n'
        '    item = service.create("{name}", owner="user")\n{steps}'
        '    result = service.submit(item.id)\n\n    assert result.status == "ok"\n'
        "    assert store.get(item.id).version > 1\n",
        "# {}\n",
        "    service.update(item.id, amount={})\n",
    ),
    "java": Language(
        "src/test/java/shop/{0}Test.java",
        "shop.{0}Test",
        "package shop;\n\nimport org.junit.jupiter.api.Test;\n\nclass {0}Test {{{1}}}\n",
        "\n{tag}    @Test\n    void {name}() {{\n"
        '        var store = new Store("items.db");\n        var service = new Service(store);\n'
        '        var item = service.create("{name}", "user");\n{steps}'
        '        assertEquals("ok", service.submit(item.id()).status());\n'
        "        assertTrue(store.get(item.id()).version() > 1);\n    }}\n",
        "    // {}\n",
        "        service.update(item.id(), {});\n",
    ),
    "typescript": Language(
        "src/{0}.test.ts",
        "src/{0}.test.ts",
        'import {{ Service, Store }} from "./app";\n{1}',
        '\n{tag}it("{name}", () => {{\n'
        '  const store = new Store("items.db");\n  const service = new Service(store);\n'
        '  const item = service.create("{name}", "user");\n{steps}'
        '  expect(service.submit(item.id).status).toBe("ok");\n'
        "  expect(store.get(item.id).version).toBeGreaterThan(1);\n}});\n",
        "// {}\n",
        "  service.update(item.id, {});\n",
    ),
}


class Workload:
    """95% of the criteria have tests, 5% of the tests have no tag, and 2% fail."""

    def __init__(self, size: str, form: str = "specproof", language: str = "python", seed: int = 1):
        self.form, self.language = FORMS[form], LANGUAGES[language]
        self.random = rng = random.Random(seed)
        spec_count, test_count = SIZES[size]
        self.specs = [
            self._make_spec(number, restart=form == "colliding") for number in range(spec_count)
        ]
        criteria = [criterion for spec in self.specs for criterion in spec]
        covered = rng.sample(range(len(criteria)), len(criteria) * 95 // 100)
        untagged = set(rng.sample(range(test_count), test_count // 20))
        failing = set(rng.sample(range(test_count), test_count // 50))
        extra = rng.choices(covered, k=test_count - len(untagged) - len(covered))
        targets = iter(sorted(covered + extra))
        self.tests = [
            Test(
                f"test_{rng.choice(VERBS)}_{rng.choice(NOUNS)}_{number}",
                None if number in untagged else criteria[next(targets)],
                number in failing,
                [rng.randint(1, 5000) for _ in range(rng.randint(1, 8))],
            )
            for number in range(test_count)
        ]
        self.untested = {criterion.ref for criterion in criteria} - {
            criteria[number].ref for number in covered
        }
        self.failed = {test.covers.ref for test in self.tests if test.covers and test.fails}
        self.orphans = {test.name for test in self.tests if not test.covers}

    def write_project(self, root: Path) -> Path:
        for name, text in self._iter_files():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text, encoding="utf-8")
        return root

    def _make_spec(self, index: int, restart: bool) -> list[Criterion]:
        rng = self.random
        noun = rng.choice(NOUNS)
        first = 0 if restart else index * CRITERIA_PER_SPEC
        return [
            Criterion(
                f"{index + 1:03d}-{noun}",
                number + 1,
                number * REQUIREMENTS_PER_SPEC // CRITERIA_PER_SPEC + 1,
                f"Given {rng.choice(CASES)}, the service {rng.choice(VERBS)} the {noun} "
                f"within {rng.randint(50, 900)} ms.",
            )
            for number in range(first, first + CRITERIA_PER_SPEC)
        ]

    def _iter_files(self) -> Iterator[tuple[str, str]]:
        if self.form.settings:
            yield self.form.settings
        for criteria in self.specs:
            yield f"specs/{criteria[0].spec}.md", self._render_spec(criteria)
        cases = []
        for start in range(0, len(self.tests), TESTS_PER_FILE):
            stem, tests = f"part{start:05d}", self.tests[start : start + TESTS_PER_FILE]
            body = "".join(map(self._render_test, tests))
            yield self.language.path.format(stem), self.language.file.format(stem, body)
            cases += [
                self._render_case(self.language.classname.format(stem), test) for test in tests
            ]
        suite = f'<testsuite name="all" tests="{len(cases)}">{"".join(cases)}</testsuite>'
        yield "reports/junit.xml", f"<testsuites>{suite}</testsuites>"

    def _render_spec(self, criteria: list[Criterion]) -> str:
        noun = criteria[0].spec.partition("-")[2]

        def sample_prose(lines: int) -> list[str]:
            return [sentence.format(noun) for sentence in self.random.sample(PROSE, lines)]

        sections = {
            "Context": sample_prose(4),
            "Goal": sample_prose(2),
            "Requirements": [
                self.form.requirement.format(
                    n=number, text=f"The {noun} service shall handle {case}."
                )
                for number, case in zip(
                    sorted({criterion.requirement for criterion in criteria}), CASES, strict=True
                )
            ],
            "Out of scope": sample_prose(1),
            "Design": sample_prose(6),
            "Acceptance criteria": [
                self.form.criterion.format(criterion=criterion) for criterion in criteria
            ],
            "Plan": sample_prose(3),
        }
        parts = (f"\n## {title}\n\n" + "\n".join(lines) + "\n" for title, lines in sections.items())
        return f"# {noun.title()}\n" + "".join(parts)

    def _render_test(self, test: Test) -> str:
        language = self.language
        tag = (
            language.comment.format(self.form.tag.format(criterion=test.covers))
            if test.covers
            else ""
        )
        steps = "".join(map(language.step.format, test.amounts))
        return language.test.format(tag=tag, name=test.name, steps=steps)

    def _render_case(self, classname: str, test: Test) -> str:
        start = f'<testcase classname="{classname}" name="{test.name}" time="0.004"'
        if not test.fails:
            return f"{start} />"
        trace = self._render_test(test).replace(">", "&gt;")
        return f'{start}><failure message="expected ok, got error">{trace}</failure></testcase>'
