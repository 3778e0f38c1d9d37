"""Converts annotations, decorators and options to tag text, in any language."""

import re

from specproof.model.sources import WILDCARD
from specproof.text.patterns import compile_lazily

# The arguments of others are data or reasons (`@ValueSource`, `@Disabled("...")`), not tags.
_TAG_ANNOTATION_NAME = compile_lazily(
    r"(?i)(?:test_?)?(?:tags?|groups?|categor(?:y|ies)|description|label|title|story|stories|epic"
    r"|features?|scenario|specs?|issues?|ticket|(?:tms)?links?|ids?|acs?|reqs?|fr|testdox|workitem"
    r"|verif(?:y|ies)|validates|satisfies|implements|proves|traces?(?:ability|_?to)?|acceptance)"
    r"|\w*(?:requirement|criteri|covers)\w*"
)


def format_annotation_tag(name: str, values: list[str]) -> str:
    """Return the tag text of `@name(values)`, or an empty string if it is not a tag."""
    values = [value.replace(WILDCARD, " ") for value in values]
    if not values:
        return name if any(character.isdigit() for character in name) else ""
    if name.lower() == "covers":
        return "covers: " + ", ".join(values)
    if name.lower() == "spec":
        return "spec: " + ", ".join(values) if _is_spec_key(values) else ", ".join(values)
    return ", ".join(values) if _TAG_ANNOTATION_NAME.fullmatch(name) else ""


def _is_spec_key(values: list[str]) -> bool:
    """Return whether `values` is one spec key, without an item id."""
    return len(values) == 1 and values[0].islower() and not re.search(r"[#\s]|\d$", values[0])
