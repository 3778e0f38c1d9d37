"""Settings from TOML, validated by pydantic."""

import re
import tomllib
import unicodedata
from dataclasses import fields
from typing import Any

lazy from pydantic import TypeAdapter, ValidationError

from specproof.model.errors import InputError
from specproof.project.decoding import decode_text
from specproof.project.paths import SETTINGS_FILE
from specproof.project.settings import Settings
from specproof.text.close_matches import format_suggestion

_CASE_INSENSITIVE_KEYS = ("cover", "severity", "path-severity")


def parse_settings(path: str, data: bytes) -> Settings | None:
    """Parse the TOML in `data`. Return None for a pyproject.toml without `[tool.specproof]`."""
    text = decode_text(path, data)
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid TOML: {error}{_describe_confusable_character(text, str(error))}"
        ) from error
    if path == SETTINGS_FILE:
        return _validate_settings(path, table)
    tools = table.get("tool")
    specproof_table = tools.get("specproof") if isinstance(tools, dict) else None
    return None if specproof_table is None else _validate_settings(path, specproof_table)


def _describe_confusable_character(text: str, error: str) -> str:
    """Name a no-break space, curly quote or full-width character on the line that `error` cites."""
    line_match = re.search(r"line (\d+)", error)
    line = text.split("\n")[int(line_match[1]) - 1] if line_match else ""
    character_match = re.search("[\u00a0\u2018-\u201d\u3000\uff01-\uff5e]", line)
    return (
        f". That line has a {unicodedata.name(character_match[0]).lower()}"
        if character_match
        else ""
    )


def _convert_to_lowercase(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _convert_to_lowercase(child) for key, child in value.items()}
    return value.lower() if isinstance(value, str) else value


def _validate_settings(path: str, table: Any) -> Settings:
    if isinstance(table, dict):
        table = table | {
            key: _convert_to_lowercase(table[key]) for key in _CASE_INSENSITIVE_KEYS if key in table
        }
    try:
        settings = TypeAdapter(Settings).validate_python(table)
    except ValidationError as error:
        first_error = error.errors()[0]
        key = ".".join(str(part) for part in first_error["loc"] if part != "[key]")
        if first_error["type"] != "unexpected_keyword_argument":
            raise InputError(f"{path}: setting `{key}`: {first_error['msg']}") from error
        valid_keys = [field.name.replace("_", "-") for field in fields(Settings)]
        fix_hint = (
            format_suggestion(key, valid_keys) or f"The settings are: {', '.join(valid_keys)}"
        )
        raise InputError(f"{path}: unknown setting `{key}`. {fix_hint}") from error
    for pattern in settings.id_patterns:
        try:
            if re.fullmatch(f"x|(?:{pattern})", ""):
                raise re.error("it matches empty text")
        except re.error as error:
            raise InputError(f"{path}: setting `id-patterns`: {pattern}: {error.msg}") from error
    for key, value in (
        ("max-rounds", settings.max_rounds),
        ("max-spec-words", settings.max_spec_words),
    ):
        if value < 1:
            raise InputError(f"{path}: setting `{key}`: it must be at least 1")
    return settings
