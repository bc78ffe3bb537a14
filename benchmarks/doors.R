# The peers of doors.py: `Rscript doors.R JOB TABLE` prints the seconds of the job alone.

job <- commandArgs(trailingOnly = TRUE)[1]
suppressPackageStartupMessages(library(if (startsWith(job, "fit")) "glmnet" else "rms", character.only = TRUE))
d <- read.csv(commandArgs(trailingOnly = TRUE)[2], stringsAsFactors = TRUE)
# Neither peer takes a missing value.
for (name in c("x1", "x7")) d[is.na(d[[name]]), name] <- median(d[[name]], na.rm = TRUE)
terms <- y ~ x0 + x1 + log(x2) + rcs(x3, 4) + x4 + sex
x <- function() model.matrix(~., d[setdiff(names(d), c("y", "time", "event"))])[, -1]
if (job %in% c("predict", "validate")) fit <- lrm(terms, head(d, 500))
set.seed(0)
seconds <- system.time(switch(job,
  "fit" = cv.glmnet(x(), d$y, family = "binomial"),
  "fit survival" = cv.glmnet(x(), cbind(time = d$time, status = d$event), family = "cox"),
  "analyze formula" = validate(lrm(terms, d, x = TRUE, y = TRUE)),
  "predict" = predict(fit, d, type = "fitted"),
  "validate" = val.prob(predict(fit, d, type = "fitted"), d$y, pl = FALSE)
))
cat(seconds[["elapsed"]])
