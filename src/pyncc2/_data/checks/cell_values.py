"""Checks on what a column's cells mean: gaps, codes and other names for one value."""

import re
from collections import defaultdict

from pyncc2._data.checks.log import CheckLog
from pyncc2._data.table.column_cells import ColumnCells
from pyncc2._data.table.spelling import label_key, parse_number, value_keys
from pyncc2._errors import Flag
from pyncc2._words import listing, plural, show

_STRAY_SHARE = 0.2  # words in at most this share of the cells are exceptions among numbers
_MOST_ASKED = 12  # tokens in the option that a question suggests, so that it stays short
_MOST_LABELS = 1000  # a column with more distinct texts is not searched for markers
_GREATEST_GRADE = 4  # beside a greater number, a 9 may be one more step of a scale
# Numbers with leading zeros are codes if all have so many digits, and at most one of so many
# distinct ones occurs only once.
_DIGITS_IN_A_CODE = 3
_CODES_PER_SINGLETON = 3
_MARKER = r"(?i:\.[a-z_]?|null|\\n|<na>|#(?:nv|n/[bd]|[a-z/0]+[!?]))"
_PHRASES = """
na na_na nd nk ni dk dk_na unk asku nask navu msk unknown missing pending refused refusal declined
not_known not_done not_recorded not_available not_stated not_assessed not_answered not_asked
not_applicable not_ascertained no_answer no_data no_response no_information dont_know do_not_know
prefer_not_to_say prefer_not_to_answer refused_to_answer inap inapplicable lost_to_follow_up
unbekannt ka keine_angabe weiss_nicht verweigert fehlend inconnu inconnue nsp ne_sait_pas
sans_réponse refus desconocido ns_nc no_sabe no_contesta sin_datos sconosciuto non_risponde onbekend
"""
_NO_ANSWER = frozenset(_PHRASES.split())
_CODE_AMONG_LABELS = r"-?9+|-?(?:88|77)[87]*|-?9+[78]"
_TICKED = "[1-9][0-9]?(?:,[1-9][0-9]?)?"


def nothing_to_learn(log: CheckLog, cells: ColumnCells) -> ColumnCells | None:
    """Leave out a column that is empty, that holds lists, or that ARFF declares as text."""
    kind, name = cells.raw.kind, cells.name
    if log.declared:
        is_named = log.is_wanted(name) or (log.is_kept(name) and not log.options.as_is)
        if kind in ("numeric", "nominal") or is_named:
            return cells
        log.leave_out(name, "string or date attribute")
    elif not cells.filled or kind == "nested":
        log.leave_out(name, "lists or records" if cells.filled else "no values")
    else:
        return cells
    return None


def labelled_as_no_answer(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Ask about a code whose label means "no answer", but which is not declared missing."""
    labels = cells.raw.value_labels or {}
    suspects = {c: label.strip() for c, label in labels.items() if _means_no_answer(label.strip())}
    counts = cells.spelled.counts if suspects else {}
    found = {code: label for code, label in suspects.items() if code in counts or label in counts}
    said = ", ".join(f"{code} as {show(label)}" for code, label in found.items())
    return _ask_about_gaps(log, cells, found, f"{show(cells.name)} labels {said}.")


def gap_markers_among_labels(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Ask about a mark such as NULL or -99 among labels, and about "unknown" as a class."""
    if not (cells.is_class or (cells.words and not _has_stray_words(cells))):
        return cells
    counts, name = cells.spelled.counts, cells.name
    if len(counts) > _MOST_LABELS:
        return cells
    found = [text for text in counts if re.fullmatch(_MARKER, text)]
    codes = [text for text in counts if re.fullmatch(_CODE_AMONG_LABELS, text)]
    if any(abs(parse_number(text) or 0) > _GREATEST_GRADE for text in counts.keys() - codes):
        codes = []
    unknown = [t for t in counts if _means_no_answer(t) or (t == "-" and "+" not in counts)]
    if unknown and not cells.is_class:
        log.note(f"{log.path}: {listing(unknown)} is read as a value of {show(name)}.", name)
    doubtful = codes + unknown if cells.is_class else codes
    found += doubtful if len(counts) - len(doubtful) >= 2 else []
    shown, what = {text: text for text in found}, "the class " if cells.is_class else ""
    rows = plural(sum(counts[text] for text in shown), "row")
    seen = f"{what}{show(name)} has {listing(shown)} in {rows}."
    return _ask_about_gaps(log, cells, shown, seen)


def words_among_numbers(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Ask about a few words among numbers, unless they are other names for those numbers."""
    words, name = cells.words, cells.name
    if not words or cells.raw.kind == "nominal":
        return cells
    if len(words) == len(counts := cells.spelled.counts):
        return cells
    keys = value_keys(counts, cells.raw.value_labels)
    of_numbers = {keys[text] for text in counts.keys() - set(words)}
    if all(keys[word] in of_numbers for word in words):
        return cells
    if _has_stray_words(cells):
        place, text = cells.first(words)
        more = f" (the first of {len(words):,} such texts)" if len(words) > 1 else ""
        tokens = [f"{name}={word}" for word in words[:_MOST_ASKED]]
        if log.ask(
            name,
            f"{place}: {show(text)} is not a number, in the numeric column {show(name)}{more}. "
            "Correct it if it is a slip, or a heading.",
            (Flag("--nominal", name), "to read the column as labels"),
            (Flag("--missing", tokens), "only if it stands for no value"),
        ):
            return cells.respelled(dict.fromkeys(words, ""))
    log.changed(name, "numbers and words are all read as labels")
    return cells


def leading_zeros(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Read recurring numbers with leading zeros, such as 0412, as codes. Others stay numbers."""
    name, counts = cells.name, cells.counts
    if not log.may_change(name) or cells.words or cells.raw.kind == "nominal":
        return cells
    if not (padded := re.search(r"\0(0[0-9]+)\0", "\0".join(["", *counts, ""]))):
        return cells
    counts = cells.spelled.counts
    singletons = sum(size == 1 for size in counts.values())
    recur = _CODES_PER_SINGLETON * singletons <= len(counts) < cells.filled / 2
    if recur and min(map(len, counts)) >= _DIGITS_IN_A_CODE:
        log.changed(name, "numbers with leading zeros are read as codes", show(padded[1]))
        return cells.as_nominal()
    log.tell(
        f"{cells.first([padded[1]])[0]}: {show(padded[1])} in {show(name)} is read as a number. "
        f"{Flag('--nominal', name).as_typed()} reads codes.",
        name,
    )
    return cells


def ticked_options(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Ask about cells such as "1,3", which may be ticked options or a decimal number."""
    is_open = not (cells.is_plain or log.options.decimal)
    if is_open and not cells.words and cells.raw.kind != "nominal" and _are_ticked(cells):
        place, text = cells.spelled.first(t for t in cells.spelled.counts if "," in t)
        log.ask(
            cells.name,
            f"{place}: {show(text)} in {show(cells.name)} can be read in two ways.",
            (Flag("--nominal", cells.name), "if it lists ticked options"),
            (Flag("--keep", cells.name), f"if it is the number {text.replace(',', '.')}"),
        )
    return cells


def synonyms(log: CheckLog, cells: ColumnCells) -> ColumnCells:
    """Merge the names of one value: Yes, Y, true and 1; a code and its label; other spellings."""
    is_labels = cells.is_class or cells.words or cells.raw.kind == "nominal"
    if log.options.exact_labels or not is_labels:
        return cells
    spellings, same = cells.spellings, defaultdict(list)
    keys = value_keys(spellings, cells.raw.value_labels)
    for label in spellings:
        same[keys[label] if log.may_change(cells.name) else label].append(label)
    changes: dict[str, str] = {}
    for key, labels in same.items():
        if len(texts := [text for label in labels for text in spellings[label]]) > 1:
            log.changed(cells.name, "names of one value are merged", listing(texts, 3))
            # The label as it should be written, or else the one that says most.
            changes |= dict.fromkeys(
                texts, max(labels, key=lambda t: (label_key(t) == key, len(t)))
            )
    return cells.respelled(changes) if changes else cells


def _ask_about_gaps(
    log: CheckLog, cells: ColumnCells, shown: dict[str, str], seen: str
) -> ColumnCells:
    """Ask whether some cells are gaps, and blank them so that later checks don't ask again.

    ``shown`` maps each token that --missing would need to the text that is shown for it.
    """
    name, texts = cells.name, [*shown, *shown.values()]
    tokens = [f"{name}={token}" for token in shown if token not in log.options.not_missing]
    missing = Flag("--missing", tokens[:_MOST_ASKED]), "if that means no value"
    keep = Flag("--keep", name), "if it is a real one"
    if tokens and log.ask(name, f"{cells.spelled.first(texts)[0]}: {seen}", missing, keep):
        return cells.respelled(dict.fromkeys(texts, ""))
    return cells


def _means_no_answer(label: str) -> bool:
    """Tell whether a label is one such as "Refused", "n.d." or "9 = don't know, or no answer"."""
    plain = re.sub(r"^-?[0-9]+[^a-z]*|[.'’]", "", label.casefold()).replace("-", " ")
    parts = [plain.replace("/", " "), *re.split("[/,]", plain)]
    return label.startswith(("--", "??")) or any("_".join(p.split()) in _NO_ANSWER for p in parts)


def _has_stray_words(cells: ColumnCells) -> bool:
    """Tell whether the words look like exceptions in a column of numbers.

    They do if they fill few cells, or if the distinct numbers are over twice as many.
    """
    if not cells.words or cells.raw.kind == "nominal":
        return False
    rows = sum(cells.counts[word] for word in cells.words)
    numbers = len(cells.spelled.counts) - len(cells.words)
    return rows <= _STRAY_SHARE * cells.filled or numbers > 2 * len(cells.words) + 2


def _are_ticked(cells: ColumnCells) -> bool:
    """Tell whether the cells could list options: each pair rises, and the second number varies."""
    if not cells.all_match(_TICKED):
        return False
    texts = cells.spelled.counts
    pairs = [[int(part) for part in text.split(",")] for text in texts if "," in text]
    return len({last for _, last in pairs}) > 1 and all(first < last for first, last in pairs)
