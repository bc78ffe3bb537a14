"use strict";

// What NumPy and SciPy give the Python side. A matrix is an array of rows.

const range = (length) => Array.from({ length }, (_, i) => i);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const dot = (a, b) => sum(a.map((value, i) => value * b[i]));
const along = (start, times, step) => start.map((value, i) => value + times * step[i]);
const quadratic = (matrix, a) => dot(a, matrix.map((row) => dot(row, a)));
const square = (size, entry) => range(size).map((i) => range(size).map((j) => entry(i, j)));
const clip = (x, low, high) => Math.min(Math.max(x, low), high);
const argmax = (values) => values.indexOf(Math.max(...values));

const expit = (x) => 1 / (1 + Math.exp(-x));
const softplus = (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x)));
const boundedExp = (x) => Math.exp(clip(x, -100, 100));

function logOdds(risk) {
  const p = clip(risk, 1e-12, 1 - 1e-12);
  return Math.log(p / (1 - p));
}

function logSumExp(values) {
  const top = Math.max(...values);
  return top + Math.log(sum(values.map((value) => Math.exp(value - top))));
}

function cholesky(matrix) {
  const lower = square(matrix.length, () => 0);
  matrix.forEach((row, i) => {
    for (let j = 0; j <= i; j++) {
      const rest = row[j] - dot(lower[i].slice(0, j), lower[j]);
      lower[i][j] = i === j ? Math.sqrt(Math.max(rest, 1e-300)) : rest / lower[j][j];
    }
  });
  return lower;
}

// Solves lower · x = b.
function forward(lower, b) {
  const x = [];
  lower.forEach((row, i) => x.push((b[i] - dot(x, row)) / row[i]));
  return x;
}

// Stirling's series, after stepping up to where it is exact to double precision.
function logGamma(x) {
  if (x < 20) return logGamma(x + 1) - Math.log(x);
  const series = (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * x * x)) / (x * x)) / (x * x)) / x;
  return (x - 0.5) * Math.log(x) - x + 0.5 * Math.log(2 * Math.PI) + series;
}

// The regularised incomplete gamma functions [P, Q]: a series, or in the tail a continued fraction.
function incompleteGamma(a, x) {
  if (x === Infinity) return [1, 0];
  const front = Math.exp(a * Math.log(x) - x - logGamma(a));
  if (x < a + 1) {
    let total = 0;
    for (let n = 1, term = 1 / a; term > 1e-17 * total; term *= x / (a + n++)) total += term;
    return [front * total, 1 - front * total];
  }
  let tail = 0;
  for (let n = 100 + Math.ceil(3 * Math.sqrt(a)); n > 0; n--) {
    tail = (n * (a - n)) / (x - a + 2 * n + 1 + tail);
  }
  const upper = front / (x - a + 1 + tail);
  return [1 - upper, upper];
}

function normalBelow(z) {
  const tail = incompleteGamma(0.5, (z * z) / 2)[1] / 2;
  return z < 0 ? tail : 1 - tail;
}

function gammaQuantile(shape, share) {
  if (share <= 0) return 0;
  let [low, high] = [-700, Math.log(shape + 100 + 20 * Math.sqrt(shape))];
  for (let step = 0; step < 64; step++) {
    const middle = (low + high) / 2;
    const [below, above] = incompleteGamma(shape, Math.exp(middle));
    if (share < 0.5 ? below < share : above > 1 - share) low = middle;
    else high = middle;
  }
  return Math.exp(high);
}

function negativeBinomialQuantile(mean, dispersion, share) {
  const [size, odds] = [1 / dispersion, dispersion * mean];
  // So far out, adding up would freeze the page, and the matching gamma is as good.
  if (mean > 1e5) return Math.round(gammaQuantile(mean / (1 + odds), share) * (1 + odds));
  let [count, logMass] = [0, -size * Math.log1p(odds)];
  for (let total = Math.exp(logMass); total < share && count < 2e7; total += Math.exp(logMass)) {
    logMass += Math.log((((count + size) / (count + 1)) * odds) / (1 + odds));
    count += 1;
  }
  return count;
}
