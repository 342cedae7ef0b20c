"""What each release offered its users, from `tests/release`."""

import gzip
import json
from pathlib import Path

FOLDER = Path(__file__).with_name("release")
RELEASES = ["0.2.0", "0.3.0"]
# The rules and keys that were removed on purpose. The changelog gives the upgrade step of each.
WITHDRAWN = {"learn_weights", "finite_features", "peer_features", "keep_features"}
WITHDRAWN |= {"trial_exact_kernel", "unstretched_kernel", "pyramid_kernel"}


def surface(release):
    """Return the release's rules, targets, keys, flags, exported names and columns."""
    return json.loads((FOLDER / release / "surface.json").read_bytes())


def recorded_settings(release, preset):
    """Return the settings that the release recorded for each experiment, in record format 1."""
    content = gzip.decompress((FOLDER / release / "settings.json.gz").read_bytes())
    return json.loads(content)[preset]
