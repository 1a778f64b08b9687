# Serves R's imputers to peers.py, so that R starts once. A line of input names a method, a seed,
# a number of draws and a CSV file, in which labels are codes in columns whose names start with "f".
# The file is replaced by the fills, a line for each draw, and the answer is the CPU seconds taken.
suppressPackageStartupMessages({
  library(missForest)
  library(mice)
})

# By default mice leaves a column empty if it is nearly collinear with another.
by_mice <- function(table, draws, ...) {
  complete(mice(table, m = draws, printFlag = FALSE, remove.collinear = FALSE, ...), "all")
}
# The first column is the cluster. A column that is constant within it is imputed at its level,
# and any other with a random intercept and the clusters' means of its predictors.
by_levels <- function(table, draws) {
  table[[1]] <- as.integer(table[[1]]) + 1L
  upper <- sapply(table, function(x) all(tapply(x, table[[1]], function(v) length(unique(v)) == 1)))
  predictors <- make.predictorMatrix(table)
  predictors[!upper, !upper] <- 3 * predictors[!upper, !upper]
  predictors[-1, 1] <- -2
  methods <- ifelse(colSums(is.na(table)) == 0, "", ifelse(upper, "2lonly.norm", "2l.pan"))
  by_mice(table, draws, method = methods, predictorMatrix = predictors)
}
imputers <- list(
  missForest = function(table, draws) list(missForest(table, num.threads = 1)$ximp),
  mice = by_mice,
  "mice-2l" = by_levels,
  "mice-cart" = function(table, draws) by_mice(table, draws, method = "cart")
)

fills <- function(completed, missing) {
  as_numbers <- function(x) if (is.factor(x)) as.numeric(levels(x))[x] else x
  sapply(completed, as_numbers)[missing]
}

input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  request <- setNames(as.list(strsplit(line, "\t")[[1]]), c("method", "seed", "draws", "path"))
  table <- read.csv(request$path, colClasses = "numeric")
  labels <- startsWith(names(table), "f")
  table[labels] <- lapply(table[labels], factor)
  set.seed(as.integer(request$seed))
  time <- system.time(gcFirst = FALSE, capture.output(
    completed <- suppressWarnings(imputers[[request$method]](table, as.integer(request$draws)))
  ))
  drawn <- do.call(rbind, lapply(completed, fills, is.na(table)))
  write.table(drawn, request$path, na = "nan", row.names = FALSE, col.names = FALSE)
  cat(time[["user.self"]] + time[["sys.self"]], "\n")
  flush(stdout())
}
