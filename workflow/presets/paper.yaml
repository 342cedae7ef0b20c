# The papers' experiments on the real data. docs/method.md gives the reason for each value that
# the papers leave open.

datasets:
  mnist:
    source: mnist
    split: {validation_per_class: 1000}
  fashion_mnist:
    source: fashion_mnist
    split: {validation_per_class: 1000}
  caltech101: &caltech101
    source: caltech101
    preprocess: {resize: 151, standardise: true, normalise: true}
    split:
      train_per_class: 30
      validation_per_class: 5
      test_per_class: 30
      exclude: [BACKGROUND_Google]
    metric: recall
  caltech102:
    <<: *caltech101
    split: {train_per_class: 30, validation_per_class: 5, test_per_class: 30}
  stl10:
    source: stl10
    preprocess: {standardise: true, normalise: true}
    split: {validation_per_class: 100}
  norb: &norb
    source: norb
    preprocess: {standardise: true}
    split: {validation_per_class: 972}
  norb_20: {<<: *norb, split: {train_per_class: 20, validation_per_class: 2}}
  norb_50: {<<: *norb, split: {train_per_class: 50, validation_per_class: 5}}
  norb_100: {<<: *norb, split: {train_per_class: 100, validation_per_class: 10}}
  norb_200: {<<: *norb, split: {train_per_class: 200, validation_per_class: 20}}
  norb_500: {<<: *norb, split: {train_per_class: 500, validation_per_class: 50}}
  norb_1000: {<<: *norb, split: {train_per_class: 1000, validation_per_class: 100}}
  norb_2000: {<<: *norb, split: {train_per_class: 2000, validation_per_class: 200}}

networks:
  exact: []
  caltech_64_256:
    - {maps: 64, size: 9, pool_size: 10, pool_stride: 5}
    - {maps: 256, size: 9, fan_in: 30, pool_size: 6, pool_stride: 4}

  # The columns of the 2009 paper's Table 1, with one stage and with two.
  abs_n_avg_1:
    - &first {maps: 64, size: 9, tanh: true, rectifier: abs, pool_size: 10, pool_stride: 5}
  abs_n_avg_2:
    - *first
    - &second {maps: 256, size: 9, fan_in: 16, tanh: true, rectifier: abs, pool_size: 6, pool_stride: 4}
  abs_avg_1: [&abs_avg {<<: *first, normalise: false}]
  abs_avg_2: [*abs_avg, {<<: *second, normalise: false}]
  n_max_1: [&n_max {<<: *first, rectifier: none, pooling: max, pool_size: 5}]
  n_max_2: [*n_max, {<<: *second, rectifier: none, pooling: max, pool_size: 4}]
  n_avg_1: [&n_avg {<<: *first, rectifier: none}]
  n_avg_2: [*n_avg, {<<: *second, rectifier: none}]
  avg_1: [&avg {<<: *first, rectifier: none, normalise: false}]
  avg_2: [*avg, {<<: *second, rectifier: none, normalise: false}]
  pmk_2: [*first, {<<: *second, pool_size: 1, pool_stride: 1}]
  relu_n_avg_2: [{<<: *first, rectifier: relu}, {<<: *second, rectifier: relu}]

  norb_abs_n:
    - &norb1 {maps: 8, size: 5, tanh: true, rectifier: abs, pool_size: 4, pool_stride: 4}
    - &norb2 {maps: 24, size: 6, fan_in: 4, tanh: true, rectifier: abs, pool_size: 3, pool_stride: 3}
  norb_plain:
    - {<<: *norb1, rectifier: none, normalise: false}
    - {<<: *norb2, rectifier: none, normalise: false}
  mnist_32_64:
    - {maps: 32, size: 5, tanh: true, rectifier: abs, pool_size: 2, pool_stride: 2}
    - {maps: 64, size: 5, fan_in: 16, tanh: true, rectifier: abs, pool_size: 2, pool_stride: 2}

filters:
  image_rbm: {method: rbm, units: 1000, visible: binary, epochs: 6, learning_rate: 0.001, centre: true}
  patch_rbm: {method: rbm, units: 64, visible: gaussian, epochs: 10, learning_rate: 0.01}
  identity: {method: identity}
  random: {method: random}
  gabor: {method: gabor}
  psd: {method: psd, sparsity: 0.1, patches: 300000}  # As caltech_sparsity chose.
  mnist_psd: {method: psd, sparsity: 0.2, patches: 300000, later_patches: 100000}

classifiers:
  svm: {method: svm, scheme: one_vs_rest, c_grid: [0.1, 1, 10, 100, 1000]}
  ridge: {method: ridge, scheme: one_vs_rest, c_grid: [0.1, 1, 10, 100, 1000]}
  pairwise_svm: {method: svm, scheme: one_vs_one, c_grid: [1, 3, 10, 30, 100]}
  pairwise_ridge: {method: ridge, scheme: one_vs_one, c_grid: [10, 100]}
  logistic: {method: logistic, c_grid: [1, 10, 100, 1000, 10000], max_steps: 1000}
  pyramid_svm: {method: svm, pyramid_words: 200, c_grid: [0.1, 1, 10, 100]}
  softmax: {method: logistic, c_grid: [10], max_steps: 1000}
  hidden_200: {method: logistic, hidden_units: 200, c_grid: [1000]}

refinements:
  caltech: {epochs: 15, patience: 3}
  norb: {epochs: 30, patience: 4, refit_epochs: 3}
  mnist: {epochs: 50, patience: 8, refit_epochs: 3}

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

  # Table 1 of the 2009 paper. R is random, U is PSD, G is Gabor, T is templates, + is refined.
  table1_R_abs_n_avg: &random
    dataset: caltech102
    network: abs_n_avg_1
    filters: random
    classifier: logistic
    stretch: false
    draws: 5
  table1_R_abs_avg: {<<: *random, network: abs_avg_1}
  table1_R_n_max: {<<: *random, network: n_max_1}
  table1_R_n_avg: {<<: *random, network: n_avg_1}
  table1_R_avg: {<<: *random, network: avg_1}
  table1_RR_abs_n_avg: {<<: *random, network: abs_n_avg_2}
  table1_RR_abs_avg: {<<: *random, network: abs_avg_2}
  table1_RR_n_max: {<<: *random, network: n_max_2}
  table1_RR_n_avg: {<<: *random, network: n_avg_2}
  table1_RR_avg: {<<: *random, network: avg_2}
  table1_U_abs_n_avg: &psd {<<: *random, network: abs_n_avg_1, filters: psd}
  table1_U_abs_avg: {<<: *psd, network: abs_avg_1}
  table1_U_n_max: {<<: *psd, network: n_max_1}
  table1_U_n_avg: {<<: *psd, network: n_avg_1}
  table1_U_avg: {<<: *psd, network: avg_1}
  table1_UU_abs_n_avg: {<<: *psd, network: abs_n_avg_2}
  table1_UU_abs_avg: {<<: *psd, network: abs_avg_2}
  table1_UU_n_max: {<<: *psd, network: n_max_2}
  table1_UU_n_avg: {<<: *psd, network: n_avg_2}
  table1_UU_avg: {<<: *psd, network: avg_2}
  table1_R+_abs_n_avg: &random_refined
    {<<: *random, network: abs_n_avg_1, classifier: softmax, refinement: caltech, draws: 1}
  table1_R+_abs_avg: {<<: *random_refined, network: abs_avg_1}
  table1_R+_n_max: {<<: *random_refined, network: n_max_1}
  table1_R+_n_avg: {<<: *random_refined, network: n_avg_1}
  table1_R+_avg: {<<: *random_refined, network: avg_1}
  table1_R+R+_abs_n_avg: {<<: *random_refined, network: abs_n_avg_2}
  table1_R+R+_abs_avg: {<<: *random_refined, network: abs_avg_2}
  table1_R+R+_n_max: {<<: *random_refined, network: n_max_2}
  table1_R+R+_n_avg: {<<: *random_refined, network: n_avg_2}
  table1_R+R+_avg: {<<: *random_refined, network: avg_2}
  table1_U+_abs_n_avg: &psd_refined {<<: *random_refined, network: abs_n_avg_1, filters: psd}
  table1_U+_abs_avg: {<<: *psd_refined, network: abs_avg_1}
  table1_U+_n_max: {<<: *psd_refined, network: n_max_1}
  table1_U+_n_avg: {<<: *psd_refined, network: n_avg_1}
  table1_U+_avg: {<<: *psd_refined, network: avg_1}
  table1_U+U+_abs_n_avg: {<<: *psd_refined, network: abs_n_avg_2}
  table1_U+U+_abs_avg: {<<: *psd_refined, network: abs_avg_2}
  table1_U+U+_n_max: {<<: *psd_refined, network: n_max_2}
  table1_U+U+_n_avg: {<<: *psd_refined, network: n_avg_2}
  table1_U+U+_avg: {<<: *psd_refined, network: avg_2}
  table1_G_abs_n_avg: {<<: *random, filters: gabor}
  table1_GT_abs_n_avg: {<<: *random, network: abs_n_avg_2, filters: gabor}
  table1_U_pmk: {<<: *psd, classifier: pyramid_svm}
  table1_UU_pmk: {<<: *psd, network: pmk_2, classifier: pyramid_svm}
  RR_relu_n_avg: {<<: *random, network: relu_n_avg_2}

  # Figure 3 of the 2009 paper. A number is the training images of a class; the whole set has 4,860.
  norb_random: &norb_random
    {dataset: norb, network: norb_abs_n, filters: random, classifier: logistic, stretch: false}
  norb_abs_n: &norb_abs_n {<<: *norb_random, classifier: softmax, refinement: norb}
  norb_plain: &norb_plain {<<: *norb_abs_n, network: norb_plain}
  norb_random_20: {<<: *norb_random, dataset: norb_20}
  norb_random_50: {<<: *norb_random, dataset: norb_50}
  norb_random_100: {<<: *norb_random, dataset: norb_100}
  norb_random_200: {<<: *norb_random, dataset: norb_200}
  norb_random_500: {<<: *norb_random, dataset: norb_500}
  norb_random_1000: {<<: *norb_random, dataset: norb_1000}
  norb_random_2000: {<<: *norb_random, dataset: norb_2000}
  norb_abs_n_20: {<<: *norb_abs_n, dataset: norb_20}
  norb_abs_n_50: {<<: *norb_abs_n, dataset: norb_50}
  norb_abs_n_100: {<<: *norb_abs_n, dataset: norb_100}
  norb_abs_n_200: {<<: *norb_abs_n, dataset: norb_200}
  norb_abs_n_500: {<<: *norb_abs_n, dataset: norb_500}
  norb_abs_n_1000: {<<: *norb_abs_n, dataset: norb_1000}
  norb_abs_n_2000: {<<: *norb_abs_n, dataset: norb_2000}
  norb_plain_20: {<<: *norb_plain, dataset: norb_20}
  norb_plain_50: {<<: *norb_plain, dataset: norb_50}
  norb_plain_100: {<<: *norb_plain, dataset: norb_100}
  norb_plain_200: {<<: *norb_plain, dataset: norb_200}
  norb_plain_500: {<<: *norb_plain, dataset: norb_500}
  norb_plain_1000: {<<: *norb_plain, dataset: norb_1000}
  norb_plain_2000: {<<: *norb_plain, dataset: norb_2000}

  mnist_refined:
    dataset: mnist
    network: mnist_32_64
    filters: mnist_psd
    classifier: hidden_200
    stretch: false
    refinement: mnist

searches:
  caltech_sparsity:
    experiment: table1_UU_abs_n_avg
    setting: filters.sparsity
    values: [0.1, 0.4, 1.6, 0.025]
    draws: 2
  caltech_learning_rate:
    experiment: table1_R+R+_abs_avg
    setting: refinement.learning_rate
    values: [0.001, 0.01, 0.1]
    held: {refinement.epochs: 3}
  caltech_step_limit:
    experiment: table1_R+R+_n_max
    setting: refinement.largest_step
    values: [0.02, 0.1, 0.004]
    held: {refinement.epochs: 3}
  caltech_penalty:
    experiment: table1_R+R+_abs_avg
    setting: classifier.c_grid
    values: [10, 1000]
    held: {refinement.epochs: 3}
  mnist_sparsity:
    experiment: mnist_refined
    setting: filters.sparsity
    values: [0.1, 0.141, 0.2, 0.283, 0.4, 0.566, 0.8, 1.131, 1.6]
    held: {refinement.epochs: 2, refinement.refit_epochs: 0}

figures:
  stretching_figure4:
    kind: iterations
    title: Accuracy against iterations of stretching (Figure 4 of the 2014 paper)
    experiments: [caltech_sdn, caltech_sdn_ridge]
  comparison: {kind: comparison, title: Measured and published accuracy, experiments: ['*_sdn*']}
  validation: {kind: validation, title: How C was chosen, experiments: ['*_sdn*']}
  multistage_table1:
    {kind: table1, title: "Table 1 of the 2009 paper", experiments: [table1_*]}
  multistage_scatter:
    {kind: scatter, title: "Table 1 of the 2009 paper, cell by cell", experiments: [table1_*]}
  multistage_refinement:
    {kind: refinement, title: The course of supervised refinement, experiments: [table1_R+R+_*]}
  multistage_figure1:
    kind: stage
    title: One stage, layer by layer (Figure 1 of the 2009 paper)
    experiments: [table1_U_abs_n_avg]
  multistage_figure2:
    kind: examples
    title: Examples of the data (Figure 2 of the 2009 paper)
    experiments: [norb_random_20]
  multistage_figure3:
    kind: training_size
    title: Error against training size (Figure 3 of the 2009 paper)
    experiments: [norb_*]
  multistage_figure4:
    kind: stimuli
    title: Filters and optimal stimuli (Figure 4 of the 2009 paper)
    experiments: [table1_R_abs_n_avg, table1_U_abs_n_avg, table1_U+U+_abs_n_avg]

targets:
  caltech_sdn: [caltech_sdn, caltech_sdn_ridge, stretching_figure4]
  table1_fixed: [table1_R_*, table1_RR_*, table1_U_*, table1_UU_*, table1_G*]
  table1_refined: [table1_*+_*]
  multistage:
    [table1_*, RR_relu_n_avg, norb_*, mnist_refined, '*_sparsity', '*_learning_rate', multistage_*,
     caltech_step_limit, caltech_penalty]
