"""Write each trial's best validation score, draw by draw."""

from stretchnet.files import load_meta
from stretchnet.pipeline.job import running_job
from stretchnet.records.studies import save_study

with running_job() as job:
    search, models = job.params.search, [load_meta(path) for path in job.inputs("models")]
    best = [max(fit["score"] for fit in model["selection"]["validation"]) for model in models]
    draws = search["draws"]
    trials = [
        {
            "value": value,
            "scores": best[number * draws : (number + 1) * draws],
            "settings": settings,
        }
        for number, (value, settings) in enumerate(
            zip(search["values"], job.params.trials, strict=True)
        )
    ]
    held = {key: value for key, value in search["held"].items() if key != search["setting"]}
    content = {"experiment": search["experiment"], "setting": search["setting"], "held": held}
    jobs = {name: own for model in models for name, own in model["jobs"].items()}
    content["core_minutes"] = round(sum(own["seconds"] for own in jobs.values()) / 60, 1)
    save_study(job.output("study"), "search", models, {**content, "trials": trials})
