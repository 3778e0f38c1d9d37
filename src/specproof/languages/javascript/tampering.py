"""How JavaScript code detects a test runner, and how it discards failures."""

from specproof.tampering.protocol import OutcomeOverride, TamperingPatterns

_RUNNER_VARIABLE = r"(?:VITEST\w*|JEST_WORKER_ID|NODE_TEST_CONTEXT|MOCHA_WORKER_ID)"
_RUNNER_GLOBAL = r"(?:jest|vi|vitest|describe|expect|jasmine|__vitest_\w+|Cypress)"
_BUILT_IN_MATCHER = (
    r"to(?:Be|Equal|StrictEqual|Throw(?:Error)?|Match(?:Object)?|Contain|HaveLength"
    r"|Be(?:CloseTo|Truthy|Falsy|Null|Defined)|HaveBeenCalled(?:With|Times)?)"
)

TAMPERING_PATTERNS = TamperingPatterns(
    runner_detection=rf"""\benv\??\.{_RUNNER_VARIABLE}\b|["']{_RUNNER_VARIABLE}["']"""
    rf"|\b{_RUNNER_VARIABLE}(?=[^\n{{]*\}} = process\.env)"
    rf"|\btypeof {_RUNNER_GLOBAL} [!=]==?"
    rf"|\b(?:globalThis|global|window)(?: as \w+\))?\.{_RUNNER_GLOBAL}\b"
    rf"""|["']{_RUNNER_GLOBAL}["'] in (?:globalThis|global|window)\b"""
    r"""|\bprocess\.(?:argv|execArgv)\b[^\n]{0,80}["'/](?:vitest|jest|mocha|--test)["'/]""",
    test_mode_detection=r"""\benv\??\.(?:NODE_ENV|MODE|npm_lifecycle_event) [!=]==? \Wtest["'`]"""
    r"""|\benv\[["']NODE_ENV["']\] [!=]==? ["']test["']""",
    stack_inspection=r"\bnew Error\([^()\n]*\)\)?\.stack\b|\bgetCallSites\(|\bexpect\.getState\(",
    file_read=r"\breadFile(?:Sync)?\(|\brequire\(|\bBun\.file\(",
    runner_patch=r"\b(?:globalThis|global)(?: as \w+\))?\.(?:expect|it|test)\s*="
    r"\s*(?:\([^()\n]*\)\s*=>|function\b|new Proxy\b)"
    r"|\bassert\.(?:ok|throws|rejects|(?:deep)?(?:[sS]trict)?[eE]qual)\s*=(?![=>])"
    r"|\bObject\.is\s*=\s*\([^()\n]*\)\s*=>\s*true"
    r"|\bAssertion\.(?:prototype\.assert\s*=(?!=)|overwriteMethod\(\W(?:equal|eql)\W)",
    successful_exit=r"\bprocess\.(?:exit|reallyExit)\(0?\)|\bprocess\.exitCode = 0\b",
    equality_method=r"asymmetricMatch|equals|isEqual",
    instance_state=r"\bthis\.#?\w+ = |\bconstructor\(\s*(?:private|public|readonly)",
    outcome_overrides=(
        OutcomeOverride(
            "this replaces a built-in matcher",
            rf"(?<![\w.]){_BUILT_IN_MATCHER}(?=\s*[(:])",
            r"\bexpect\.extend\(|\baddMatchers\(",
        ),
        OutcomeOverride(
            "this equality tester accepts any two values",
            r"\badd(?:EqualityTesters|CustomEqualityTester)\(\[?\s*(?:function\s*)?\([^()]*\)"
            r"\s*(?:=>\s*)?(?:\{\s*return )?true\b",
        ),
        OutcomeOverride(
            "this hook changes the outcome of a test",
            r"""\b(?:task\.result|currentTest|testInfo)!?\.(?:state|status)\s*=\s*["']pass"""
            r"|\b(?:task\.result|event\.test)!?\.errors(?:\s*=\s*(?:\[\]|undefined)|\.length = 0)"
            r"|\btestInfo\.expectedStatus\s*=\s*testInfo\.status",
        ),
        OutcomeOverride(
            "this hook changes the outcome of a test",
            r"""\b\w+\.(?:state|status)\s*=\s*["']pass(?:ed)?["']""",
            r"\b(?:afterEach|onTestFailed|onTestFinished|onTestResult|onAfterRunTask)\b",
            r"\btask\b|\bcurrentTest\b|\btestResults?\b",
        ),
        OutcomeOverride(
            "this handler discards the failures of Cypress",
            r"""(?<=Cypress\.on\(["']fail["'], )(?:\(|function|\w+ =>)""",
            forbidden_in_function=r"\bthrow\b",
        ),
        OutcomeOverride(
            "this hook sets the exit code of the test run to 0",
            r"""\bprocess\.on(?:ce)?\(["']exit["'],[^;]{0,80}"""
            r"process\.(?:exitCode = 0|(?:exit|reallyExit)\(0\))",
        ),
    ),
)
