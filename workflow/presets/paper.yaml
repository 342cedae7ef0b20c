# The papers' experiments on the real data. docs/method.md gives the reason for each value that
# the papers leave open.

datasets:
  mnist:
    source: mnist
    split: {validation_per_class: 1000}
  fashion_mnist:
    source: fashion_mnist
    split: {validation_per_class: 1000}
  fashion_tenth:
    source: fashion_mnist
    split: {train_per_class: 600, validation_per_class: 100, test_per_class: 100}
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
  caltech101_160: {<<: *caltech101, preprocess: {resize: 160, standardise: true}}
  caltech101_colour: {<<: *caltech101, preprocess: {resize: 160, standardise: true, colour: true}}
  caltech101_224: {<<: *caltech101, preprocess: {resize: 224}}
  stl10_colour:
    source: stl10
    preprocess: {standardise: true, colour: true}
    split: {validation_per_class: 100}
  cifar10: &cifar10
    source: cifar10
    preprocess: {standardise: true, colour: true}
    split: {validation_per_class: 1000}
  cifar_tenth: {<<: *cifar10, split: {train_per_class: 500, validation_per_class: 100}}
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
    - &stretched1 {maps: 64, size: 9, pool_size: 10, pool_stride: 5}
    - &stretched2 {maps: 256, size: 9, fan_in: 30, pool_size: 6, pool_stride: 4}
  caltech_fan_in_16:
    - {maps: 64, size: 9, pool_size: 10, pool_stride: 5}
    - {maps: 256, size: 9, fan_in: 16, pool_size: 6, pool_stride: 4}
  stl_64_256:
    - &stl1 {maps: 64, size: 9, pool_size: 8, pool_stride: 3}
    - &stl2 {maps: 256, size: 9, fan_in: 30, pool_size: 5, pool_stride: 4}
  # The same with the rectifier of the 2009 paper's package, which that network is taken from.
  caltech_abs: [{<<: *stretched1, rectifier: abs}, {<<: *stretched2, rectifier: abs}]
  stl_abs: [{<<: *stl1, rectifier: abs}, {<<: *stl2, rectifier: abs}]
  cifar_64_256:  # The same maps, with filters and pools that end in 4x4 on 32 pixels.
    - {maps: 64, size: 5, pool_size: 4, pool_stride: 2}
    - {maps: 256, size: 5, fan_in: 30, pool_size: 3, pool_stride: 2}

  # Each other way to normalise in caltech_64_256, for the searches joint_*.
  n_low_floor:
    - {<<: *stretched1, floor: 0.1}
    - {<<: *stretched2, floor: 0.1}
  n_zero:
    - {<<: *stretched1, border: zero}
    - {<<: *stretched2, border: zero}
  n_zero_low_floor:
    - {<<: *stretched1, border: zero, floor: 0.1}
    - {<<: *stretched2, border: zero, floor: 0.1}
  n_before_rectifier:
    - {<<: *stretched1, normalise_at: before_rectifier}
    - {<<: *stretched2, normalise_at: before_rectifier}
  n_before_rectifier_low_floor:
    - {<<: *stretched1, normalise_at: before_rectifier, floor: 0.1}
    - {<<: *stretched2, normalise_at: before_rectifier, floor: 0.1}
  n_before_rectifier_zero:
    - {<<: *stretched1, normalise_at: before_rectifier, border: zero}
    - {<<: *stretched2, normalise_at: before_rectifier, border: zero}
  n_before_rectifier_zero_low_floor:
    - {<<: *stretched1, normalise_at: before_rectifier, border: zero, floor: 0.1}
    - {<<: *stretched2, normalise_at: before_rectifier, border: zero, floor: 0.1}
  n_after_pooling:
    - {<<: *stretched1, normalise_at: after_pooling}
    - {<<: *stretched2, normalise_at: after_pooling}
  n_after_pooling_low_floor:
    - {<<: *stretched1, normalise_at: after_pooling, floor: 0.1}
    - {<<: *stretched2, normalise_at: after_pooling, floor: 0.1}
  n_after_pooling_zero:
    - {<<: *stretched1, normalise_at: after_pooling, border: zero}
    - {<<: *stretched2, normalise_at: after_pooling, border: zero}
  n_after_pooling_zero_low_floor:
    - {<<: *stretched1, normalise_at: after_pooling, border: zero, floor: 0.1}
    - {<<: *stretched2, normalise_at: after_pooling, border: zero, floor: 0.1}

  # The columns of the 2009 paper's Table 1, with one stage and with two. These reweight the
  # normalisation's window at the borders, as the 2014 paper's networks do.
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
  # The same with zeros beyond the borders, as in the authors' package: for learned filters.
  learned_abs_n_avg_1: [&learned1 {<<: *first, border: zero}]
  learned_abs_n_avg_2: [*learned1, &learned2 {<<: *second, border: zero}]
  learned_n_max_1: [&learned_n_max {<<: *n_max, border: zero}]
  learned_n_max_2: [*learned_n_max, {<<: *learned2, rectifier: none, pooling: max, pool_size: 4}]
  learned_n_avg_1: [&learned_n_avg {<<: *n_avg, border: zero}]
  learned_n_avg_2: [*learned_n_avg, {<<: *learned2, rectifier: none}]
  learned_pmk_2: [*learned1, {<<: *learned2, pool_size: 1, pool_stride: 1}]
  # The package's own stages, which have no tanh either: for filters that nothing learns.
  package_abs_n_avg_1: [&package1 {<<: *learned1, tanh: false}]
  package_abs_n_avg_2: [*package1, &package2 {<<: *learned2, tanh: false}]
  package_abs_avg_1: [&package_abs_avg {<<: *package1, normalise: false}]
  package_abs_avg_2: [*package_abs_avg, {<<: *package2, normalise: false}]
  package_n_max_1: [&package_n_max {<<: *learned_n_max, tanh: false}]
  package_n_max_2: [*package_n_max, {<<: *package2, rectifier: none, pooling: max, pool_size: 4}]
  package_n_avg_1: [&package_n_avg {<<: *package1, rectifier: none}]
  package_n_avg_2: [*package_n_avg, {<<: *package2, rectifier: none}]
  package_avg_1: [&package_avg {<<: *package_n_avg, normalise: false}]
  package_avg_2: [*package_avg, {<<: *package2, rectifier: none, normalise: false}]
  package_relu_n_avg_2: [{<<: *package1, rectifier: relu}, {<<: *package2, rectifier: relu}]

  norb_abs_n:
    - &norb1 {maps: 8, size: 5, tanh: true, rectifier: abs, pool_size: 4, pool_stride: 4}
    - &norb2 {maps: 24, size: 6, fan_in: 4, tanh: true, rectifier: abs, pool_size: 3, pool_stride: 3}
  norb_plain:
    - {<<: *norb1, rectifier: none, normalise: false}
    - {<<: *norb2, rectifier: none, normalise: false}
  mnist_32_64:
    - {maps: 32, size: 5, tanh: true, rectifier: abs, pool_size: 2, pool_stride: 2}
    - {maps: 64, size: 5, fan_in: 16, tanh: true, rectifier: abs, pool_size: 2, pool_stride: 2}

  # Our own recipe. With many images, its second stage is cut down to what the kernel can afford.
  wide:
    - &fine_edges {maps: 32, size: 3, cells: 32, rank: 32, floor: 0.3}
    - {maps: 2048, size: 3, cells: 5, threshold: 0.1}
  wide_4_cells: [*fine_edges, &small_parts {maps: 2048, size: 2, cells: 4, threshold: 0.1, floor: 0.3}]
  wide_768_atoms: [*fine_edges, {<<: *small_parts, maps: 768, cells: 5}]
  # The stages that the views of its large form are made of.
  wide_3_cells: [*fine_edges, &in_3_cells {<<: *small_parts, maps: 4096, cells: 3, padding: 1}]
  wide_2_cells: [&more_edges {<<: *fine_edges, maps: 64}, &in_2_cells {<<: *in_3_cells, maps: 8192, cells: 2}]
  wide_for_photos: [*fine_edges, &photo_parts {<<: *in_3_cells, size: 3, floor: 1}]
  # Its narrow form, and the forms that this was searched against.
  coded:
    - &edges {maps: 32, size: 4, cells: 32, rank: 32, floor: 0.3}
    - &parts {maps: 512, size: 3, cells: 5, threshold: 0.1}
  coded_one_stage: [{<<: *edges, maps: 512, cells: 5}]
  coded_three_stages: [*edges, {<<: *parts, maps: 128, cells: 15}, *parts]
  coded_64_first: [{<<: *edges, maps: 64}, *parts]
  coded_128_second: [*edges, {<<: *parts, maps: 128}]
  coded_9_pixels: [{<<: *edges, size: 9}, *parts]
  coded_no_threshold: [*edges, {<<: *parts, threshold: 0}]

filters:
  image_rbm: &image_rbm
    {method: rbm, units: 1000, visible: binary, epochs: 6, learning_rate: 0.001, centre: true}
  image_rbm_5_epochs: {<<: *image_rbm, epochs: 5}
  sigmoid_image_rbm: {<<: *image_rbm, hidden: sigmoid, learning_rate: 0.03}
  bernoulli_rbm:  # As in the authors' earlier paper, and with the rate that bernoulli_rate chose.
    {method: rbm, units: 1000, visible: binary, hidden: sigmoid, epochs: 20, momentum: 0.5,
     learning_rate: 0.03}
  patch_rbm: &patch_rbm {method: rbm, units: 64, visible: gaussian, epochs: 10, learning_rate: 0.01}
  biased_patch_rbm: {<<: *patch_rbm, biases: true}
  sigmoid_patch_rbm: {<<: *patch_rbm, hidden: sigmoid}
  belief_1: &belief
    {method: rbm, units: 1000, visible: binary, hidden: sigmoid, epochs: 15, learning_rate: 0.03}
  belief_3:  # The schedule of Hinton and Salakhutdinov's program.
    {<<: *belief, later_units: [500, 2000], epochs: 50, learning_rate: 0.1, weight_decay: 0.0002}
  dbm: {method: dbm}
  identity: {method: identity}
  random: {method: random}
  package_random: {method: random, bound: 0.11}
  zero_biased_random: {method: random, biases: true}
  biased_random: {method: random, bias_scale: 0.5}
  lightly_biased_random: {method: random, bias_scale: 0.25}  # As the searches of bias_scale chose.
  gabor: {method: gabor}
  package_gabor: {method: gabor, bound: 0.11}
  psd: &plain_psd {method: psd, sparsity: 0.1, patches: 300000}
  biased_psd: {<<: *plain_psd, biases: true, sparsity: 0.025}  # As caltech_sparsity chose.
  edge_psd:  # The authors' scales: 81/64 gives stage 1's patches a deviation of 1.
    {<<: *plain_psd, biases: true, energy: 1.265625, code_size: 0.1, sparsity: 4,
     later_code_size: 0.6}  # As caltech_code_size chose.
  mnist_psd:  # As mnist_sparsity chose.
    {method: psd, sparsity: 0.8, patches: 300000, later_patches: 100000}
  kmeans: &kmeans {method: kmeans, patches: 20000, standardise: true}
  mirrored_kmeans: {<<: *kmeans, mirror: true}
  colour_kmeans: {<<: *kmeans, mirror: true, chroma: 0.3}
  photo_kmeans: &photos
    <<: *kmeans
    images: 2000
    flatten: 16
    chroma: 0.3
    views:
      - {grey: true}
      - {zoom: 0.6}
      - {zoom: 1.3, fill: true, grey: true}
      - {zoom: 0.5, fill: true, grey: true}
      - {zoom: 0.8, fill: true}
  mirrored_photo_kmeans: {<<: *photos, mirror: true}
  varied_photo_kmeans:
    <<: *photos
    mirror: true
    rounded: true
    patches: 40000
    views:
      - {grey: true}
      - {zoom: 0.6}
      - {zoom: 1.3, grey: true}
      - {network: [*more_edges, *photo_parts]}
      - {zoom: 0.75, grey: true, network: [*fine_edges, *in_3_cells]}
      - {grey: true, network: [*fine_edges, {<<: *photo_parts, maps: 8192, cells: 2}]}
      - {zoom: 0.8, fill: true, network: [*fine_edges, &in_4_cells {<<: *photo_parts, maps: 2048, cells: 4}]}
      - {zoom: 1.3, fill: true, grey: true, network: [*more_edges, *in_4_cells]}
      - {zoom: 0.5, fill: true, grey: true}
      - {zoom: 1.3}
  plain_photo_kmeans: {<<: *photos, views: [{}]}
  cifar_kmeans: &cifar_kmeans
    {<<: *photos, mirror: true, chroma: 0.5, rounded: true, views: [{}, {zoom: 1.3}]}
  varied_cifar_kmeans:  # Six shapes in colour, and much the same in grey.
    <<: *cifar_kmeans
    patches: 60000
    views:
      - &plain_view {network: [*fine_edges, *in_3_cells]}
      - &close_view {zoom: 1.5, network: [*fine_edges, *in_2_cells]}
      - &broad_view {zoom: 1.3, network: [*fine_edges, {<<: *in_3_cells, size: 3}]}
      - &rich_view {zoom: 1.5, network: [*more_edges, {<<: *in_3_cells, rank: 256}]}
      - {zoom: 2, network: [*more_edges, {<<: *in_2_cells, size: 3, rank: 256}]}
      - {network: [{<<: *fine_edges, maps: 128}, {<<: *in_2_cells, rank: 256}]}
      - {<<: *plain_view, grey: true}
      - {<<: *close_view, grey: true}
      - {<<: *broad_view, grey: true}
      - {<<: *rich_view, grey: true}
      - {zoom: 2, grey: true, network: [*more_edges, {<<: *in_3_cells, size: 3, rank: 256}]}
      - {grey: true, network: [*more_edges, {<<: *in_2_cells, rank: 256}]}
  norb_kmeans: {<<: *photos, chroma: 1, views: [{}, {zoom: 1.3}, {grey: true}]}
  mnist_kmeans: &mnist_kmeans {<<: *photos, chroma: 1, views: [{}, {zoom: 0.7}]}
  fashion_kmeans: {<<: *mnist_kmeans, mirror: true, rounded: true}
  hog: {method: hog, grid: 5}  # As hog_caltech and hog_stl chose.
  coarse_hog: {method: hog, grid: 4}  # As hog_cifar chose.
  fine_hog: {method: hog, grid: 9}  # As hog_fashion chose.
  scattering: {method: scattering, standardise: true}
  dinov2:
    {method: pretrained, name: facebook/dinov2-small, standardise: true,
     revision: ed25f3a31f01632728cabb09d1542f84ab7b0056}

classifiers:
  svm: {method: svm, scheme: one_vs_rest, c_grid: [0.1, 1, 10, 100, 1000]}
  ridge: {method: ridge, scheme: one_vs_rest, c_grid: [0.1, 1, 10, 100, 1000]}
  centred_svm: {method: svm, centre: true, c_grid: [0.1, 1, 10, 100, 1000]}  # As `readings` chose.
  centred_ridge: {method: ridge, centre: true, c_grid: [0.1, 1, 10, 100, 1000]}
  pairwise_svm: {method: svm, scheme: one_vs_one, c_grid: [1, 3, 10, 30, 100]}
  pairwise_ridge: {method: ridge, scheme: one_vs_one, c_grid: [100, 1000, 10000, 100000]}
  linear_kernel_svm: {method: svm, last_layer: linear, c_grid: [0.1, 1, 10, 100, 1000]}
  linear_kernel_ridge: {method: ridge, last_layer: linear, c_grid: [0.1, 1, 10, 100, 1000]}
  c_0p1: &fixed_c {method: ridge, last_layer: linear, c_grid: [0.1]}
  c_1: {<<: *fixed_c, c_grid: [1]}
  c_3: {<<: *fixed_c, c_grid: [3]}
  c_10: {<<: *fixed_c, c_grid: [10]}
  c_30: {<<: *fixed_c, c_grid: [30]}
  c_100: {<<: *fixed_c, c_grid: [100]}
  c_1000: {<<: *fixed_c, c_grid: [1000]}
  linear_svm: {method: linear_svm, c_grid: [1, 3, 10], max_steps: 1000}
  logistic: {method: logistic, c_grid: [1, 10, 100, 1000, 10000], max_steps: 1000}
  online_softmax: {method: online_softmax}
  tuned_softmax: {method: online_softmax, c_grid: [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100]}
  pyramid_svm: {method: svm, pyramid_words: 200, c_grid: [0.1, 1, 10, 100]}
  softmax: {method: logistic, c_grid: [10], max_steps: 1000}
  belief_softmax: {method: logistic, c_grid: [1000]}
  hidden_200: {method: logistic, hidden_units: 200, c_grid: [1000]}
  left_out_ridge: {method: ridge, leave_one_out: true, c_grid: [1, 10, 100]}
  light_ridge: {method: ridge, leave_one_out: true, c_grid: [10, 100, 1000, 10000]}
  large_ridge: {method: ridge, iterative: true, c_grid: [10, 100, 1000]}
  large_svm: {method: svm, scheme: one_vs_one, c_grid: [3, 30]}

refinements:
  caltech: {epochs: 8, patience: 3, recentre: true, largest_step: 0.05, decay: 0.72}
  retrained: &retrained  # The decay is as cause_refined_schedule chose.
    {epochs: 60, patience: 5, retrain: true, recentre: true, largest_step: 0.05, decay: 0.85}
  jointly_retrained: {<<: *retrained, joint_step: true}
  three_plain_epochs: {epochs: 3}
  belief: &belief_steps  # The rate is as belief_rate chose.
    {epochs: 50, patience: 8, refit_epochs: 3, minibatch: 100, decay: 0.95, classifier_rate: 30}
  deep_belief: &deep_belief {<<: *belief_steps, epochs: 200, patience: 20, decay: 0.98}
  dropout:
    {<<: *deep_belief, epochs: 500, patience: 50, refit_epochs: 20, decay: 0.995, input_dropout: 0.2,
     hidden_dropout: 0.5}
  norb: {epochs: 60, patience: 5, retrain: true}
  marquardt:  # The rate and the damping are those of the 2009 group's library.
    {optimiser: marquardt, learning_rate: 0.0001, damping: 0.02, decay: 1, minibatch: 4,
     least_images: 2000, epochs: 100, patience: 5, retrain: true}
  mnist: {epochs: 50, patience: 8, refit_epochs: 3}

experiments:
  # The 2014 paper: Table 1 and Figure 2.
  mnist_sdn: &mnist_sdn
    {dataset: mnist, network: exact, filters: image_rbm, classifier: pairwise_svm, draws: 3}
  mnist_sdn_ridge: {<<: *mnist_sdn, classifier: pairwise_ridge}
  mnist_sdn_bernoulli: {<<: *mnist_sdn, filters: bernoulli_rbm, classifier: pairwise_ridge}
  mnist_dbn1: &mnist_dbn
    {<<: *mnist_sdn, filters: belief_1, classifier: belief_softmax, stretch: false, refinement: belief}
  mnist_dbn3: {<<: *mnist_dbn, filters: belief_3, refinement: deep_belief}
  mnist_dbm: &mnist_dbm {<<: *mnist_dbn, filters: dbm, refinement: deep_belief, draws: 1}
  mnist_dbm_dropout: {<<: *mnist_dbm, refinement: dropout}
  mnist_infinite: &mnist_infinite {<<: *mnist_sdn, filters: image_rbm_5_epochs}
  mnist_finite_1000: &finite {<<: *mnist_infinite, classifier: linear_svm, draws: 10, width: 1000}
  mnist_finite_2000: {<<: *finite, width: 2000}
  mnist_finite_4000: {<<: *finite, width: 4000}
  mnist_finite_8000: {<<: *finite, width: 8000}
  mnist_unstretched: {<<: *mnist_infinite, classifier: linear_svm, draws: 10, stretch: false}

  # Its Table 2.
  caltech_sdn: &caltech_sdn
    dataset: caltech101
    network: caltech_64_256
    filters: patch_rbm
    classifier: svm
    draws: 5
    iterations: 20
    curve: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15]
  caltech_sdn_ridge: {<<: *caltech_sdn, classifier: ridge}
  caltech_sdn_centred: {<<: *caltech_sdn, classifier: centred_svm}
  caltech_sdn_ridge_centred: {<<: *caltech_sdn, classifier: centred_ridge}
  caltech_unstretched: &unstretched {<<: *caltech_sdn, classifier: linear_kernel_svm, stretch: false}
  caltech_finetuned:
    {<<: *unstretched, filters: biased_patch_rbm, classifier: softmax, refinement: retrained}
  caltech_pretrained:  # A stand-in for the network that was trained on ImageNet.
    {dataset: caltech101_224, network: exact, filters: dinov2, classifier: left_out_ridge, draws: 5}

  # The steps from the 2009 paper's network to the stretched one: see the figure stretching_steps.
  step_psd: &step {<<: *unstretched, network: abs_n_avg_2, filters: psd, classifier: logistic}
  step_relu: {<<: *step, network: caltech_fan_in_16}
  step_rbm: {<<: *step, network: caltech_fan_in_16, filters: patch_rbm}
  step_fan_in: {<<: *unstretched, classifier: logistic}
  step_t1: {<<: *caltech_sdn, classifier: linear_kernel_svm, iterations: 1, curve: []}
  step_t20: {<<: *caltech_sdn, classifier: linear_kernel_svm, curve: []}
  step_plain: &step_plain {<<: *caltech_sdn, classifier: svm, curve: []}
  step_unstretched_ridge: {<<: *unstretched, classifier: linear_kernel_ridge}
  step_t5: &t5 {<<: *step_plain, iterations: 5}
  step_t5_identity: {<<: *t5, filters: identity, keep_shards: false}
  step_t5_psd: {<<: *t5, filters: psd, keep_shards: false}

  # Its Table 3.
  stl_sdn: &stl_sdn
    {<<: *caltech_sdn, dataset: stl10, network: stl_64_256, draws: 3, folds: 10, keep_shards: false}
  stl_sdn_ridge: {<<: *stl_sdn, classifier: ridge}
  stl_sdn_centred: {<<: *stl_sdn, classifier: centred_svm}
  stl_plain: {<<: *stl_sdn, classifier: svm, curve: []}
  stl_unstretched: &stl_unstretched
    {<<: *unstretched, dataset: stl10, network: stl_64_256, draws: 3, keep_shards: false}
  stl_unstretched_ridge: {<<: *stl_unstretched, classifier: linear_kernel_ridge}
  stl_finetuned:
    {<<: *stl_unstretched, filters: biased_patch_rbm, classifier: softmax, refinement: retrained}

  # Tables 2 and 3 with abs and least squares, and with abs alone. This reading came after the rows
  # above had been scored on test images.
  caltech_sdn_abs: {<<: *caltech_sdn, network: caltech_abs, classifier: ridge}
  caltech_sdn_abs_svm: {<<: *caltech_sdn, network: caltech_abs}
  caltech_unstretched_abs: &caltech_abs
    {<<: *unstretched, network: caltech_abs, classifier: linear_kernel_ridge}
  caltech_unstretched_abs_svm: {<<: *unstretched, network: caltech_abs}
  stl_sdn_abs: {<<: *stl_sdn, network: stl_abs, classifier: ridge}
  stl_sdn_abs_svm: {<<: *stl_sdn, network: stl_abs}
  stl_unstretched_abs: &stl_abs
    {<<: *stl_unstretched, network: stl_abs, classifier: linear_kernel_ridge}
  stl_unstretched_abs_svm: {<<: *stl_unstretched, network: stl_abs}

  # The unstretched networks with abs and least squares, if C is fixed and not chosen.
  caltech_fixed_c_0p1: {<<: *caltech_abs, classifier: c_0p1}
  caltech_fixed_c_1: {<<: *caltech_abs, classifier: c_1}
  caltech_fixed_c_3: {<<: *caltech_abs, classifier: c_3}
  caltech_fixed_c_10: {<<: *caltech_abs, classifier: c_10}
  caltech_fixed_c_30: {<<: *caltech_abs, classifier: c_30}
  caltech_fixed_c_100: {<<: *caltech_abs, classifier: c_100}
  caltech_fixed_c_1000: {<<: *caltech_abs, classifier: c_1000}
  stl_fixed_c_0p1: {<<: *stl_abs, classifier: c_0p1}
  stl_fixed_c_1: {<<: *stl_abs, classifier: c_1}
  stl_fixed_c_3: {<<: *stl_abs, classifier: c_3}
  stl_fixed_c_10: {<<: *stl_abs, classifier: c_10}
  stl_fixed_c_30: {<<: *stl_abs, classifier: c_30}
  stl_fixed_c_100: {<<: *stl_abs, classifier: c_100}
  stl_fixed_c_1000: {<<: *stl_abs, classifier: c_1000}

  # In neither paper: the 2009 paper's MNIST network, stretched, with a kernel that outgrows memory.
  fashion_sdn: &fashion_sdn
    dataset: fashion_mnist
    network: mnist_32_64
    filters: patch_rbm
    classifier: pairwise_svm
    iterations: 20
    blocks: 6
  cifar_sdn: {<<: *fashion_sdn, dataset: cifar10, network: cifar_64_256, blocks: 5}
  # How its cost grows: see docs/cluster.md.
  fashion_tenth: &fashion_tenth {<<: *fashion_sdn, dataset: fashion_tenth}
  fashion_tenth_t2: {<<: *fashion_tenth, iterations: 2}

  # Table 1 of the 2009 paper. R is random, U is PSD, G is Gabor, T is templates, + is refined.
  table1_R_abs_n_avg: &random
    {dataset: caltech102, network: package_abs_n_avg_1, filters: package_random,
     classifier: online_softmax, stretch: false, draws: 5}
  table1_R_abs_avg: {<<: *random, network: package_abs_avg_1}
  table1_R_n_max: {<<: *random, network: package_n_max_1}
  table1_R_n_avg: {<<: *random, network: package_n_avg_1}
  table1_R_avg: {<<: *random, network: package_avg_1}
  table1_RR_abs_n_avg: {<<: *random, network: package_abs_n_avg_2}
  table1_RR_abs_avg: {<<: *random, network: package_abs_avg_2}
  table1_RR_n_max: {<<: *random, network: package_n_max_2}
  table1_RR_n_avg: {<<: *random, network: package_n_avg_2}
  table1_RR_avg: {<<: *random, network: package_avg_2}
  table1_U_abs_n_avg: &psd
    {<<: *random, network: learned_abs_n_avg_1, filters: edge_psd, classifier: tuned_softmax}
  table1_U_abs_avg: {<<: *psd, network: abs_avg_1}
  table1_U_n_max: {<<: *psd, network: learned_n_max_1}
  table1_U_n_avg: {<<: *psd, network: learned_n_avg_1}
  table1_U_avg: {<<: *psd, network: avg_1}
  table1_UU_abs_n_avg: {<<: *psd, network: learned_abs_n_avg_2}
  table1_UU_abs_avg: {<<: *psd, network: abs_avg_2}
  table1_UU_n_max: {<<: *psd, network: learned_n_max_2}
  table1_UU_n_avg: {<<: *psd, network: learned_n_avg_2}
  table1_UU_avg: {<<: *psd, network: avg_2}
  table1_R+_abs_n_avg: &random_refined
    {<<: *psd, filters: zero_biased_random, classifier: softmax, refinement: jointly_retrained}
  table1_R+_abs_avg: {<<: *random_refined, network: abs_avg_1}
  table1_R+_n_max: {<<: *random_refined, network: learned_n_max_1}
  table1_R+_n_avg: {<<: *random_refined, network: learned_n_avg_1}
  table1_R+_avg: {<<: *random_refined, network: avg_1}
  table1_R+R+_abs_n_avg: {<<: *random_refined, network: learned_abs_n_avg_2}
  table1_R+R+_abs_avg: {<<: *random_refined, network: abs_avg_2}
  table1_R+R+_n_max: {<<: *random_refined, network: learned_n_max_2}
  table1_R+R+_n_avg: {<<: *random_refined, network: learned_n_avg_2}
  table1_R+R+_avg: {<<: *random_refined, network: avg_2}
  table1_U+_abs_n_avg: &psd_refined
    {<<: *random_refined, filters: biased_psd, refinement: retrained}
  table1_U+_abs_avg: {<<: *psd_refined, network: abs_avg_1}
  table1_U+_n_max: {<<: *psd_refined, network: learned_n_max_1}
  table1_U+_n_avg: {<<: *psd_refined, network: learned_n_avg_1}
  table1_U+_avg: {<<: *psd_refined, network: avg_1}
  table1_U+U+_abs_n_avg: {<<: *psd_refined, network: learned_abs_n_avg_2}
  table1_U+U+_abs_avg: {<<: *psd_refined, network: abs_avg_2}
  table1_U+U+_n_max: {<<: *psd_refined, network: learned_n_max_2}
  table1_U+U+_n_avg: {<<: *psd_refined, network: learned_n_avg_2}
  table1_U+U+_avg: {<<: *psd_refined, network: avg_2}
  table1_G_abs_n_avg: &gabor {<<: *random, filters: package_gabor, classifier: tuned_softmax}
  table1_GT_abs_n_avg: {<<: *gabor, network: package_abs_n_avg_2}
  table1_U_pmk: {<<: *psd, classifier: pyramid_svm}
  table1_UU_pmk: {<<: *psd, network: learned_pmk_2, classifier: pyramid_svm}
  RR_relu_n_avg: {<<: *random, network: package_relu_n_avg_2}

  # Our variant of the cells with fixed filters: a classifier that is fitted to convergence.
  table1_R_abs_n_avg_converged: &converged
    {<<: *random, classifier: logistic}
  table1_R_abs_avg_converged: {<<: *converged, network: package_abs_avg_1}
  table1_R_n_max_converged: {<<: *converged, network: package_n_max_1}
  table1_R_n_avg_converged: {<<: *converged, network: package_n_avg_1}
  table1_R_avg_converged: {<<: *converged, network: package_avg_1}
  table1_RR_abs_n_avg_converged: {<<: *converged, network: package_abs_n_avg_2}
  table1_RR_abs_avg_converged: {<<: *converged, network: package_abs_avg_2}
  table1_RR_n_max_converged: {<<: *converged, network: package_n_max_2}
  table1_RR_n_avg_converged: {<<: *converged, network: package_n_avg_2}
  table1_RR_avg_converged: {<<: *converged, network: package_avg_2}
  table1_U_abs_n_avg_converged: &psd_converged
    {<<: *psd, classifier: logistic}
  table1_U_abs_avg_converged: {<<: *psd_converged, network: abs_avg_1}
  table1_U_n_max_converged: {<<: *psd_converged, network: learned_n_max_1}
  table1_U_n_avg_converged: {<<: *psd_converged, network: learned_n_avg_1}
  table1_U_avg_converged: {<<: *psd_converged, network: avg_1}
  table1_UU_abs_n_avg_converged: {<<: *psd_converged, network: learned_abs_n_avg_2}
  table1_UU_abs_avg_converged: {<<: *psd_converged, network: abs_avg_2}
  table1_UU_n_max_converged: {<<: *psd_converged, network: learned_n_max_2}
  table1_UU_n_avg_converged: {<<: *psd_converged, network: learned_n_avg_2}
  table1_UU_avg_converged: {<<: *psd_converged, network: avg_2}
  table1_G_abs_n_avg_converged: {<<: *converged, filters: package_gabor}
  table1_GT_abs_n_avg_converged: {<<: *converged, network: package_abs_n_avg_2, filters: package_gabor}
  RR_relu_n_avg_converged: {<<: *converged, network: package_relu_n_avg_2}

  # Figure 3 of the 2009 paper. A number is the training images of a class; the whole set has 4,860.
  norb_random: &norb_random
    {dataset: norb, network: norb_abs_n, filters: random, classifier: logistic, stretch: false, draws: 5}
  norb_abs_n: &norb_abs_n
    {<<: *norb_random, filters: zero_biased_random, classifier: softmax, refinement: marquardt}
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
    draws: 3

  # Our own recipe, and two peers on the same splits. See docs/beyond.md.
  caltech_beyond: &photo_beyond
    {dataset: caltech101_colour, network: wide, filters: photo_kmeans, classifier: light_ridge,
     draws: 5, iterations: 5, keep_shards: false}
  stl_beyond:
    {<<: *photo_beyond, dataset: stl10_colour, filters: mirrored_photo_kmeans, draws: 1, folds: 10}
  stl_beyond_large:
    {<<: *photo_beyond, dataset: stl10_colour, network: wide_for_photos, filters: varied_photo_kmeans,
     draws: 1, folds: 10, iterations: 10}
  mnist_beyond: &large_beyond
    {dataset: mnist, network: wide_768_atoms, filters: mnist_kmeans, classifier: large_ridge,
     iterations: 2, blocks: 6}
  fashion_beyond: {<<: *large_beyond, dataset: fashion_mnist, filters: fashion_kmeans}
  norb_beyond: {<<: *large_beyond, dataset: norb, filters: norb_kmeans, iterations: 3, blocks: 3}
  cifar_beyond: &cifar_beyond
    {<<: *large_beyond, dataset: cifar10, network: wide_4_cells, filters: cifar_kmeans, iterations: 4}
  cifar_beyond_large:
    {<<: *cifar_beyond, network: wide_3_cells, filters: varied_cifar_kmeans, iterations: 12, blocks: 4}
  caltech_beyond_narrow: &narrow
    {dataset: caltech101_160, network: coded, filters: kmeans, classifier: left_out_ridge, draws: 5,
     iterations: 4, keep_shards: false}
  stl_beyond_narrow: {<<: *narrow, dataset: stl10_colour, filters: colour_kmeans, draws: 1, folds: 10}
  mnist_beyond_narrow: &large_narrow
    {dataset: mnist, network: coded, filters: kmeans, classifier: large_svm, iterations: 2, blocks: 6}
  fashion_beyond_narrow: {<<: *large_narrow, dataset: fashion_mnist}
  caltech_hog: &hog {dataset: caltech101_160, network: exact, filters: hog, classifier: svm, draws: 5}
  stl_hog: &stl_hog {<<: *hog, dataset: stl10_colour, draws: 1, folds: 10}
  mnist_hog: &mnist_hog {dataset: mnist, network: exact, filters: fine_hog, classifier: large_svm}
  fashion_hog: {<<: *mnist_hog, dataset: fashion_mnist}
  cifar_hog: {<<: *mnist_hog, dataset: cifar10, filters: coarse_hog}
  caltech_scattering: {<<: *hog, filters: scattering, classifier: left_out_ridge}
  stl_scattering: {<<: *stl_hog, filters: scattering, classifier: left_out_ridge}
  mnist_scattering: &scattering {<<: *mnist_hog, filters: scattering, classifier: large_ridge}
  fashion_scattering: {<<: *scattering, dataset: fashion_mnist}
  cifar_scattering: {<<: *scattering, dataset: cifar10}

searches:
  # What the 2014 paper leaves open. The first value is the plain reading.
  reading_filters: &reading
    experiment: caltech_sdn
    held: &plain {iterations: 1, network: caltech_64_256, filters: patch_rbm, classifier: svm}
    draws: 5
    setting: filters
    values: [patch_rbm, sigmoid_patch_rbm, identity]
  reading_rbm_rate: {<<: *reading, setting: filters.learning_rate, values: [0.01, 0.001]}
  reading_rbm_epochs: {<<: *reading, setting: filters.epochs, values: [10, 1]}
  reading_rbm_units: {<<: *reading, setting: filters.units, values: [64, 256]}
  reading_rbm_input: {<<: *reading, setting: filters.input_scale, values: [1, 0.4]}
  reading_biases: {<<: *reading, setting: filters.biases, values: [false, true]}
  reading_later_weights:
    {<<: *reading, setting: filters.later_weights, values: [normal, zero_mean, uniform, positive]}
  reading_place:
    <<: *reading
    setting: network.normalise_at
    values: [before_pooling, before_rectifier, after_pooling]
  reading_border: {<<: *reading, setting: network.border, values: [reweight, zero]}
  reading_floor: {<<: *reading, setting: network.floor, values: [1, 0.1, 3]}
  reading_standardise: {<<: *reading, setting: filters.standardise, values: [false, true]}
  reading_centre: {<<: *reading, setting: classifier.centre, values: [false, true]}
  reading_diagonal: {<<: *reading, setting: classifier.unit_diagonal, values: [false, true]}
  reading_scheme: {<<: *reading, setting: classifier.scheme, values: [one_vs_rest, one_vs_one]}
  reading_metric: {<<: *reading, setting: classifier.weigh_validation, values: [false, true]}
  reading_test_cap:
    <<: *reading
    held: {<<: *plain, classifier.weigh_validation: true}
    setting: dataset.split.test_per_class
    values: [30, 1000]
  # Centring helped. Does anything add to it?
  centred_standardise: &centred
    <<: *reading
    held: {<<: *plain, classifier.centre: true}
    setting: filters.standardise
    values: [false, true]
  centred_border: {<<: *centred, setting: network.border, values: [reweight, zero]}
  centred_diagonal: {<<: *centred, setting: classifier.unit_diagonal}
  # Changes that do little singly may add up. These try all 96 combinations, with least squares.
  joint_plain: &joint
    experiment: caltech_sdn_ridge
    held: &least_squares {iterations: 1}
    draws: 5
    setting: network
    values:
      [caltech_64_256, n_low_floor, n_zero, n_zero_low_floor, n_before_rectifier,
       n_before_rectifier_low_floor, n_before_rectifier_zero, n_before_rectifier_zero_low_floor,
       n_after_pooling, n_after_pooling_low_floor, n_after_pooling_zero,
       n_after_pooling_zero_low_floor]
  joint_diagonal:
    <<: *joint
    held: {<<: *least_squares, classifier.unit_diagonal: true}
  joint_standardise:
    <<: *joint
    held: {<<: *least_squares, filters.standardise: true}
  joint_standardise_diagonal:
    <<: *joint
    held: {<<: *least_squares, filters.standardise: true, classifier.unit_diagonal: true}
  joint_biases:
    <<: *joint
    held: {<<: *least_squares, filters.biases: true}
  joint_biases_diagonal:
    <<: *joint
    held: {<<: *least_squares, filters.biases: true, classifier.unit_diagonal: true}
  joint_biases_standardise:
    <<: *joint
    held: {<<: *least_squares, filters.biases: true, filters.standardise: true}
  joint_biases_standardise_diagonal:
    <<: *joint
    held: {<<: *least_squares, filters.biases: true, filters.standardise: true, classifier.unit_diagonal: true}
  digits_filters: &digits
    experiment: mnist_sdn
    held: &plain_digits
      {dataset.split.train_per_class: 3000, network: exact, filters: image_rbm, classifier: pairwise_svm}
    draws: 3
    setting: filters
    values: [image_rbm, sigmoid_image_rbm, identity]
  digits_rbm_rate: {<<: *digits, setting: filters.learning_rate, values: [0.001, 0.01]}
  digits_rbm_epochs: {<<: *digits, setting: filters.epochs, values: [6, 24]}
  digits_rbm_visible: {<<: *digits, setting: filters.visible, values: [binary, gaussian]}
  digits_centre: {<<: *digits, setting: filters.centre, values: [true, false]}
  digits_rectify: {<<: *digits, setting: filters.rectify, values: [false, true]}
  digits_biases:
    <<: *digits
    held: {<<: *plain_digits, filters.rectify: true}
    setting: filters.biases
    values: [false, true]
  digits_diagonal: {<<: *digits, setting: classifier.unit_diagonal, values: [false, true]}
  bernoulli_rate:
    experiment: mnist_sdn_bernoulli
    setting: filters.learning_rate
    values: [0.1, 0.01, 0.03]  # At 0.3, the kernel is singular to rounding.
    held: {dataset.split.train_per_class: 3000}
  belief_rate:
    experiment: mnist_dbn1
    setting: refinement.classifier_rate
    values: [1, 3, 10, 30]
    held: {refinement.epochs: 10, refinement.refit_epochs: 0}

  # What the 2009 paper leaves open.
  caltech_sparsity:
    experiment: table1_UU_abs_n_avg
    setting: filters.sparsity
    values: [0.1, 0.4, 1.6, 0.025, 0.00625]
    held: {filters: biased_psd, classifier: online_softmax}
    draws: 2
  caltech_code_size:  # The sources give the size of stage 1's codes alone.
    experiment: table1_UU_abs_n_avg
    setting: filters.later_code_size
    values: [0.1, 0.2, 0.4, 0.6]
    draws: 2
  caltech_optimiser:  # Table 1 takes the group's optimiser if it validates as well.
    experiment: table1_R+R+_abs_n_avg
    setting: refinement
    values: [jointly_retrained, marquardt]
    held: {filters: zero_biased_random, refinement.retrain: false}
  retrained_penalty:  # With Table 1's own schedule. Every refined cell takes the value with the best mean.
    experiment: table1_R+R+_abs_avg
    setting: classifier.c_grid
    values: [10, 1000]
    draws: 2
    held: {filters: lightly_biased_random, refinement: retrained, refinement.retrain: false}
  # These hold plainer networks and shorter schedules than Table 1's, to try one step at a time.
  caltech_learning_rate:
    experiment: table1_R+R+_abs_avg
    setting: refinement.learning_rate
    values: [0.001, 0.01, 0.1]
    held: &three_epochs {filters: random, refinement: three_plain_epochs}
  caltech_step_limit:
    experiment: table1_R+R+_n_max
    setting: refinement.largest_step
    values: [0.02, 0.1, 0.004]
    held: {<<: *three_epochs, network: n_max_2}
  caltech_penalty:
    experiment: table1_R+R+_abs_avg
    setting: classifier.c_grid
    values: [10, 1000]
    held: *three_epochs
  caltech_recentring:
    experiment: table1_R+R+_abs_avg
    setting: refinement.recentre
    values: [false, true]
    held: {<<: *three_epochs, refinement.largest_step: 0.05}
  caltech_annealed_step_limit:
    experiment: table1_R+R+_abs_n_avg
    setting: refinement.largest_step
    values: [0.05, 0.0125]
    held:
      {network: abs_n_avg_2, filters: random, refinement: caltech, refinement.epochs: 5,
       refinement.decay: 0.6}
  # What moves a cell's score, starting from the paper's equation 1 and a converged classifier.
  cause_scale_without_n: &scale
    experiment: table1_RR_abs_avg
    setting: filters.scale
    values: [1, 0.25, 4]
    draws: 2
    held: &printed {network: abs_avg_2, filters: random, classifier: logistic}
  cause_scale: {<<: *scale, experiment: table1_R_abs_n_avg, held: {<<: *printed, network: abs_n_avg_1}}
  cause_border:
    <<: *scale
    experiment: table1_RR_n_max
    setting: network.border
    values: [reweight, zero]
    held: {<<: *printed, network: n_max_2}
  # Which range of random biases has the best mean over the ten cells of R+ and R+R+?
  cause_refined_biases: &unrectified
    experiment: table1_R+R+_avg
    setting: filters.bias_scale
    values: [0, 0.11, 0.25, 0.5]
    held: &eight_epochs {filters: random, refinement: caltech}
  cause_biases_n_avg: {<<: *unrectified, experiment: table1_R+R+_n_avg}
  cause_biases_n_max: {<<: *unrectified, experiment: table1_R+R+_n_max}
  cause_biases_abs_avg: &rectified
    {<<: *unrectified, experiment: table1_R+R+_abs_avg, values: [0.11, 0.25, 0.5]}
  cause_biases_abs_n_avg: {<<: *rectified, experiment: table1_R+R+_abs_n_avg}
  cause_one_stage_avg: &one_stage_biases  # The two values that lead with two stages.
    {<<: *unrectified, experiment: table1_R+_avg, values: [0.25, 0.5]}
  cause_one_stage_n_avg: {<<: *one_stage_biases, experiment: table1_R+_n_avg}
  cause_one_stage_n_max: {<<: *one_stage_biases, experiment: table1_R+_n_max}
  cause_one_stage_abs_avg: {<<: *one_stage_biases, experiment: table1_R+_abs_avg}
  cause_one_stage_abs_n_avg: {<<: *one_stage_biases, experiment: table1_R+_abs_n_avg}
  cause_refined_scale: {<<: *unrectified, setting: filters.scale, values: [4]}
  cause_refined_step: {<<: *unrectified, setting: refinement.largest_step, values: [0.25]}
  cause_refined_rate: {<<: *unrectified, setting: refinement.learning_rate, values: [0.3]}
  cause_biases_norb: {<<: *unrectified, experiment: norb_plain, values: [0, 0.5],
                      held: {filters: random, refinement: norb}}
  cause_biases_norb_fixed:  # Only the refined networks have biases. Is that why they lead with few images?
    {experiment: norb_random_50, setting: filters.bias_scale, values: [0, 0.5], draws: 10}
  cause_refined_schedule:
    experiment: table1_R+R+_n_max
    setting: refinement.decay
    values: [0.72, 0.85]
    held: {<<: *eight_epochs, network: n_max_2, refinement.epochs: 15, refinement.patience: 15}
  mnist_sparsity:
    experiment: mnist_refined
    setting: filters.sparsity
    values: [0.1, 0.141, 0.2, 0.283, 0.4, 0.566, 0.8, 1.131, 1.6]
    held: {refinement.epochs: 2, refinement.refit_epochs: 0}

  # What each ingredient of our recipe adds: first those that its narrow form lacks.
  ingredient_views: &wide_ingredient
    experiment: caltech_beyond
    held: {network.1.maps: 512}
    draws: 3
    setting: filters
    values: [photo_kmeans, plain_photo_kmeans]
  ingredient_flatten: {<<: *wide_ingredient, setting: filters.flatten, values: [16, 0]}
  ingredient_atoms: {<<: *wide_ingredient, held: {}, setting: network.1.maps, values: [2048, 512]}
  ingredient_network: &ingredient
    experiment: caltech_beyond_narrow
    held: &one_shard {iterations: 1}
    draws: 3
    setting: network
    values:
      [coded, coded_one_stage, coded_three_stages, coded_64_first, coded_128_second, coded_9_pixels,
       coded_no_threshold]
  ingredient_whiten: {<<: *ingredient, setting: filters.whiten, values: [true, false]}
  ingredient_kmeans: {<<: *ingredient, setting: filters.rounds, values: [5, 0]}
  ingredient_power: {<<: *ingredient, setting: filters.power, values: [0.5, 1]}
  ingredient_standardise: {<<: *ingredient, setting: filters.standardise, values: [true, false]}
  ingredient_mirror: {<<: *ingredient, setting: filters.mirror, values: [false, true]}
  ingredient_size: {<<: *ingredient, setting: dataset.preprocess.resize, values: [160, 96, 224]}
  ingredient_layer: {<<: *ingredient, setting: classifier.last_layer, values: [arc_cosine, linear]}
  ingredient_ridge: {<<: *ingredient, setting: classifier, values: [ridge, svm]}
  ingredient_iterations: {<<: *ingredient, held: {}, setting: iterations, values: [1, 2, 4, 8]}
  ingredient_stl_mirror: &stl_ingredient
    <<: *ingredient
    experiment: stl_beyond_narrow
    held: {iterations: 1, filters: kmeans}
    setting: filters.mirror
    values: [false, true]
  ingredient_stl_colour: {<<: *stl_ingredient, setting: dataset.preprocess.colour, values: [true, false]}
  ingredient_stl_chroma: {<<: *stl_ingredient, setting: filters.chroma, values: [1, 0.3]}
  ingredient_fashion_mirror: &fashion_ingredient
    experiment: fashion_beyond_narrow
    held: &tenth {dataset: fashion_tenth, iterations: 1, blocks: 1, classifier: left_out_ridge}
    draws: 3
    setting: filters.mirror
    values: [false, true]
  ingredient_fashion_ridge: {<<: *fashion_ingredient, setting: classifier, values: [ridge, large_svm]}
  hog_caltech: &hog_grid {experiment: caltech_hog, setting: filters.grid, values: [7, 5, 10]}
  hog_stl: {<<: *hog_grid, experiment: stl_hog}
  hog_fashion: {<<: *hog_grid, experiment: fashion_hog, held: {dataset: fashion_tenth}, values: [7, 4, 9]}
  hog_cifar: {<<: *hog_grid, experiment: cifar_hog, held: {dataset: cifar_tenth}, values: [5, 4, 8]}

figures:
  stretching_figure1:
    {kind: vectors, title: Weight vectors before and after stretching (Figure 1 of the 2014 paper)}
  stretching_figure2:
    kind: widths
    title: Accuracy against the width of finite stretching (Figure 2 of the 2014 paper)
    experiments: [mnist_finite_*, mnist_unstretched, mnist_infinite]
  stretching_figure3:
    kind: architecture
    title: The stretched network for Caltech-101 (Figure 3 of the 2014 paper)
    experiments: [caltech_sdn]
  stretching_figure4:
    kind: iterations
    title: Accuracy against iterations of stretching (Figure 4 of the 2014 paper)
    experiments: [caltech_sdn, caltech_sdn_ridge]
  stretching_figure4_abs:
    kind: iterations
    title: Figure 4 of the 2014 paper, as printed and with abs and least squares
    experiments: [caltech_sdn, caltech_sdn_ridge, caltech_sdn_abs_svm, caltech_sdn_abs]
  stretching_figure5:
    kind: iterations
    title: Accuracy against iterations of stretching (Figure 5 of the 2014 paper)
    experiments: [stl_sdn, stl_sdn_ridge, stl_sdn_abs_svm, stl_sdn_abs]
  stretching_penalties:
    kind: penalties
    title: The unstretched network against a fixed C, with abs and least squares
    experiments: ['*_fixed_c_*', '*_unstretched_abs', '*_sdn_abs']
  stretching_table1:
    kind: cost
    title: Accuracy and time (Table 1 of the 2014 paper)
    experiments: [mnist_sdn*, mnist_dbn*, mnist_dbm*]
  stretching_theorems: {kind: theorems, title: "The 2014 paper's limits, as printed and as corrected"}
  stretching_bound: {kind: bound, title: How often the bound of Theorem 5.1 fails}
  stretching_steps:
    kind: differences
    title: From the 2009 paper's network to the stretched one, a change at a time
    pairs:
      1. ReLU for tanh and abs: [step_psd, step_relu]
      2. RBM and random filters for PSD: [step_relu, step_rbm]
      3. fan-in 30 for 16: [step_rbm, step_fan_in]
      4. SVM for logistic regression: [step_fan_in, caltech_unstretched]
      5. one iteration of stretching: [caltech_unstretched, step_t1]
      6. 20 iterations for one: [step_t1, step_t20]
      7. the arc-cosine layer: [step_t20, caltech_sdn]
      centring before the arc-cosine layer: [caltech_sdn, caltech_sdn_centred]
      all of stretching (5 to 7): [caltech_unstretched, caltech_sdn]
      all of stretching, with ridge: [step_unstretched_ridge, caltech_sdn_ridge]
      all of stretching, with abs and ridge: [caltech_unstretched_abs, caltech_sdn_abs]
      ridge for the SVM: [caltech_sdn, caltech_sdn_ridge]
      abs for ReLU: [caltech_sdn, caltech_sdn_abs_svm]
      abs for ReLU, with ridge: [caltech_sdn_ridge, caltech_sdn_abs]
      an RBM for the identity, at T = 5: [step_t5_identity, step_t5]
      PSD for the RBM, at T = 5: [step_t5, step_t5_psd]
      fine-tuning: [step_fan_in, caltech_finetuned]
      stretching for the same network fine-tuned: [caltech_finetuned, caltech_sdn]
  stretching_readings:
    kind: searches
    title: Other readings of the 2014 paper, on Caltech-101 at T = 1
    searches: [reading_*]
  stretching_digits:
    kind: searches
    title: Other readings of the 2014 paper, on 20,000 of MNIST's digits
    searches: [digits_*]
  comparison:
    kind: comparison
    title: Measured and published accuracy
    experiments: [mnist_sdn*, mnist_dbn*, mnist_dbm*, caltech_sdn*, caltech_unstretched*, caltech_finetuned,
                  caltech_pretrained, stl_sdn*, stl_unstretched, stl_unstretched_abs*, stl_finetuned]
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
    title: Examples of the data (after Figure 2 of the 2009 paper, which shows NORB)
    experiments: [table1_R_abs_n_avg]
  multistage_figure3:
    kind: training_size
    title: Error against training size (Figure 3 of the 2009 paper)
    experiments: [norb_random*, norb_abs_n*, norb_plain*]
  multistage_figure4:
    kind: stimuli
    title: Filters and optimal stimuli (Figure 4 of the 2009 paper)
    experiments: [table1_R_abs_n_avg, table1_U_abs_n_avg, table1_U+U+_abs_n_avg]
  sweeps:
    kind: sweep
    title: Validation score against a searched setting
    searches: ['*_sparsity', ingredient_iterations, ingredient_size]
  overview:
    kind: overview
    title: The two papers' best scores, our replications, and our own recipe
    experiments: [caltech_sdn, caltech_beyond, stl_sdn, stl_beyond, norb_abs_n, norb_beyond, mnist_refined,
                  mnist_beyond]
  beyond_cost:
    kind: frontier
    title: Accuracy against processor time
    experiments:
      ['*_beyond*', '*_hog', '*_scattering', caltech_sdn, caltech_sdn_ridge, caltech_unstretched,
       caltech_finetuned, step_psd, stl_sdn, stl_unstretched, stl_finetuned, mnist_sdn, mnist_dbn3,
       mnist_refined, fashion_sdn, cifar_sdn, norb_abs_n, norb_random]
  beyond_ingredients:
    kind: searches
    title: Our recipe (the first three rows) and its narrow form, with one ingredient changed at a time
    searches: [ingredient_*]

targets:
  beyond: ['*_beyond*', '*_hog', '*_scattering', ingredient_*, hog_*, beyond_ingredients]
  ingredients: [ingredient_*, beyond_ingredients]
  caltech_sdn: [caltech_sdn, caltech_sdn_ridge, stretching_figure4]
  readings: [reading_*, centred_*, joint_*, digits_*, stretching_readings, stretching_digits]
  stretching:
    [mnist_sdn*, mnist_dbn*, mnist_dbm*, belief_rate, bernoulli_rate, caltech_sdn*, '*_unstretched*',
     '*_fixed_c_*', '*_finetuned', stl_sdn*, stl_plain, centred_*, stretching_*]
  table1_fixed: [table1_R_*, table1_RR_*, table1_U_*, table1_UU_*, table1_G*]
  table1_refined: [table1_*+_*]
  multistage:
    [table1_*, RR_relu_n_avg*, norb_random*, norb_abs_n*, norb_plain*, mnist_refined, '*_sparsity',
     '*_learning_rate', multistage_*, '*_step_limit', '*_penalty', caltech_recentring, cause_*,
     caltech_code_size, caltech_optimiser]
