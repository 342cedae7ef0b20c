"""The 2014 paper's theorems, as experiments."""
