// Reading the form and showing the result. Text enters the page through textContent alone.

const byId = (id) => document.getElementById(id);
const form = byId("patient");
const fields = questions.map((_, at) => byId(`value${at}`));
const skips = questions.map((_, at) => byId(`skip${at}`));
const SHOWN = ["caption", "prediction", "interval", "action", "also", "call", "refer", "next", "cost"];
const AT_ONCE = {
  inView: (entries) => entries,
  assess,
  texts(patient, skipped, result) {
    const next = nextStep(patient, skipped, result);
    if (!hasCall || result.next === null) return { next };
    return { next, call: "None yet.", unsettled: `Not settled yet. Enter ${next}, or mark it as not available.` };
  },
};
const guide = pathway ? STEPWISE : AT_ONCE;
const isInView = (at) => !fields[at].closest("[hidden]");
// The field that is being typed in, until it is left or Enter is pressed.
let typing = null;
let isPressed = false;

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
  if (question.missing.some(([low, high]) => low <= value && value <= high)) {
    return { value: null, problem: "In the study this was a code for a missing value, and counts as one." };
  }
  return { value, problem: flagsOf(question, value).map((flag) => question.remarks[flag]).join(" ") };
}

// More digits could still mend it, as with the 1 of 120.
function isUnfinished({ expected }, field, { value, problem }) {
  if (field !== typing || !problem) return false;
  if (value === undefined) return /^[-−+]?[.,]?$/.test(field.value.trim());
  const [low, high] = [Math.max(expected.seen[0], expected.caps[0]), Math.min(expected.seen[1], expected.caps[1])];
  return value !== null && (value >= 0 ? value < low : value > high);
}

function show(texts, { next = null, reasons = [] } = {}, lines = []) {
  for (const id of SHOWN) byId(id).textContent = texts[id] ?? "";
  byId("side").classList.toggle("referred", reasons.length > 0);
  fields.forEach((field, at) => field.parentElement.classList.toggle("wanted", at === next));
  byId("effects-title").textContent = lines.length ? "What raised or lowered it" : "";
  byId("effects").replaceChildren(
    ...lines.map((line) => Object.assign(document.createElement("li"), { textContent: line })),
  );
  byId("copy").disabled = byId("print").disabled = fields.length > 0 && fields.every(({ value }) => value === "");
  byId("copied").textContent = "";
  // Without a result there is still something to copy, or the clipboard would keep the last patient.
  byId("printout").textContent = byId("copy").disabled ? "" : `${document.title}\nNo result. ${texts.caption}`;
  byId("printout").classList.remove("shown");
}

// What is copied and printed.
function printout(patient, texts) {
  const given = (question, at) => (patient[at] === null ? "not given" : written(question, patient[at]));
  const lines = [
    document.title,
    `Model ${record.Model}`,
    "",
    ...questions.map((question, at) => `${question.label}: ${given(question, at)}`).filter((_, at) => isInView(at)),
    "",
    `${texts.caption}: ${texts.prediction || "not given"}${texts.interval ? ` (${texts.interval})` : ""}`,
    texts.also || null,
    texts.call ? `Call: ${texts.call}` : null,
    texts.cost ? `Cost so far: ${texts.cost}` : null,
    `Is the model unsure? ${texts.refer}`,
    texts.action,
    texts.check ? `Check: ${texts.check}` : null,
  ];
  return lines.filter((line) => line !== null).join("\n");
}

function update() {
  const typed = questions.map((question, at) => entryOf(question, fields[at]));
  const pending = typed.findIndex((entry, at) => isUnfinished(questions[at], fields[at], entry));
  // A pathway goes on after a code for a missing value, as after a value that is not available.
  const skipped = typed.map(({ value, problem }, at) => skips[at].checked || Boolean(pathway && value === null && problem));
  const entries = guide.inView(typed, skipped, (at) => at !== pending && typed[at].value !== undefined);
  const problems = entries.map(({ problem }, at) => (at !== pending && problem) || "");
  problems.forEach((problem, at) => {
    byId(`problem${at}`).textContent = problem;
    fields[at].setAttribute("aria-invalid", Boolean(problem));
  });
  const patient = entries.map(({ value }) => value);
  const waiting = pending < 0 ? "" : `Finish typing ${questions[pending].label}, or press Enter.`;
  if (patient.includes(undefined)) {
    return show({ caption: waiting || `Correct ${questions[patient.indexOf(undefined)].label} to see a result.` });
  }
  const result = guide.assess(patient, skipped);
  const { actions, unsettled, ...own } = guide.texts(patient, skipped, result);
  if (patient.length && patient.every((value) => value === null)) {
    const caption = `Enter a value to begin. ${pathway ? "Mark" : "Leave blank"} what you do not have.`;
    return show({ caption, next: own.next }, { next: result.next });
  }
  const ofValues = result.reasons.filter((reason) => partsOf(reason)[0] !== undefined);
  const isImpossible = ofValues.some((reason) => partsOf(reason)[1] === "impossible");
  const figures = isImpossible ? { caption: headlines(result).caption } : headlines(result);
  if (waiting) return show({ ...figures, action: waiting });
  const doubted = questions.filter((_, at) => problems[at]).map(({ label }) => label);
  const first = doubted.length && !ofValues.length ? `First check ${doubted.join(", ")}. ` : "";
  const isOpen = unsettled && !ofValues.length && !rule.rejected;
  const texts = {
    ...figures,
    action: `What to do: ${first}${isOpen ? unsettled : actionOf(result, actions)}`,
    call: advice.calls[result.call],
    refer: doubtOf(result),
    check: problems.flatMap((problem, at) => (problem ? [`${questions[at].label}. ${problem}`] : [])).join("\n"),
    ...own,
    ...(isImpossible && { call: "", next: "" }),
  };
  show(texts, result, isImpossible ? [] : effects(patient, result));
  byId("printout").textContent = printout(patient, texts);
}

// To the next empty field, so that values can be typed down a sheet without looking up.
function moveOn(at) {
  if (fields[at].value.trim() === "") skips[at].checked = true;
  typing = null;
  update();
  if (entryOf(questions[at], fields[at]).value === undefined) return;
  const open = range(fields.length).filter((i) => isInView(i) && fields[i].value === "" && !skips[i].checked);
  const following = fields[open.find((i) => i > at) ?? open[0]];
  (following ?? byId("result")).focus();
}

form.addEventListener("input", ({ target }) => {
  const [typed, ticked] = [fields.indexOf(target), skips.indexOf(target)];
  if (typed >= 0) skips[typed].checked = false;
  if (ticked >= 0 && target.checked) fields[ticked].value = "";
  typing = target;
  update();
});
// A warning moves what lies below it, and a button that moves while it is pressed gets no click.
// So a field that is left by a press is judged at the release.
function finishTyping() {
  if (typing === null || isPressed) return;
  typing = null;
  update();
}
form.addEventListener("focusout", finishTyping);
addEventListener("mousedown", () => (isPressed = true));
addEventListener("keydown", () => (isPressed = false), true);
addEventListener("mouseup", () => {
  isPressed = false;
  if (document.activeElement !== typing) finishTyping();
});
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !fields.includes(event.target)) return;
  event.preventDefault();
  moveOn(fields.indexOf(event.target));
});
form.addEventListener("submit", (event) => event.preventDefault());
// The fields are cleared only after the event.
form.addEventListener("reset", () => setTimeout(update));

// A browser keeps a page that was left, and Back would show the last patient to the next user.
addEventListener("pagehide", () => {
  form.reset();
  update();
});

byId("print").addEventListener("click", () => print());
byId("copy").addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(byId("printout").textContent);
    byId("copied").textContent = "Copied.";
  } catch {
    // A page that is served without HTTPS has no clipboard.
    byId("printout").classList.add("shown");
    getSelection().selectAllChildren(byId("printout"));
    byId("copied").textContent = document.execCommand("copy") ? "Copied." : "Copy the selected text.";
  }
});
update();
