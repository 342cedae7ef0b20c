preset: sample  # `sample` runs offline in about a minute. `paper` runs the papers on the real data.

# Any key can also be given on the command line: ./run --config preset=paper data_dir=/big/disk
# docs/settings.md describes every key.

# A folder that holds data sets, each in a folder of its own. What is missing is downloaded to it.
data_dir: data

# Data sets to use although their checksums are wrong. Their results are marked as unverified.
accept_unverified: []

# Every split, filter and shard derives from this.
seed: 0

# Where the heavy work is done: cpu, cuda, cuda:1, mps or torch-cpu. See docs/cluster.md.
# device: cuda

# These replace the preset's values in all experiments.
# draws: 2
# iterations: 5
# c_grid: [1, 10, 100]

# The memory that running jobs may take together. By default, 90% of the machine's.
# memory_mb: 8000

# Anything in workflow/presets/ can be changed, or added to, from here:
# filters:
#   patch_rbm: {learning_rate: 1e-3}
