# The peer's side of `peers.run_r_fits`: values in, values out, and the cost of the fit between.

read_value <- function(path) {
  values <- unname(as.matrix(read.table(path)))
  # The columns of a table stay a matrix even when there is only one.
  if (startsWith(basename(path), "x")) values else drop(values)
}

serve <- function(fit) {
  for (folder in commandArgs(trailingOnly = TRUE)) {
    paths <- list.files(folder, "\\.in$", full.names = TRUE)
    arguments <- setNames(lapply(paths, read_value), sub("\\.in$", "", basename(paths)))
    set.seed(0)
    cost <- system.time(results <- do.call(fit, arguments))
    results$seconds <- sum(cost[c("user.self", "sys.self", "user.child", "sys.child")])
    for (name in names(results)) {
      path <- file.path(folder, paste0(name, ".out"))
      write.table(results[[name]], path, row.names = FALSE, col.names = FALSE)
    }
  }
}
