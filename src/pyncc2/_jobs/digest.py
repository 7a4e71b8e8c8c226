"""The fingerprint by which a model knows a batch of rows again."""

from collections.abc import Iterator

import numpy as np

from pyncc2._arrays import is_missing
from pyncc2._models.sample import Sample
from pyncc2._table.labels import are_distinct, label_key
from pyncc2._table.table import Schema


def digest_of(sample: Sample, schema: Schema) -> str:
    """Fingerprint the rows, whatever their order, their file's format or their labels' order."""
    import hashlib

    cells = np.empty((len(sample.labels), len(sample.columns) + 1), "<u8")
    attributes = (*schema.features, schema.target)
    for j, column in enumerate((*sample.columns, sample.labels)):
        labels = attributes[j].labels
        if labels is None:  # one pattern of bits for all gaps, and one for both zeros
            cells[:, j] = np.nan_to_num(column + 0.0, nan=np.inf).view(np.uint64)
        else:
            keys = map(label_key, labels) if are_distinct(labels) else labels
            marks = (hashlib.sha256(key.encode(errors="replace")).digest()[:8] for key in keys)
            cells[:, j] = np.frombuffer(b"".join(marks) + bytes(8), "<u8")[column]
    rows = np.sort(cells.view(f"S{cells.itemsize * cells.shape[1]}"), axis=0)
    return hashlib.sha256(rows.tobytes()).hexdigest()


def earlier_digests(sample: Sample, schema: Schema) -> Iterator[str]:
    """Yield each digest under which a model may have stored these rows, with today's first.

    A column that was empty at first joins the model's features later, as the last one. Rows that
    the model had before then were fingerprinted without it.
    """
    yield digest_of(sample, schema)
    while sample.columns and is_missing(sample.columns[-1]).all():
        sample = sample._replace(columns=sample.columns[:-1])
        schema = schema._replace(features=schema.features[:-1])
        yield digest_of(sample, schema)
