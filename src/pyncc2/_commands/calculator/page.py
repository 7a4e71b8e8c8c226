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
from pyncc2._reports import json_output, run_facts
from pyncc2._reports.display import Display
from pyncc2._version import __version__
from pyncc2._words import joined, plural, visible

NBC_CAVEAT = (
    "Naive Bayes counts related features twice, so its probabilities are often too extreme to be "
    "read as risks."
)


def calculator_page(form: Form) -> str:
    """Return the page."""
    template, style, script = (
        resources.files(__package__).joinpath(f"calculator.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    data = dict(form.script_data)
    data["target"], data["classes"] = visible(data["target"]), list(map(visible, data["classes"]))
    data["fields"] = [field | {"name": visible(field["name"])} for field in data["fields"]]
    return Template(template).substitute(
        title=_text(f"Calculator: {form.script_data['target']}"),
        fields="\n".join(map(_field, range(len(form.fields)), form.fields)),
        about="\n".join(f'<p class="note">{_text(line)}</p>' for line in _about(form)),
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
        "leader": form.learner.name,
        "fields": [field.name for field in form.fields],
        "threshold": form.threshold,
    }


def _about(form: Form) -> Iterator[str]:
    """Say what the model is, and what its answers assume."""
    run, settings = form.run, form.run.settings
    source, display = PurePath(run.schema.origin.path).name, Display(run.schema)
    learnt = f"{form.learner.title}, learnt from {plural(run.rows, 'row')}"
    if run.positive is not None:
        size = run.class_sizes[run.schema.classes.index(run.positive)]
        learnt += f", of which {size:,} had {display.target} = {display.of_class(run.positive)}"
    yield f"{learnt}. Made from {source} by pyncc2 {__version__}."
    if settings.prevalence:
        shares = [f"{100 * share:g}% for {display.of_class(c)}" for c, share in settings.prevalence]
        yield f"The probabilities assume a prevalence of {joined(shares)}."
    if settings.cost:
        costs = [f"{cost:g} for {display.of_class(c)}" for c, cost in settings.cost]
        yield f"The cost of missing a class is {joined(costs)}, and otherwise 1."
    if form.learner.name == NBC:
        yield NBC_CAVEAT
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
    yield (
        "The answers apply only to cases like the training rows. This page doesn't say how well "
        "the model does: ask for its validation."
    )


def _field(place: int, field: Field) -> str:
    common = f'id="field-{place}" aria-describedby="hint-{place} remark-{place}"'
    hints = list(field.hints)
    if field.labels is None:
        keys = "decimal" if field.span and field.span[0] >= 0 else "text"  # a phone's has no minus
        control = f'<input {common} inputmode="{keys}" spellcheck="false">'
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


def _text(text: str) -> str:
    return escape(visible(text))


def _hash(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
