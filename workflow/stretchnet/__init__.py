"""Stretched and multi-stage networks for object recognition.

Each subpackage imports only from those before it: network, data, filters, kernels, theory,
classifiers, refinement, records, figures, benchmark, pipeline. The `__init__` files import
nothing, so that a rule depends on just the modules that it uses.
"""

__version__ = "0.1.0"
