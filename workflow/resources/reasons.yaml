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
  - {of: 'table1_U*', key: filters.sparsity, why: Validation images chose the sparsity anew.}
  - {of: '*_finetuned', key: filters.biases, why: The RBM's biases were kept.}
  - of: '*'
    key: filters.bias_scale
    why: Refined random filters got biases, which scored better on validation images.
  - of: '*'
    key: refinement.retrain
    why: Refinement ran until validation stalled, and then again on all training images, as in the 2009 paper.
  - of: mnist_dbn3
    key: filters.epochs
    why: The schedule became that of Hinton and Salakhutdinov's program.
  - {of: '*_beyond', key: filters.views, why: 'The recipe got its views and its width, chosen on training images.'}
  - {of: '*_beyond', key: filters.rounded, why: Its products were rounded to 8 bits for speed.}
  - {of: '*_scattering', key: classifier.method, why: The peer got the recipe's classifier.}
