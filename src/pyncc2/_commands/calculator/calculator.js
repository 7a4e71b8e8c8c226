"use strict";
// A row holds a number, a label's place or null for each field. `model` is made by form.py, and
// the formulas are those of additive.py and gamma.py.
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
const zeros = classes.map(() => 0);

// ---- The model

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
  return values.map((value) => plus(now, evidence(row.map((x, k) => (k === j ? value : x)))));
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

function ranges(row, scores, evidence) {
  const plainScores = plus(evidence, model.doubt.plainBase);
  const factors = row.map((_, j) => logFactors(row, j, plainScores));
  const odds = byPair((c, d) => scores[c] - scores[d] + sum(factors.map((logs) => logs[c][d])));
  const rulesOut = (c, d) => odds[c][d] + model.logCost[c] - model.logCost[d] > TIE;
  return {
    lower: classes.map((c) => 1 / sum(classes.map((d) => Math.exp(-odds[c][d])))),
    upper: classes.map((c) => 1 / sum(classes.map((d) => Math.exp(odds[d][c])))),
    possible: classes.filter((d) => !classes.some((c) => rulesOut(c, d))),
  };
}

// ---- The form

// Tells whether a number, as typed, is outside the codebook's limits. With a side of -1 or 1 it
// stands for a value below or above that number, so <5 is outside a lower limit of 5.
function isImpossible({ limits }, x, side = 0) {
  if (limits === null || x === null) return false;
  const [low, high] = [limits.low ?? -Infinity, limits.high ?? Infinity];
  return x < low || x > high || (x === low && side < 0) || (x === high && side > 0);
}

// Returns a field's value, and what to say beside it. The value is undefined if it can't be read,
// or is not possible.
function read(field, j) {
  const typed = element(`field-${j}`).value.trim();
  if (typed === "") return [null, ""];
  const refused = [undefined, field.limits?.remark];
  if (field.unseen && isImpossible(field, field.limits?.numbers[+typed])) return refused;
  if (field.unseen) return [+typed, field.unseen.includes(+typed) ? "No training row had this." : ""];
  // As in a table, <5, >60 and 80+ lie just past their limit.
  const side = /^[<≤]/.test(typed) ? -1 : /^[>≥]|\d ?\+$/.test(typed) ? 1 : 0;
  const bare = typed.replace(/^[<>≤≥]=? ?| ?\+$/g, "");
  const text = bare.replace(field.inPercent ? /\s*%$/ : /$/, "").replace("\u2212", "-").replace(",", ".");
  const parts = /^([-+]?(?:\d+\.?\d*|\.\d+))(?:e([-+]?\d{1,3}))?$/i.exec(text);
  const number = (digits) => Number(`${digits}e${Number(parts[2] ?? 0) - (field.inPercent ? 2 : 0)}`);
  if (!parts || !Number.isFinite(number(parts[1]))) return [undefined, "Type a number, or leave this empty."];
  const isOutside = (x) => field.range !== null && (x < field.range[0] || x > field.range[1]);
  const past = (x) => x + side * 1e-6 * (Math.abs(x) || 1);
  const [value, mayBeThousands] = [past(number(parts[1])), /^[-+]?[1-9]\d{0,2}\.\d{3}$/.test(text)];
  if (isOutside(value) && mayBeThousands && !isOutside(number(text.replace(".", "")))) {
    return [undefined, `Type ${text.replace(".", "")}, or ${text}0 if you mean decimals.`];
  }
  if (isImpossible(field, Number(text), /^[<>](?!=)/.test(typed) ? side : 0)) return refused;
  if (!isOutside(value)) return [value, mayBeThousands && typed.includes(",") ? `Read as ${text}.` : ""];
  return [value, "Outside the training range: check the unit. The model can't vouch for this value."];
}

function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children); // a string becomes text, and never markup
  return made;
}

function percent(p) {
  const text = p < 0.0005 ? "under 0.1%" : p > 0.9995 ? "over 99.9%" : `${(100 * p).toFixed(1)}%`;
  return Object.assign(make("data", text), { value: p });
}

function fill(id, lines) {
  element(id).hidden = !lines.length;
  element(id).querySelector("tbody").replaceChildren(
    ...lines.map((cells) => make("tr", ...cells.map((cell) => make("td", ...[cell].flat())))));
}

function showTerms(row, subject, rival) {
  const [scale] = tempered([POINTS], lacking(model.terms, row));
  const points = (term) => scale * (added(term, row)[subject] - added(term, row)[rival]);
  const named = ({ field }) => {
    const input = element(`field-${field}`);
    const value = row[field] === null ? "empty" : (input.selectedOptions?.[0].text ?? input.value.trim());
    return `${model.fields[field].name}: ${value}`;
  };
  const terms = model.terms.filter(points).sort((a, b) => Math.abs(points(b)) - Math.abs(points(a)));
  element("for").textContent = `${model.classes[subject]} against ${model.classes[rival]}`;
  fill("terms", terms.map((term) => {
    const bar = Object.assign(make("i"), { className: points(term) > 0 ? "up" : "down" });
    bar.style.width = `${50 * Math.abs(points(term) / points(terms[0]))}%`;
    const figure = `${points(term) > 0 ? "+" : "\u2212"}${Math.abs(points(term)).toFixed(1)}`;
    return [term.axes.map(named).join(" with "), Object.assign(make("data", figure), { value: points(term) }), bar];
  }));
}

function showMeasurements(row, scores, subject) {
  const prospects = model.fields.flatMap(({ name, trials }, j) => {
    if (row[j] !== null || !trials.length) return [];
    const tried = changes(row, j, trials).map((change) => plus(scores, change));
    const risks = tried.map((filled) => posteriors(filled)[subject]).sort((a, b) => a - b);
    const turns = tried.some((filled) => decision(filled) !== decision(scores));
    return [{ name, turns, low: risks[0], high: risks[risks.length - 1] }];
  });
  prospects.sort((a, b) => b.turns - a.turns || b.high - b.low - (a.high - a.low));
  element("of").textContent = model.classes[subject];
  fill("measurements", prospects.slice(0, 5).map(({ name, turns, low, high }) =>
    [name, [percent(low), " to ", percent(high)], turns ? "yes" : "no"]));
}

function update() {
  const readings = model.fields.map(read);
  readings.forEach(([value, remark], j) => {
    element(`remark-${j}`).textContent = remark;
    element(`field-${j}`).setAttribute("aria-invalid", value === undefined);
  });
  const row = readings.map(([value]) => value);
  const say = (id, ...parts) => element(id).replaceChildren(...parts);
  const marked = (test) => model.fields.filter((_, j) => test(...readings[j])).map((f) => f.name).join(", ");
  for (const id of ["risk", "range", "decision"]) say(id);
  for (const id of ["classes", "terms", "measurements"]) fill(id, []);
  if (row.includes(undefined)) return say("caution", `Correct ${marked((value) => value === undefined)} to see the risk.`);
  if (row.every((value) => value === null)) return say("caution", "Fill in at least one field.");
  const unfamiliar = marked((_, remark) => remark && !remark.startsWith("Read as"));
  say("caution", unfamiliar && `Unlike the training rows: ${unfamiliar}.`);

  const evidence = evidenceOf(row);
  const scores = plus(evidence, model.base);
  const [risks, answer] = [posteriors(scores), decision(scores)];
  const { lower, upper, possible } = model.doubt ? ranges(row, scores, evidence) : {};
  const isOpen = model.doubt && classes.some((c) => upper[c] - lower[c] > 1e-12);
  const range = (c) => (isOpen ? [percent(lower[c]), " to ", percent(upper[c])] : []);
  const subject = model.positive ?? answer;
  say("risk", `Probability of ${model.target} = ${model.classes[subject]}: `, make("b", percent(risks[subject])));
  if (isOpen) say("range", ...range(subject), `, ${model.isEstimate ? "by an estimate of" : "given"} what gaps may hide`);
  const open = isOpen && possible.length > 1 ? possible.map((c) => model.classes[c]).join(" or ") : "";
  say("decision", `Decision${model.rule}: `, make("b", open || model.classes[answer]),
    open && `. The gaps leave it open; if they are random, it is ${model.classes[answer]}.`);

  const ranked = [...classes].sort((c, d) => risks[d] - risks[c]);
  if (classes.length > 2) fill("classes", ranked.map((c) => [model.classes[c], percent(risks[c]), range(c)]));
  showTerms(row, subject, ranked.find((c) => c !== subject));
  showMeasurements(row, scores, subject);
}

element("form").addEventListener("input", update);
element("form").addEventListener("submit", (event) => event.preventDefault());
element("form").addEventListener("reset", () => setTimeout(update));
addEventListener("pageshow", update);
