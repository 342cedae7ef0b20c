"""Where a run's files go."""

from stretchnet.pipeline.digests import TRIAL


class Paths:
    """Attributes in capitals are patterns, with Snakemake's wildcards."""

    def __init__(self, preset: str) -> None:
        self.root = root = f"results/{preset}"
        self.LOGS = f"{root}/logs"
        self.SOURCE = f"{root}/work/{{source}}.json"
        self.IMAGES = f"{root}/work/{{dataset}}/images.npy"
        self.INDEX = f"{root}/work/{{dataset}}/index.npz"
        self.SPLIT = f"{root}/work/{{dataset}}/split{{draw}}.npz"
        kernels = f"{root}/work/{{dataset}}/{{network}}/{{filters}}/draw{{draw}}"
        self.FILTERS = f"{kernels}/filters.npz"
        self.DICTIONARIES = f"{kernels}/dictionaries{{iteration}}.npz"
        self.SHARD = f"{kernels}/shard{{iteration}}.npz"
        self.AVERAGED = f"{kernels}/kernel{{iterations}}.npz"
        blocks = f"{kernels}/in{{blocks}}blocks"
        self.FEATURE_SHARD = f"{blocks}/features{{iteration}}_{{block}}.npz"
        self.KERNEL_BLOCK = f"{blocks}/kernel{{iterations}}_{{first}}_{{second}}.npz"
        self.BLOCK_INDEX = f"{blocks}/kernel{{iterations}}.npz"
        self.EXACT = f"{kernels}/exact_kernel.npz"
        self.DESCRIPTORS = f"{root}/work/{{dataset}}/{{network}}/{{filters}}/descriptors.npz"
        self.PEER = f"{kernels}/peer_features.npz"
        self.WEIGHTS = f"{kernels}/weights.npz"
        self.FEATURES = f"{kernels}/features.npz"
        self.UNSTRETCHED = f"{kernels}/unstretched_kernel.npz"
        self.FINITE = f"{root}/models/{{experiment}}/features{{draw}}.npz"
        self.PYRAMID = f"{kernels}/pyramid{{words}}.npz"
        self.REFINED = f"{root}/models/{{experiment}}/refined{{draw}}.npz"
        self.REFINED_SCORE = f"{root}/scores/{{experiment}}/refined{{draw}}.npz"
        self.SEARCH = f"{root}/studies/{{search}}.json"
        self.STIMULI = f"{root}/studies/stimuli_{{experiment}}.json"
        self.MODEL = f"{root}/models/{{experiment}}/draw{{draw}}.npz"
        self.SCORE = f"{root}/scores/{{experiment}}/draw{{draw}}.npz"
        self.CURVE = f"{root}/scores/{{experiment}}/curve{{draw}}.npz"
        self.FOLDS = f"{root}/scores/{{experiment}}/folds{{draw}}.npz"
        self.THEOREMS = f"{root}/studies/theorems.json"
        self.RECORD = f"{root}/records/{{experiment}}.json"
        self.FIGURE = f"{root}/figures/{{figure}}.png"

    @staticmethod
    def for_trial(pattern: str) -> str:
        folder, _, name = pattern.rpartition("/")
        return f"{folder}/{TRIAL}{name}"
