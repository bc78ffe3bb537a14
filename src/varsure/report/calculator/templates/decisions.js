// The twins of varsure.decisions: the call, referral and the next question.

const isRisk = "riskScale" in link;
const hasCall = advice.calls.length > 0;
const actsAt = rule.acts_at ?? 0.5;
const TOO_MANY = "too many values missing";

function callOf(value) {
  if (!isRisk) return argmax(value);
  return Number(rule.acts_at === null ? value > actsAt : value >= actsAt);
}

// The range of the risk as the linear predictors move so many standard deviations.
function ownInterval({ mean, covariance, value }, reach) {
  const moved = axesOf(covariance).flatMap((axis) =>
    [-reach, reach].map((side) => link.value(link.parameters(along(mean, side, axis)))),
  );
  return [Math.min(value, ...moved), Math.max(value, ...moved)];
}

// The standard deviation of the risk's log odds.
function spreadOf(forecast) {
  const { covariance, value } = forecast;
  if (!covariance.flat().some(Boolean)) return Math.sqrt(quadratic(rule.line_covariance, [1, logOdds(value)]));
  const [low, high] = ownInterval(forecast, 1).map(logOdds);
  return (high - low) / 2;
}

function decide(forecast) {
  const { value, parameters } = forecast;
  let [uncertainty, interval, ground] = [link.uncertainty(parameters), null, "uncertain"];
  const grounds = [];
  if (isRisk) {
    const spread = spreadOf(forecast);
    interval = [-1, 1].map((side) => expit(logOdds(value) + side * constants.reach * spread));
    if (rule.acts_at !== null) {
      const apart = Math.abs(logOdds(value) - logOdds(actsAt));
      [uncertainty, ground] = [normalBelow(-apart / Math.max(spread, 1e-12)), "near the threshold"];
      if (value < actsAt && value >= rule.rule_out) grounds.push("cannot be ruled out");
    }
  } else if (rule.kind === "interval") {
    const reach = rule.interval_scale * Math.sqrt(uncertainty);
    interval = [value - reach, value + reach].map((end) => Math.max(end, rule.floor ?? -Infinity));
  } else if (rule.kind === "skewed_interval") {
    interval = [-1, 1].map((side) => link.quantile(parameters, 0.5 + (side * rule.interval_level) / 2));
  }
  if (rule.threshold === constants.everyone) {
    ground = rule.rejected ? "the study rejected this model" : "nothing is promised";
  }
  const isWide = rule.kind === "skewed_interval" && interval[1] - interval[0] >= 2 * rule.widest;
  if (isWide || !(uncertainty < (rule.threshold ?? Infinity))) grounds.unshift(ground);
  return { uncertainty, interval, grounds };
}

// What is odd about a value, as keys of the question's remarks.
function flagsOf({ expected }, value) {
  if (value === null) return [];
  if (!expected) return value === "" ? ["unseen category"] : [];
  const beyond = ([low, high]) => value < low || value > high;
  const capped = beyond(expected.caps) ? [value < expected.caps[0] ? "capped low" : "capped high"] : [];
  if (beyond(expected.possible) || (expected.is_grade && value % 1)) return ["impossible", ...capped];
  if (beyond(expected.near)) return ["far out", ...capped];
  return beyond(expected.seen) ? ["out of range", ...capped] : capped;
}

function rowChecks(patient, isRead = () => true) {
  const read = range(patient.length).filter(isRead);
  const odd = read.flatMap((at) =>
    flagsOf(questions[at], patient[at])
      .filter((flag) => flag in advice.grounds)
      .map((flag) => `${questions[at].name}: ${flag}`),
  );
  const missing = read.filter((at) => patient[at] === null).length;
  const most = rule.most_missing ?? Math.ceil(read.length / 2) - 1;
  const isTooMany = missing > 0 && (missing > most || missing === read.length);
  return isTooMany ? [...odd, TOO_MANY] : odd;
}

function paid(measured) {
  const tests = prices.panels.map(([price, members]) => price * members.some((at) => measured[at]));
  return dot(prices.costs, measured) + sum(tests);
}

// The chance that the missing values would change the call, and the slope of its narrowest lead.
function rivalry({ mean, value }, removable) {
  const call = callOf(value);
  function leads(f) {
    const own = link.value(link.parameters(f));
    const scores = isRisk ? [actsAt, own].map(link.riskScale) : own.map((p) => Math.log(Math.max(p, 1e-300)));
    return scores.map((score) => scores[call] - score).filter((_, k) => k !== call);
  }
  const margins = leads(mean);
  const lower = cholesky(square(mean.length, (k, l) => removable[k][l] + (k === l) * constants.jitter));
  const [above, below] = [1, -1].map((side) =>
    predictors.map((k) => leads(along(mean, side * constants.stride, lower.map((row) => row[k])))),
  );
  const inverse = square(mean.length, (k, l) => Number(k === l)).map((unit) => forward(lower, unit));
  const slopes = margins.map((margin, c) => {
    const moves = predictors.map((k) => (above[k][c] < below[k][c] ? above[k][c] - margin : margin - below[k][c]));
    return inverse.map((column) => dot(column, moves) / constants.stride);
  });
  const behind = margins.map((margin, c) => -margin / Math.sqrt(Math.max(quadratic(removable, slopes[c]), 1e-24)));
  return { chance: sum(behind.map(normalBelow)), slope: slopes[argmax(behind)] };
}

// `best` is the position of the missing value that tells most for its cost.
function weighQuestions(patient, askable, forecast) {
  const measured = valuesOf(patient).map((value) => !Number.isNaN(value));
  // Only which terms are missing matters here, so 0 can stand in for any that is known.
  const isKnown = (bought) => (name) => measured[inputAt.get(name)] || bought[inputAt.get(name)];
  const leftAfter = (bought) =>
    conditioned(model.terms.map(({ features }) => (features.every(isKnown(bought)) ? 0 : NaN))).left;
  const [left, least] = [leftAfter([]), leftAfter(askable)];
  const removable = square(left.length, (k, l) => left[k][l] - least[k][l]);
  const { chance, slope } = hasCall ? rivalry(forecast, removable) : { chance: 1, slope: [1] };

  const worth = askable.map((isOpen, feature) => {
    if (!isOpen) return -Infinity;
    const panel = prices.panels.find(([, members]) => members.includes(feature))?.[1] ?? [];
    const together = panel.some((at) => measured[at]) ? [] : panel;
    const bought = askable.map((open, at) => open && (at === feature || together.includes(at)));
    const gain = (1 + constants.leastGain) * quadratic(left, slope) - quadratic(leftAfter(bought), slope);
    const cost = paid(measured.map((has, at) => has || bought[at])) - paid(measured);
    return gain / Math.max(cost, constants.free);
  });
  return { best: argmax(worth), chance };
}

// A row of `varsure predict`, with `call` and `next` as positions. What is `skipped` is not asked.
function assess(patient, skipped = []) {
  const forecast = forecastOf(patient);
  const { uncertainty, interval, grounds } = decide(forecast);
  const doubts = rowChecks(patient);
  const askable = patient.map((value, at) => value === null && !skipped[at]);
  let next = null;
  if (askable.includes(true)) {
    const first = { best: askable.indexOf(true), chance: 1 };
    const { best, chance } = prices ? weighQuestions(patient, askable, forecast) : first;
    const isUnsure = grounds.length && !doubts.length && rule.threshold !== constants.everyone;
    if (chance >= constants.settled || isUnsure || patient.every((value) => value === null)) next = best;
  }
  const call = hasCall ? callOf(forecast.value) : null;
  return { ...forecast, uncertainty, interval, call, reasons: [...doubts, ...grounds], next };
}
