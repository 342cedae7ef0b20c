# Snakemake reads this by itself. The memory budget is `memory_mb` in config.yaml.
rerun-incomplete: true
# The default scheduler solves an integer program at each step, which costs more than short jobs do.
scheduler: greedy
