# The same rules on the images in workflow/resources, with small networks and grids.
# It shows that everything works. It reproduces nothing.

datasets:
  mnist:
    source: mnist_sample
    split: {validation_per_class: 40}
  fashion_mnist:
    source: fashion_mnist_sample
    preprocess: {resize: 36, standardise: true, normalise: true}
    split: {train_per_class: 100, validation_per_class: 20}
    metric: recall

networks:
  exact: []
  one_stage:
    - {maps: 16, size: 5, pooling: max, pool_size: 4, pool_stride: 4}
  two_stages:
    - {maps: 16, size: 5, pool_size: 2, pool_stride: 2}
    - {maps: 32, size: 5, fan_in: 8, pool_size: 2, pool_stride: 2}

filters:
  image_rbm: {method: rbm, units: 200, visible: binary, epochs: 6, learning_rate: 0.01, centre: true}
  patch_rbm: {method: rbm, units: 24, visible: gaussian, epochs: 3, patches: 20000}
  identity: {method: identity}

classifiers:
  svm: {method: svm, scheme: one_vs_rest, c_grid: [1, 10, 100]}
  ridge: {method: ridge, scheme: one_vs_rest, c_grid: [1, 10, 100]}
  pairwise_svm: {method: svm, scheme: one_vs_one, c_grid: [1, 10, 100]}
  pairwise_ridge: {method: ridge, scheme: one_vs_one, c_grid: [1, 10, 100]}

experiments:
  mnist_sdn: &mnist_sdn
    {dataset: mnist, network: exact, filters: image_rbm, classifier: pairwise_svm}
  mnist_sdn_ridge: {<<: *mnist_sdn, classifier: pairwise_ridge}
  fashion_sdn: &fashion_sdn
    dataset: fashion_mnist
    network: two_stages
    filters: patch_rbm
    classifier: svm
    draws: 2
    iterations: 4
    curve: [1, 2, 3]
  fashion_sdn_ridge: {<<: *fashion_sdn, classifier: ridge}
  fashion_identity:
    {dataset: fashion_mnist, network: one_stage, filters: identity, classifier: svm, iterations: 2}

figures:
  stretching_figure4:
    kind: iterations
    title: Accuracy against iterations of stretching (after Figure 4 of the 2014 paper)
    experiments: [fashion_sdn, fashion_sdn_ridge]
  comparison: {kind: comparison, title: Measured accuracy}
  validation: {kind: validation, title: How C was chosen}
