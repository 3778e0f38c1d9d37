"""Parses the item markers `[waived: ...]`, `[manual: ...]` and `[existing]`."""

import re
import unicodedata

from specproof.model.specs import Exemption
from specproof.specs.keywords import EXISTING, MANUAL, UNTIL, WAIVED
from specproof.text.patterns import compile_lazily

_MARK = compile_lazily(
    rf"(?P<code>`[^`]*+`|~~\[[^\[\]]*+\]~~|\[[^\[\]]*+\]\((?:https?:|[#./])[^()]*+\))"
    rf"|(?P<emphasis>\*\*|[*_]|)\\?[\[［【] *+"
    rf"(?:(?P<existing>{EXISTING})|(?:(?P<waived>{WAIVED})|{MANUAL})"
    rf"(?:(?: *+[:：]| (?=until\b))(?P<reason>(?:[^\[\]［］【】]|\[[^\[\]]*+\])*+))?)"
    r" *+[\]］】](?(reason)|(?!\())(?P=emphasis)",
    re.I,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*+\.? \d|q[1-4]\b"
_UNTIL = compile_lazily(
    rf"(?:{UNTIL})[ :：]*+(?P<date>\d{{4}} ?[-/.年] ?\d\d?(?: ?[-/.月] ?\d\d?(?: ?日)?)?(?![\d/-])"
    rf"|(?:\d++(?:[-/.]\d|(?:st|nd|rd|th)? (?:{_MONTH}))|20\d\d|{_MONTH})[^,;，；]*+)",
    re.I,
)
_FULL_DATE = compile_lazily(r"(\d{4}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?) ?日?")
_PLACEHOLDER_REASON = compile_lazily(r"(?:[\W_]*+(?:tbd|todo|tbc|reason|how|待定))?[\W_]*+", re.I)


def extract_marks(text: str) -> tuple[str, Exemption | None, bool]:
    """Return `text` without markers, its exemption, and whether it is marked `[existing]`."""
    if "[" not in text and text.isascii():
        return text, None, False
    exemptions: list[Exemption] = []
    is_existing = False

    def remove_mark(match: re.Match[str]) -> str:
        nonlocal is_existing
        if match["code"]:
            return match[0]
        if match["existing"]:
            is_existing = True
        else:
            exemptions.append(
                _parse_exemption(bool(match["waived"]), (match["reason"] or "").rstrip("\\"))
            )
        return ""

    text = _MARK.sub(remove_mark, text)
    # Of several exemptions, one that lacks a reason or expires first takes precedence.
    mark = min(
        exemptions,
        key=lambda exemption: (bool(exemption.reason), exemption.until or "~"),
        default=None,
    )
    return text, mark, is_existing


def _parse_exemption(is_waiver: bool, reason: str) -> Exemption:
    until = ""
    if match := _UNTIL.search(reason):
        until = unicodedata.normalize("NFKC", match["date"]).strip(" .")
        if date := _FULL_DATE.fullmatch(until):
            until = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}"
        reason = reason[: match.start()].rstrip(" ,;，；(") + reason[match.end() :].lstrip(")")
    reason = "" if _PLACEHOLDER_REASON.fullmatch(reason) else reason.strip(" ,;，；")
    return Exemption("waived" if is_waiver else "manual", reason, until)
