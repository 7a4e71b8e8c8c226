"""What the checks find in one source: changes that they made, questions and notes."""

from collections.abc import Collection

from pyncc2._data.table.spelling import NameMatcher
from pyncc2._data.table.table import MinorNotice
from pyncc2._errors import DataError, Flag, Message
from pyncc2._options.settings import ReadOptions
from pyncc2._words import listing, show

Remedy = tuple[Flag, str]
"""An option, and the case in which it is right."""


class QuestionsError(DataError):
    """The questions about a table, a line for each."""

    def __str__(self) -> str:
        flags = {part.name for part in self.args if isinstance(part, Flag)}
        if flags <= {"--positive", "--overlap"}:
            return super().__str__()
        return f"{super().__str__()}\nArguments on reading go to pyncc2.read_table."


class CheckLog:
    """Collects the checks' findings on one source, so that all the questions are asked at once.

    Nothing is asked about a column in ``settled``. If the source is ``declared``, as ARFF is,
    nothing is changed, and only a fault that would flatter the figures stops the run.
    """

    def __init__(
        self,
        path: str,
        options: ReadOptions,
        *,
        declared: bool,
        settled: Collection[str] = (),
        for_figures: bool = True,
    ) -> None:
        self.path, self.options, self.declared = path, options, declared
        self._for_figures = for_figures
        self._kept, self._settled = NameMatcher(options.keep), settled
        self._notices: dict[str, str | None] = {}
        self._questions: list[tuple[str | None, Message]] = []
        self._changes: dict[str, dict[str, str]] = {}
        self.reasons: dict[str, str] = {}
        """Why each column was left out."""
        self.chosen_id: str | None = None
        """The left-out column that names the rows, if --id named none."""

    def is_kept(self, name: str | None) -> bool:
        """Tell whether the user wants a column, or with None the table, used as it stands."""
        return self.options.as_is or (name is not None and name in self._kept)

    def may_change(self, name: str | None) -> bool:
        """Tell whether a check may leave a column out, retype it or group by it."""
        return not self.declared and not self.is_kept(name)

    def changed(self, name: str, how: str, example: str = "") -> None:
        """Record how a column was read. Columns that were read alike share a line."""
        self._changes.setdefault(how, {}).setdefault(name, example)

    def has_changed(self, name: str) -> bool:
        """Tell whether a column no longer stands as it was given."""
        return any(name in names for names in self._changes.values())

    def has_asked(self, name: str) -> bool:
        """Tell whether there is already a question about a column."""
        return any(about == name for about, _ in self._questions)

    def leave_out(self, name: str, reason: str) -> None:
        """Record that a column is no feature, and drop what was to be said or asked of it."""
        self.reasons[name] = reason
        self._questions = [pair for pair in self._questions if pair[0] != name]
        self._notices = {line: about for line, about in self._notices.items() if about != name}
        for names in self._changes.values():
            names.pop(name, None)

    def tell(self, line: str, name: str | None = None) -> None:
        """Add a line to the report and the console. Later blocks of rows don't repeat it."""
        self._notices.setdefault(line, name)

    def note(self, line: str, name: str | None = None) -> None:
        """Add a line to the report alone, about something that can't change the result."""
        self.tell(MinorNotice(line), name)

    def ask(self, name: str | None, seen: str, *answers: Remedy, flatters: bool = False) -> bool:
        """Ask about a column, or with None about the table. Return whether that stops the run.

        ``seen`` says what was found. ``flatters`` says that it would make the figures too good.
        """
        if self.is_kept(name) or name in self._settled:
            self.note(seen, name)
            return False
        message: list[str | Flag] = [seen]
        for place, (flag, case) in enumerate(answers):
            message += [", or " if place else " Pass ", flag, f" {case}"]
        if self.declared and not (flatters and self._for_figures):
            self.tell(f"{seen} Pass {answers[0][0].as_typed()} {answers[0][1]}.", name)
            return False
        self._questions.append((name, (*message, ".")))
        return True

    def close(self) -> list[str]:
        """Raise an error with all the questions, or return the notices if there is no question."""
        messages = [message for _, message in self._questions]
        if len(messages) == 1:
            raise QuestionsError(*messages[0])
        if messages:
            parts = (p for n, message in enumerate(messages, 1) for p in (f"\n{n}. ", *message))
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
