"""Every kind of sentence is checked by doing what it says to the files, and predicting afresh."""

import math
import re
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

import pyncc2

FEATURES, VALUES = ["f", "g", "h"], ["u", "v", "w"]


@dataclass
class World:
    folder: object
    classes: list
    rows: list
    row: dict
    options: dict = field(default_factory=dict)

    def files(self):
        header = "".join(f"@attribute {name} {{u,v,w}}\n" for name in self.row)
        header += f"@attribute class {{{','.join(self.classes)}}}\n@data\n"
        for name, rows in (("t.arff", self.rows), ("n.arff", [self.row | {"class": "?"}])):
            lines = (",".join(row[key] for key in [*self.row, "class"]) for row in rows)
            (self.folder / name).write_text(header + "\n".join(lines))
        return self.folder / "t.arff", self.folder / "n.arff"

    def answer(self):
        sets = pyncc2.predict(*self.files(), **self.options).predictions["ncc2"].sets
        return [label for label, member in zip(self.classes, sets[0], strict=True) if member]

    def given(self, **options):
        return replace(self, options=self.options | options)

    def with_row(self, **values):
        return replace(self, row=self.row | values)

    def without(self, names):
        lists = {
            k: [n for n in v if n not in names] for k, v in self.options.items() if type(v) is list
        }
        return replace(self, row={k: v for k, v in self.row.items() if k not in names}).given(
            **lists
        )

    def without_empty_classes(self):
        kept = [label for label in self.classes if self.count(label)]
        return replace(self, classes=kept)

    def scaled(self, factor):
        """Many times the rows is the same as a prior that is as many times weaker."""
        if factor <= 10:
            return replace(self, rows=self.rows * factor)
        return self.given(s=self.options["s"] / factor)

    def count(self, label, **values):
        wanted = (values | {"class": label}).items()
        return sum(wanted <= row.items() for row in self.rows)

    def observed(self, label, name):
        is_value = name in self.options["gap_as_value"] and any(r[name] == "?" for r in self.rows)
        return self.count(label) - (0 if is_value else self.count(label, **{name: "?"}))


def random_world(seed, folder):
    rng = np.random.default_rng(seed)
    classes = ["a", "b", "c", "z"][: rng.integers(2, 5)]
    rows, gaps = [], rng.choice([0, 0.1, 0.3])
    for label in classes[:3]:
        chances = {name: rng.dirichlet([1.5] * 3) for name in FEATURES}
        for _ in range(rng.choice([2, 8, 30])):
            row = {name: str(rng.choice(VALUES, p=chances[name])) for name in FEATURES}
            rows.append(
                {k: "?" if rng.random() < gaps else v for k, v in row.items()} | {"class": label}
            )
    if seed % 25 == 0:
        classes, rows = ["a", "b"], [row | {"class": label} for row in rows for label in "ab"]
    gap_valued = ["h"] if seed % 4 == 0 else []
    free = [name for name in FEATURES if name not in gap_valued]
    options = {
        "s": float(rng.choice([1, 3])),
        "epsilon": float(rng.choice([0, 0, 0.3])),
        "gap_as_value": gap_valued,
        "non_mar_training": [name for name in free if rng.random() < 0.3],
        "non_mar_testing": [name for name in free if rng.random() < 0.3],
        "cost": {"b": 3} if seed % 3 == 1 else None,
        "prevalence": {"a": 0.3} if seed % 5 == 1 else None,
    }
    options |= {"classifiers": "nbc", "as_is": True}
    if seed % 4 == 2:
        options |= {"gamma": 3.0, "non_mar_training": free, "non_mar_testing": free}
    row = {name: str(rng.choice([*VALUES, "?"])) for name in FEATURES}
    return World(folder, classes, rows, row, options)


def items(text):
    return re.split(", | or | and ", text)


def number(text):
    return float(text.replace(",", ""))


def is_percent(text, chance):
    if text[0] in "ou":
        return chance > 0.999 if text.startswith("over") else chance < 0.001
    return abs(float(text[:-1]) / 100 - chance) <= 0.00051


def checks(world, posterior):
    """Return a test for each pattern of sentence. It takes the pattern's groups."""
    options, answer = world.options, world.answer()
    cost = dict.fromkeys(world.classes, 1) | (options["cost"] or {})
    weighed = {label: cost[label] * chance for label, chance in posterior.items()}
    gaps = [name for name, value in world.row.items() if value == "?"]

    def settles(name):
        return any(len(world.with_row(**{name: value}).answer()) == 1 for value in VALUES)

    def is_single_with(free):
        fixed = options["epsilon"] * options["s"]
        return len(world.given(s=fixed + free, epsilon=fixed / (fixed + free)).answer()) == 1

    def code(value):
        return "?" if value == "(missing)" else value

    def zero(details, result):
        found = re.findall(r"no training row of (.+?) has (\w) = (\(missing\)|\w)", details)
        for labels, name, value in found:
            assert world.row[name] == code(value)
            assert not any(world.count(label, **{name: code(value)}) for label in items(labels))
        return world.without([name for _, name, _ in found]).answer() == items(result)

    def combination(changes, left_out, result):
        changed = world.without(items(left_out or "")).scaled(10**6)
        if "all gaps random" in changes:
            changed = changed.given(non_mar_training=[], non_mar_testing=[], gamma=None)
        if "no class that lacks" in changes:
            changed = changed.without_empty_classes()
        return changed.answer() == items(result)

    def at_random(stage, names, result):
        kept = [name for name in options[stage] if name not in items(names)]
        return world.given(**{stage: kept}).answer() == items(result)

    def measuring(name, outcomes):
        pairs = [re.split(" gives | leaves ", outcome) for outcome in outcomes.split("; ")]
        tried = [[value, world.with_row(**{name: value}).answer()] for value in VALUES]
        return name in gaps and settles(name) and [[v, items(a)] for v, a in pairs] == tried

    def chances_with(changed):
        found = pyncc2.predict(*changed.files(), **changed.options).predictions["nbc"].scores[0]
        return dict(zip(world.classes, found, strict=True))

    def base(label, chance, rival, odds):
        start = chances_with(world.without(FEATURES))
        is_close = math.isclose(number(odds), start[label] / start[rival], rel_tol=0.006)
        return is_close and is_percent(chance, start[label])

    def weight(name, value, times, more, less):
        before = chances_with(world.without([name]))
        ratio = posterior[more] / posterior[less] / (before[more] / before[less])
        return world.row[name] == code(value) and ratio > 1 and abs(number(times) - ratio) < 0.051

    def common(name, value, times, more, less):
        high, low = (
            world.count(c, **{name: code(value)}) / world.observed(c, name) for c in (more, less)
        )
        return high > low > 0 and weight(name, value, times, more, less)

    def smoothed(name, value, times, more, less, *counts):
        seen = [
            (world.count(c, **{name: code(value)}), world.observed(c, name)) for c in (more, less)
        ]
        return [*seen[0], *seen[1]] == [*map(int, counts)] and weight(
            name, value, times, more, less
        )

    def together(factors, odds, label, chance):
        product = math.prod(number(factor.split()[0]) for factor in factors.split(" x "))
        ratios = [posterior[label] / other for other in posterior.values() if other]
        is_a_ratio = any(math.isclose(number(odds), ratio, rel_tol=0.006) for ratio in ratios)
        is_product = math.isclose(product, number(odds), rel_tol=0.02)
        return is_a_ratio and is_product and is_percent(chance, posterior[label])

    nbc = next(c for c in world.classes if weighed[c] >= max(weighed.values()) * (1 - 1e-9))
    in_training = {name for row in world.rows for name in FEATURES if row[name] == "?"}
    doubted = [{*options[stage], *options["gap_as_value"]} for stage in STAGES]
    if options.get("gamma") and not any(options[stage] for stage in STAGES):
        doubted = [set(FEATURES)] * 2
    takes_a_gap_as_random = bool(in_training - doubted[0] or set(gaps) - doubted[1])
    would_be = r", the answer would be (.+)\."
    return {
        r"The answer is (\w): it (is the likeliest|has the lowest expected cost) under (.*)": (
            lambda label, merit, scope: (
                [label] == answer
                and ("cost" in merit) == bool(options["cost"])
                and ("gaps are random" in scope) == takes_a_gap_as_random
            )
        ),
        r"The answer is (.+): the data can't .*": lambda labels: items(labels) == answer,
        r"Naive Bayes says (\w).*, with probability (.+?%)\.": (
            lambda label, chance: label == nbc and is_percent(chance, posterior[nbc])
        ),
        r"Naive Bayes's class is outside the answer .*": lambda: nbc not in answer,
        r"Robustness 0: .*": lambda: not is_single_with(1e-7),
        r"Robustness ([\d.,]+): the answer is one class .* allows for (.+)\.": lambda most, free: (
            is_single_with(number(most))
            and not is_single_with(number(most) * 1.011)
            and (len(answer) == 1) == (number(most) >= number(free))
        ),
        r"Robustness (.+) or more: .*": lambda most: is_single_with(number(most)),
        rf"Why: the training data has no row of (\w), .*{would_be}": lambda label, result: (
            not world.count(label) and world.without_empty_classes().answer() == items(result)
        ),
        rf"Why: this row lacks (.+?), which .*{would_be}": lambda names, result: (
            set(items(names)) <= set(gaps) and at_random("non_mar_testing", names, result)
        ),
        rf"Why: some training rows lack (.+?), which .*{would_be}": lambda names, result: (
            all(any(row[name] == "?" for row in world.rows) for name in items(names))
            and at_random("non_mar_training", names, result)
        ),
        rf"Why: a count is zero: (.+)\. With that left out{would_be}": zero,
        rf"Why: there is too little data. With (.+) times .*{would_be}": lambda factor, result: (
            world.scaled(int(number(factor))).answer() == items(result)
        ),
        rf"Why: [\w ]+\. With 1,000,000 times (.+?)(?: \((.+)\))?{would_be}": combination,
        r"Why: .*supports these classes equally .*": lambda: (
            np.ptp([weighed[c] for c in answer]) < 1e-9
        ),
        r"No cause was found: .*": lambda: len(world.scaled(1000).answer()) >= len(answer),
        r"Measuring (\w) could settle it: (.+)\.": measuring,
        r"No single missing measurement .*": lambda: gaps and not any(map(settles, gaps)),
        r"Base rate: .* gives (\w) (.+%), so the odds of \w to (\w) start at (.+)\.": base,
        r"\w+: (\w) = (.+) is an estimated (.+) times as common in (\w) as in (\w)\.": common,
        r"\w+: (\w) = (.+) counts (.+) to 1 for (\w) over (\w)\. .* in (\d+) of (\d+) rows? of \w, "
        r"and in (\d+) of (\d+) of \w\.": smoothed,
        r"Together: the odds are (.+) = (.+), which is (.+%) for (\w)\.": (
            lambda factors, odds, chance, label: together(factors, odds, label, chance)
        ),
        r"Together: the odds are (.+) = (.+)\. The two .* so (\w) has (.+%)\.": together,
        r"No observed feature changes those odds\.": lambda: any(
            math.isclose(posterior[c] / posterior[d], start[c] / start[d])
            for start in [chances_with(world.without(FEATURES))]
            for c in [*answer, nbc]
            for d in world.classes
            if c != d and start[d]
        ),
        r"At these costs, (\w) is a better answer than (\w) at odds above (.+)\.": (
            lambda c, d, odds: math.isclose(number(odds), cost[d] / cost[c], rel_tol=0.006)
        ),
    }


STAGES = ("non_mar_training", "non_mar_testing")
OF_TIPPING = ("This ", "It doesn't weigh", "The gaps of", "Allowing for", "Caution")
"""See test_explain_gaps.py and test_gamma_bounds.py."""


def check(world):
    """Check each sentence of a row's explanation, and yield its pattern."""
    (found,) = pyncc2.explain(*world.files(), resamples=0, **world.options)
    scores = pyncc2.predict(*world.files(), **world.options).predictions["nbc"].scores[0]
    tests = checks(world, dict(zip(world.classes, scores, strict=True)))
    for sentence in found.sentences:
        if bounds := re.fullmatch(r"NCC2's .*bounds for (\w) are (.+%) and (.+%)\. .*", sentence):
            assert is_percent(bounds[2], found.lower[bounds[1]])
            assert is_percent(bounds[3], found.upper[bounds[1]])
            continue
        if sentence.startswith(OF_TIPPING):
            continue
        if outside := re.fullmatch("Naive Bayes's probability of (.+) is outside .*", sentence):
            for c in items(outside[1]):
                assert not found.lower[c] <= found.posterior[c] <= found.upper[c]
            continue
        (pattern,) = (text for text in tests if re.fullmatch(text, sentence))
        assert tests[pattern](*re.fullmatch(pattern, sentence).groups()), (sentence, world)
        yield pattern, tests.keys()

    logs = [math.log(seen.ratio) for seen in found.evidence]
    odds = found.posterior[found.odds.label] / found.posterior[found.odds.rival]
    assert found.odds.log_base + sum(logs) == pytest.approx(math.log(odds), abs=1e-12)


def test_every_kind_of_sentence_is_met_and_true(tmp_path):
    worlds = [random_world(seed, tmp_path) for seed in (*range(30), 47, 472)]
    blank = worlds[1].with_row(**dict.fromkeys(FEATURES, "?")).given(non_mar_testing=[])
    met = [pair for world in (*worlds, blank) for pair in check(world)]
    assert {pattern for pattern, _ in met} == met[0][1]
