"""Tables as plain lists, and seeded ones written in the many ways that people save them."""

import csv
import io
import random

import numpy as np

from pyncc2._data.formats.read import as_table
from pyncc2._data.table.roles import ReadRequest
from pyncc2._options.settings import ReadOptions

WORDS = [
    "sand",
    "peat moss",
    "it's",
    'a "b"',
    "50%",
    "a,b",
    "{x}",
    "é",
    "back\\slash",
    "None",
    "x;y",
]


def cells(table):
    """Return each column's declared labels and cells by its name, with None for a gap."""
    found = {}
    for attribute, values in (*table.features, table.target):
        if attribute.labels is None:
            found[attribute.name] = None, [None if np.isnan(v) else v for v in values.tolist()]
        else:
            found[attribute.name] = (
                list(attribute.labels),
                [None if v < 0 else attribute.labels[v] for v in values.tolist()],
            )
    return found


def read(path, **options):
    return as_table(path, ReadRequest(ReadOptions(**options)))


def random_table(seed, words=WORDS):
    """Return a table, as ``cells`` does, in which the sorted labels all occur."""
    rng, table = random.Random(seed), {}
    n_rows, n_columns = rng.randint(12, 30), rng.randint(2, 5)
    for j in range(n_columns):
        is_class = j == n_columns - 1
        labels = None
        if is_class or rng.random() < 0.5:
            labels = sorted(rng.sample(words, rng.randint(2, 3)), key=str.casefold)
            column = labels + rng.choices(labels, k=n_rows - len(labels))
        else:
            column = [
                0.25,
                *(round(rng.gauss(0, 900), rng.randint(0, 2)) for _ in range(n_rows - 1)),
            ]
        gaps = [] if is_class else rng.sample(range(4, n_rows), 2)
        name = f"{rng.choice(words)} {j}" if rng.random() < 0.5 else f"c{j}"
        table[name] = labels, [None if i in gaps else cell for i, cell in enumerate(column)]
    return table


def as_arff(table, rng):
    def token(text):
        if text.isalnum() and rng.random() < 0.6:
            return text
        mark = rng.choice("'\"")
        return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark

    def cell(value):
        if isinstance(value, str):
            return token(value)
        return "?" if value is None else rng.choice(["{!r}", "{:.4f}", "{:.9e}"]).format(value)

    def line(text):
        return rng.choice(["", "", " ", "\t"]) + text + rng.choice(["", "", " ", " % it's {", "\n"])

    gap, comma = rng.choice([" ", "\t", "  "]), rng.choice([",", ",", ", ", " ", "\t", " , "])
    lines = ["% @data", line(rng.choice(["@relation r", "@RELATION 'a b'"]))]
    for name, (labels, _) in table.items():
        kind = rng.choice(["numeric", "REAL", "integer [0, 9]"])
        kind = "{" + comma.join(map(token, labels)) + "}" if labels else kind
        lines.append(line(gap.join([rng.choice(["@attribute", "@ATTRIBUTE"]), token(name), kind])))
    lines.append(line("@data"))
    for row in zip(*(column for _, column in table.values()), strict=True):
        if rng.random() < 0.2:
            firsts = [labels[0] if labels else 0 for labels, _ in table.values()]
            given = [f"{j} {cell(v)}" for j, v in enumerate(row) if v != firsts[j]]
            lines.append(line("{" + ",".join(given) + "}"))
        else:
            lines.append(line(comma.join(map(cell, row))))
    return _saved("\n".join(lines), rng)


def as_csv(table, rng):
    delimiter = rng.choice(",;\t")
    mark, gap = rng.choice(".,"), rng.choice(["", "NA", "?", "#N/A", "NaN", "N/A"])
    pad, row_names = rng.choice(["", "", " "]), rng.random() < 0.3
    output = io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(output, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    width = len(table) + row_names
    if rng.random() < 0.3:
        writer.writerows([["Field study", *[""] * rng.choice([0, width - 1])], []])
    writer.writerow([""] * row_names + [name + pad for name in table])
    for i, row in enumerate(zip(*(column for _, column in table.values()), strict=True)):
        texts = [
            gap if v is None else v if isinstance(v, str) else repr(v).replace(".", mark)
            for v in row
        ]
        writer.writerow([str(i + 1)] * row_names + [pad + text + pad for text in texts])
        if rng.random() < 0.05:
            writer.writerow([""] * rng.choice([0, width]))
    return _saved(output.getvalue(), rng)


def _saved(text, rng):
    text = text.replace("\n", rng.choice(["\n", "\r\n", "\r"]))
    return text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def numbers_csv(x, y):
    """Return a plain CSV text of an array and its classes."""
    header = [*(f"x{j}" for j in range(x.shape[1])), "y"]
    rows = ([*map(repr, row), f"c{label}"] for row, label in zip(x.tolist(), y, strict=True))
    return "".join(",".join(row) + "\n" for row in [header, *rows])
