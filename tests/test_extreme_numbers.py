"""Numbers at the ends of what a float can hold give the answers of ordinary ones."""

import numpy as np
import pandas as pd
import pytest
from studies import saved

import pyncc2

OTHERS = ["evidence", "logistic", "gaussian", "kernel", "npc", "fnpc+nn"]


def table(scale=1.0, seed=0):
    """Its marker is a multiple of 1/64 within (-2, 2), which a power of two scales exactly."""
    rng = np.random.default_rng(seed)
    ill = np.arange(60) % 2
    marker = (64 * rng.normal(1.5 * ill - 0.75, 0.8)).round().clip(-127, 127) / 64
    marker[10::11] = np.nan
    other = rng.normal(ill).round(2)
    return pd.DataFrame({"x": marker * scale, "z": other, "y": np.array(["no", "yes"])[ill]})


@pytest.mark.parametrize("power", [-1060, 1023])
def test_the_scale_of_a_feature_changes_no_answer(power):
    plain, scaled = (
        pyncc2.test(table(scale), table(scale, 1), classifiers=OTHERS).predictions
        for scale in (1, 2.0**power)
    )
    for name in ("nbc", *OTHERS):
        assert scaled[name].scores == pytest.approx(plain[name].scores, abs=0.01), name


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x * 2.0**-1060,
        lambda x: x * 2.0**1023,
        lambda x: x.mask(x.index == 3, 1.7e308).mask(x.index == 4, -1.7e308),
    ],
    ids=["tiny", "huge", "two huge"],
)
@pytest.mark.parametrize(
    "line",
    [
        "cv t.csv --runs 1 --folds 3 --gamma 2 --classifier gaussian --classifier evidence --json",
        "cv t.csv --runs 1 --folds 3 --score x",
        "describe t.csv --classifier logistic --classifier evidence --json",
        "explain t.csv t.csv --row 4 --resamples 40 --classifier logistic",
        "calculator t.csv -o c.html --classifier logistic",
    ],
)
def test_no_command_overflows(change, line, cli):
    saved(table().assign(x=lambda rows: change(rows.x)), "t.csv")
    printed = cli(f"{line} --keep x")
    assert printed.out
    assert not {"nan", "inf", "-inf"} & set(printed.out.split())
