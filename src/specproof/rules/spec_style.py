"""Rules on a spec's prose. The word lists are English and Chinese; other text is skipped."""

import re
from collections.abc import Iterator

from specproof.model.findings import Finding, RelatedLocation
from specproof.model.specs import Item, Spec
from specproof.rules.registry import RuleSet
from specproof.rules.spec_structure import RULES as STRUCTURE_RULES
from specproof.rules.spec_structure import (
    UNSUPPRESSIBLE_RULES,
    LintContext,
    is_unfilled,
    make_item_finding,
)
lazy from specproof.text.close_matches import format_suggestion

RULES = RuleSet[LintContext]("Spec wording")

# Patterns are compiled on first use: `check` imports this module and runs none of it.
_ENGLISH = (
    r"(?i)\b(?:the|is|are|an|be|it|of|to|for|with|and|when|then|shall|should|must|has|gets?"
    r"|works?|returns?|handles?)\b"
)
_CHINESE = r"[\u4e00-\u9fff]"
_OTHER_SCRIPT = r"[\u3040-\u30ff\uac00-\ud7af\u0400-\u04ff]"
_OUTCOME_START = r"(?i)\b(?:then|shall)\b|那么|那麼|(?<![规規原准準否])[则則]"
_CONCRETE = (
    r"[\d`\"“「『]|\b[a-z]+[A-Z_]\w|\([^()]*,|\b(?:such as|indicating|stating|about|by \w+ing)\b"
    r"|[:：] ?\w|例如"
)
_VAGUE = (
    r"(?i)\b(?:(?:appropriate|suitable|proper|meaningful) (?:errors?|messages?|responses?|status"
    r"|actions?|feedback|warnings?|exceptions?|format\w*+|logging|handling)"
    r"|handle[sd]? (?:[\w-]++ ){0,4}(?:gracefully|appropriately)(?=[\W_]*+$)"
    r"|gracefully handles?(?!.*\b(?:and|with|without)\b)|appropriately(?=[\W_]*+$)"
    r"|user[- ]friendly|intuitive(?:ly)?|reasonabl[ey]|quickly|efficiently|seamless(?:ly)?"
    r"|smoothly|adequate(?:ly)?|easy to \w++|in a timely (?:manner|fashion)"
    r"|(?:is|are|be|feels?|loads?|runs?|responds?|remains?) (?:very )?"
    r"(?:fast|quick|efficient|robust|scalable|performant|reliable|secure|acceptable)(?![\w-])"
    r"|(?:acceptable|good) (?:performance|time|latency|limits|levels?|ux|user experience)"
    r"|as (?:fast|soon|quickly) as possible)\b"
    r"|适当的?(?:错误|提示|处理)|適當的?(?:錯誤|提示|處理)|合理的|友好|友善|尽快|盡快|儘快|尽量|盡量"
    r"|尽可能|盡可能|高效|流畅|流暢|优雅地?处理|優雅地?處理|良好|易于|易於|易用|美观|美觀|足够快|很快"
    r"|迅速|快速地?(?:响应|加载|返回|完成)|(?:响应|速度|加载)要?快|性能要?好"
)
_CASE_KEYWORD = (
    r"(?:^|[.;。；*:] ?)(?P<trigger>[Ww]hen\b|[当當])|\b(?P<shouted>WHEN)\b"
    r"|\b(?:THEN|Then)\b|, then\b|[，,*] ?(?:那么|那麼|则|則)"
)
_EMPTY_CLAIM = (
    r"(?i)\b(?:works?|functions?|behaves?|working|handled|operates?) "
    r"(?:correctly|properly|as expected|as intended|well|fine)[\W_]*+$"
    r"|^(?:\w+ ){1,4}works[\W_]*+$"
    r"|(?:正常工作|工作正常|正常运行|运行正常|功能正常|符合预期|正常運作)[\W_]*+$"
)


def _iter_lintable_items(context: LintContext) -> Iterator[tuple[Spec, Item]]:
    """Yield the items that tests must assert, if they are in English or Chinese."""
    for spec in context.specs:
        for item in spec.criteria or spec.requirements:
            is_supported = re.search(_ENGLISH, item.text) or re.search(_CHINESE, item.text)
            if is_supported and not (
                item.removed or item.mark or re.search(_OTHER_SCRIPT, item.text)
            ):
                yield spec, item


def _get_outcome_text(text: str) -> str:
    """Return `text` after `then` or `shall`. A vague precondition is no error."""
    return re.split(_OUTCOME_START, text, maxsplit=1)[-1]


@RULES.rule("warning")
def placeholder(context: LintContext) -> Iterator[Finding]:
    """A spec still says TBD, TODO or NEEDS CLARIFICATION.

    Whoever implements it will guess the answer.

        - REQ-2: Keys expire after [NEEDS CLARIFICATION: how long?].

    Decide it, or move the matter to Out of scope.
    """
    for spec in context.specs:
        reported = {item.line for item in spec.requirements + spec.criteria if is_unfilled(item)}
        for observation in spec.remarks:
            if observation.kind == "placeholder" and observation.line not in reported:
                message = f"`{observation.text}` is unresolved"
                yield Finding(
                    message, spec.path, observation.line, "decide it before work starts", spec.key
                )


@RULES.rule("warning")
def vague_wording(context: LintContext) -> Iterator[Finding]:
    """An outcome rests on a word that no test can assert, and gives no value.

    Each reader has their own idea of "quickly" or "appropriate". An outcome that also has a
    number, a quoted text or code is left alone.

        - AC-1: A refused request gets an appropriate error.

    Say what is observed: `gets status 429 and Retry-After`.
    """
    for spec, item in _iter_lintable_items(context):
        outcome = _get_outcome_text(item.text)
        word = re.search(_VAGUE, outcome) if len(outcome) < 160 else None
        if word and not re.search(_CONCRETE, outcome):
            message = f"no test can assert `{word[0]}` in {item.id}"
            yield make_item_finding(
                spec, item, message, "give the value, message or limit that is expected"
            )


@RULES.rule("warning")
def no_outcome(context: LintContext) -> Iterator[Finding]:
    """A criterion names nothing that a test could observe.

    It gives only a precondition, or says only that something works.

        - AC-1: Given a used-up key, when a request arrives.
        - AC-2: Rate limiting works correctly.

    End it with the result: `then it gets status 429`.
    """
    for spec in context.specs:
        for item in spec.criteria:
            if item.title and item.text == item.title and not (item.removed or item.mark):
                message = f"{item.id} is only a title"
                yield make_item_finding(spec, item, message, "add its WHEN and THEN steps")
    for spec, item in _iter_lintable_items(context):
        outcome = _get_outcome_text(item.text)
        if match := re.search(_EMPTY_CLAIM, outcome[-200:]):
            if len(outcome) < 100 and not re.search(
                r"\d|[,;，；]|\b(?:still|continues?)\b", outcome
            ):
                message = f"{item.id} says only `{match[0].strip(' .。*')}`"
                yield make_item_finding(spec, item, message, "say what a test would see")
        elif (
            re.match(r"(?i)\W*+given\b", item.text) and outcome == item.text and len(outcome) < 160
        ):
            trigger = re.split(r"(?i)\bwhen\b", item.text)
            if len(trigger) == 2 and not re.search(
                r"[,;:→—，]|->|\. \w|\b(?:should|must)\b", trigger[1]
            ):
                message = f"{item.id} has Given and When, and no Then"
                yield make_item_finding(
                    spec, item, message, "add `then`, and what a test would see"
                )


@RULES.rule("warning")
def compound_criterion(context: LintContext) -> Iterator[Finding]:
    """One criterion contains several, each with its own trigger and outcome.

    A test of any one of them marks the whole as covered.

        - AC-1: When the key is new, then it gets 200. When it is used up, then it gets 429.

    Split it, and give each part an id.
    """
    for spec, item in _iter_lintable_items(context):
        prose = re.sub(r"`[^`]*+`|\"[^\"]*+\"", "", item.text)
        steps = "".join(
            "W" if any(trigger) else "T" for trigger in re.findall(_CASE_KEYWORD, prose)
        )
        if spec.criteria and (case_count := steps.count("WT")) > 1:
            message = f"{item.id} contains {case_count} cases, and one test would cover them all"
            yield make_item_finding(spec, item, message, "split it into one criterion for each")


@RULES.rule("warning")
def repeated_text(context: LintContext) -> Iterator[Finding]:
    """Two requirements, or two criteria of one requirement, say exactly the same.

    One was probably copied and never edited.

        - AC-1: The third request gets status 200.
        - AC-2: The third request gets status 200.

    Edit the copy, or delete it.
    """
    for spec in context.specs:
        first_by_text: dict[tuple[object, ...], Item] = {}
        # An inline id often marks one line of a longer example.
        for item in spec.requirements + spec.criteria if spec.dialect != "inline" else ():
            # Under another heading, the same words are about something else.
            parent_ids = item.requirements if spec.dialect != "plain" else ()
            text = item.text.casefold().rstrip(".。")
            previous = first_by_text.setdefault((item.kind, item.story, parent_ids, text), item)
            unfinished = is_unfilled(item) or text.endswith((":", "："))
            if previous is not item and previous.key != item.key and not unfinished:
                message = f"{item.id} says the same as {previous.id}"
                finding = make_item_finding(spec, item, message, "edit the copy, or delete it")
                finding.related = (RelatedLocation(spec.path, previous.line, "the same text"),)
                yield finding


@RULES.rule("warning")
def long_spec(context: LintContext) -> Iterator[Finding]:
    """A spec is too long to hand over as one brief.

    Details get lost in a long brief. Code, and records such as tasks and review notes, are not
    counted. Specs that describe a whole system (OpenFastTrace, inline ids) are exempt.

        max-spec-words = 2500

    Split it into specs that can each be built alone, or raise that setting.
    """
    limit = context.settings.max_spec_words
    for spec in context.specs:
        if spec.words > limit and spec.dialect not in ("oft", "inline"):
            message = f"this spec has {spec.words:,} words; the limit is {limit:,}"
            yield Finding(message, spec.path, 1, "split it, or raise `max-spec-words`", spec.key)


@RULES.rule("warning")
def bad_suppression(context: LintContext) -> Iterator[Finding]:
    """A `specproof: ignore` comment names no rule that can be ignored.

    It has no effect. Rules that guard against a lost criterion cannot be ignored in the spec.

        <!-- specproof: ignore duplicate-id -->

    Correct the name, or fix what the rule reports.
    """
    names = [rule.name for rule_set in (STRUCTURE_RULES, RULES) for rule in rule_set.checks]
    for spec, observation in context.iter_observations("suppression"):
        if observation.text in UNSUPPRESSIBLE_RULES:
            message, hint = f"`{observation.text}` cannot be ignored", "fix what it reports"
        elif observation.text not in names:
            message = (
                f"`{observation.text}` is not a lint rule"
                if observation.text
                else "this names no rule"
            )
            hint = (
                format_suggestion(observation.text, names)
                or "write `specproof: ignore RULE (reason)`"
            )
        else:
            continue
        yield Finding(message, spec.path, observation.line, hint, f"{spec.key}:{observation.text}")
