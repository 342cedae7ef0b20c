import numpy as np
import pytest

from stretchnet.benchmark import networks, timing
from stretchnet.common import StretchnetError


@pytest.mark.parametrize("theirs", [1.001, np.nan])
def test_sides_that_disagree_are_not_timed(theirs):
    timing.check_agreement(np.ones(3), np.full(3, 1.00001), "peer", 1e-4)
    with pytest.raises(StretchnetError, match="nothing was timed"):
        timing.check_agreement(np.ones(3), np.array([1, 1, theirs]), "peer", 1e-4)


def test_without_pytorch_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(networks, "find_spec", lambda _: None)
    with pytest.raises(StretchnetError, match=r"pip install torch==2\.13\.0"):
        networks.require_torch()
