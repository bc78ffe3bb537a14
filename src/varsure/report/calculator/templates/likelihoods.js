// The twins of varsure.likelihoods, for one patient. `f` holds the linear predictors.

const averaged = (nodes, shares) => nodes[0].map((_, k) => dot(shares, nodes.map((p) => p[k])));

const ONE_VALUE = { mixed: averaged, value: (parameters) => parameters[0] };
const CLASSES = { mixed: averaged, value: (p) => p, uncertainty: (p) => 1 - Math.max(...p) };

const LIKELIHOODS = {
  binary: () => ({
    ...ONE_VALUE,
    riskScale: logOdds,
    parameters: ([f]) => [expit(f)],
    uncertainty: ([risk]) => risk * (1 - risk),
  }),

  multiclass: ({ reference }) => ({
    ...CLASSES,
    parameters(f) {
      const scores = [...f.slice(0, reference), 0, ...f.slice(reference)];
      return scores.map((score) => Math.exp(score - logSumExp(scores)));
    },
  }),

  ordinal: ({ cuts }) => ({
    ...CLASSES,
    parameters: ([f]) =>
      [...cuts, Infinity].map((upper, k) => {
        const lower = k ? cuts[k - 1] : -Infinity;
        return expit(upper - f) * expit(f - lower) * -Math.expm1(lower - upper);
      }),
  }),

  gaussian: ({ noise }) => ({
    ...ONE_VALUE,
    parameters: ([f]) => [f, noise],
    mixed(nodes, shares) {
      const [mean] = averaged(nodes, shares);
      return [mean, noise + dot(shares, nodes.map(([own]) => (own - mean) ** 2))];
    },
    widened: ([mean, variance], more) => [mean, variance + more],
    uncertainty: ([, variance]) => variance,
  }),

  count: ({ dispersion }) => ({
    ...ONE_VALUE,
    parameters: ([f]) => [boundedExp(f), dispersion],
    mixed(nodes, shares) {
      const [mean] = averaged(nodes, shares);
      return [mean, (1 + dispersion) * dot(shares, nodes.map(([own]) => (own / mean) ** 2)) - 1];
    },
    uncertainty: ([mean, spread]) => mean + spread * mean ** 2,
    quantile: ([mean, spread], share) => negativeBinomialQuantile(mean, spread, share),
  }),

  positive: ({ log_mean, has_zeros, zero_logit, shape }) => ({
    ...ONE_VALUE,
    parameters: ([f]) => [
      Math.exp(log_mean) * boundedExp(f - log_mean),
      has_zeros * expit(clip(zero_logit[0] + zero_logit[1] * (f - log_mean), -20, 20)),
      shape,
    ],
    mixed(nodes, shares) {
      const [mean, zero] = averaged(nodes, shares);
      const squares = nodes.map(([own, none]) => ((own / mean) ** 2 * (1 + 1 / shape)) / (1 - none));
      return [mean, zero, 1 / (dot(shares, squares) * (1 - zero) - 1)];
    },
    uncertainty: ([mean, zero, k]) => mean ** 2 * ((1 + 1 / k) / (1 - zero) - 1),
    quantile: ([mean, zero, k], share) =>
      (gammaQuantile(k, (share - zero) / (1 - zero)) * mean) / (k * (1 - zero)),
  }),

  // The parameters are, for each interval, the hazard of each cause.
  survival({ horizon, cause, edges, baseline }) {
    const intervals = range(edges.length - 1);
    function risk(hazards, time) {
      let [spent, total] = [0, 0];
      hazards.forEach((own, i) => {
        const width = i === hazards.length - 1 ? Infinity : edges[i + 1] - edges[i];
        const here = sum(own) * clip(time - edges[i], 0, width);
        total += (own[cause - 1] / sum(own)) * Math.exp(-spent) * -Math.expm1(-here);
        spent += here;
      });
      return total;
    }
    return {
      risk,
      riskScale: (p) => Math.log(softplus(logOdds(p))),
      parameters: (f) => intervals.map((i) => baseline.map((own, c) => own[i] * boundedExp(f[c]))),
      mixed(nodes, shares) {
        let atRisk = shares.map(Math.log);
        return intervals.map((i) => {
          const [width, everyone] = [edges[i + 1] - edges[i], logSumExp(atRisk)];
          const spent = nodes.map((hazards) => sum(hazards[i]) * width);
          const failing = averaged(
            nodes.map((hazards) => hazards[i].map((hazard) => hazard / sum(hazards[i]))),
            atRisk.map((own, n) => Math.exp(own - everyone) * -Math.expm1(-spent[n])),
          );
          atRisk = atRisk.map((own, n) => own - everyone - spent[n]);
          const overall = Math.max(-logSumExp(atRisk), 1e-300) / width;
          return failing.map((own) => (overall * own) / sum(failing));
        });
      },
      value: (hazards) => risk(hazards, horizon),
      uncertainty: (hazards) => risk(hazards, horizon) * (1 - risk(hazards, horizon)),
    };
  },
};
