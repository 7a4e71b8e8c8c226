"""A form as one page, which loads nothing and runs no script but its own."""

import base64
import hashlib
import json
from collections.abc import Iterator
from html import escape
from importlib import resources
from pathlib import PurePath
from string import Template

from pyncc2._commands.calculator.form import Field, Form
from pyncc2._learning.classifiers.registry import NBC
from pyncc2._learning.run_info import RunInfo
from pyncc2._reports import json_output, model_facts, run_facts
from pyncc2._reports.display import Display
from pyncc2._version import __version__
from pyncc2._words import joined, plural, visible

NBC_CAVEAT = (
    "Naive Bayes counts related features twice, so its probabilities are often too extreme to be "
    "read as risks."
)
_LIMIT_KEYS = (
    '<span><button type="button" tabindex="-1" aria-label="less than">&lt;</button>'
    '<button type="button" tabindex="-1" aria-label="more than">&gt;</button></span>'
)


def calculator_page(form: Form) -> str:
    """Return the page."""
    template, style = _source("calculator.html"), _source("calculator.css")
    script = "\n".join(map(_source, ("model.js", "fields.js", "page.js")))
    run, caveat = form.run, [NBC_CAVEAT] if form.learner.name == NBC else []
    data = dict(form.script_data)
    data["target"], data["classes"] = visible(data["target"]), list(map(visible, data["classes"]))
    data["fields"] = [
        field | {key: visible(field[key]) for key in ("name", "unit")} for field in data["fields"]
    ]
    return Template(template).substitute(
        title=_text(run.settings.title or f"Calculator: {form.script_data['target']}"),
        opening="\n".join(_opening(form)),
        fields="\n".join(map(_field, range(len(form.fields)), form.fields)),
        warning=_text(" ".join([*model_facts.warning(run), *caveat])),
        validation="\n".join(_validation(run)),
        assumptions="\n".join(_paragraph(text, "note") for text in _assumptions(form)),
        # Without a "<", no text of the user's can end the script or open a comment in it.
        model=json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", r"\u003c"),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
    )


def as_json(form: Form) -> json_output.Json:
    """Return the object that ``calculator --json`` prints."""
    return json_output.of_run(form.run, form.notices) | {
        **model_facts.as_json(form.run),
        "leader": form.learner.name,
        "fields": [field.name for field in form.fields],
        "threshold": form.threshold,
    }


def _opening(form: Form) -> Iterator[str]:
    """Say whom the model is for, what it predicts, what it is, and how well it does."""
    run, display = form.run, Display(form.run.schema)
    if run.settings.about:
        yield _paragraph(run.settings.about)
    predicted = display.target
    learnt = f"{form.learner.title}, learnt from {plural(run.rows, 'row')}"
    if run.positive is not None:
        predicted += f" = {display.of_class(run.positive)}"
        cases = run.class_sizes[run.schema.classes.index(run.positive)]
        learnt += f" ({cases:,} with that outcome)"
    yield f"<p>Predicts: <b>{_text(predicted)}</b></p>"
    source, record = PurePath(run.schema.origin.path).name, "It holds no validation."
    if run.validation:
        label, figure, _ = model_facts.figures(run, run.validation).rows[0]
        record = f"Cross-validated {label}: {figure}."
        if model_facts.remarks(run, run.validation):
            record += f' Read the warnings under "{model_facts.HEADING}".'
    yield _paragraph(f"{learnt}. Made from {source} by pyncc2 {__version__}. {record}", "note")


def _validation(run: RunInfo) -> Iterator[str]:
    yield f"<h2>{model_facts.HEADING}</h2>"
    yield _paragraph(model_facts.method(run), "note")
    if run.validation:
        yield "<table>"
        for row in model_facts.figures(run, run.validation).rows:
            label, figure, gloss = (_text(str(cell)) for cell in row)
            yield f"<tr><td>{label}<small>{gloss}</small></td><td>{figure}</td></tr>"
        yield "</table>"
        yield from (_paragraph(text, "remark") for text in model_facts.remarks(run, run.validation))


def _assumptions(form: Form) -> Iterator[str]:
    run, settings, display = form.run, form.run.settings, Display(form.run.schema)
    if settings.prevalence:
        shares = [f"{100 * share:g}% for {display.of_class(c)}" for c, share in settings.prevalence]
        yield f"The probabilities assume a prevalence of {joined(shares)}."
    if settings.cost:
        costs = [f"{cost:g} for {display.of_class(c)}" for c, cost in settings.cost]
        yield f"The cost of missing a class is {joined(costs)}, and otherwise 1."
    if form.script_data["doubt"] is None or settings.gamma == 1:
        yield "Gaps, here and in the training rows, are taken as random, unless a field says not."
    else:
        limit = "any number of" if settings.gamma is None else f"up to {settings.gamma:g}"
        yield (
            f"The range allows some values to be {limit} times as likely, in odds, to go "
            "unrecorded as others, for the features in doubt. It is no confidence interval."
        )
        yield from run_facts.gap_limits_of_ranges(run, [form.learner.name])
    if form.learner.name in run.learnt_from_gaps:
        yield from run_facts.gap_limits_of_old_model(run)
    if any(term["tempering"] for term in form.script_data["terms"]):
        yield "Empty fields make the model less sure, so they shrink the other values' points."
    yield "The answers and the figures apply only to cases like the training rows."


def _field(place: int, field: Field) -> str:
    common = f'id="field-{place}" aria-describedby="hint-{place} remark-{place}"'
    hints = list(field.hints)
    if field.labels is None:
        keys = "decimal" if field.span and field.span[0] >= 0 else "text"  # a phone's has no minus
        control = (
            f'<div class="typed"><input {common} inputmode="{keys}" spellcheck="false">'
            f"{_LIMIT_KEYS}</div>"
        )
        if field.span:
            low, high = (f"{end * (100 if field.in_percent else 1):z.12g}" for end in field.span)
            hints.append(f"Seen: {low} to {high}.")
    else:
        options = (
            f'<option value="{v}">{_text(text)}</option>' for v, text in enumerate(field.labels)
        )
        control = f'<select {common}><option value="">(unknown)</option>{"".join(options)}</select>'
    if field.gap_is_value:
        hints.append("Leaving it empty counts as evidence.")
    if not field.is_used:
        hints.append("It bears only on the range.")
    return (
        f'<div><label for="field-{place}">{_text(field.heading)}</label>{control}'
        f'<small id="hint-{place}">{_text(" ".join(hints))}</small>'
        f'<small id="remark-{place}" class="remark"></small></div>'
    )


def _source(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text("utf-8")


def _paragraph(text: str, kind: str = "") -> str:
    return f'<p class="{kind}">{_text(text)}</p>'


def _text(text: str) -> str:
    return escape(visible(text))


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
