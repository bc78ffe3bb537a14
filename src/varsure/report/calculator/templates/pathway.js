// The twin of varsure.equation.pathway and of `varsure ask --method pathway`. `model` is the last
// step's equation, and every other step's reads the first of its inputs.

const steps = pathway?.steps ?? [];
const measuredIn = (count) => (count ? steps[count - 1].equation.inputs.length : 0);
const stepOf = (at) => steps.findIndex((_, k) => at < measuredIn(k + 1));

// `step` counts the steps that were completed, and `equation` gives the risk so far.
function follow(patient) {
  const values = valuesOf(patient);
  const isLacking = (test) => test.every((name) => Number.isNaN(values[inputAt.get(name)]));
  let route = { step: 0, equation: steps[0].equation, waits: false, referred: false };
  for (const { tests, equation, no_action_below, act_from } of steps) {
    if (tests.some(isLacking)) return { ...route, waits: true };
    route = { ...route, step: route.step + 1, equation };
    const { value } = forecastOf(patient, equation);
    if (value < no_action_below || value >= act_from) return route;
  }
  return { ...route, referred: true };
}

// A row of `varsure predict --method pathway`, where `next` is the first value that is still open.
function assessInSteps(patient, skipped = []) {
  const route = follow(patient);
  const { step, waits, referred, equation } = route;
  const forecast = forecastOf(patient, equation);
  const [{ grounds }, interval] = [decide(forecast), ownInterval(forecast, constants.reach)];
  const [used, reached] = [measuredIn(Math.max(step, 1)), measuredIn(step + waits)];
  const doubts = rowChecks(patient, (at) => at < used || (at < reached && patient[at] !== null));
  const next = range(reached).find((at) => patient[at] === null && !skipped[at]) ?? null;
  const call = referred || (waits && next !== null) ? null : Number(forecast.value >= pathway.decides_from);
  const cost = sum(steps.slice(0, step).map(({ cost }) => cost)) + (referred ? pathway.expert.cost : 0);
  const reasons = [...doubts, ...grounds, ...(referred ? [pathway.ground] : [])];
  return { ...forecast, ...route, interval, call, cost, reasons, next };
}

const STEPWISE = {
  // A step is shown once those before it are complete and lead to it. An entry that is not
  // `isWhole` leads nowhere yet.
  inView(entries, skipped, isWhole) {
    const patient = entries.map(({ value }, at) => (isWhole(at) ? value : null));
    const { step, waits, next } = assessInSteps(patient, skipped);
    const count = next === null ? step + waits : stepOf(next) + 1;
    steps.forEach((_, k) => {
      byId(`step${k}`).hidden = k >= count;
      if (k) byId(`without${k}`).checked = skips.slice(measuredIn(k), measuredIn(k + 1)).every((box) => box.checked);
    });
    return entries.map((entry, at) => (at < measuredIn(count) ? entry : { value: null }));
  },

  // While a value is open there is no call, and neither it nor the risk so far refers anyone.
  assess(patient, skipped) {
    const result = assessInSteps(patient, skipped);
    if (result.next === null) return result;
    const reasons = result.reasons.filter((reason) => ![TOO_MANY, pathway.ground].includes(reason));
    const cost = result.cost - (result.referred ? pathway.expert.cost : 0);
    return { ...result, call: null, cost, reasons };
  },

  texts(patient, skipped, { step, waits, referred, next, cost }) {
    const own = { cost: Number(cost.toPrecision(10)).toLocaleString("en", { maximumFractionDigits: 10 }) };
    if (next === null) {
      const actions = waits ? steps[step].advice.without : steps[step - 1].advice.exits;
      const end = referred ? "the expert decides" : `the pathway ends at step ${step + waits}`;
      return { ...own, actions, next: `Nothing: ${end}.` };
    }
    const { label } = questions[next];
    const isNew = step > 0 && stepOf(next) === step;
    const action = isNew ? steps[step].advice.why : `Complete step ${stepOf(next) + 1}: enter ${label}, or mark it as not available.`;
    return { ...own, actions: [action], next: label, call: "None yet." };
  },
};

// One box stands for those of all the values of a later step.
steps.slice(1).forEach((_, before) => {
  document.getElementById(`without${before + 1}`).addEventListener("input", ({ target }) => {
    for (let at = measuredIn(before + 1); at < measuredIn(before + 2); at++) {
      skips[at].checked = target.checked;
      if (target.checked) fields[at].value = "";
    }
  });
});
