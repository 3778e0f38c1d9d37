def make_front_matter(*lines):
    return "\n".join(["---", *lines, "---", "Body.", ""])


def get_finding_locations(repo):
    findings = repo.get_findings("lint", "--agent-config")
    return {(finding["rule"], finding["path"], finding["line"]) for finding in findings}


# covers: workflow#AC-10
class TestAgentConfig:
    def test_lint_valid_configuration_reports_nothing(self, repo):
        crlf_rule = make_front_matter("paths:", '  - "src/**/*.{ts,tsx}"').replace("\n", "\r\n")
        repo.write_files(
            {
                "src/api/orders.ts": "",
                "web/pages/home.vue": "",
                "GEMINI.md": b"# Old Mac\r\rSee `src/api`.\r",
                ".gitignore": "dist/\n",
                ".claude/rules/api.md": crlf_rule.encode("utf-8-sig"),
                ".claude/rules/built.md": make_front_matter('paths: ["dist/**"]'),
                ".claude/skills/ship/SKILL.md": make_front_matter(
                    "description: >", "  Ships: a release."
                ),
                ".cursor/rules/ts.mdc": make_front_matter(
                    "globs: *.tsx,*.ts", "alwaysApply: false"
                ),
                ".cursor/rules/all.mdc": make_front_matter("globs: gone/**", "alwaysApply: true"),
                "web/.cursor/rules/pages.mdc": make_front_matter("globs: pages/**"),
                ".github/instructions/ts.instructions.md": make_front_matter(
                    'applyTo: "a/**, **/*.ts"'
                ),
                ".kiro/steering/rare.md": make_front_matter("inclusion: manual"),
                "AGENTS.md": """
                    See `src/api/orders.ts:12`, `api/orders.ts`, `dist/a.js` and [it](src/api#top).
                    Use `text/html`, `origin/main`, `@scope/pkg`, `example.com/a.git`, and/or `a.b`.
                    Pages are `src/<name>/index.ts`, `index.ts` or `src/path/to/file.ts`.
                    Never add `src/utils.ts`. Ask @maintainer, or see <https://example.com/a.md>.
                """,
            }
        )
        assert get_finding_locations(repo) == set()

    def test_lint_rule_with_unmatched_globs_is_reported(self, repo):
        unmatched_rules = {
            ".claude/rules/top.md": make_front_matter("paths:", '  - "*.py"'),
            ".cursor/rules/old.mdc": make_front_matter(
                "globs: **/*.rb, lib/**", "alwaysApply: false"
            ),
            ".github/instructions/go.instructions.md": make_front_matter('applyTo: "**/*.go"'),
            ".kiro/steering/a.md": make_front_matter(
                'fileMatchPattern: ["x/*"]', "inclusion: fileMatch"
            ),
        }
        repo.write_files({**unmatched_rules, "src/app.py": "", ".cursor/rules/plain.md": "Text."})
        assert get_finding_locations(repo) == {
            *(("dead-agent-rule", path, 2) for path in unmatched_rules),
            ("dead-agent-rule", ".cursor/rules/plain.md", 1),
        }
        assert (
            "`**/*.py`"
            in repo.run_specproof("lint", "--agent-config", "-v", expected_exit_code=1).stdout
        )

    def test_lint_invalid_or_unselected_skill_is_reported(self, repo):
        skills = {
            "bare": "No front matter.",
            "colon": make_front_matter("name: colon", "description: Use when: shipping"),
            "long": make_front_matter("name: long", f"description: {'x' * 1025}"),
            "other": make_front_matter("name: another", "description: Ships."),
            "Upper": make_front_matter("name: Upper", "description: Ships."),
            "quiet": make_front_matter(
                "name: quiet", "description: Ships.", "disable-model-invocation: true"
            ),
        }
        repo.write_files({f".agents/skills/{name}/SKILL.md": text for name, text in skills.items()})
        assert {
            (rule, path.split("/")[2], line) for rule, path, line in get_finding_locations(repo)
        } == {
            ("invalid-skill", "bare", 1),
            ("invalid-skill", "colon", 1),
            ("invalid-skill", "long", 3),
            ("invalid-skill", "other", 2),
            ("invalid-skill", "Upper", 2),
            ("unselected-agent-file", "quiet", 4),
        }

    def test_lint_argument_hint_is_valid_only_for_claude_code(self, repo):
        text = make_front_matter("name: ship", "description: Ships.", "argument-hint: [a] [b]")
        repo.write_files({f"{base}/skills/ship/SKILL.md": text for base in (".claude", ".gemini")})
        assert {path for _, path, _ in get_finding_locations(repo)} == {
            ".gemini/skills/ship/SKILL.md"
        }

    def test_lint_missing_path_is_reported(self, repo):
        repo.write_files({"src/new/orders.py": "", "setup.py": ""}).commit_all().run_git(
            "rm", "setup.py"
        )
        text = """
            Orders are in `src/old/orders.py`,
            and the rest in src/rest.py.
            Read [the guide](docs/guide.md).
            @docs/style.md

            | Build | `setup.py` |
            | --- | --- |

            ```sh
            ./build.sh out/app.zip
            ```
        """
        repo.commit_all().write_files({"CLAUDE.md": text})
        assert get_finding_locations(repo) == {
            ("stale-agent-path", "CLAUDE.md", line) for line in (1, 2, 3, 4, 6, 10)
        }
        assert (
            "src/new/orders.py"
            in repo.run_specproof("lint", "--agent-config", "-v", expected_exit_code=0).stdout
        )

    def test_lint_preloaded_files_reports_token_estimate(self, repo):
        repo.write_files(
            {
                "CLAUDE.md": "@AGENTS.md\n",
                "AGENTS.md": "word" * 1000,
                "sub/AGENTS.md": "word" * 9000,
                ".claude/rules/always.md": "规" * 200,
                ".claude/rules/some.md": make_front_matter("paths: sub/**") + "word" * 9000,
            }
        )
        result = repo.run_specproof("lint", "--agent-config", expected_exit_code=0)
        assert "Claude Code: about 1,203 tokens" in result.stdout + result.stderr
        assert "Kiro: about 1,000 tokens" in result.stdout + result.stderr

    def test_lint_non_utf8_file_exits_2(self, repo):
        repo.write_files({"AGENTS.md": "规则".encode("gbk")})
        assert (
            "AGENTS.md:1: this file is not UTF-8"
            in repo.run_specproof("lint", "--agent-config", expected_exit_code=2).stderr
        )
