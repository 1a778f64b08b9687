# docs/pipeline.md explains each parameter.
download:
  path: data/bundled/abalone.data
  url:
  sha256: de37cdcdcaaa50c309d514f248f7c2302a5f1f88c168905eba23fe2fbc78449f
  timeout: 30.0
  retries: 3
encode:
  names:
  - sex
  - length
  - diameter
  - height
  - whole_weight
  - shucked_weight
  - viscera_weight
  - shell_weight
  - rings
  drop: []
  kinds: {}
  read: {}
corrupt:
  max_hidden: 1
split:
  train: 0.7
  validation: 0.2
  test: 0.1
  by: observation
  label_noise: 0.0
  seed: 1
train:
  lr: 5.0e-05
  weight_decay: 1.0e-06
  epochs: 100
  batch_size: 64
  clip: 5.0
  device: auto
  weights:
    sex: 0.5
  continuous_loss: rmse
  gce:
    q: 0.0
    truncate: 0.0
    warmup: 40
  widths:
  - 64
  - 32
  - 64
  activation: relu
  dropout: 0.0
  initialisation: he
  weight_variance:
  bias_variance:
  seed: 0
  compile: auto
train_tuned:
  effort: default
  device: auto
  seed: 0
gate:
  default: 0.005
  models:
    thesis:
      full:
        rmse: 0.13
        ce: 0.021
      partial:
        rmse: 0.045
        ce: 0.022
    tuned:
      partial:
        rmse: 0.015
        ce: 0.025
