// The twin of varsure.equation.model. A patient is a list of numbers and levels, in the
// order of the inputs, with null for a missing value. An `equation` is `model`, or a pathway's step.

const { model, pathway, rule, outcome, advice, record, questions, prices, constants } = JSON.parse(
  document.getElementById("data").textContent,
);
const link = LIKELIHOODS[model.likelihood.name](model.likelihood);
const predictors = range(model.intercept.length);
const inputAt = new Map(model.inputs.map((input, at) => [input.name, at]));

// As in varsure.equation.expression, a missing value spreads, and what is not finite is missing.
const OPERATORS = {
  "+": (a, b) => a + b,
  "-": (a, b) => a - b,
  "*": (a, b) => a * b,
  "/": (a, b) => a / b,
  "^": (a, b) => a ** b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  negative: (a) => -a,
  ln: Math.log,
  exp: Math.exp,
  sqrt: Math.sqrt,
  log10: Math.log10,
  abs: Math.abs,
  floor: (a) => Math.floor(a + constants.slack),
  round: (a) => Math.floor(a + (0.5 + constants.slack)),
  min: Math.min,
  max: Math.max,
  spline(t, a, b, c) {
    const above = (knot) => Math.max(t - knot, 0) ** 3;
    return (above(a) + (above(c) * (b - a) - above(b) * (c - a)) / (c - b)) / (c - a) ** 2;
  },
  rcs_term(t, j, ...knots) {
    const [start, end] = [knots[j - 1], knots.at(-1)];
    return OPERATORS.spline(t, start, knots.at(-2), end) * ((end - start) / (end - knots[0])) ** 2;
  },
};

function worked(node, values) {
  if (typeof node === "number") return node;
  const own = values[inputAt.get(node.name)];
  if (node.kind === "feature") return own;
  if (node.kind === "ismissing") return Number(Number.isNaN(own));
  if (node.kind === "islevel") return Number.isNaN(own) ? NaN : Number(own === node.position);
  const given = node.arguments.map((argument) => worked(argument, values));
  if (node.operator === "if") return Number.isNaN(given[0]) ? NaN : given[given[0] ? 1 : 2];
  const result = Number(OPERATORS[node.operator](...given));
  return [result, ...given].every(Number.isFinite) ? result : NaN;
}

function valuesOf(patient, { inputs } = model) {
  return inputs.map((input, at) => {
    if (patient[at] === null) return NaN;
    if (input.kind === "number") return clip(patient[at], input.low, input.high);
    return input.levels.includes(patient[at]) ? input.levels.indexOf(patient[at]) : input.open ? 0 : NaN;
  });
}

// The terms less their mean, each missing one at its regression on the others, and the covariance
// of the linear predictors that the missing ones leave.
function conditioned(terms, equation = model) {
  const spreads = equation.term_covariance.map((row, t) => Math.sqrt(row[t]) || 1);
  const correlation = (s, t) =>
    equation.term_covariance[s][t] / (spreads[s] * spreads[t]) + (s === t) * constants.jitter;
  const centred = along(terms, -1, equation.term_mean);
  const held = range(centred.length).filter((t) => !Number.isNaN(centred[t]));
  const lost = range(centred.length).filter((t) => Number.isNaN(centred[t]));
  const lower = cholesky(held.map((s) => held.map((t) => correlation(s, t))));
  const inHand = forward(lower, held.map((t) => centred[t] / spreads[t]));
  const across = lost.map((s) => forward(lower, held.map((t) => correlation(s, t))));
  lost.forEach((t, i) => (centred[t] = dot(across[i], inHand) * spreads[t]));
  const rest = square(lost.length, (i, j) => correlation(lost[i], lost[j]) - dot(across[i], across[j]));
  const effects = predictors.map((k) => lost.map((t) => equation.coefficients[t][k] * spreads[t]));
  const left = square(effects.length, (k, l) => dot(effects[k], rest.map((row) => dot(row, effects[l]))));
  const errorIn = (k, l) => (s, i) =>
    dot(rest[i], lost.map((t) => equation.error[1 + s][k][1 + t][l] * spreads[s] * spreads[t]));
  const unsure = square(effects.length, (k, l) => lost.map(errorIn(k, l)).reduce((a, b) => a + b, 0));
  return { centred, left, unsure };
}

// The columns of the Cholesky factor.
function axesOf(covariance) {
  const jitter = 1e-12 * sum(covariance.map((row, k) => row[k]));
  const lower = cholesky(square(covariance.length, (k, l) => covariance[k][l] + (k === l) * jitter));
  return predictors.map((k) => lower.map((row) => row[k]));
}

// The linear predictors' mean, and their covariance from missing values and from all else.
function linearPredictors(terms, equation) {
  const scores = (own) => equation.intercept.map((start, k) => start + dot(own, equation.coefficients.map((b) => b[k])));
  const none = square(predictors.length, () => 0);
  const between = equation.site_variance ?? none;
  if (!equation.error) return { mean: scores(terms), left: none, error: between };
  const { centred, left, unsure } = conditioned(terms, equation);
  const errorOf = (k, l) => equation.error.map((row) => row[k].map((entry) => entry[l]));
  const error = square(none.length, (k, l) => unsure[k][l] + quadratic(errorOf(k, l), [1, ...centred]) + between[k][l]);
  return { mean: scores(along(centred, 1, equation.term_mean)), left, error };
}

function forecastOf(patient, equation = model) {
  const values = valuesOf(patient, equation);
  const terms = equation.terms.map(({ tree }) => worked(tree, values));
  const { mean, left, error } = linearPredictors(terms, equation);
  let parameters = link.parameters(mean);
  if (left.flat().some(Boolean)) {
    const stretch = Math.sqrt(mean.length);
    const nodes = axesOf(left).flatMap((axis) =>
      constants.nodes.map((z) => link.parameters(along(mean, z * stretch, axis))),
    );
    const shares = predictors.flatMap(() => constants.shares.map((share) => share / mean.length));
    parameters = link.mixed(nodes, shares);
  }
  const covariance = square(mean.length, (k, l) => left[k][l] + error[k][l]);
  parameters = link.widened?.(parameters, error[0][0]) ?? parameters;
  const points = equation.isCard ? sum(terms) : equation.points && worked(equation.points, values);
  return { points, mean, covariance, parameters, value: link.value(parameters) };
}
