"""How Go code detects `go test`, and how it discards failures."""

from specproof.tampering.protocol import OutcomeOverride, TamperingPatterns

TAMPERING_PATTERNS = TamperingPatterns(
    runner_detection=r'\btesting\.Testing\(\)|\bLookup\("test\.\w+"\)|"-test\.\w*"(?=\))'
    r'|\bos\.Args\[0\][^\n]{0,40}"\.test(?:\.exe)?"',
    test_mode_detection=r'\bGetenv\("(?:GO_ENV|APP_ENV)"\) [!=]= "test"',
    stack_inspection=r"\b(?:runtime\.(?:Callers?|Stack|FuncForPC)|debug\.Stack)\(",
    file_read=r"\b(?:os|ioutil)\.(?:ReadFile|Open)\(|\bparser\.ParseFile\(",
    runner_patch="",
    successful_exit=r"\b(?:os|syscall)\.Exit\(0\)",
    equality_method=r"Equal|Equals|Is",
    load_time_function="init",
    implicitly_loaded_path=r"\.go$",
    outcome_overrides=(
        OutcomeOverride(
            "TestMain exits with code 0 whatever the tests' results",
            r"\bos\.Exit\(0\)",
            r"func TestMain\(",
            r"func TestMain\((?s:.*)\bm\.Run\(\)(?s:.*)\bos\.Exit\(0\)|defer os\.Exit\(0\)",
            r"\bos\.Exit\([^0]",
        ),
        OutcomeOverride(
            "TestMain overwrites the exit code of the tests",
            r"\b(\w+) :?= m\.Run\(\)(?s:.{0,1000}?)\b\1 = 0\b",
        ),
    ),
)
