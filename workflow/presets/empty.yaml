# No experiments of its own: config.yaml names them all. `stretchnet evaluate` and `fit` start here.
{}
