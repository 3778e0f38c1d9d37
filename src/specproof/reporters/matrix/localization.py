"""The HTML report's labels in the project's language, from `templates/report/locales/`."""

import re
import tomllib
from collections import Counter
from dataclasses import dataclass

from specproof.linking.matrix_diff import CHANGE_KINDS
from specproof.model.errors import InputError
from specproof.reporters import templating
from specproof.reporters.matrix.assertion_limit import has_omitted_assertions
from specproof.reporters.matrix.view import MatrixView

_SOURCE_LOCALE = "en"
_OMITTED_ASSERTIONS_NOTE = (
    "Assertions are shown only for failed tests. For all of them, name a spec or add `--verbose`."
)
_SAMPLE_ITEM_COUNT = 500
_KANA = re.compile(r"[\u3041-\u3096\u30a1-\u30fa]")
_HAN = re.compile(r"[\u4e00-\u9fff]")


@dataclass(frozen=True)
class Translator:
    locale: str
    messages: dict[str, str]
    """Translations by English message. A message that is missing stays in English."""

    def translate_message(self, message: str, **values: object) -> str:
        """Return the translation of `message`, with each `{name}` replaced from `values`."""

        def format_value(match: re.Match[str]) -> str:
            value = values.get(match[1], match[0])
            return f"{value:,}" if isinstance(value, int) else str(value)

        return re.sub(r"\{(\w+)\}", format_value, self.messages.get(message, message))

    def translate_clauses(self, text: str) -> str:
        """Translate each clause of `text` that is a message. Users' text between them is kept."""
        if not self.messages:
            return text
        parts = re.split(r"(: |; | \()", text)
        return "".join(self.messages.get(part, part) for part in parts)

    def translate_gap_title(self, title: str) -> str:
        noun, _, qualifier = title.partition(" ")
        return self.translate_message(f"{{items}} {qualifier}", items=self.translate_message(noun))

    def build_template_context(self, view: MatrixView) -> dict[str, object]:
        """Return the template variables that depend on the locale."""
        notes = view.notes + [_OMITTED_ASSERTIONS_NOTE] * has_omitted_assertions(view.matrix)
        context: dict[str, object] = {
            "locale": self.locale,
            "translate": self.translate_message,
            "notes": list(map(self.translate_message, notes)),
        }
        if not self.messages:
            return context
        statuses = re.split(", | or ", view.percent_label)
        changes = Counter(change.kind for change in view.delta.changes) if view.delta else Counter()
        return context | {
            "headline": self._format_headline(view),
            "evidence": self._format_input_summary(view),
            "measure": " / ".join(map(self.translate_message, statuses)),
            "gap_lists": [
                (self.translate_gap_title(title), gaps) for title, gaps in view.gap_lists
            ],
            "changes_headline": ", ".join(
                f"{self.translate_message(kind.replace('-', ' '))} {changes[kind]:,}"
                for kind in CHANGE_KINDS
                if changes[kind]
            ),
        }

    def _format_headline(self, view: MatrixView) -> str:
        counts = view.status_counts
        message = "Gaps: {gaps} in {total} {items}" if counts.gaps else "No gap in {total} {items}"
        headline = self.translate_message(
            message if counts else "Nothing is gated",
            gaps=counts.gaps,
            total=counts.total(),
            items=self.translate_message(view.gap_lists[0][0].partition(" ")[0]),
        )
        if view.error_count:
            message = "{headline}. Other errors: {count}"
            return self.translate_message(message, headline=headline, count=view.error_count)
        return headline

    def _format_input_summary(self, view: MatrixView) -> str:
        matrix = view.matrix
        sentences = [
            self.translate_message(
                "Specs: {specs}, tests: {tests}, reports: {reports}.",
                specs=len(matrix.specs),
                tests=len(matrix.tests),
                reports=len(matrix.reports),
            )
        ]
        if not matrix.reports:
            sentences.append(
                self.translate_message("No report was read: a linked test may not pass.")
            )
        states = Counter(spec.spec.state for spec in matrix.specs if spec.spec.state != "live")
        if states:
            counts = ", ".join(
                f"{self.translate_message(state)} {count:,}" for state, count in states.items()
            )
            sentences.append(
                self.translate_message("Specs that are not gated: {counts}.", counts=counts)
            )
        return " ".join(sentences)


def load_translator(view: MatrixView) -> Translator:
    """Return the translator for the `locale` setting, or else for the language of the specs."""
    project = view.project
    locale = project.settings.locale or _detect_locale(view)
    # `zh-CN` uses `zh.toml` unless it has a file of its own.
    for name in dict.fromkeys([locale, locale.partition("-")[0].lower()]):
        path = f"report/locales/{name}.toml"
        if templating.has_asset(path, project):
            return Translator(locale, _parse_messages(path, templating.read_asset(path, project)))
        if name == _SOURCE_LOCALE:
            return Translator(locale, {})
    raise InputError(
        f"the `locale` setting is {locale!r}, which has no translations. Use en, ja or zh, or add "
        f"report/locales/{locale}.toml to the `templates` directory"
    )


def _parse_messages(path: str, text: str) -> dict[str, str]:
    try:
        messages = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from error
    for message, translation in messages.items():
        if not isinstance(translation, str):
            raise InputError(f"{path}: the translation of {message!r} must be a string")
    return messages


def _detect_locale(view: MatrixView) -> str:
    """Return the language of most items, judged by their script."""
    sample = view.items[:: len(view.items) // _SAMPLE_ITEM_COUNT + 1]
    locales = Counter(
        "ja" if _KANA.search(text) else "zh" if _HAN.search(text) else _SOURCE_LOCALE
        for text in (traced.item.text for traced in sample)
    )
    return max((_SOURCE_LOCALE, "ja", "zh"), key=locales.__getitem__)
