# Cox's model on every column, with no penalty.

library(survival)
source("exchange.R")

fit <- function(x, y, x_test, task) {
  weights <- unname(coef(coxph(Surv(y[, 1], y[, 2]) ~ x)))
  # A column that the others determine, such as a category's last indicator, gets no weight.
  list(cox.intercept = 0, cox.weights = ifelse(is.na(weights), 0, weights))
}

serve(fit)
