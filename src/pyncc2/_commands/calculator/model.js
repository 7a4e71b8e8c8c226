"use strict";
// The model's arithmetic. A row holds a number, a label's place or null for each field.
// `model` is made by form.py, and the formulas are those of additive.py and gamma.py.
const element = (id) => document.getElementById(id);
const model = JSON.parse(element("model").textContent);
const classes = model.classes.map((_, c) => c);
const [TIE, TINY, FARTHEST, POINTS] = [1e-9, 1e-300, 1e30, 10 / Math.LN2];

const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);
const plus = (a, b) => a.map((x, c) => x + b[c]);
const shares = (numbers, whole = sum(numbers)) => numbers.map((x) => x / whole);
const posteriors = (scores) => shares(scores.map((x) => Math.exp(x - Math.max(...scores))));
const byPair = (figure) => classes.map((c) => classes.map((d) => (c === d ? 0 : figure(c, d))));
const least = (numbers, most) => numbers.reduce((a, b) => Math.min(a, b), most);
const withValue = (row, j, value) => row.map((x, k) => (k === j ? value : x));
const zeros = classes.map(() => 0);

function bandOf(bands, value) {
  if (bands.cuts === null) return value;
  return bands.cuts.filter((cut) => (bands.cutFallsBelow ? cut < value : cut <= value)).length;
}

const lacks = (row, term) => term.axes.some((axis) => row[axis.field] === null && !axis.gapIsValue);

function added(term, row) {
  if (lacks(row, term)) return zeros;
  let entry = term.table;
  for (const axis of term.axes) {
    entry = entry[row[axis.field] === null ? entry.length - 1 : bandOf(axis, row[axis.field])];
  }
  const value = row[term.axes[0].field];
  if (term.slope === null || value === null) return entry;
  const { centre, unit } = term.slope;
  const half = unit > 1 ? 0.5 : 1; // so that a difference of huge numbers doesn't overflow
  const units = Math.max(-FARTHEST, Math.min(FARTHEST, (value * half - centre * half) / (unit * half)));
  return entry.map((x, c) => x + units * term.slope.perUnit[c]);
}

const total = (terms, row) => terms.reduce((scores, term) => plus(scores, added(term, row)), zeros);
const lacking = (terms, row) => sum(terms.map((term) => (lacks(row, term) ? term.tempering : 0)));
const tempered = (scores, lacked) => scores.map((x) => x / Math.sqrt(1 + lacked));
const evidenceOf = (row) => tempered(total(model.terms, row), lacking(model.terms, row));

// What each of these values would change in the log scores, if field j had it.
function changes(row, j, values) {
  const hasField = (term) => term.axes.some((axis) => axis.field === j);
  const [own, others] = [model.terms.filter(hasField), model.terms.filter((term) => !hasField(term))];
  const [rest, restLacking] = [total(others, row), lacking(others, row)];
  const evidence = (filled) => tempered(plus(rest, total(own, filled)), restLacking + lacking(own, filled));
  const now = evidence(row).map((x) => -x);
  return values.map((value) => plus(now, evidence(withValue(row, j, value))));
}

function decision(scores) {
  const weighed = plus(scores, model.logCost);
  return weighed.findIndex((x) => x >= Math.max(...weighed) - TIE);
}

// ---- Gaps in doubt

const worstChange = (all) => byPair((c, d) => least(all.map((change) => change[c] - change[d]), 0));

// The chances q of class c are taken at their least and those of d at their most, given the
// classes' shares f of training gaps.
function ownGapFactor(q, f, c, d) {
  const u = Math.max(model.doubt.inverseGamma, TINY);
  const qc = q[c].map((p) => p * (1 - f[c] + (f[c] * u) / (u * p + (1 - p))));
  const qd = q[d].map((p) => p * (1 - f[d] + f[d] / (p + u * (1 - p))));
  const ratio = (v) => qc[v] / Math.max(qd[v], TINY);
  let [inC, inD, factor] = [0, 0, 1];
  for (const v of qc.map((_, v) => v).sort((v, w) => ratio(v) - ratio(w))) {
    [inC, inD] = [inC + qc[v], inD + qd[v]];
    factor = Math.min(factor, (u + (1 - u) * inC) / (u + (1 - u) * inD));
  }
  return Math.max(factor, u);
}

// ln F(c, d) for field j.
function logFactors(row, j, plainScores) {
  const { training, testing } = model.doubt.fields[j];
  if (row[j] !== null) {
    const band = training && bandOf(training, row[j]);
    return byPair((c, d) => (training ? training.logLow[band][c] - training.logHigh[band][d] : 0));
  }
  if (!testing || testing.fixed) return byPair((c, d) => (testing ? testing.fixed[c][d] : 0));
  const tried = changes(row, j, testing.values);
  const filled = testing.shares.map((_, v) => posteriors(plus(plainScores, tried[v])));
  const q = classes.map((c) => shares(filled.map((p, v) => testing.shares[v] * Math.max(p[c], TINY))));
  const byValue = (c, d) => ownGapFactor(q, testing.gapShares, c, d);
  const factors = byPair((c, d) => Math.log(Math.min(byValue(c, d), testing.byClass[c][d])));
  if (model.doubt.inverseGamma > 0) return factors;
  // With no limit the range also holds every single value, and a term that joins two gaps its worst.
  const floors = [worstChange(tried)];
  for (const { axes, table } of model.terms) {
    const gaps = axes.filter(({ field }) => row[field] === null && model.doubt.fields[field].testing);
    if (gaps.length > 1 && gaps[0].field === j) floors.push(worstChange(table.flat(axes.length - 1)));
  }
  return byPair((c, d) => Math.min(factors[c][d], sum(floors.map((floor) => floor[c][d]))));
}

// Given the least log odds of each class against each other, returns the limits of the classes'
// probabilities, and the classes that could be the decision.
function limitsOf(odds) {
  const rulesOut = (c, d) => odds[c][d] + model.logCost[c] - model.logCost[d] > TIE;
  return {
    lower: classes.map((c) => 1 / sum(classes.map((d) => Math.exp(-odds[c][d])))),
    upper: classes.map((c) => 1 / sum(classes.map((d) => Math.exp(odds[d][c])))),
    possible: classes.filter((d) => !classes.some((c) => rulesOut(c, d))),
  };
}

// Returns those limits for the gaps in doubt, and which kinds of gap have a part in them.
function ranges(row, scores) {
  const plainScores = plus(evidenceOf(row), model.doubt.plainBase);
  const factors = row.map((_, j) => logFactors(row, j, plainScores));
  const moving = row.filter((_, j) => factors[j].flat().some((x) => Math.abs(x) > 1e-12));
  return {
    ...limitsOf(byPair((c, d) => scores[c] - scores[d] + sum(factors.map((logs) => logs[c][d])))),
    fromTraining: moving.some((value) => value !== null),
    fromEmptyFields: moving.includes(null),
  };
}

// ---- What the empty fields could give

// Returns, for each empty field that the model uses, where it alone could take the probability.
function prospectsOf(row, scores, subject) {
  const prospects = model.fields.flatMap(({ name, trials, gapIsValue }, j) => {
    if (row[j] !== null || !trials.length) return [];
    const tried = changes(row, j, trials).map((change) => plus(scores, change));
    const risks = tried.map((filled) => posteriors(filled)[subject]).sort((a, b) => a - b);
    const turns = tried.some((filled) => decision(filled) !== decision(scores));
    return [{ name, gapIsValue, turns, low: risks[0], high: risks[risks.length - 1] }];
  });
  return prospects.sort((a, b) => b.turns - a.turns || b.high - b.low - (a.high - a.low));
}

// Returns limits that hold whichever of the empty fields are filled, and however. Each term is
// taken at its own extreme, so they can be too wide. Gaps that are values are filled only if asked.
function reachOf(row, fillsValuedGaps) {
  const fill = (rows, { field, gapIsValue }) => {
    if (row[field] !== null || (gapIsValue && !fillsValuedGaps)) return rows;
    return rows.flatMap((each) => [null, ...model.fields[field].trials].map((value) => withValue(each, field, value)));
  };
  const entries = model.terms.map((term) => term.axes.reduce(fill, [row]).map((each) => added(term, each)));
  return limitsOf(byPair((c, d) => {
    const lead = sum(entries.map((all) => least(all.map((entry) => entry[c] - entry[d]), Infinity)));
    return model.base[c] - model.base[d] + Math.min(lead, ...tempered([lead], lacking(model.terms, row)));
  }));
}
