"""The id families, and the regular expression fragments from which the id parsers are built.

The fragments are strings, so importing this module compiles nothing.
"""

from typing import Literal

type IdRole = Literal["criterion", "requirement", "outcome", "story", "other", ""]

_FAMILIES_BY_ROLE: frozendict[IdRole, str] = frozendict(
    {
        "criterion": "AC CA",
        "requirement": "REQ FR NFR RF RNF",
        "outcome": "SC",
        "story": "US HU",
        "other": "UC EC OQ Q IV ADR DOD TASK EDGE RISK",
    }
)
ROLE_BY_FAMILY = frozendict(
    {family: role for role, families in _FAMILIES_BY_ROLE.items() for family in families.split()}
)

# Ids where a spec defines them.

DASH = "[-‐‑–－]"
_NUMBER = r"\d++[A-Za-z]?(?![A-Za-z\d])(?:\.\d++[a-z]?)*+"
_UPPERCASE_WORD = r"[A-ZÀ-ÞА-ЯＡ-Ｚ][A-ZÀ-ÞА-ЯＡ-Ｚ\d]*+"
_SUFFIX = rf"(?:[-_.](?:\d++[a-z]?|{_UPPERCASE_WORD}|[a-z])(?![A-Za-z]))*+"
_SEGMENT = r"[^\W_\u2e80-\uffff]++"  # Each use takes over a millisecond to compile.
_COMMON_FAMILY = "(?i:AC|CA|REQ|NFR|FR|RNF|RF|SC|US)"
ID = (
    rf"(?:{_COMMON_FAMILY}(?: ?#| |_|{DASH})?{_NUMBER}{_SUFFIX}"
    rf"|{_COMMON_FAMILY}(?:{DASH}|_)(?![-_])(?:[-_]?+{_SEGMENT})++(?:\.\d++[a-z]?)*+"
    rf"|{_UPPERCASE_WORD}(?:(?<=\d)[a-z])?(?:{DASH}(?:{_UPPERCASE_WORD}|\d++)[a-z]?)?{_SUFFIX})"
    r"(?![A-Za-z\d])"
)
"""The syntax of an id. `IdParser.is_id` also rejects `NON_ID_TERM`."""

NON_ID_TERM = (
    r"(?:UTF|SHA|ISO|IEC|IEEE|RFC|CVE|CWE|PEP|HTTP|TLS|SSL|AES|RSA|MD|CRC|ES|EC|IPV|GPT|BASE|WCAG"
    r"|OAUTH|PKCS|FIPS|HS|RS|ARM|WIN|X|V)-?\d|(?:S3|P[0-4]|T\d{3})$|[A-Z]\d+[A-Z]+$"
)
"""Technical terms that have the syntax of an id, such as `UTF-8`."""

# Keywords that introduce a number, as in `Requirement 2`. They are matched in any letter case.
REQUIREMENT = (
    "requirement|需求|要求|要件|요구 ?사항|요건|requisito|requerimiento|exigence|anforderung"
    "|требование"
)
SCENARIO = (
    "(?:acceptance |test )?scenario|criterion|验收场景|驗收場景|场景|場景|情境|シナリオ"
    "|시나리오|escenario|cen[aá]rio|scénario|szenario|сценарий"
)
STORY = (
    "user story|story|用户故事|用戶故事|使用者故事|故事|ユーザー?・?ストーリー?|ストーリー"
    "|사용자 ?스토리|스토리|historia(?: de usuario)?|história(?: d[eo] usuário)?"
    "|récit utilisateur|histoire utilisateur|benutzergeschichte|пользовательская история|история"
)

# Ids where a test refers to them.

FAMILY_KEYWORDS = frozendict(
    REQ=r"requirements?|reqs?|requisitos?|exigences?|anforderung(?:en)?|требовани[ея]"
    r"|需求|要件|요구\s?사항",
    AC=r"(?:acceptance\s)?criteri(?:on|a)|acs|验收标准|驗收標準",
    US=r"user\sstory|用户故事|ユーザーストーリー",
)
"""The words that may replace a family's abbreviation in a reference."""

STORY_SCENARIO = (
    r"(?i)\bUS[-_ ]?(\d+|[A-Z]\b)[\s,:/_–—-]{0,3}"
    r"(?:A[SC]|S|(?:acceptance\s)?scenarios?)[-_ #]{0,2}(?=\d)"
)
"""`US1 scenario 2`, up to the scenario's number."""

NON_REFERENCE = r"[A-Z] \d|T\d{3}"
"""`A 200 response` and the task `T001`, even where a spec defines `A-1` or `T-001`."""
