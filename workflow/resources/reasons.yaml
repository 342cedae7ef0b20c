# Why a row's reading changed. readings.csv gives each reason whose `key` differs from the reading
# before, in a row that matches `of`, and that has come `to` that value if one is given.

reasons:
  - {of: '*_sdn*', key: classifier.centre, to: true, why: Centring scored best on validation images.}
  - of: '*_sdn*'
    key: classifier.centre
    to: false
    why: The paper's formula has no centring, so that became our variant.
  - of: '*'
    key: classifier.method
    to: online_softmax
    why: The classifier became that of the authors' package.
  - {of: mnist_sdn_ridge, key: classifier.c_grid, why: Validation had chosen the largest C on offer.}
  - {of: '*', key: filters.bound, why: The filters and their stages became those of the package.}
  - {of: 'table1_*', key: network, why: Normalisation's borders became the package's zeros.}
  - {of: 'table1_U*', key: filters.biases, why: The encoder got the bias of the authors' report on PSD.}
  - {of: 'table1_U*', key: filters.sparsity, to: 0.025, why: Validation images chose the sparsity anew.}
  - of: 'table1_U*'
    key: filters.code_size
    why: PSD took its authors' scales of patches and of codes, which give clean edges.
  - of: 'table1_[UG]*'
    key: classifier.c_grid
    to: [0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100]
    why: Validation images chose the classifier's rate, as the paper says of its hyper-parameters.
  - {of: '*_finetuned', key: filters.biases, why: The RBM's biases were kept.}
  - {of: 'table1_*', key: filters.bias_scale, to: 0.25, why: &biases Validation images favoured random biases.}
  - {of: 'norb_*', key: filters.bias_scale, to: 0.5, why: *biases}
  - {of: '*', key: filters.bias_scale, to: 0, why: "The biases started at zero, as in the authors' library."}
  - {of: '*', key: refinement.joint_step, why: They took one step with their filters.}
  - {of: '*', key: refinement.optimiser, why: The optimiser became that of the authors' library.}
  - of: '*'
    key: refinement.retrain
    why: Refinement ran until validation stalled, and then again on all training images, as in the 2009 paper.
  - of: mnist_dbn3
    key: filters.epochs
    why: The schedule became that of Hinton and Salakhutdinov's program.
  - {of: '*_beyond', key: filters.views, why: 'The recipe got its views and its width, chosen on training images.'}
  - {of: '*_beyond', key: filters.rounded, why: Its products were rounded to 8 bits for speed.}
  - {of: '*_scattering', key: classifier.method, why: The peer got the recipe's classifier.}
