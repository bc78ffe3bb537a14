# cv.glmnet at its defaults. One fit gives the lasso at lambda.min and at lambda.1se.

suppressPackageStartupMessages(library(glmnet))
source("exchange.R")

fit <- function(x, y, x_test, task) {
  family <- c(binary = "binomial", regression = "gaussian", survival = "cox")[[task]]
  if (task == "survival") {
    # glmnet refuses a time of 0, and the partial likelihood reads only the order of the times.
    y <- survival::Surv(rank(y[, 1], ties.method = "min"), y[, 2])
  }
  model <- cv.glmnet(x, y, family = family)
  at <- function(penalty) {
    weights <- as.numeric(coef(model, s = penalty))
    if (task == "survival") weights <- c(0, weights)
    list(intercept = weights[1], weights = weights[-1])
  }
  c(lasso = at("lambda.min"), lasso_1se = at("lambda.1se"))
}

serve(fit)
