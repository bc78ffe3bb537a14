// A result in words: the twin of varsure.saved.words and of the end of `varsure ask`.

const isClass = hasCall && !isRisk;
const plainPercent = (share) => `${Number((100 * share).toPrecision(10))}%`;
const percent = (share) =>
  share < 0.0005 ? "under 0.1%" : share >= 0.9995 ? "over 99.9%" : `${(100 * share).toFixed(1)}%`;

function written({ choices, names, unit }, value) {
  if (choices.includes(value)) return names[choices.indexOf(value)];
  return `${Number(value.toPrecision(10))}${unit ? ` ${unit}` : ""}`;
}

function worded(number, { interval }) {
  if (hasCall) return percent(number);
  const decimals = clip(2 - Math.floor(Math.log10(interval[1] - interval[0] || 1)), 0, 15);
  return number.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

function headlines(result) {
  const { value, call, interval, parameters, points } = result;
  if (isClass) {
    return {
      caption: `Probability that ${outcome.label} is ${outcome.classes[call]}`,
      prediction: percent(value[call]),
      also: outcome.classes.map((name, k) => `${outcome.label} is ${name}: ${percent(value[k])}`).join("\n"),
    };
  }
  const later = outcome.times.slice(1).map(([time, by]) => `Risk ${by}: ${percent(link.risk(parameters, time))}`);
  return {
    caption: record.Predicts.replace(/^The (.)/, (_, first) => first.toUpperCase()).slice(0, -1),
    prediction: worded(value, result) + (outcome.unit && !isRisk ? ` ${outcome.unit}` : ""),
    interval: `${plainPercent(rule.level)} interval ${interval.map((end) => worded(end, result)).join(" to ")}`,
    also: [...(Number.isFinite(points) ? [`Points: ${Number(points.toPrecision(10))}`] : []), ...later].join("\n"),
  };
}

// The feature that a reason names, if any, and its ground.
const partsOf = (reason) => reason.match(/^(?:(.*): )?(.*)$/s).slice(1);

function actionOf({ call, reasons }, actions = advice.actions) {
  const held = reasons.map((reason) => partsOf(reason)[1]);
  const instead = Object.entries(advice.grounds).map(([ground, [, action]]) => held.includes(ground) && action);
  return instead.find(Boolean) ?? actions[call ?? 0];
}

function doubtOf({ reasons }) {
  const labelOf = (name) => (name === undefined ? "" : `${questions[inputAt.get(name)].label} `);
  const why = reasons.map(partsOf).map(([name, ground]) => labelOf(name) + advice.grounds[ground][0]);
  return why.length ? `Yes: ${why.join("; ")}.` : advice.no_doubt;
}

function nextStep(patient, skipped, { next, reasons }) {
  if (next !== null) return questions[next].label;
  if (!patient.includes(null)) return "Nothing: every value is in.";
  if (patient.every((value, at) => value !== null || skipped[at])) return "Nothing: the rest are not available.";
  const settled = `The chance that the rest would change the call is under ${plainPercent(constants.settled)}.`;
  if (!reasons.includes(TOO_MANY) || rule.threshold === constants.everyone) return `Nothing. ${settled}`;
  const whom = rule.most_missing ? `lack at most ${rule.most_missing} of the values` : "have every value";
  return `${settled} But the model's promise was made for patients who ${whom}, so any other is referred.`;
}

// Each entry against the typical value, with the others as they are.
function effects(patient, result) {
  const shownOf = ({ value }) => (isClass ? value[result.call] : value);
  const now = shownOf(result);
  const changed = (at) => patient.map((own, i) => (i === at ? questions[at].typical : own));
  const ifTypical = (at) => shownOf(forecastOf(changed(at), result.equation));
  return range(patient.length)
    .filter((at) => patient[at] !== null && questions[at].typical !== null)
    .map((at) => ({ question: questions[at], own: patient[at], other: ifTypical(at) }))
    .filter(({ other }) => worded(other, result) !== worded(now, result))
    .sort((a, b) => Math.abs(b.other - now) - Math.abs(a.other - now))
    .map(({ question, own, other }) => {
      const way = now > other ? "raised" : "lowered";
      const from = `${worded(other, result)} at the typical ${written(question, question.typical)}`;
      return `${question.label} = ${written(question, own)} ${way} it, from ${from}`;
    });
}
