# Our own variants of the papers' experiments. claims.csv sets each beside the number of the row that
# it is a variant `of`, and no tally counts it. Its id is that row's with the key after it, unless it
# has an `id`. It is judged by that row's protocol, unless it has its own. A `note` is added to its row.
# One with a `source` for its change can make a number `explained`, once all its rows have run.

_ridge:
  of: [mnist_sdn, caltech_sdn, stl_sdn]
  change: least squares for the SVM
_abs:
  of: &tables_2_and_3 [caltech_sdn, caltech_unstretched, stl_sdn, stl_unstretched]
  change: abs for max(0, x), and least squares for the SVM
  source: >-
    The 2014 paper takes its network from the 2009 paper, whose Matlab package uses abs. Its authors'
    earlier paper (AISTATS 2014) uses least squares.
  note: &late This reading came after the printed one's test score.
_abs_svm:
  of: *tables_2_and_3
  change: abs for max(0, x)
  note: *late
_bernoulli:
  of: [mnist_sdn]
  change: a Bernoulli RBM of 20 epochs, and least squares for the SVM
  source: The authors' earlier paper (AISTATS 2014) reports the same 99.05 for that method.
  note: *late
_centred:
  of: [caltech_sdn, stl_sdn]
  change: a centred kernel
_ridge_centred:
  of: [caltech_sdn]
  change: least squares and a centred kernel
_converged:
  of: [table1_R_*avg, table1_RR_*avg, table1_U_*avg, table1_UU_*avg, 'table1_[RU]_n_max',
       'table1_[RU][RU]_n_max', table1_G*]
  change: a converged classifier
_stand_in:
  of: [caltech_8_layers]
  id: caltech_pretrained
  protocol: caltech_any_network
  change: another network as a stand-in
  note: It is DINOv2-small, whose training images were gathered by their likeness to Caltech-101's, among others.
