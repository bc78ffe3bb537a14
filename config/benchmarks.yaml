# The slow studies. `./run --configfile config/benchmarks.yaml` runs them all, and naming
# results/<study>/manifest.json before --configfile runs one.
studies:
  # Zhong and Zhang's settings under honest splits and under their own protocol.
  authors_honest: &authors
    wdbc: &wdbc
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/breast-cancer-wisconsin/wdbc.data
      sha256: d606af411f3e5be8a317a5a8b652b425aaf0ff38ca683d5327ffff94c3695f4a
    seeds_of: wdbc
    splits_per_job: 5
    methods: [invase_shaped]
    invase: {preset: authors}
    outputs: tables
  authors_published: {<<: *authors, protocol: published}

  # The slower searches, the slides' alternatives, the cross-validated search and HMC.
  wdbc_alternatives:
    wdbc: *wdbc
    seeds_of: wdbc
    splits: 4
    methods: [gp_full, gp_projected, gp_refit]
    alternatives: {searches: [downward, forward, stepwise, stochastic], jump_steps: 3000}
  wdbc_hmc:
    wdbc: *wdbc
    seeds_of: wdbc
    splits: 1
    methods: [gp_full, gp_projected]
    gp: {validate_search: true}
    hmc: {draws: 400, projected_draws: 10}
  friedman_alternatives:
    generated: &friedman {problem: friedman, train_rows: 300, test_rows: 1000}
    seeds_of: friedman
    splits: 5
    methods: [gp_full, gp_projected, gp_refit]
    alternatives: {searches: [downward, forward, branch_and_bound], jump_steps: 3000}
  friedman_hmc:
    generated: *friedman
    seeds_of: friedman
    splits: 1
    methods: [gp_full, gp_projected]
    hmc: {projected_draws: 10}

  # results/selection_benchmark.csv: 20 seeds of the recipe, and 5 of the paper's variants.
  syn1: &recipe
    generated: &syn1 {problem: syn1, train_rows: 10000, test_rows: 10000}
    methods: [varsure]
    splits_per_job: 10
    outputs: benchmark
  syn1_paper: &paper
    generated: *syn1
    seeds_of: syn1
    splits: 5
    methods: [invase, invase_uncertainty, invase_shaped]
    outputs: benchmark
  syn2: {<<: *recipe, generated: &syn2 {<<: *syn1, problem: syn2}}
  syn2_paper: {<<: *paper, generated: *syn2, seeds_of: syn2}
  syn3: {<<: *recipe, generated: &syn3 {<<: *syn1, problem: syn3}}
  syn3_paper: {<<: *paper, generated: *syn3, seeds_of: syn3}
  syn4: {<<: *recipe, generated: &syn4 {<<: *syn1, problem: syn4}}
  syn4_paper: {<<: *paper, generated: *syn4, seeds_of: syn4}
  syn5: {<<: *recipe, generated: &syn5 {<<: *syn1, problem: syn5}}
  syn5_paper: {<<: *paper, generated: *syn5, seeds_of: syn5}
  syn6: {<<: *recipe, generated: &syn6 {<<: *syn1, problem: syn6}}
  syn6_paper: {<<: *paper, generated: *syn6, seeds_of: syn6}
  syn1_100: {<<: *recipe, generated: &syn1_100 {<<: *syn1, problem: syn1_100}}
  syn1_100_paper: {<<: *paper, generated: *syn1_100, seeds_of: syn1_100}
  syn2_100: {<<: *recipe, generated: &syn2_100 {<<: *syn1, problem: syn2_100}}
  syn2_100_paper: {<<: *paper, generated: *syn2_100, seeds_of: syn2_100}
  syn3_100: {<<: *recipe, generated: &syn3_100 {<<: *syn1, problem: syn3_100}}
  syn3_100_paper: {<<: *paper, generated: *syn3_100, seeds_of: syn3_100}
  syn4_100: {<<: *recipe, generated: &syn4_100 {<<: *syn1, problem: syn4_100}}
  syn4_100_paper: {<<: *paper, generated: *syn4_100, seeds_of: syn4_100}
  syn5_100: {<<: *recipe, generated: &syn5_100 {<<: *syn1, problem: syn5_100}}
  syn5_100_paper: {<<: *paper, generated: *syn5_100, seeds_of: syn5_100}
  syn6_100: {<<: *recipe, generated: &syn6_100 {<<: *syn1, problem: syn6_100}}
  syn6_100_paper: {<<: *paper, generated: *syn6_100, seeds_of: syn6_100}

# results/replication.csv. docs/papers.md has the verdicts' rules, and the pilot that set these draws.
replication:
  seed: 0
  generated:
    small: &small {train_rows: 150, draws: {invase: 80, gp: 100}}
    small_curved: {<<: *small, curved: true}
    small_noisy: {<<: *small, noise_varies: true}
    small_noisy_curved: {<<: *small, noise_varies: true, curved: true}
    small_correlated: {<<: *small, correlated: true}
    small_correlated_curved: {<<: *small, correlated: true, curved: true}
    small_correlated_noisy: {<<: *small, correlated: true, noise_varies: true}
    small_correlated_noisy_curved: {<<: *small, correlated: true, noise_varies: true, curved: true}
    medium: &medium {train_rows: 350, draws: {invase: 80, gp: 25}}
    medium_curved: {<<: *medium, curved: true}
    medium_noisy: {<<: *medium, noise_varies: true}
    medium_noisy_curved: {<<: *medium, noise_varies: true, curved: true}
    medium_correlated: {<<: *medium, correlated: true}
    medium_correlated_curved: {<<: *medium, correlated: true, curved: true}
    medium_correlated_noisy: {<<: *medium, correlated: true, noise_varies: true}
    medium_correlated_noisy_curved: {<<: *medium, correlated: true, noise_varies: true, curved: true}
    large: &large {train_rows: 800, draws: {invase: 80, gp: 8}}
    large_curved: {<<: *large, curved: true}
    large_noisy: {<<: *large, noise_varies: true}
    large_noisy_curved: {<<: *large, noise_varies: true, curved: true}
    large_correlated: {<<: *large, correlated: true}
    large_correlated_curved: {<<: *large, correlated: true, curved: true}
    large_correlated_noisy: {<<: *large, correlated: true, noise_varies: true}
    large_correlated_noisy_curved: {<<: *large, correlated: true, noise_varies: true, curved: true}
  shipped: [breast_cancer, wine, iris, digits, diabetes]
  splits: {invase: 40, gp: 20}
  draws_per_job: 40
