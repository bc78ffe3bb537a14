// The twin of varsure.equation.model. A patient is a list of numbers and levels, in the
// order of the inputs, with null for a gap.

const { model, rule, calls, questions, prices, constants } = JSON.parse(
  document.getElementById("data").textContent,
);
const link = LIKELIHOODS[model.likelihood.name](model.likelihood);
const predictors = range(model.intercept.length);
const inputAt = new Map(model.inputs.map((input, at) => [input.name, at]));

const TERMS = {
  value({ feature, shift }, values) {
    const x = values[inputAt.get(feature)];
    return shift === null ? x : Math.log(x + shift);
  },
  level({ feature, position }, values) {
    const own = values[inputAt.get(feature)];
    return Number.isNaN(own) ? NaN : Number(own === position);
  },
  spline({ of, knots: [a, b, c] }, values) {
    const above = (knot) => Math.max(termOf(of, values) - knot, 0) ** 3;
    return (above(a) + (above(c) * (b - a) - above(b) * (c - a)) / (c - b)) / (c - a) ** 2;
  },
  product: ({ factors, centres }, values) =>
    factors.reduce((total, factor, i) => total * (termOf(factor, values) - centres[i]), 1),
};
const termOf = (term, values) => TERMS[term.kind](term, values);

function valuesOf(patient) {
  return model.inputs.map((input, at) => {
    if (patient[at] === null) return NaN;
    if (input.kind === "number") return clip(patient[at], input.low, input.high);
    return input.levels.includes(patient[at]) ? input.levels.indexOf(patient[at]) : NaN;
  });
}

const spreads = model.term_covariance.map((row, t) => Math.sqrt(row[t]) || 1);
const correlation = (s, t) =>
  model.term_covariance[s][t] / (spreads[s] * spreads[t]) + (s === t) * constants.jitter;

// The terms less their mean, each gap at its regression on the others, and the covariance of the
// linear predictors that the gaps leave.
function conditioned(values) {
  const centred = model.terms.map((term, t) => termOf(term, values) - model.term_mean[t]);
  const held = range(centred.length).filter((t) => !Number.isNaN(centred[t]));
  const lost = range(centred.length).filter((t) => Number.isNaN(centred[t]));
  const lower = cholesky(held.map((s) => held.map((t) => correlation(s, t))));
  const inHand = forward(lower, held.map((t) => centred[t] / spreads[t]));
  const across = lost.map((s) => forward(lower, held.map((t) => correlation(s, t))));
  lost.forEach((t, i) => (centred[t] = dot(across[i], inHand) * spreads[t]));
  const rest = square(lost.length, (i, j) => correlation(lost[i], lost[j]) - dot(across[i], across[j]));
  const effects = predictors.map((k) => lost.map((t) => model.coefficients[t][k] * spreads[t]));
  const left = square(effects.length, (k, l) => dot(effects[k], rest.map((row) => dot(row, effects[l]))));
  const errorIn = (k, l) => (s, i) =>
    dot(rest[i], lost.map((t) => model.error[1 + s][k][1 + t][l] * spreads[s] * spreads[t]));
  const unsure = square(effects.length, (k, l) => lost.map(errorIn(k, l)).reduce((a, b) => a + b, 0));
  return { centred, left, unsure };
}

// The columns of the Cholesky factor.
function axesOf(covariance) {
  const jitter = 1e-12 * sum(covariance.map((row, k) => row[k]));
  const lower = cholesky(square(covariance.length, (k, l) => covariance[k][l] + (k === l) * jitter));
  return predictors.map((k) => lower.map((row) => row[k]));
}

function forecastOf(patient) {
  const { centred, left, unsure } = conditioned(valuesOf(patient));
  const terms = along(centred, 1, model.term_mean);
  const mean = model.intercept.map((start, k) => start + dot(terms, model.coefficients.map((b) => b[k])));
  let parameters = link.parameters(mean);
  if (left.flat().some(Boolean)) {
    const stretch = Math.sqrt(mean.length);
    const nodes = axesOf(left).flatMap((axis) =>
      constants.nodes.map((z) => link.parameters(along(mean, z * stretch, axis))),
    );
    const shares = predictors.flatMap(() => constants.shares.map((share) => share / mean.length));
    parameters = link.mixed(nodes, shares);
  }
  const errorOf = (k, l) => model.error.map((row) => row[k].map((entry) => entry[l]));
  const covariance = square(mean.length, (k, l) => left[k][l] + unsure[k][l] + quadratic(errorOf(k, l), [1, ...centred]));
  parameters = link.widened?.(parameters, covariance[0][0] - left[0][0]) ?? parameters;
  return { mean, covariance, parameters, value: link.value(parameters) };
}
