# Writes r_answers.json, from the table of support/protocols.py as a CSV file:
#   Rscript r_answers.R table.csv > r_answers.json
suppressMessages({ library(rms); library(survival); library(MASS); library(nnet) })
d <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE)
d$patient <- (seq_len(nrow(d)) - 1) %/% 3
spline <- rcspline.eval(d$age, nk = 4)
d$age1 <- spline[, 1]; d$age2 <- spline[, 2]
terms <- "~ age + age1 + age2 + log(marker) + ward + sex * dose + age:sex"
on <- function(y, more = "") as.formula(paste(y, terms, more))
new <- d[1:5, ]
said <- function(fit, predictions, p_value, drop = 1) {
  kept <- seq_along(coef(fit)) > drop
  list(coefficients = coef(fit)[kept], errors = sqrt(diag(vcov(fit)))[seq_along(kept)][kept],
       predictions = predictions, p_value = p_value)
}
last <- function(table) tail(table[[ncol(table)]], 1)
exact <- glm.control(1e-13, 100)
by_glm <- function(y, family, test) {
  fit <- glm(on(y), family, d, control = exact)
  said(fit, predict(fit, new, type = "response"),
       last(anova(fit, glm(on(y, "+ noise"), family, d, control = exact), test = test)))
}
cox <- function(more = "", ...) coxph(on("Surv(time, cause == 1)", more), d, model = TRUE, ...)
graded <- function(more = "") polr(on("factor(ordinal)", more), d, Hess = TRUE,
                                   control = list(reltol = 1e-15, maxit = 5000))
counts <- function(more = "") glm.nb(on("count", more), d, control = exact)
classes <- function(more = "") multinom(on("factor(multiclass)", more), d, Hess = TRUE,
                                        reltol = 1e-15, maxit = 5000, trace = FALSE)
by_lrm <- lrm(on("ordinal"), d, eps = 1e-9)
curves <- summary(survfit(cox(), new), times = c(6, 15))
# With several causes, survfit ignores Efron's ties, so these times have none.
d$untied <- d$time - (seq_len(nrow(d)) - 1) / nrow(d)
both <- coxph(on("Surv(untied, factor(cause))"), d, id = seq_len(nrow(d)), model = TRUE)
answers <- list(
  binary = by_glm("binary", binomial, "Chisq"),
  regression = by_glm("regression", gaussian, "F"),
  positive = by_glm("positive", Gamma("log"), "F"),
  ordinal = said(by_lrm, t(predict(graded(), new, "probs")), last(anova(graded(), graded("+ noise"))), 3),
  count = said(counts(), predict(counts(), new, type = "response"), last(anova(counts(), counts("+ noise")))),
  survival = said(cox(), 1 - curves$surv, last(anova(cox(), cox("+ noise"))), 0),
  multiclass = list(predictions = t(predict(classes(), new, "probs")),
                    p_value = last(anova(classes(), classes("+ noise")))),
  competing = list(predictions = summary(survfit(both, new), times = c(6, 15))$pstate[, , 2]),
  baseline = list(errors = (curves$std.err / curves$surv / -log(curves$surv))[1, ]),
  clustered = list(errors = sqrt(diag(vcov(cox("+ cluster(patient)"))))),
  knots = list(usual = rcspline.eval(d$marker, nk = 5, knots.only = TRUE),
               few = rcspline.eval(d$age[1:60], nk = 4, knots.only = TRUE),
               heaped = rcspline.eval(pmax(d$age, 55), nk = 4, knots.only = TRUE),
               three = rcspline.eval(pmax(d$age, 55), nk = 3, knots.only = TRUE),
               tied = rcspline.eval(d$count, nk = 5, knots.only = TRUE))
)
entry <- function(x, words) paste0('"', names(x), '": ', words, collapse = ",\n")
numbers <- function(x) paste0("[", paste(signif(c(x), 9), collapse = ", "), "]")
cat("{", entry(answers, sapply(answers, function(a) paste0("{\n", entry(a, sapply(a, numbers)), "}"))), "}\n")
