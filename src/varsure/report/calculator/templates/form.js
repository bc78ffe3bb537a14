// Reading the form and showing the result. Text enters the page through textContent alone.

const byId = (id) => document.getElementById(id);
const fields = questions.map((_, at) => byId(`value${at}`));
const isClass = calls !== null && !isRisk;
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const plainPercent = (share) => `${Number((100 * share).toPrecision(10))}%`;
const written = (value, digits) => (typeof value === "number" ? Number(value.toPrecision(digits)) : value);

// `problem` is shown beside the entry. An entry without a `value` holds the result back.
function entryOf(question, field) {
  const text = field.value.trim().replace("−", "-");
  if (text === "") return { value: null };
  if (question.choices.length) return { value: question.choices[Number(text)] };
  if (/^[+-]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return { problem: "That comma could mark decimals or thousands. Do without it." };
  }
  const value = Number(text.replace(",", "."));
  if (!/^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(text) || !Number.isFinite(value)) {
    return { problem: "Enter a number, without its unit, or leave it blank." };
  }
  if (question.missing.some((code) => Number.parseFloat(code) === value)) {
    return { value: null, problem: "In the study this was a code for a missing value, and counts as one." };
  }
  const problem = isFarOut(question, value) && "Clearly outside the study's range. Check it and its unit.";
  return { value, problem };
}

function worded(number, { interval }) {
  if (calls) return percent(number);
  const decimals = clip(2 - Math.floor(Math.log10(interval[1] - interval[0] || 1)), 0, 15);
  return number.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

function headlines(result) {
  const { value, call, interval, parameters } = result;
  if (isClass) {
    const each = calls.map((label, k) => `${label}: ${percent(value[k])}`).join(" · ");
    return { caption: "Probability of the likeliest class", prediction: percent(value[call]), interval: each, call: calls[call] };
  }
  const level = plainPercent(isRisk ? rule.coverage : Number(rule.bound.toFixed(3)));
  const ends = `${level} interval ${interval.map((end) => worded(end, result)).join(" to ")}`;
  if (!isRisk) return { caption: "Prediction", prediction: worded(value, result), interval: ends };
  const [horizon, ...later] = model.outcome.horizons ?? [];
  return {
    caption: horizon ? `Risk by ${model.outcome.time} ${horizon}` : "Risk",
    prediction: percent(value),
    interval: [ends, ...later.map((time) => `risk by ${time}: ${percent(link.risk(parameters, time))}`)].join(" · "),
    call: `${horizon ? ["Low risk", "High risk"][call] : calls[call]} (${call ? "at or above" : "below"} ${plainPercent(actsAt)})`,
  };
}

function advice(patient, { next, reasons }) {
  if (next !== null) return questions[next].name;
  if (!patient.includes(null)) return "Nothing: every value is in.";
  const settled = `The chance that the rest would change the call is under ${plainPercent(constants.settled)}.`;
  if (!reasons.includes(TOO_MANY) || rule.threshold === constants.everyone) return `Nothing. ${settled}`;
  const whom = rule.most_missing ? `lack at most ${rule.most_missing} of the values` : "have every value";
  return `${settled} But the model's promise was made for patients who ${whom}, so any other is referred.`;
}

// Each entry against the typical value, with the others as they are.
function effects(patient, result) {
  const shownOf = ({ value }) => (isClass ? value[result.call] : value);
  const now = shownOf(result);
  const ifTypical = (at) => shownOf(forecastOf(patient.map((own, i) => (i === at ? questions[at].typical : own))));
  return range(patient.length)
    .filter((at) => patient[at] !== null)
    .map((at) => ({ ...questions[at], own: patient[at], other: ifTypical(at) }))
    .filter(({ other }) => worded(other, result) !== worded(now, result))
    .sort((a, b) => Math.abs(b.other - now) - Math.abs(a.other - now))
    .map(({ name, own, typical, other }) => {
      const way = now > other ? "raised" : "lowered";
      return `${name} = ${written(own, 10)} ${way} it, from ${worded(other, result)} at the typical ${written(typical, 4)}`;
    });
}

function show(texts, { next = null, reasons = [] } = {}, lines = []) {
  for (const id of ["caption", "prediction", "interval", "call", "refer", "next"]) {
    byId(id).textContent = texts[id] ?? "";
  }
  byId("result").classList.toggle("referred", reasons.length > 0);
  fields.forEach((field, at) => field.parentElement.classList.toggle("wanted", at === next));
  byId("effects-title").textContent = lines.length ? "What raised or lowered it" : "";
  byId("effects").replaceChildren(
    ...lines.map((line) => Object.assign(document.createElement("li"), { textContent: line })),
  );
}

function update() {
  const entries = questions.map((question, at) => entryOf(question, fields[at]));
  entries.forEach(({ problem }, at) => {
    byId(`problem${at}`).textContent = problem || "";
    fields[at].setAttribute("aria-invalid", Boolean(problem));
  });
  const patient = entries.map(({ value }) => value);
  if (patient.includes(undefined)) {
    return show({ caption: `Correct ${questions[patient.indexOf(undefined)].name} to see a result.` });
  }
  const result = assess(patient);
  const next = advice(patient, result);
  if (patient.length && patient.every((value) => value === null)) {
    return show({ caption: "Enter a value to begin.", next }, { next: result.next });
  }
  const refer = result.reasons.length ? `Yes: ${result.reasons.join("; ")}` : "No";
  show({ ...headlines(result), refer, next }, result, effects(patient, result));
}

const form = byId("patient");
form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
// The fields are cleared only after the event.
form.addEventListener("reset", () => setTimeout(update));
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.tagName !== "INPUT") return;
  event.preventDefault();
  form.querySelector(".wanted :is(input, select)")?.focus();
});
update();
