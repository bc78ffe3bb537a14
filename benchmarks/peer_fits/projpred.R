# projpred at its suggested size, from a regularised horseshoe model that rstanarm samples.
# The settings are its quick ones: one short chain, and a search that is not repeated in each
# left-out row. They shorten the time that ours is compared with.

suppressPackageStartupMessages({
  library(rstanarm)
  library(projpred)
})
source("exchange.R")

ITERATIONS <- 800
MOST_TERMS <- 10
EXPECTED_TERMS <- 5

fit <- function(x, y, x_test, task) {
  colnames(x) <- paste0("x", seq_len(ncol(x)))
  # The priors assume an outcome of about unit size.
  centre <- if (task == "regression") mean(y) else 0
  unit <- if (task == "regression") sd(y) else 1
  rows <- data.frame(x, y = (y - centre) / unit)
  # Piironen and Vehtari's global scale. rstanarm itself multiplies it by a Gaussian's noise.
  expected <- min(EXPECTED_TERMS, ncol(x) / 2)
  noise <- if (task == "binary") 1 / sqrt(mean(y) * (1 - mean(y))) else 1
  scale <- expected / (ncol(x) - expected) * noise / sqrt(nrow(x))
  reference <- stan_glm(
    reformulate(colnames(x), "y"), if (task == "binary") binomial() else gaussian(), rows,
    prior = hs(global_scale = scale), chains = 1, iter = ITERATIONS, seed = 0, refresh = 0
  )
  most <- min(MOST_TERMS, ncol(x))
  search <- cv_varsel(
    reference, method = "forward", validate_search = FALSE, nterms_max = most, seed = 0,
    verbose = FALSE
  )
  size <- suggest_size(search, warnings = FALSE)
  projection <- project(search, nterms = if (is.na(size)) most else size, seed = 0)
  colnames(x_test) <- colnames(x)
  predicted <- proj_linpred(projection, data.frame(x_test), transform = TRUE, integrated = TRUE)
  list(
    projpred.prediction = centre + unit * as.numeric(predicted$pred),
    projpred.used = as.numeric(colnames(x) %in% projection$solution_terms)
  )
}

serve(fit)
