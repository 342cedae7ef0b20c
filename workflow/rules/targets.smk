"""A named target for each experiment, figure, data set and group in the preset."""

for target, files in plan.targets.items():

    rule:
        name:
            target
        input:
            files,


# The paper preset's targets are known to the sample preset too, in order to say so.
for target in sorted(plan.paper.targets.keys() - plan.targets.keys()):

    rule:
        name:
            target
        input:
            lambda w, name=target: stop(
                f"{name} needs the real data. Run: {COMMAND} {name} --config preset=paper"
            ),
