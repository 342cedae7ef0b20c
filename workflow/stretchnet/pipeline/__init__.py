"""What the rules need around the library: a run's plan, its jobs' costs and their identities.

These ways of Snakemake shape the code here and the rules. `steps.py` has those about reruns.

- It pickles parameters, and a conda environment may have another Python. So no parameter holds a
  `Path`, whose class moved in Python 3.13.
- Without its notes in `.snakemake/` it takes any output for up to date, and it replaces an output
  whoever wrote it. So `ownership.py` refuses a results folder that no run here has claimed.
- It deletes a job's outputs before the job, and reads braces in paths as wildcards. So users' data
  is never an input or an output, and a digest of its content is a setting.
- `temp()` is for a whole rule, and temporary shards would all be rebuilt when T rises. So shards
  are kept, and those that are not come from `trial_*` copies of the rules.
- A busy run leaves a job of two threads to the end. So a job that reads a temporary file takes one.
- `--cache` ignores wildcards and imports, and jobs below an `ancient()` input are not examined
  while its producer reruns. We use neither.
- It cuts a job's `mem_mb` down to the budget without a word, and its limit on jobs a second makes
  the scheduler spin. The start handler refuses such a job, and lifts that limit.
- A committed output would make a fresh clone think its work done. So `publish` declares none.
"""
