# What figures and LaTeX tables print in place of ids. Anything that is not here keeps its id.

experiments:  # The first pattern that matches counts.
  '*_sdn': Stretched, SVM
  '*_sdn_ridge': Stretched, least squares
  '*_sdn_bernoulli': Stretched, Bernoulli RBM, least squares
  '*_sdn_abs': Stretched, abs, least squares
  '*_sdn_abs_svm': Stretched, abs, SVM
  '*_unstretched_abs': Not stretched, abs, least squares
  '*_unstretched_abs_svm': Not stretched, abs, SVM
  '*_sdn_centred': Stretched, centred, SVM
  '*_sdn_ridge_centred': Stretched, centred, least squares
  '*_sdn_short': Stretched, fewer iterations
  '*_unstretched': Not stretched
  '*_finetuned': Fine-tuned
  '*_pretrained': Pretrained (stand-in)
  '*_beyond': Our recipe
  '*_beyond_large': Our recipe, large
  '*_beyond_narrow': Our recipe, narrow
  '*_hog': HOG
  '*_scattering': Scattering
  mnist_dbn: Belief network
  mnist_dbn1: Belief network, 1 layer
  mnist_dbn3: Belief network, 3 layers
  mnist_dbm: Boltzmann machine
  mnist_dbm_dropout: Boltzmann machine, dropout
  mnist_refined: 2009 network, refined
  norb_abs_n: 2009 network, refined
  norb_plain: Refined, no abs or N
  norb_random: 2009 network, random
  step_psd: 2009 network, PSD
  fashion_identity: Stretched, no learning

# For a search, by its setting: a phrase for each value, or one with the {value} and the {first}.
settings:
  filters:
    identity: No learned filters
    plain_photo_kmeans: One view of the image, not five
    sigmoid_patch_rbm: Sigmoid units in the RBM
    sigmoid_image_rbm: Sigmoid units in the RBM
  filters.learning_rate: Learning rate {value}, not {first}
  filters.epochs: RBM's epochs {value}, not {first}
  filters.units: '{value} units, not {first}'
  filters.input_scale: RBM's input scaled by {value}
  filters.visible: {gaussian: Gaussian visible units, binary: Binary visible units}
  filters.biases: {'True': RBM's biases kept, 'False': RBM's biases dropped}
  filters.centre: {'True': Projections centred, 'False': Projections not centred}
  filters.rectify: {'True': Projections rectified, 'False': Projections not rectified}
  filters.standardise: {'True': Features standardised, 'False': Features not standardised}
  filters.later_weights:
    normal: Stage 2 with normal weights
    zero_mean: Stage 2 with zero-mean weights
    uniform: Stage 2 with uniform weights
    positive: Stage 2 with positive weights
  filters.sparsity: Sparsity {value}, not {first}
  filters.whiten: {'True': Whitening, 'False': No whitening}
  filters.rounds: '{value} rounds of k-means, not {first}'
  filters.power: Outputs to the power {value}, not {first}
  filters.mirror: {'True': Mirror images, 'False': No mirror images}
  filters.chroma: Colour at strength {value}, not {first}
  filters.flatten: '{value} axes flattened, not {first}'
  network.1.maps: '{value} maps in stage 2, not {first}'
  network:
    coded_one_stage: One stage
    coded_three_stages: Three stages
    coded_64_first: 64 atoms in stage 1
    coded_128_second: 128 atoms in stage 2
    coded_9_pixels: Patches of 9 pixels in stage 1
    coded_no_threshold: No threshold in stage 2
  network.normalise_at:
    before_rectifier: Normalised before the rectifier
    before_pooling: Normalised before pooling
    after_pooling: Normalised after pooling
  network.border: {zero: Borders padded with zeros, reweight: Borders reweighted}
  network.floor: Normalisation's floor {value}, not {first}
  classifier:
    svm: SVM
    large_svm: SVM for each pair of classes
    ridge: Least squares
  classifier.centre: {'True': Kernel centred, 'False': Kernel not centred}
  classifier.unit_diagonal: {'True': Kernel with a unit diagonal, 'False': Kernel not rescaled}
  classifier.last_layer: {linear: No arc-cosine layer, arc_cosine: An arc-cosine layer}
  classifier.scheme: {one_vs_one: Classes fitted in pairs, one_vs_rest: Each class against the rest}
  classifier.weigh_validation: {'True': Scored by plain accuracy, 'False': Scored by mean recall}
  dataset.split.test_per_class: Test cap of {value} a class, not {first}
  dataset.preprocess.resize: '{value} pixels, not {first}'
  dataset.preprocess.colour: {'True': In colour, 'False': In grey}
  iterations: '{value} iterations, not {first}'

# For an axis along which a search varies its setting.
axes:
  filters.sparsity: PSD's sparsity, λ
  filters.learning_rate: the filters' learning rate
  dataset.preprocess.resize: image size (pixels)
  iterations: iterations of stretching
