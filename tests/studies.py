"""Seeded tables of invented patients."""

import numpy as np
import pandas as pd


def patients(n=240, seed=0, classes=("no", "yes"), shares=(0.7, 0.3)):
    rng = np.random.default_rng(seed)
    y = rng.choice(len(classes), n, p=shares)
    frame = pd.DataFrame(
        {
            "marker": rng.normal(1.3 * y).round(2),
            "echo": rng.normal(0.8 * y).round(2),
            "sign": np.where(rng.random(n) < 0.25 + 0.3 * y / y.max(), "present", "absent"),
            "outcome": np.array(classes)[y],
        }
    )
    frame.loc[rng.random(n) < 0.1 + 0.3 * (y == 0), "echo"] = np.nan
    frame.loc[rng.random(n) < 0.1, "sign"] = None
    return frame


def visits(n_patients=60, seed=0):
    """Each patient's marker is a fingerprint, and says nothing about other patients."""
    rng = np.random.default_rng(seed)
    patient = np.repeat(np.arange(n_patients), rng.integers(4, 12, n_patients))
    outcome = np.array(["no", "yes"])[rng.integers(2, size=n_patients)]
    marker = rng.permutation(n_patients)[patient] + rng.random(len(patient)).round(2) / 2
    return pd.DataFrame({"patient": patient, "marker": marker, "outcome": outcome[patient]})


def saved(frame, name):
    frame.to_csv(name, index=False)
    return name
