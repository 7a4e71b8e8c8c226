"""What the checks find in one source: changes that they made, questions and notes."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from pyncc2._data.table.spelling import NameMatcher
from pyncc2._data.table.table import MinorNotice
from pyncc2._errors import DataError, Flag, Message
from pyncc2._options.settings import ReadOptions
from pyncc2._words import listing, show

Remedy = tuple[Flag, str]
"""An option, and the case in which it is right."""


_MOST_QUESTIONS = 3  # with more, a codebook is suggested
_CODEBOOK_HINT = (
    '\nYou can answer these in a spreadsheet: "pyncc2 codebook" writes one with a line for each '
    "column. Fill it in, and pass it with ",
    Flag("--codebook"),
    ".",
)


class Question(NamedTuple):
    """A doubt that the user must settle."""

    about: tuple[str, ...]
    """The columns that it concerns, if it concerns any in particular."""
    seen: str
    answers: tuple[Remedy, ...]

    @property
    def message(self) -> Message:
        """What was seen, and then the options that answer it."""
        parts: list[str | Flag] = [self.seen]
        for place, (flag, case) in enumerate(self.answers):
            parts += [", or " if place else " Pass ", flag, f" {case}"]
        return (*parts, ".")


class QuestionsError(DataError):
    """The questions about a table, a line for each."""

    def __str__(self) -> str:
        flags = {part.name for part in self.args if isinstance(part, Flag)}
        text = super().__str__().replace('"pyncc2 codebook"', "pyncc2.codebook")
        if flags <= {"--positive", "--overlap"}:
            return text
        text += "\nArguments on reading go to pyncc2.read_table."
        if "--gap-as-value" in flags:
            text += " gap_as_value is one on learning, so read_table needs keep for its columns."
        return text


class CheckLog:
    """Collects the checks' findings on one source, so that all the questions are asked at once.

    Nothing is asked about a column in ``settled``. If the source is ``declared``, as ARFF is,
    nothing is changed, and only a fault that would flatter the figures stops the run. ``--only``
    and the codebook speak of the training table, and so count only if it ``is_training``.
    """

    def __init__(
        self,
        path: str,
        options: ReadOptions,
        *,
        declared: bool,
        settled: Collection[str] = (),
        for_figures: bool = True,
        is_training: bool = False,
    ) -> None:
        self.path, self.options, self.declared = path, options, declared
        self._for_figures, self._is_training = for_figures, is_training
        self._kept, self._settled = NameMatcher(options.keep), settled
        codebook = options.codebook if is_training else None
        self._in_codebook = set(codebook.with_role("feature", "class") if codebook else ())
        self._only = NameMatcher(options.only if is_training else ())
        self._notices: dict[str, str | None] = {}
        self.questions: list[Question] = []
        self._changes: dict[str, dict[str, str]] = {}
        self.reasons: dict[str, str] = {}
        """Why each column was left out."""
        self.chosen_id: str | None = None
        """The left-out column that names the rows, if --id named none."""

    def is_kept(self, name: str | None) -> bool:
        """Tell whether the user wants a column, or with None the table, used as it stands."""
        return self.options.as_is or (name is not None and name in self._kept)

    def is_answered(self, name: str | None) -> bool:
        """Tell whether the user has already answered whatever could be asked about a column."""
        return self.is_kept(name) or name in self._in_codebook

    def is_wanted(self, name: str) -> bool:
        """Tell whether the user has named a column as a feature, with --only or in the codebook."""
        return name in self._in_codebook or name in self._only

    def may_change(self, name: str | None) -> bool:
        """Tell whether a check may respell a column, retype it or group by it."""
        return not self.declared and not self.is_kept(name)

    def may_leave_out(self, name: str) -> bool:
        """Tell whether a check may leave a column out."""
        return self.may_change(name) and not self.is_wanted(name)

    def changed(self, name: str, how: str, example: str = "") -> None:
        """Record how a column was read. Columns that were read alike share a line."""
        self._changes.setdefault(how, {}).setdefault(name, example)

    def has_changed(self, name: str) -> bool:
        """Tell whether a column no longer stands as it was given."""
        return any(name in names for names in self._changes.values())

    def has_asked(self, name: str) -> bool:
        """Tell whether there is already a question about a column."""
        return any(name in question.about for question in self.questions)

    def leave_out(self, name: str, reason: str) -> None:
        """Record that a column is no feature, and drop what was to be said or asked of it."""
        self.reasons[name] = reason
        self.questions = [question for question in self.questions if question.about != (name,)]
        self._notices = {line: about for line, about in self._notices.items() if about != name}
        for names in self._changes.values():
            names.pop(name, None)

    def tell(self, line: str, name: str | None = None) -> None:
        """Add a line to the report and the console. Later blocks of rows don't repeat it."""
        self._notices.setdefault(line, name)

    def note(self, line: str, name: str | None = None) -> None:
        """Add a line to the report alone, about something that can't change the result."""
        self.tell(MinorNotice(line), name)

    def ask(
        self, about: str | Sequence[str] | None, seen: str, *answers: Remedy, flatters: bool = False
    ) -> bool:
        """Ask about some columns, or with None about the table. Return whether that stops the run.

        ``seen`` says what was found. ``flatters`` says that it would make the figures too good.
        """
        names = (about,) if isinstance(about, str) else tuple(about or ())
        name = names[0] if len(names) == 1 else None
        open_names = [each for each in names if not (self.is_kept(each) or each in self._settled)]
        if self.is_kept(None) or (names and not open_names):
            self.note(seen, name)
        elif names and self._in_codebook.issuperset(open_names):
            # Whoever filled in the role may never have seen the question.
            self.tell(f"{seen} The codebook says to use it all the same.", name)
        elif self.declared and not (flatters and self._for_figures):
            self.tell(f"{seen} Pass {answers[0][0].as_typed()} {answers[0][1]}.", name)
        else:
            if not any((old.about, old.answers) == (names, answers) for old in self.questions):
                self.questions.append(Question(names, seen, answers))
            return True
        return False

    def close(self) -> list[str]:
        """Raise an error with all the questions, or return the notices if there is no question."""
        messages = [question.message for question in self.questions]
        if len(messages) == 1:
            raise QuestionsError(*messages[0])
        if messages:
            parts = [p for n, message in enumerate(messages, 1) for p in (f"\n{n}. ", *message)]
            if len(messages) > _MOST_QUESTIONS and self._is_training and not self.options.codebook:
                parts += _CODEBOOK_HINT
            raise QuestionsError(
                f"{self.path}: {len(messages)} questions need an answer first.", *parts
            )
        return [*self._lines_of_changes(), *self._notices]

    def _lines_of_changes(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for name, reason in self.reasons.items():
            by_reason.setdefault(reason, []).append(name)
        parts = [f"{listing(names, 4)} ({reason})" for reason, names in by_reason.items()]
        also = f" {show(self.chosen_id)} names the rows, as with --id." if self.chosen_id else ""
        lines = [f"{self.path}: left out {', '.join(parts)}.{also}"] if parts else []
        for how, examples in self._changes.items():
            if examples:
                example = next(iter(examples.values()))
                such = f", such as {example}" if example else ""
                lines.append(f"{self.path}: in {listing(examples, 4)}, {how}{such}.")
        return lines
