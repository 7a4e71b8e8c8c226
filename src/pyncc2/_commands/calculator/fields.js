// Reading what is typed. A reading has a `value`, which is null for an empty field and undefined
// if it may not be used yet. It may also have a `remark`, and `choices` of what to do about that.
const input = (j) => element(`field-${j}`);
const confirmed = new Set(); // the fields whose far value the user has stood by
const NUMBER = /^([-+]?(?:\d+\.?\d*|\.\d+))(?:e([-+]?\d{1,3}))?$/i;
const MAY_BE_THOUSANDS = /^[-+]?[1-9]\d{0,2}\.\d{3}$/;
const UNUSUAL = 4; // times the typical value, or that over this
const OUT_OF_REACH = 10; // times the training values, beyond which 1,200 is not taken for thousands

const isOutside = (range, x) => range !== null && (x < range[0] || x > range[1]);

// Tells whether a number, as typed, is outside the codebook's limits. With a side of -1 or 1 it
// stands for a value below or above that number, so <5 is outside a lower limit of 5.
function isImpossible({ limits }, x, side = 0) {
  if (limits === null || x === null) return false;
  const [low, high] = [limits.low ?? -Infinity, limits.high ?? Infinity];
  return x < low || x > high || (x === low && side < 0) || (x === high && side > 0);
}

function read(field, j) {
  const typed = input(j).value.trim();
  if (typed === "") return { value: null };
  if (field.unseen === null) return readNumber(field, j, typed);
  if (isImpossible(field, field.limits?.numbers[+typed])) return { remark: field.limits.remark };
  return { value: +typed, remark: field.unseen.includes(+typed) ? "No training row had this." : "" };
}

function readNumber(field, j, typed) {
  // As in a table, <5, >60 and 80+ lie just past their limit.
  const side = /^[<≤]/.test(typed) ? -1 : /^[>≥]|\d ?\+$/.test(typed) ? 1 : 0;
  const bare = typed.replace(/^[<>≤≥]=? ?| ?\+$/g, "").replace(field.inPercent ? /\s*%$/ : /$/, "");
  const text = bare.replace("\u2212", "-").replace(",", ".");
  const [, digits, exponent = 0] = NUMBER.exec(text) ?? [];
  const number = Number(`${digits}e${exponent - (field.inPercent ? 2 : 0)}`);
  if (!Number.isFinite(number)) return { remark: "Type one number, or leave this empty." };

  const reading = isImpossible(field, Number(text), /^[<>](?!=)/.test(typed) ? side : 0)
    ? { remark: field.limits.remark }
    : compared(field, number, side, confirmed.has(j));
  // 1,200 is taken as 1.2 only if that is an ordinary value, and 1200 is out of the question.
  if (MAY_BE_THOUSANDS.test(text) && (reading.remark || couldBeThousands(field, Number(text), number))) {
    const retype = (plain) => [plain, () => (input(j).value = typed.replace(bare, plain))];
    const decimals = text.endsWith("0") ? String(Number(text)) : `${text}0`;
    return { remark: "Which do you mean?", choices: [text.replace(".", ""), decimals].map(retype) };
  }
  return reading.isFar ? { remark: reading.remark, choices: [["It is right", () => confirmed.add(j)]] } : reading;
}

// Compares a possible number with the training values.
function compared(field, number, side, isConfirmed) {
  const value = number + side * 1e-6 * (Math.abs(number) || 1);
  const checkUnit = field.unit ? `Check that it is in ${field.unit}.` : "Check the unit.";
  const isFar = isOutside(field.usual, value) && (field.range === null || isOutside(field.range, value));
  if (isFar && !isConfirmed) return { isFar, remark: `Far from the training values. ${checkUnit}` };

  const remarks = [];
  // A skewed measurement has room in its range for a normal value in another unit.
  const times = field.typical && number > 0 ? number / field.typical : 1;
  if (isFar || isOutside(field.range, value)) {
    remarks.push("Outside the training range, so the model can't vouch for it.", ...(isFar ? [] : [checkUnit]));
  } else if (times > UNUSUAL || (times < 1 / UNUSUAL && side >= 0)) {
    const typical = Number((field.typical * (field.inPercent ? 100 : 1)).toPrecision(2));
    remarks.push(`Unusually ${times < 1 ? "low" : "high"}: about ${typical} is typical.`, checkUnit);
  }
  if (field.isWhole && !Number.isInteger(number)) remarks.push("The training values were all whole numbers.");
  return { value, remark: remarks.join(" ") };
}

// Tells whether 1,200 or 1.200 could mean 1200, given its decimal reading as typed and as used.
function couldBeThousands(field, asTyped, number) {
  if (isImpossible(field, Math.round(1000 * asTyped))) return false;
  const isAllowed = (field.limits?.[number > 0 ? "high" : "low"] ?? null) !== null;
  if (isAllowed || field.usual === null) return true;
  return Math.abs(1000 * number) <= OUT_OF_REACH * Math.max(...(field.range ?? field.usual).map(Math.abs));
}
