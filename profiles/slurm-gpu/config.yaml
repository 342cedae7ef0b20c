# ./run --profile profiles/slurm --profile profiles/slurm-gpu --config device=cuda     See docs/cluster.md.
# These keys replace those of profiles/slurm.

# A submission takes one card, and its jobs run on it in turn.
resources: {mem_mb: 16000, gpu: 1}

# The jobs of a submission share one start of PyTorch.
groups:
  split: splits
  learn_dictionaries: dictionaries
  kernel_shard: shards
  trial_kernel_shard: trial_shards
  feature_shard: features
  kernel_block: blocks
  make_record: records
  search: searches
  draw_figure: figures
group-components:
  {splits: 10, dictionaries: 20, shards: 20, trial_shards: 20, features: 30, blocks: 7, records: 10,
   searches: 10, figures: 10}
