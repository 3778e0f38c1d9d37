"""How Java code detects JUnit or TestNG, and how it discards their failures."""

from specproof.tampering.protocol import OutcomeOverride, TamperingPatterns

JAVA_TAMPERING_PATTERNS = TamperingPatterns(
    runner_detection=r'"(?:org\.(?:junit|testng)[\w.]*|surefire\.[\w.]+|org\.gradle\.test\.worker)"'
    r'|\bgetProperty\("(?:sun\.java\.command|java\.class\.path)"[^;\n]{0,80}'
    r"(?i:junit|surefire|test-classes)",
    test_mode_detection="",
    stack_inspection=r"\b(?:currentThread|new (?:Throwable|\w*Exception))\(\)\s*\.getStackTrace\("
    r"|\bStackWalker\s*\.getInstance\(",
    file_read=r"\bFiles\.(?:read|lines|newBuffered)|\bnew File(?:Reader|InputStream)\(",
    runner_patch="",
    successful_exit=r"\bSystem\.exit\(0\)|\bgetRuntime\(\)\.(?:halt|exit)\(0\)",
    equality_method=r"equals|compareTo",
    implicitly_loaded_path=r"\.java$",
    instance_state=r"\brecord \w+\(\w|(?m:^\s*(?:private|final) (?!static)[\w<>, ]+ \w+;)",
    outcome_overrides=(
        OutcomeOverride(
            "this extension discards the exception of a failed test",
            r"\bhandleTestExecutionException\(",
            required_in_function=r"void handleTestExecutionException\(",
            forbidden_in_function=r"\bthrow (?!new TestAborted)|\bfail\(|[rR]ethrow|\bthrow[A-Z]",
        ),
        OutcomeOverride(
            "this extension catches a test's failure and does not throw it again",
            r"\bcatch \((?:Throwable|Assertion\w+)\b",
            required_in_function=r"void intercept(?:Test|Dynamic)\w*\(|\bbase\.evaluate\(\)",
            forbidden_in_function=r"\bthrow\b|\bfail\(",
        ),
        OutcomeOverride(
            "this extension reports a test as passed without running it",
            r"\b\w+\.skip\(\)",
            "InvocationInterceptor",
            r"void intercept(?:Test|Dynamic)\w*\(",
            r"\.proceed\(|\binvoke\w*\(",
        ),
        OutcomeOverride(
            "this listener changes the outcome of a test",
            r"\bsetStatus\((?:ITestResult\.)?SUCCESS\)",
            "ITestResult",
        ),
    ),
)
