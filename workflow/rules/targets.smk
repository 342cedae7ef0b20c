"""A named target for each experiment, figure, data set and group in the preset."""

for target, files in plan.targets.items():

    rule:
        name:
            target
        input:
            files,
