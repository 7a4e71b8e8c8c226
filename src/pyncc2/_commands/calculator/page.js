// Showing the readings and the answer, and following what the user does.
const MOST_NAMED = 3; // fields in a sentence
const MOST_PROSPECTS = 5;
let typing = null; // the field in which the user has typed, and not yet pressed Enter or moved on

function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children); // a string becomes text, and never markup
  return made;
}

const say = (id, ...parts) => element(id).replaceChildren(...parts);

function percent(p) {
  const text = p < 0.0005 ? "under 0.1%" : p > 0.9995 ? "over 99.9%" : `${(100 * p).toFixed(1)}%`;
  return Object.assign(make("data", text), { value: p });
}

const between = (low, high) => [percent(low), " to ", percent(high)];

function namesOf(fields) {
  const names = fields.map(({ name }) => name);
  if (names.length > MOST_NAMED + 1) names.splice(MOST_NAMED, Infinity, `${names.length - MOST_NAMED} more`);
  const last = names.pop();
  return names.length ? `${names.join(", ")} and ${last}` : last;
}

function fill(id, lines) {
  element(id).hidden = !lines.length;
  element(id).querySelector("tbody").replaceChildren(
    ...lines.map((cells) => make("tr", ...cells.map((cell) => make("td", ...[cell].flat())))));
}

function showReading({ value, remark = "", choices = [] }, j) {
  const isHeldBack = j === typing;
  input(j).setAttribute("aria-invalid", value === undefined && !isHeldBack);
  const buttons = choices.map(([label, act]) => Object.assign(make("button", label), {
    type: "button",
    onclick: () => {
      act();
      update();
      input(j).focus();
    },
  }));
  const [shown, parts] = [element(`remark-${j}`), isHeldBack ? [] : [remark, ...buttons]];
  // Replacing a button would take the focus from it.
  if (shown.textContent !== make("p", ...parts).textContent) shown.replaceChildren(...parts);
}

function showTerms(row, subject, rival) {
  const [scale] = tempered([POINTS], lacking(model.terms, row));
  const points = (term) => scale * (added(term, row)[subject] - added(term, row)[rival]);
  const named = ({ field }) => {
    const { name, unit } = model.fields[field];
    const typed = input(field).value.trim();
    const value = input(field).selectedOptions?.[0].text ?? (typed.endsWith(unit) ? typed : `${typed} ${unit}`);
    return `${name}: ${row[field] === null ? "empty" : value}`;
  };
  const terms = model.terms.filter(points).sort((a, b) => Math.abs(points(b)) - Math.abs(points(a)));
  // Seeing the value again with its unit may show a slip that no check can.
  if (terms.length) say("strongest", `The strongest value is ${terms[0].axes.map(named).join(" with ")}`);
  say("for", `${model.classes[subject]} against ${model.classes[rival]}`);
  fill("terms", terms.map((term) => {
    const bar = Object.assign(make("i"), { className: points(term) > 0 ? "up" : "down" });
    bar.style.width = `${50 * Math.abs(points(term) / points(terms[0]))}%`;
    const figure = `${points(term) > 0 ? "+" : "\u2212"}${Math.abs(points(term)).toFixed(1)}`;
    return [term.axes.map(named).join(" with "), Object.assign(make("data", figure), { value: points(term) }), bar];
  }));
}

// Names the gaps that give a probability its range, or returns "" if none does.
function gapsBehind(doubt) {
  const kinds = [doubt?.fromTraining && "gaps in the training data", doubt?.fromEmptyFields && "the empty fields"];
  return kinds.filter(Boolean).join(" and ");
}

// Gives a decision only if no empty field could change it. Otherwise says what to measure.
function showDecision(row, answer, subject, prospects, doubt) {
  const decide = (text, ...more) => say("decision", `Decision${model.rule}: `, make("b", text), ...more);
  const unknown = prospects.filter(({ gapIsValue }) => !gapIsValue);
  const [first, ...others] = unknown;
  if (first?.turns) {
    const also = others.filter(({ turns }) => turns);
    decide("none yet");
    say("empty", `Measure ${first.name} first: it could give `, ...between(first.low, first.high), ".",
      also.length ? ` ${namesOf(also)} could also change the decision.` : "");
    return;
  }
  const turnsIt = (reach) => reach?.possible.some((c) => c !== answer);
  const together = others.length ? reachOf(row, false) : null;
  if (turnsIt(together)) {
    decide("none yet");
    say("empty", `Measure ${first.name} first. Together, the empty fields (${namesOf(unknown)}) might give `,
      ...between(together.lower[subject], together.upper[subject]), ".");
    return;
  }
  // Where a gap is a value, measuring is itself evidence. So nobody is told to measure such a field.
  const unmeasured = prospects.filter(({ gapIsValue }) => gapIsValue);
  const ifMeasured = unmeasured.length ? reachOf(row, true) : null;
  const theyMatter = turnsIt(ifMeasured);
  const proviso = theyMatter ? `, if ${namesOf(unmeasured)} ${unmeasured.length > 1 ? "were" : "was"} not measured` : "";
  if (gapsBehind(doubt) && doubt.possible.length > 1) {
    decide(doubt.possible.map((c) => model.classes[c]).join(" or "),
      `${proviso}. It is left open by ${gapsBehind(doubt)}; if gaps are random, it is ${model.classes[answer]}.`);
  } else {
    decide(model.classes[answer], proviso);
  }
  if (theyMatter) {
    say("empty", `Fill in whatever was measured. The empty fields (${namesOf(prospects)}) might give `,
      ...between(ifMeasured.lower[subject], ifMeasured.upper[subject]), ".");
  } else if (prospects.length && !(doubt?.possible.length > 1)) {
    say("empty", `Empty: ${namesOf(prospects)}. Values in the training range would not change the decision.`);
  }
}

function showAnswer(row) {
  const scores = plus(evidenceOf(row), model.base);
  const [risks, answer] = [posteriors(scores), decision(scores)];
  const subject = model.positive ?? answer;
  const doubt = model.doubt && ranges(row, scores);
  const range = (c) => (gapsBehind(doubt) ? between(doubt.lower[c], doubt.upper[c]) : []);
  say("risk", `Probability of ${model.target} = ${model.classes[subject]}: `, make("b", percent(risks[subject])));
  const [low, , high] = range(subject);
  if (low?.textContent !== high?.textContent) {
    say("range", "Range: ", ...range(subject), `, ${model.isEstimate ? "by an estimate of" : "given"} what ${gapsBehind(doubt)} may hide`);
  }
  const prospects = prospectsOf(row, scores, subject);
  showDecision(row, answer, subject, prospects, doubt);

  const ranked = [...classes].sort((c, d) => risks[d] - risks[c]);
  if (classes.length > 2) fill("classes", ranked.map((c) => [model.classes[c], percent(risks[c]), range(c)]));
  showTerms(row, subject, ranked.find((c) => c !== subject));
  say("of", model.classes[subject]);
  fill("measurements", prospects.slice(0, MOST_PROSPECTS).map(({ name, turns, low, high }) =>
    [name, between(low, high), turns ? "yes" : "no"]));
}

function update() {
  const readings = model.fields.map(read);
  readings.forEach(showReading);
  for (const id of ["risk", "range", "decision", "empty", "strongest", "caution", "prompt"]) say(id);
  for (const id of ["classes", "terms", "measurements"]) fill(id, []);
  const marked = model.fields.filter((_, j) => j !== typing && readings[j].remark);
  const refused = model.fields.filter((_, j) => j !== typing && readings[j].value === undefined);
  if (refused.length) {
    say("caution", `No answer until you check ${namesOf(refused)}.`);
  } else if (readings[typing]?.remark) {
    say("prompt", `When you have typed ${model.fields[typing].name}, press Enter or move on.`);
  } else if (readings.every(({ value }) => value === null)) {
    say("prompt", "Fill in at least one field.");
  } else {
    showAnswer(readings.map(({ value }) => value));
    if (marked.length) say("caution", `Unlike most training rows: ${namesOf(marked)}. Check the value and its unit.`);
  }
}

function edited(j) {
  typing = input(j).tagName === "INPUT" ? j : null;
  confirmed.delete(j);
  update();
}

function finishTyping() {
  if (typing === null) return;
  typing = null;
  update();
}

function clear() {
  model.fields.forEach((_, j) => (input(j).value = ""));
  confirmed.clear();
  typing = null;
  update();
}

function showDate() {
  say("date", `Printed on ${new Date().toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" })}.`);
}

model.fields.forEach((_, j) => {
  input(j).addEventListener("input", () => edited(j));
  input(j).addEventListener("blur", finishTyping);
  input(j).addEventListener("keydown", (event) => event.key === "Enter" && finishTyping());
  // A phone's keypad has no < or >.
  for (const key of input(j).parentElement.querySelectorAll("button")) {
    key.addEventListener("click", () => {
      const [sign, typed] = [key.textContent, input(j).value.trim()];
      input(j).value = (typed.startsWith(sign) ? "" : sign) + typed.replace(/^[<>]/, "");
      input(j).focus();
      edited(j);
    });
  }
});
// Leaving a field can add a remark, which would move a button from under the pointer.
element("form").addEventListener("mousedown", (event) => event.target.tagName === "BUTTON" && event.preventDefault());
element("form").addEventListener("submit", (event) => event.preventDefault());
element("form").addEventListener("reset", () => {
  clear();
  input(0).focus();
});
// A browser may keep the values for Back or a reload. They could be another patient's.
addEventListener("pagehide", clear);
addEventListener("pageshow", clear);
addEventListener("beforeprint", () => {
  finishTyping();
  showDate();
});
showDate();
