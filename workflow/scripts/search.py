"""Write each trial's best validation score, draw by draw."""

from stretchnet.files import load_meta
from stretchnet.pipeline.job import running_job
from stretchnet.records.studies import save_study

with running_job() as job:
    search = job.settings.search
    models = [load_meta(path) for path in job.inputs("models")]
    best = [max(fit["score"] for fit in model["selection"]["validation"]) for model in models]
    trials = [
        {"value": value, "scores": best[i * search.draws :][: search.draws], "settings": settings}
        for i, (value, settings) in enumerate(zip(search.values, job.settings.trials, strict=True))
    ]
    jobs = {output: made_by for model in models for output, made_by in model["jobs"].items()}
    content = {
        "experiment": search.experiment,
        "setting": search.setting,
        "held": {key: value for key, value in search.held.items() if key != search.setting},
        "core_minutes": round(sum(made_by["seconds"] for made_by in jobs.values()) / 60, 1),
        "trials": trials,
    }
    save_study(job.output("study"), "search", models, content)
