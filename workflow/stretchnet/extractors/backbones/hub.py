"""Fetches a network's settings and weights from Hugging Face."""

from functools import cache
from pathlib import Path

from stretchnet.common import BadValueError
from stretchnet.progress import BARS

WEIGHTS = "*.safetensors"  # The other formats are pickles, which can run code.


@cache
def download(name: str, revision: str | None) -> Path:
    """Fetch a model, and return its folder in Hugging Face's cache, named after its commit."""
    from huggingface_hub import errors, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if revision or BARS.get() is False:  # A pinned one is seldom fetched anew.
        disable_progress_bars()
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=["*.json", WEIGHTS]))
    except errors.GatedRepoError as error:
        raise BadValueError(
            f"{name} is a gated model. Accept its terms on its page at Hugging Face, and then "
            "log in with `hf auth login` or set HF_TOKEN."
        ) from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise BadValueError(
            f"{name} is neither a folder nor a model on Hugging Face. Check the name. "
            "For a private model, log in with `hf auth login` or set HF_TOKEN."
        ) from error
    except errors.RevisionNotFoundError as error:
        raise BadValueError(f"{name} has no revision {revision} on Hugging Face.") from error
    except Exception as error:  # The client passes on the errors of its own HTTP library.
        cause = str(error).strip().partition("\n")[0]
        raise BadValueError(
            f"{name} is not a folder, and could not be fetched from Hugging Face: {cause}"
        ) from error
