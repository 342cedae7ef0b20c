# The papers' experiments on the real data. docs/method.md gives the reason for each value that
# the papers leave open.

datasets:
  mnist:
    source: mnist
    split: {validation_per_class: 1000}
  fashion_mnist:
    source: fashion_mnist
    split: {validation_per_class: 1000}
  caltech101:
    source: caltech101
    preprocess: {resize: 151, standardise: true, normalise: true}
    split:
      train_per_class: 30
      validation_per_class: 5
      test_per_class: 30
      exclude: [BACKGROUND_Google]
    metric: recall
  stl10:
    source: stl10
    preprocess: {standardise: true, normalise: true}
    split: {validation_per_class: 100}
  norb:
    source: norb
    preprocess: {standardise: true}
    split: {validation_per_class: 972}

networks:
  exact: []
  caltech_64_256:
    - {maps: 64, size: 9, pool_size: 10, pool_stride: 5}
    - {maps: 256, size: 9, fan_in: 30, pool_size: 6, pool_stride: 4}

filters:
  image_rbm: {method: rbm, units: 1000, visible: binary, epochs: 6, learning_rate: 0.001, centre: true}
  patch_rbm: {method: rbm, units: 64, visible: gaussian, epochs: 10, learning_rate: 0.01}
  identity: {method: identity}

classifiers:
  svm: {method: svm, scheme: one_vs_rest, c_grid: [0.1, 1, 10, 100, 1000]}
  ridge: {method: ridge, scheme: one_vs_rest, c_grid: [0.1, 1, 10, 100, 1000]}
  pairwise_svm: {method: svm, scheme: one_vs_one, c_grid: [1, 3, 10, 30, 100]}
  pairwise_ridge: {method: ridge, scheme: one_vs_one, c_grid: [10, 100]}

experiments:
  mnist_sdn: {dataset: mnist, network: exact, filters: image_rbm, classifier: pairwise_svm}
  caltech_sdn: &caltech_sdn
    dataset: caltech101
    network: caltech_64_256
    filters: patch_rbm
    classifier: svm
    draws: 5
    iterations: 20
    curve: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15]
  caltech_sdn_ridge: {<<: *caltech_sdn, classifier: ridge}

figures:
  stretching_figure4:
    kind: iterations
    title: Accuracy against iterations of stretching (Figure 4 of the 2014 paper)
    experiments: [caltech_sdn, caltech_sdn_ridge]
  comparison: {kind: comparison, title: Measured and published accuracy}
  validation: {kind: validation, title: How C was chosen}

targets:
  caltech_sdn: [caltech_sdn, caltech_sdn_ridge, stretching_figure4]
