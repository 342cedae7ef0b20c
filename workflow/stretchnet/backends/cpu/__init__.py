"""The back end of the processor, with all the loops that Numba compiles for networks."""
