"""Rules on what a column's cells mean: gaps, codes and other names for one value."""

import re

from pyncc2._doubts.inquiry import Flags, Inquiry
from pyncc2._errors import Flag
from pyncc2._table.content import Content
from pyncc2._table.labels import label_key, parse_number
from pyncc2._table.synonyms import value_keys
from pyncc2._words import listing, plural, show

_STRAY_SHARE = 0.2
_MOST_ASKED = 12
_MARKER = r"(?i:\.[a-z_]?|null|\\n|<na>|#(?:nv|n/[bd]|[a-z/0]+[!?]))"
_NO_ANSWER = [
    "na",
    "nd",
    "nk",
    "ni",
    "dk",
    "dk na",
    "unk",
    "asku",
    "nask",
    "navu",
    "msk",
    "unknown",
    "missing",
    "pending",
    "refused",
    "refusal",
    "declined",
    "not known",
    "not done",
    "not recorded",
    "not available",
    "not stated",
    "not assessed",
    "not answered",
    "not asked",
    "not applicable",
    "not ascertained",
    "no answer",
    "no data",
    "no response",
    "no information",
    "dont know",
    "do not know",
    "prefer not to say",
    "prefer not to answer",
    "refused to answer",
    "inap",
    "inapplicable",
    "lost to follow up",
    "unbekannt",
    "ka",
    "keine angabe",
    "weiss nicht",
    "verweigert",
    "fehlend",
    "inconnu",
    "inconnue",
    "nsp",
    "ne sait pas",
    "sans réponse",
    "refus",
    "desconocido",
    "ns nc",
    "no sabe",
    "no contesta",
    "sin datos",
    "sconosciuto",
    "non risponde",
    "onbekend",
]
_CODE_AMONG_LABELS = r"-?99+|-9|-?(?:88|77)[87]*|-?9+[78]"
_TICKED = "[1-9][0-9]?(?:,[1-9][0-9]?)?"


def nothing_to_learn(inquiry: Inquiry, content: Content) -> Content | None:
    """A column that is empty, that holds lists, or that ARFF declares as text is left out."""
    kind, name = content.raw.kind, content.name
    if inquiry.declared:
        if kind in ("numeric", "nominal") or (inquiry.is_kept(name) and not inquiry.options.as_is):
            return content
        inquiry.leave_out(name, "string or date attribute")
    elif not content.filled or kind == "nested":
        inquiry.leave_out(name, "lists or records" if content.filled else "no values")
    else:
        return content
    return None


def _ask_about_gaps(inquiry: Inquiry, content: Content, texts: list[str], seen: str) -> bool:
    """Ask whether some texts stand for no value, unless the user has said that they are real."""
    name = content.name
    texts = [text for text in texts if text not in inquiry.options.not_missing][:_MOST_ASKED]
    return bool(texts) and inquiry.ask(
        name,
        seen,
        (Flags.of("--missing", [f"{name}={text}" for text in texts]), "if that means no value"),
        (Flag("--keep", name), "if it is a real one"),
    )


def labelled_as_no_answer(inquiry: Inquiry, content: Content) -> Content:
    """A code that is labelled as no answer, and not declared missing, is a question."""
    labels = content.raw.value_labels or {}
    suspects = {c: label.strip() for c, label in labels.items() if means_no_answer(label.strip())}
    counts = content.spelled.counts if suspects else {}
    found = {code: label for code, label in suspects.items() if code in counts or label in counts}
    if not found:
        return content
    place = content.spelled.first([*found, *found.values()])[0]
    said = ", ".join(f"{code} as {show(label)}" for code, label in found.items())
    if _ask_about_gaps(inquiry, content, [*found], f"{place}: {show(content.name)} labels {said}."):
        return content.respelled(dict.fromkeys([*found, *found.values()], ""))
    return content


def means_no_answer(label: str) -> bool:
    """Tell labels such as "Refused", "n.d." and "9 = don't know, or no answer"."""
    plain = re.sub(r"^-?[0-9]+[^a-z]*|[.'’]", "", label.casefold()).replace("-", " ")
    parts = [plain.replace("/", " "), *re.split("[/,]", plain)]
    return label.startswith(("--", "??")) or any(" ".join(p.split()) in _NO_ANSWER for p in parts)


def gap_markers_among_labels(inquiry: Inquiry, content: Content) -> Content:
    """A mark such as NULL or -99 among labels is a question, and so is "unknown" as a class."""
    if inquiry.declared or not (content.is_class or content.words):
        return content
    cells, name = content.spelled, content.name
    if len(cells.counts) > 1000:
        return content
    found = [text for text in cells.counts if len(text) < 30 and re.fullmatch(_MARKER, text)]
    numbers = {text: number for text in cells.counts if (number := parse_number(text)) is not None}
    codes = [text for text in numbers if re.fullmatch(_CODE_AMONG_LABELS, text) or text == "9"]
    if len(cells.counts) - len(codes) >= 2 and all(
        abs(numbers[t]) <= 4 for t in numbers.keys() - codes
    ):
        found += codes
    if content.is_class:
        unknown = list(filter(means_no_answer, cells.counts))
        found += unknown if len(cells.counts) - len(unknown) >= 2 else []
    elif _has_stray_words(content):
        return content  # the next rules ask
    elif unknown := [text for text in cells.counts if text in ("UNK", "ASKU", "NASK", "missing")]:
        inquiry.note(
            f"{inquiry.path}: {listing(unknown)} is read as a value of {show(name)}.", name
        )
    if found := list(dict.fromkeys(found)):
        rows = plural(sum(cells.counts[text] for text in found), "row")
        what = f"the class {show(name)}" if content.is_class else show(name)
        seen = f"{cells.first(found)[0]}: {what} has {listing(found)} in {rows}."
        if _ask_about_gaps(inquiry, content, found, seen):
            return content.respelled(dict.fromkeys(found, ""))  # for the rules that follow
    return content


def _has_stray_words(content: Content) -> bool:
    """Tell whether the words look like exceptions in a column of numbers."""
    if not content.words or content.raw.kind == "nominal":
        return False
    rows = sum(content.counts[word] for word in content.words)
    numbers = len(content.spelled.counts) - len(content.words)
    return rows <= _STRAY_SHARE * content.filled or numbers > 2 * len(content.words) + 2


def words_among_numbers(inquiry: Inquiry, content: Content) -> Content:
    """A few words among numbers are a question, unless they are other names for those numbers."""
    words, name, counts = (
        content.words,
        content.name,
        content.spelled.counts if content.words else {},
    )
    if inquiry.declared or content.raw.kind == "nominal" or len(words) == len(counts):
        return content
    keys = value_keys(counts, content.raw.value_labels)
    of_numbers = {keys[text] for text in counts.keys() - set(words)}
    if all(keys[word] in of_numbers for word in words):
        return content
    if _has_stray_words(content):
        place, text = content.first(words)
        heading = text == content.texts[0] and content.counts[text] == 1
        more = f" (the first of {len(words):,} such texts)" if len(words) > 1 else ""
        tokens = [f"{name}={word}" for word in words[:_MOST_ASKED]]
        if inquiry.ask(
            name,
            f"{place}: {show(text)} is not a number, in the numeric column {show(name)}{more}. "
            f"{'Keep one row of headings, or correct' if heading else 'Correct'} it if it is a "
            "slip.",
            (Flag("--nominal", name), "to read the column as labels"),
            (Flags.of("--missing", tokens), "only if it stands for no value"),
        ):
            return content.respelled(dict.fromkeys(words, ""))
    inquiry.changed(name, "numbers and words are all read as labels")
    return content


def leading_zeros(inquiry: Inquiry, content: Content) -> Content:
    """Recurring numbers with leading zeros, as 0412, are codes. Others are padded."""
    name, counts = content.name, content.counts
    if not inquiry.may_change(name) or content.words or content.raw.kind == "nominal":
        return content
    if not (padded := re.search(r"\0(0[0-9]+)\0", "\0".join(["", *counts, ""]))):
        return content
    counts = content.spelled.counts
    lengths, lone = set(map(len, counts)), sum(size == 1 for size in counts.values())
    if min(lengths) > 2 and 3 * lone <= len(counts) < content.filled / 2:
        inquiry.changed(name, "numbers with leading zeros are read as codes", show(padded[1]))
        return content.of_column(content.raw._replace(kind="nominal"))
    inquiry.tell(
        f"{content.first([padded[1]])[0]}: {show(padded[1])} in {show(name)} is read as a number. "
        f"{Flag('--nominal', name).as_typed()} reads codes.",
        name,
    )
    return content


def ticked_options(inquiry: Inquiry, content: Content) -> Content:
    """Cells such as "1,3", which may be ticked options or a decimal number, are a question."""
    is_open = not (inquiry.declared or content.is_plain or inquiry.options.decimal)
    if is_open and not content.words and content.raw.kind != "nominal" and _are_ticked(content):
        place, text = content.spelled.first(t for t in content.spelled.counts if "," in t)
        inquiry.ask(
            content.name,
            f"{place}: {show(text)} in {show(content.name)} can be read in two ways.",
            (Flag("--nominal", content.name), "if it lists ticked options"),
            (Flag("--keep", content.name), f"if it is the number {text.replace(',', '.')}"),
        )
    return content


def _are_ticked(content: Content) -> bool:
    """Tell "1,3" and "2,4" from decimals: options rise, and the last of them varies."""
    if not all(re.fullmatch(_TICKED, text) for text in content.sample()):
        return False
    texts = content.spelled.counts
    if not all(re.fullmatch(_TICKED, text) for text in texts):
        return False
    pairs = [[int(part) for part in text.split(",")] for text in texts if "," in text]
    return len({last for _, last in pairs}) > 1 and all(first < last for first, last in pairs)


def synonyms(inquiry: Inquiry, content: Content) -> Content:
    """Yes, Y, true and 1 are one value. So are a code and its label, and spellings of a label."""
    is_labels = content.is_class or content.words or content.raw.kind == "nominal"
    if inquiry.declared or inquiry.options.exact_labels or not is_labels:
        return content
    if inquiry.may_change(content.name):
        same: dict[str, list[str]] = {}
        for label, key in value_keys(content.spellings, content.raw.value_labels).items():
            same.setdefault(key, []).append(label)
        changes: dict[str, str] = {}
        for key, labels in same.items():
            # The label as it should be written, or else the one that says most.
            best = max(labels, key=lambda label: (label_key(label) == key, len(label)))
            for label in labels:
                if label != best:
                    changes |= dict.fromkeys(content.spellings[label], best)
                    example = f"{show(label)} and {show(best)}"
                    inquiry.changed(content.name, "names of one value are merged", example)
        content = content.respelled(changes) if changes else content
    for texts in content.spellings.values():
        if len(texts) > 1:
            inquiry.changed(content.name, "names of one value are merged", listing(texts, 3))
    return content
