# The same rules on the images in workflow/resources, with small networks and grids.
# It shows that everything works. It reproduces nothing.

# A first run goes through every kind of step and plots every figure, without these.
on_request:
  [mnist_sdn_ridge, mnist_unstretched, mnist_dbn, mnist_refined, fashion_sdn, fashion_sdn_ridge,
   fashion_sdn_abs, fashion_blocks, fashion_finetuned, fashion_scattering, fashion_R+R+_20,
   table1_RR_n_avg, table1_R_abs_n_avg, table1_UU_abs_n_avg, table1_GT_abs_n_avg,
   table1_R+R+_abs_avg, RR_relu_n_avg, fashion_sparsity, fashion_place, fashion_fixed_c_1,
   fashion_fixed_c_100]

datasets:
  mnist:
    source: mnist_sample
    split: {validation_per_class: 40}
  fashion_mnist: &fashion
    source: fashion_mnist_sample
    preprocess: {resize: 36, standardise: true, normalise: true}
    split: {train_per_class: 100, validation_per_class: 20}
    metric: recall
  fashion_20: {<<: *fashion, split: {train_per_class: 20, validation_per_class: 4}}

networks:
  exact: []
  one_stage:
    - {maps: 16, size: 5, pooling: max, pool_size: 4, pool_stride: 4}
  two_stages:
    - &stretched1 {maps: 16, size: 5, pool_size: 2, pool_stride: 2}
    - &stretched2 {maps: 32, size: 5, fan_in: 8, pool_size: 2, pool_stride: 2}
  two_stages_abs: [{<<: *stretched1, rectifier: abs}, {<<: *stretched2, rectifier: abs}]
  abs_n_avg_1: [&first {maps: 16, size: 5, tanh: true, rectifier: abs, pool_size: 2, pool_stride: 2}]
  abs_n_avg_2: [*first, &second {<<: *first, maps: 32, fan_in: 8}]
  abs_avg_2: [{<<: *first, normalise: false}, {<<: *second, normalise: false}]
  n_avg_2: [{<<: *first, rectifier: none}, {<<: *second, rectifier: none}]
  relu_n_avg_2: [{<<: *first, rectifier: relu}, {<<: *second, rectifier: relu}]
  coded:
    - {maps: 16, size: 4, cells: 32, rank: 32, floor: 0.3}
    - {maps: 64, size: 3, cells: 4, rank: 48, threshold: 0.1}

filters:
  image_rbm: {method: rbm, units: 200, visible: binary, epochs: 6, learning_rate: 0.01, centre: true}
  patch_rbm: {method: rbm, units: 24, visible: gaussian, epochs: 3, patches: 20000}
  belief_network:
    {method: rbm, units: 200, later_units: [100], visible: binary, hidden: sigmoid, epochs: 6,
     learning_rate: 0.1}
  identity: {method: identity}
  random: {method: random}
  gabor: {method: gabor}
  psd: {method: psd, units: 24, patches: 20000, later_patches: 10000}
  kmeans: {method: kmeans, patches: 5000, standardise: true}
  hog: {method: hog, grid: 7}
  scattering: {method: scattering, standardise: true}

classifiers:
  svm: {method: svm, scheme: one_vs_rest, c_grid: [1, 10, 100]}
  ridge: {method: ridge, scheme: one_vs_rest, c_grid: [1, 10, 100]}
  pairwise_svm: {method: svm, scheme: one_vs_one, c_grid: [1, 10, 100]}
  pairwise_ridge: {method: ridge, scheme: one_vs_one, c_grid: [1, 10, 100]}
  linear_kernel_svm: {method: svm, last_layer: linear, c_grid: [1, 10, 100]}
  c_1: &fixed_c {method: ridge, last_layer: linear, c_grid: [1]}
  c_100: {<<: *fixed_c, c_grid: [100]}
  linear_svm: {method: linear_svm, c_grid: [1, 10]}
  logistic: {method: logistic, c_grid: [1, 10, 100], max_steps: 1000}
  pyramid_svm: {method: svm, pyramid_words: 30, c_grid: [1, 10]}
  softmax: {method: logistic, c_grid: [1], max_steps: 1000}
  weak_softmax: {method: logistic, c_grid: [1000]}
  hidden: {method: logistic, hidden_units: 50, c_grid: [1000]}
  left_out_ridge: {method: ridge, leave_one_out: true, c_grid: [1, 10, 100]}

refinements:
  short: {epochs: 3}
  belief_network: {epochs: 10, patience: 5, classifier_rate: 3}
  refitted: {epochs: 3, refit_epochs: 1}

experiments:
  mnist_sdn: &mnist_sdn
    {dataset: mnist, network: exact, filters: image_rbm, classifier: pairwise_svm}
  mnist_sdn_ridge: {<<: *mnist_sdn, classifier: pairwise_ridge}
  mnist_finite_200: {<<: *mnist_sdn, classifier: linear_svm, width: 200}
  mnist_finite_800: {<<: *mnist_sdn, classifier: linear_svm, width: 800}
  mnist_unstretched: {<<: *mnist_sdn, classifier: linear_svm, stretch: false}
  mnist_dbn:
    {<<: *mnist_sdn, filters: belief_network, classifier: weak_softmax, stretch: false,
     refinement: belief_network}
  fashion_sdn: &fashion_sdn
    dataset: fashion_mnist
    network: two_stages
    filters: patch_rbm
    classifier: svm
    draws: 2
    iterations: 4
    curve: [1, 2, 3]
  fashion_sdn_ridge: {<<: *fashion_sdn, classifier: ridge, folds: 2}
  fashion_blocks:
    {<<: *fashion_sdn, classifier: pairwise_svm, draws: 1, iterations: 2, curve: [], blocks: 2}
  fashion_sdn_short: &short {<<: *fashion_sdn, draws: 1, iterations: 2, curve: [1], folds: 2}
  fashion_sdn_abs: {<<: *short, network: two_stages_abs, classifier: ridge, folds: 0}
  fashion_blocks_short: {<<: *short, classifier: pairwise_svm, iterations: 1, curve: [], folds: 0, blocks: 2}
  fashion_unstretched: &unstretched
    {<<: *fashion_sdn, classifier: linear_kernel_svm, stretch: false, draws: 1}
  fashion_fixed_c_1: {<<: *unstretched, classifier: c_1}
  fashion_fixed_c_100: {<<: *unstretched, classifier: c_100}
  fashion_finetuned: {<<: *unstretched, classifier: softmax, refinement: short}
  fashion_identity:
    {dataset: fashion_mnist, network: one_stage, filters: identity, classifier: svm, iterations: 2,
     curve: [1]}

  # Some cells of the 2009 paper's Table 1, on Fashion-MNIST.
  table1_RR_abs_n_avg: &random
    {dataset: fashion_mnist, network: abs_n_avg_2, filters: random, classifier: logistic, stretch: false}
  table1_RR_n_avg: {<<: *random, network: n_avg_2}
  table1_R_abs_n_avg: {<<: *random, network: abs_n_avg_1}
  table1_UU_abs_n_avg: {<<: *random, filters: psd}
  table1_GT_abs_n_avg: {<<: *random, filters: gabor}
  table1_U_pmk: {<<: *random, network: abs_n_avg_1, filters: psd, classifier: pyramid_svm}
  table1_R+R+_abs_n_avg: &refined {<<: *random, classifier: softmax, refinement: short}
  table1_R+R+_abs_avg: {<<: *refined, network: abs_avg_2}
  RR_relu_n_avg: {<<: *random, network: relu_n_avg_2}
  fashion_RR_20: {<<: *random, dataset: fashion_20}
  fashion_R+R+_20: {<<: *refined, dataset: fashion_20}
  mnist_refined:
    {<<: *refined, dataset: mnist, filters: psd, classifier: hidden, refinement: refitted}

  # Our own recipe, and its peers.
  fashion_beyond: &beyond
    {dataset: fashion_mnist, network: coded, filters: kmeans, classifier: left_out_ridge, iterations: 2}
  fashion_hog: {dataset: fashion_mnist, network: exact, filters: hog, classifier: svm}
  fashion_scattering: {<<: *beyond, network: exact, filters: scattering}

searches:
  ingredient_layer:
    {experiment: fashion_beyond, setting: classifier.last_layer, values: [arc_cosine, linear]}
  fashion_sparsity: {experiment: table1_UU_abs_n_avg, setting: filters.sparsity, values: [0.2, 0.8]}
  digits_diagonal: {experiment: mnist_sdn, setting: classifier.unit_diagonal, values: [false, true]}
  fashion_place:
    experiment: fashion_sdn
    setting: network.normalise_at
    values: [before_pooling, after_pooling]
    held: {iterations: 1}

figures:
  stretching_figure1:
    {kind: vectors, title: Weight vectors before and after stretching (Figure 1 of the 2014 paper)}
  stretching_figure2:
    kind: widths
    title: Accuracy against the width of finite stretching (after Figure 2 of the 2014 paper)
    experiments: [mnist_finite_*, mnist_unstretched, mnist_sdn]
  stretching_figure3:
    kind: architecture
    title: The stretched network (after Figure 3 of the 2014 paper)
    experiments: [fashion_sdn]
  stretching_figure4:
    kind: iterations
    title: Accuracy against iterations of stretching (after Figure 4 of the 2014 paper)
    experiments: [fashion_sdn, fashion_sdn_ridge, fashion_sdn_short]
  stretching_figure4_abs:
    kind: iterations
    title: The same with abs and least squares (after Figure 4 of the 2014 paper)
    experiments: [fashion_sdn_short, fashion_sdn_abs]
  stretching_figure5:
    kind: iterations
    title: The same for one stage with max pooling (after Figure 5 of the 2014 paper)
    experiments: [fashion_identity]
  stretching_penalties:
    kind: penalties
    title: The unstretched network against a fixed C
    experiments: [fashion_fixed_c_*, fashion_unstretched, fashion_sdn_short]
  stretching_table1:
    kind: cost
    title: Accuracy and time (after Table 1 of the 2014 paper)
    experiments: [mnist_sdn, mnist_dbn]
  stretching_theorems: {kind: theorems, title: "The 2014 paper's limits, as printed and as corrected"}
  stretching_bound: {kind: bound, title: How often the bound of Theorem 5.1 fails}
  stretching_steps:
    kind: differences
    title: What each part of the method adds
    pairs:
      stretching: [fashion_unstretched, fashion_sdn]
      stretching, at T = 2: [fashion_unstretched, fashion_sdn_short]
      fine-tuning: [fashion_unstretched, fashion_finetuned]
      ridge for the SVM: [fashion_sdn, fashion_sdn_ridge]
  stretching_readings:
    {kind: searches, title: Other readings of the 2014 paper, searches: [fashion_place, digits_diagonal]}
  stretching_digits:
    {kind: searches, title: Another reading for digits, searches: [digits_diagonal]}
  comparison: {kind: comparison, title: Measured accuracy, experiments: ['*_sdn*', fashion_identity]}
  validation: {kind: validation, title: How C was chosen, experiments: ['*_sdn*', fashion_identity]}
  multistage_table1:
    {kind: table1, title: "After Table 1 of the 2009 paper", experiments: [table1_*]}
  multistage_scatter:
    {kind: scatter, title: "After Table 1 of the 2009 paper, cell by cell", experiments: [table1_*]}
  multistage_refinement:
    {kind: refinement, title: The course of supervised refinement, experiments: [table1_R+R+_*]}
  multistage_figure1:
    kind: stage
    title: One stage, layer by layer (after Figure 1 of the 2009 paper)
    experiments: [table1_U_pmk]
  multistage_figure2:
    kind: examples
    title: Examples of the data (after Figure 2 of the 2009 paper)
    experiments: [fashion_RR_20]
  multistage_figure3:
    kind: training_size
    title: Error against training size (after Figure 3 of the 2009 paper)
    experiments: ['*_20', table1_RR_abs_n_avg, table1_R+R+_abs_n_avg]
  multistage_figure4:
    kind: stimuli
    title: Filters and optimal stimuli (after Figure 4 of the 2009 paper)
    experiments: [table1_R_abs_n_avg, table1_RR_abs_n_avg, table1_U_pmk, table1_R+R+_abs_n_avg]
  sweeps:
    kind: sweep
    title: Validation score against a searched setting
    searches: [fashion_sparsity, ingredient_layer]
  overview:
    kind: overview
    title: The papers' method and our own recipe
    experiments: [fashion_sdn_short, fashion_beyond, mnist_sdn]
  beyond_cost:
    kind: frontier
    title: Accuracy against processor time
    experiments: [fashion_beyond, fashion_hog, fashion_scattering, fashion_sdn, fashion_sdn_short,
                  fashion_unstretched]
  beyond_ingredients:
    {kind: searches, title: "Our recipe, with one ingredient changed", searches: [ingredient_*]}

targets:
  beyond: [fashion_beyond, fashion_hog, fashion_scattering, ingredient_*, beyond_*]
  stretching:
    ['*_sdn*', mnist_finite_*, '*_unstretched', mnist_dbn, fashion_finetuned, '*_fixed_c_*',
     fashion_place, stretching_*]
  multistage:
    [table1_*, RR_relu_n_avg, '*_20', mnist_refined, fashion_sparsity, multistage_*]
