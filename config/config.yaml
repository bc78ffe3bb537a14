# The paper rebuild. docs/reference.md explains the keys.
paper: true
methods:
  [invase, invase_uncertainty, invase_shaped, varsure, ask_in_turn, gp_full, gp_projected, gp_refit, linear, shortlist]

studies:
  wdbc:
    wdbc:
      url: https://archive.ics.uci.edu/ml/machine-learning-databases/breast-cancer-wisconsin/wdbc.data
      sha256: d606af411f3e5be8a317a5a8b652b425aaf0ff38ca683d5327ffff94c3695f4a
    profiles: [worst radius, worst concave points, mean texture, mean smoothness]
    gp:
      engine: gpflow
      slides: true
      refit_sizes: [30, 23, 13, 3]

  friedman:
    generated:
      problem: friedman
      train_rows: 300
      test_rows: 1000
    gp:
      engine: gpflow
      slides: true
      refit_sizes: [5]
