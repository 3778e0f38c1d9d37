"""`--mutations` on the report of a real StrykerJS run, in a package of a monorepo."""

import json
from pathlib import Path

import pytest

from support.repository import make_spec, require_program

pytestmark = pytest.mark.integration

REPORT = "web/reports/mutation/mutation.json"
SOURCE = """
export function getResponse(requestCount, key) {
  if (!key) {
    return { status: 401 };
  }
  if (requestCount > 3) {
    return { status: 429, header: "Retry-After" };
  }
  return { status: 200 };
}
"""
TESTS = """
import { describe, expect, it } from "vitest";
import { getResponse } from "../src/limit.js";

describe("limit", () => {
  // covers: limit#AC-1
  it("rejects the fourth request", () => {
    expect([200, 429]).toContain(getResponse(4, "k").status);
  });
  // covers: limit#AC-2
  it.each([1, 3])("accepts request %i", (n) => {
    expect(getResponse(n, "k").status).toBe(200);
  });
  // covers: limit#AC-3
  it("needs a key", () => {
    expect(getResponse(1).status).toBe(401);
  });
});
"""
CRITERIA = ("AC-1: The fourth request gets 429.", "AC-2: Others get 200.", "AC-3: No key gets 401.")


def get_strengths(repo):
    [spec] = repo.get_matrix("--mutations", REPORT)["specs"]
    return [item["strength"] for item in spec["criteria"]]


# covers: mutation#AC-12
def test_stryker_report_gives_verdicts(repo):
    program = Path(require_program("stryker"))
    settings = {
        "testRunner": "vitest",
        "reporters": ["json"],
        "disableBail": True,
        "concurrency": 1,
    }
    repo.write_files(
        {
            ".gitignore": "node_modules\nreports\n",
            "specs/limit.md": make_spec(*CRITERIA),
            "web/package.json": "{}",
            "web/stryker.conf.json": json.dumps(settings),
            "web/src/limit.js": SOURCE,
            "web/test/limit.test.js": TESTS,
        }
    )
    (repo.root / "web/node_modules").symlink_to(program.parents[1])
    result = repo.run_command(program, "run", cwd="web")
    assert result.returncode == 0, result.stdout + result.stderr
    assert get_strengths(repo) == ["weak", "effective", "effective"]
    output = repo.run_specproof("check", "--mutations", REPORT, expected_exit_code=0).stdout
    assert "web/src/limit.js:5" in output
    assert "+ if (requestCount > 3) {}" in output

    # With bail, the test that ran first hides the results of the others.
    report = json.loads(repo.read_file(REPORT))
    report["config"]["disableBail"] = False
    for mutant in report["files"]["src/limit.js"]["mutants"]:
        mutant["killedBy"] = []
    repo.write_files({REPORT: json.dumps(report)})
    assert get_strengths(repo) == ["weak", "unknown", "unknown"]

    repo.replace_text("web/test/limit.test.js", "toBe(401)", "toBeDefined()")
    output = repo.run_specproof("check", "--mutations", REPORT, expected_exit_code=1).stdout
    assert "is stale: web/test/limit.test.js has changed" in output
