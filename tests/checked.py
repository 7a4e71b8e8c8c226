"""Invented tables for the tests of the checks, and ways to read them."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from pyncc2 import DataError
from pyncc2._data.formats.read import as_table
from pyncc2._data.table.roles import ReadRequest
from pyncc2._options.option import checked
from pyncc2._options.settings import ReadOptions

N = 120


def study(n=N, seed=0, **first):
    """Return an ordinary table, with some more columns in front."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.4
    usual = {
        "age": rng.integers(20, 90, n),
        "marker": (rng.normal(5, 1, n) + ill).round(2),
        "ward": rng.choice(["east", "west", "south"], n),
        "outcome": np.where(ill, "ill", "well"),
    }
    given = {name: np.resize(np.array(cells, object), n) for name, cells in first.items()}
    return pd.DataFrame(given | usual)


def read(frame, **options):
    return as_table(frame, ReadRequest(checked(ReadOptions, options)))


def column(table, name="x"):
    (found,) = (c for c in table.features if c.attribute.name == name)
    labels = found.attribute.labels
    return [labels[code] for code in found.values] if labels else found.values.tolist()


def questions(frame, **options):
    with pytest.raises(DataError) as stop:
        read(frame, **options)
    return str(stop.value)


def answers(question):
    """Return the arguments of each answer that a question offers."""
    return list(map(shlex.split, re.findall(r"(?:Pass|, or) (--.*?) (?:if|to) ", question)))


def visits(ids, shuffle=False):
    rng = np.random.default_rng(1)
    people = study(40).assign(sex=rng.choice(["f", "m"], 40))
    rows = people.iloc[np.arange(N) // 3].assign(marker=rng.normal(5, 1, N).round(2))
    rows.insert(0, "x", np.array(ids, object).repeat(3))
    rows = rows[[*rows.columns.drop("outcome"), "outcome"]]
    return rows.sample(frac=1, random_state=0) if shuffle else rows


def copied(frame, times=4):
    return pd.concat([frame, *[frame[frame.outcome == "ill"]] * times]).sample(
        frac=1, random_state=0
    )


AMOUNTS = np.arange(1, 21) / 4


def arff(rows):
    types = {
        name: "numeric" if cells.dtype.kind in "if" else "{" + ",".join(cells.unique()) + "}"
        for name, cells in rows.infer_objects().items()
    }
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in types.items())
    return f"@relation r\n{header}@data\n{rows.to_csv(index=False, header=False)}"


def alike_visits(n_patients=40, n_visits=4):
    """Return rows in which a patient's visits are alike, and each row's patient and visit."""
    rng, patient = np.random.default_rng(0), np.arange(n_patients).repeat(n_visits)
    levels = rng.normal(size=(n_patients, 3))[patient] + rng.normal(0, 0.1, (len(patient), 3))
    rows = pd.DataFrame(levels.round(3), columns=[*"abc"])
    rows["outcome"] = rng.choice(["ill", "well"], n_patients)[patient]
    return rows, patient, np.arange(len(patient)) % n_visits


def symptoms(n, width, seed=0):
    rng = np.random.default_rng(seed)
    frailty = rng.normal(0, 1, (n, 1))
    signs = np.where(frailty + rng.normal(0, 1, (n, width)) > 0.7, "yes", "no")
    ill = frailty[:, 0] + rng.normal(0, 1, n) > 0.5
    return pd.DataFrame(signs).add_prefix("s").assign(outcome=np.where(ill, "ill", "well"))
