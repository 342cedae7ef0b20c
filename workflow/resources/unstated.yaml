# What an experiment ran with, if its record does not state the setting.
#
# When you add a setting, add here the value that gives the behaviour from before, so that older
# records still match their experiments. Never change a value here, even if the default changes.
# A setting whose default is None needs no entry.

experiment: {stretch: true, folds: 0, blocks: 1, activation: relu}
dataset: {skip_unreadable: false}
preprocess: {separate: false}
split: {test_parts: 5, include: []}
stage: {normalise_at: before_pooling, floor: 1.0}
coding_stage: {rank: 128, threshold: 0.0, floor: 1.0, padding: 0}
view: {zoom: 1.0, fill: false, grey: false}
refinement:
  {retrain: false, recentre: false, input_dropout: 0.0, hidden_dropout: 0.0, least_images: 1,
   optimiser: momentum, damping: 0.02, joint_step: false}

# These two go by `method`, and `any` holds for every method.
filters:
  any: {standardise: false}
  identity: &basis {rectify: false, later_weights: normal}
  psd: {<<: *basis, biases: false, energy: 0.0625}
  rbm: {<<: *basis, hidden: relu, input_scale: 1.0, biases: false, later_units: []}
  pretrained: {pooling: own}
  random: {biases: false, bias_scale: 0.0}
  kmeans:
    {mirror: false, chroma: 1.0, images: 400, flatten: 0, views: [{}], half_precision: false,
     rounded: false}
classifier:
  any: {weigh_validation: false}
  svm: &kernel {centre: false, unit_diagonal: false, last_layer: arc_cosine, balanced: false}
  ridge: {<<: *kernel, leave_one_out: false, iterative: false}
