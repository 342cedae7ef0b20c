# ./run --profile profiles/slurm     See docs/cluster.md. Threads, memory and time come from the rules.
executor: slurm
jobs: 100
latency-wait: 60
# default-resources: {slurm_account: ours, slurm_partition: short}

# Jobs that take seconds share a submission.
groups:
  split: splits
  score_classifier: scores
  feature_shard: features
  make_record: records
  search: records
  draw_figure: figures
group-components: {splits: 10, scores: 5, features: 4, records: 10, figures: 10}
