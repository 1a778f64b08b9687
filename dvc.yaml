# A stage's code dependencies are exactly what it imports: `make deps` rewrites them.
stages:
  download:
    cmd: python -m stages.download
    deps:
    - ${download.path}
    - stages/download.py
    - src/tabdae/atomic.py
    - src/tabdae/dae/thesis/settings.py
    - src/tabdae/effort.py
    - src/tabdae/messages.py
    - src/tabdae/pipeline/download.py
    - src/tabdae/pipeline/params.py
    - src/tabdae/pipeline/stage.py
    - src/tabdae/schema.py
    - src/tabdae/table/options.py
    params:
    - download
    outs:
    - data/raw
  encode:
    cmd: python -m stages.encode
    deps:
    - data/raw
    - stages/encode.py
    - src/tabdae/atomic.py
    - src/tabdae/cache.py
    - src/tabdae/constraints/domain.py
    - src/tabdae/dae/dataset.py
    - src/tabdae/dae/thesis/settings.py
    - src/tabdae/effort.py
    - src/tabdae/messages.py
    - src/tabdae/methods/plsi_em.py
    - src/tabdae/methods/plsi_words.py
    - src/tabdae/pipeline/encoding.py
    - src/tabdae/pipeline/params.py
    - src/tabdae/pipeline/stage.py
    - src/tabdae/schema.py
    - src/tabdae/storage.py
    - src/tabdae/table/angles.py
    - src/tabdae/table/categories.py
    - src/tabdae/table/cells.py
    - src/tabdae/table/censoring.py
    - src/tabdae/table/columns.py
    - src/tabdae/table/continuous.py
    - src/tabdae/table/encoder.py
    - src/tabdae/table/far_dates.py
    - src/tabdae/table/files/__init__.py
    - src/tabdae/table/files/censored.py
    - src/tabdae/table/files/chunks.py
    - src/tabdae/table/files/code_pages.py
    - src/tabdae/table/files/column_formats.py
    - src/tabdae/table/files/compression.py
    - src/tabdae/table/files/delimited
    - src/tabdae/table/files/formats.py
    - src/tabdae/table/files/grid.py
    - src/tabdae/table/files/header.py
    - src/tabdae/table/files/inference.py
    - src/tabdae/table/files/layout.py
    - src/tabdae/table/files/missing_markers.py
    - src/tabdae/table/files/options.py
    - src/tabdae/table/files/output.py
    - src/tabdae/table/files/output_checks.py
    - src/tabdae/table/files/parquet
    - src/tabdae/table/files/parts.py
    - src/tabdae/table/files/source.py
    - src/tabdae/table/files/statistical
    - src/tabdae/table/files/strings.py
    - src/tabdae/table/files/table.py
    - src/tabdae/table/files/typed_grid.py
    - src/tabdae/table/files/workbook
    - src/tabdae/table/kinds.py
    - src/tabdae/table/labels.py
    - src/tabdae/table/limits.py
    - src/tabdae/table/missing_codes.py
    - src/tabdae/table/name_lists.py
    - src/tabdae/table/nominal_codes.py
    - src/tabdae/table/options.py
    - src/tabdae/table/ordinals.py
    - src/tabdae/table/person_names.py
    - src/tabdae/table/personal.py
    - src/tabdae/table/sample.py
    - src/tabdae/table/spelling
    - src/tabdae/table/text.py
    - src/tabdae/table/times.py
    - src/tabdae/table/times_of_day.py
    - src/tabdae/table/value_labels.py
    params:
    - encode
    outs:
    - data/encoded.tabdae
    - data/encoder.tabdae
  corrupt:
    cmd: python -m stages.corrupt
    deps:
    - data/encoded.tabdae
    - stages/corrupt.py
    - src/tabdae/atomic.py
    - src/tabdae/dae/corruption.py
    - src/tabdae/dae/dataset.py
    - src/tabdae/dae/thesis/settings.py
    - src/tabdae/effort.py
    - src/tabdae/messages.py
    - src/tabdae/pipeline/params.py
    - src/tabdae/pipeline/stage.py
    - src/tabdae/schema.py
    - src/tabdae/storage.py
    - src/tabdae/table/options.py
    params:
    - corrupt
    outs:
    - data/corrupted.tabdae
  split:
    cmd: python -m stages.split
    deps:
    - data/corrupted.tabdae
    - stages/split.py
    - src/tabdae/atomic.py
    - src/tabdae/dae/corruption.py
    - src/tabdae/dae/split.py
    - src/tabdae/dae/thesis/settings.py
    - src/tabdae/effort.py
    - src/tabdae/messages.py
    - src/tabdae/methods/gce.py
    - src/tabdae/pipeline/outputs.py
    - src/tabdae/pipeline/params.py
    - src/tabdae/pipeline/stage.py
    - src/tabdae/schema.py
    - src/tabdae/storage.py
    - src/tabdae/table/options.py
    params:
    - split
    outs:
    - data/train.tabdae
    - data/validation.tabdae
    - data/test.tabdae
    metrics:
    - metrics/data.json: {cache: false}
  machine:
    cmd: python -m stages.machine
    deps:
    - stages/machine.py
    - src/tabdae/atomic.py
    - src/tabdae/dae/thesis/settings.py
    - src/tabdae/effort.py
    - src/tabdae/messages.py
    - src/tabdae/pipeline/machine.py
    - src/tabdae/pipeline/outputs.py
    - src/tabdae/pipeline/params.py
    - src/tabdae/pipeline/stage.py
    - src/tabdae/schema.py
    - src/tabdae/table/options.py
    outs:
    - data/machine.json
  train:
    cmd: python -m stages.train
    deps:
    - data/machine.json
    - data/train.tabdae
    - data/validation.tabdae
    - stages/train.py
    - src/tabdae/atomic.py
    - src/tabdae/cache.py
    - src/tabdae/dae/capturing.py
    - src/tabdae/dae/compiling.py
    - src/tabdae/dae/corruption.py
    - src/tabdae/dae/device.py
    - src/tabdae/dae/layout.py
    - src/tabdae/dae/metrics.py
    - src/tabdae/dae/optimisers.py
    - src/tabdae/dae/runner.py
    - src/tabdae/dae/thesis
    - src/tabdae/dae/weights.py
    - src/tabdae/effort.py
    - src/tabdae/messages.py
    - src/tabdae/methods/gce.py
    - src/tabdae/methods/mean_field.py
    - src/tabdae/methods/mean_field_integrals.py
    - src/tabdae/pipeline/outputs.py
    - src/tabdae/pipeline/params.py
    - src/tabdae/pipeline/progress.py
    - src/tabdae/pipeline/stage.py
    - src/tabdae/schema.py
    - src/tabdae/storage.py
    - src/tabdae/table/options.py
    params:
    - train
    outs:
    - models/thesis.tabdae
    - plots/curves.csv: {cache: false}
  train_tuned:
    cmd: python -m stages.train_tuned
    deps:
    - data/machine.json
    - data/encoder.tabdae
    - data/train.tabdae
    - stages/train_tuned.py
    - src/tabdae/__init__.py
    - src/tabdae/atomic.py
    - src/tabdae/cache.py
    - src/tabdae/constraints
    - src/tabdae/dae/cores.py
    - src/tabdae/dae/corruption.py
    - src/tabdae/dae/device.py
    - src/tabdae/dae/layout.py
    - src/tabdae/dae/thesis/settings.py
    - src/tabdae/dae/weights.py
    - src/tabdae/duplicates.py
    - src/tabdae/effort.py
    - src/tabdae/grouping
    - src/tabdae/imputer/advising
    - src/tabdae/imputer/auditing
    - src/tabdae/imputer/censored.py
    - src/tabdae/imputer/completing.py
    - src/tabdae/imputer/dask_frames.py
    - src/tabdae/imputer/delta_adjustment.py
    - src/tabdae/imputer/estimator.py
    - src/tabdae/imputer/excerpts.py
    - src/tabdae/imputer/explaining
    - src/tabdae/imputer/fitted.py
    - src/tabdae/imputer/fitting.py
    - src/tabdae/imputer/intervals.py
    - src/tabdae/imputer/keys.py
    - src/tabdae/imputer/levels.py
    - src/tabdae/imputer/predicting.py
    - src/tabdae/imputer/progress.py
    - src/tabdae/imputer/sampling.py
    - src/tabdae/imputer/saving.py
    - src/tabdae/imputer/stretches.py
    - src/tabdae/imputer/structure.py
    - src/tabdae/imputer/summary.py
    - src/tabdae/imputer/unseen_labels.py
    - src/tabdae/imputer/warning.py
    - src/tabdae/messages.py
    - src/tabdae/methods/drrn
    - src/tabdae/methods/plsi_em.py
    - src/tabdae/methods/plsi_words.py
    - src/tabdae/methods/rules/book.py
    - src/tabdae/methods/rules/columns.py
    - src/tabdae/methods/rules/conditions.py
    - src/tabdae/methods/rules/search.py
    - src/tabdae/methods/rules/wording.py
    - src/tabdae/model/__init__.py
    - src/tabdae/model/asinh.py
    - src/tabdae/model/batching.py
    - src/tabdae/model/circular.py
    - src/tabdae/model/constraining.py
    - src/tabdae/model/covariate_shift.py
    - src/tabdae/model/distribution.py
    - src/tabdae/model/experts/autoencoder/architecture.py
    - src/tabdae/model/experts/autoencoder/basis.py
    - src/tabdae/model/experts/autoencoder/ensemble.py
    - src/tabdae/model/experts/autoencoder/gaussian.py
    - src/tabdae/model/experts/autoencoder/network.py
    - src/tabdae/model/experts/baselines.py
    - src/tabdae/model/experts/experts.py
    - src/tabdae/model/experts/neighbours/distance.py
    - src/tabdae/model/experts/neighbours/index.py
    - src/tabdae/model/experts/neighbours/search.py
    - src/tabdae/model/experts/neighbours/votes.py
    - src/tabdae/model/experts/opinion.py
    - src/tabdae/model/experts/others.py
    - src/tabdae/model/experts/outliers.py
    - src/tabdae/model/experts/related
    - src/tabdae/model/experts/trees.py
    - src/tabdae/model/marginals.py
    - src/tabdae/model/migrations.py
    - src/tabdae/model/model.py
    - src/tabdae/model/parameter_error.py
    - src/tabdae/model/related_rows.py
    - src/tabdae/model/sampling.py
    - src/tabdae/model/scaling.py
    - src/tabdae/model/shapes.py
    - src/tabdae/model/stack.py
    - src/tabdae/pipeline/params.py
    - src/tabdae/pipeline/progress.py
    - src/tabdae/pipeline/stage.py
    - src/tabdae/pipeline/tuned_model.py
    - src/tabdae/schema.py
    - src/tabdae/storage.py
    - src/tabdae/table/angles.py
    - src/tabdae/table/categories.py
    - src/tabdae/table/cells.py
    - src/tabdae/table/censoring.py
    - src/tabdae/table/columns.py
    - src/tabdae/table/constraint_wording.py
    - src/tabdae/table/constraints
    - src/tabdae/table/continuous.py
    - src/tabdae/table/encoder.py
    - src/tabdae/table/far_dates.py
    - src/tabdae/table/frames.py
    - src/tabdae/table/kinds.py
    - src/tabdae/table/labels.py
    - src/tabdae/table/limits.py
    - src/tabdae/table/missing_codes.py
    - src/tabdae/table/name_lists.py
    - src/tabdae/table/nominal_codes.py
    - src/tabdae/table/options.py
    - src/tabdae/table/ordinals.py
    - src/tabdae/table/person_names.py
    - src/tabdae/table/personal.py
    - src/tabdae/table/records.py
    - src/tabdae/table/sample.py
    - src/tabdae/table/spelling
    - src/tabdae/table/text.py
    - src/tabdae/table/times.py
    - src/tabdae/table/times_of_day.py
    params:
    - train_tuned
    outs:
    - models/tuned.tabdae
  evaluate:
    cmd: python -m stages.evaluate
    deps:
    - data/train.tabdae
    - data/validation.tabdae
    - data/test.tabdae
    - models/thesis.tabdae
    - models/tuned.tabdae
    - stages/evaluate.py
    - src/tabdae/atomic.py
    - src/tabdae/cache.py
    - src/tabdae/constraints/__init__.py
    - src/tabdae/constraints/constraints.py
    - src/tabdae/constraints/domain.py
    - src/tabdae/constraints/formulas.py
    - src/tabdae/constraints/linear_relations.py
    - src/tabdae/constraints/projection.py
    - src/tabdae/constraints/rules.py
    - src/tabdae/constraints/stepwise.py
    - src/tabdae/constraints/structural_zeros.py
    - src/tabdae/dae/baselines.py
    - src/tabdae/dae/comparison.py
    - src/tabdae/dae/cores.py
    - src/tabdae/dae/corruption.py
    - src/tabdae/dae/device.py
    - src/tabdae/dae/layout.py
    - src/tabdae/dae/metrics.py
    - src/tabdae/dae/thesis/calibration.py
    - src/tabdae/dae/thesis/model.py
    - src/tabdae/dae/thesis/network.py
    - src/tabdae/dae/thesis/settings.py
    - src/tabdae/dae/weights.py
    - src/tabdae/duplicates.py
    - src/tabdae/effort.py
    - src/tabdae/grouping
    - src/tabdae/imputer/censored.py
    - src/tabdae/imputer/fitted.py
    - src/tabdae/imputer/keys.py
    - src/tabdae/imputer/saving.py
    - src/tabdae/messages.py
    - src/tabdae/methods/plsi_em.py
    - src/tabdae/methods/plsi_words.py
    - src/tabdae/model/__init__.py
    - src/tabdae/model/asinh.py
    - src/tabdae/model/batching.py
    - src/tabdae/model/circular.py
    - src/tabdae/model/constraining.py
    - src/tabdae/model/covariate_shift.py
    - src/tabdae/model/distribution.py
    - src/tabdae/model/experts/autoencoder/architecture.py
    - src/tabdae/model/experts/autoencoder/basis.py
    - src/tabdae/model/experts/autoencoder/ensemble.py
    - src/tabdae/model/experts/autoencoder/gaussian.py
    - src/tabdae/model/experts/autoencoder/network.py
    - src/tabdae/model/experts/baselines.py
    - src/tabdae/model/experts/experts.py
    - src/tabdae/model/experts/neighbours/distance.py
    - src/tabdae/model/experts/neighbours/index.py
    - src/tabdae/model/experts/neighbours/search.py
    - src/tabdae/model/experts/neighbours/votes.py
    - src/tabdae/model/experts/opinion.py
    - src/tabdae/model/experts/others.py
    - src/tabdae/model/experts/outliers.py
    - src/tabdae/model/experts/related
    - src/tabdae/model/experts/trees.py
    - src/tabdae/model/marginals.py
    - src/tabdae/model/migrations.py
    - src/tabdae/model/model.py
    - src/tabdae/model/parameter_error.py
    - src/tabdae/model/related_rows.py
    - src/tabdae/model/sampling.py
    - src/tabdae/model/scaling.py
    - src/tabdae/model/shapes.py
    - src/tabdae/model/stack.py
    - src/tabdae/pipeline/outputs.py
    - src/tabdae/pipeline/params.py
    - src/tabdae/pipeline/stage.py
    - src/tabdae/schema.py
    - src/tabdae/storage.py
    - src/tabdae/table/angles.py
    - src/tabdae/table/categories.py
    - src/tabdae/table/cells.py
    - src/tabdae/table/censoring.py
    - src/tabdae/table/columns.py
    - src/tabdae/table/continuous.py
    - src/tabdae/table/encoder.py
    - src/tabdae/table/far_dates.py
    - src/tabdae/table/frames.py
    - src/tabdae/table/kinds.py
    - src/tabdae/table/labels.py
    - src/tabdae/table/limits.py
    - src/tabdae/table/missing_codes.py
    - src/tabdae/table/name_lists.py
    - src/tabdae/table/nominal_codes.py
    - src/tabdae/table/options.py
    - src/tabdae/table/ordinals.py
    - src/tabdae/table/person_names.py
    - src/tabdae/table/personal.py
    - src/tabdae/table/records.py
    - src/tabdae/table/spelling
    - src/tabdae/table/text.py
    - src/tabdae/table/times.py
    - src/tabdae/table/times_of_day.py
    outs:
    - data/evaluation.tabdae
    - metrics/variables.csv: {cache: false}
    metrics:
    - metrics/thesis.json: {cache: false}
    - metrics/tuned.json: {cache: false}
    - metrics/linear.json: {cache: false}
    - metrics/mean.json: {cache: false}
  plot:
    cmd: python -m stages.plot
    deps:
    - data/encoded.tabdae
    - data/encoder.tabdae
    - data/evaluation.tabdae
    - plots/curves.csv
    - stages/plot.py
    - src/tabdae/atomic.py
    - src/tabdae/cache.py
    - src/tabdae/constraints/domain.py
    - src/tabdae/dae/comparison.py
    - src/tabdae/dae/corruption.py
    - src/tabdae/dae/dataset.py
    - src/tabdae/dae/metrics.py
    - src/tabdae/dae/thesis/settings.py
    - src/tabdae/effort.py
    - src/tabdae/messages.py
    - src/tabdae/methods/plsi_em.py
    - src/tabdae/methods/plsi_words.py
    - src/tabdae/pipeline/params.py
    - src/tabdae/pipeline/stage.py
    - src/tabdae/report/asinh_axis.py
    - src/tabdae/report/curves.py
    - src/tabdae/report/labels.py
    - src/tabdae/report/palette.py
    - src/tabdae/report/panels.py
    - src/tabdae/report/style.py
    - src/tabdae/report/variables.py
    - src/tabdae/schema.py
    - src/tabdae/storage.py
    - src/tabdae/table/angles.py
    - src/tabdae/table/categories.py
    - src/tabdae/table/cells.py
    - src/tabdae/table/censoring.py
    - src/tabdae/table/columns.py
    - src/tabdae/table/continuous.py
    - src/tabdae/table/encoder.py
    - src/tabdae/table/far_dates.py
    - src/tabdae/table/kinds.py
    - src/tabdae/table/labels.py
    - src/tabdae/table/limits.py
    - src/tabdae/table/missing_codes.py
    - src/tabdae/table/name_lists.py
    - src/tabdae/table/nominal_codes.py
    - src/tabdae/table/options.py
    - src/tabdae/table/ordinals.py
    - src/tabdae/table/person_names.py
    - src/tabdae/table/personal.py
    - src/tabdae/table/spelling
    - src/tabdae/table/text.py
    - src/tabdae/table/times.py
    - src/tabdae/table/times_of_day.py
    params:
    - train.clip
    outs:
    - plots/variables.png: {cache: false}
    - plots/learning_curves.png: {cache: false}
    - plots/gradients.png: {cache: false}
    - plots/errors.png: {cache: false}
    - plots/predictions.png: {cache: false}

plots:
- Continuous variables:
    x: epoch
    y_label: RMSE, in standard deviations
    y:
      plots/curves.csv:
      - train_full_rmse
      - train_partial_rmse
      - validation_full_rmse
      - validation_partial_rmse
- Categorical variables:
    x: epoch
    y_label: cross-entropy, in bits
    y:
      plots/curves.csv:
      - train_full_ce
      - train_partial_ce
      - validation_full_ce
      - validation_partial_ce
- Gradient before clipping:
    x: epoch
    y_label: norm
    y:
      plots/curves.csv: [gradient_median, gradient_p99, gradient_max]
- Steps clipped:
    x: epoch
    y:
      plots/curves.csv: clipped
- plots/variables.png
- plots/learning_curves.png
- plots/gradients.png
- plots/errors.png
- plots/predictions.png
