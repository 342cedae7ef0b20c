# A named target for each experiment, figure, data set and group in the preset.


# The tables and figures show an experiment that is `on_request` only once its record exists. A
# target that asks for one therefore plans them after this checkpoint.
checkpoint request:
    """Run all of a target's experiments and searches, with those that were left out so far."""
    input:
        requested,
    output:
        temp(touch("results/<preset>/work/requests/{target}")),
    localrule: True


rule all:
    """Every experiment, table and figure of the preset."""
    input:
        after_request("all", [*rules.write_report.output, *rules.render_tables.output]),


for target, files in plan.targets.items():

    rule:
        name:
            target
        input:
            after_request(target, files),


# The paper preset's targets are known to the sample preset too, in order to say so.
for target in sorted(plan.paper.targets.keys() - plan.targets.keys()):

    rule:
        name:
            target
        input:
            lambda w, name=target: stop(
                f"{name} needs the real data. Run: {COMMAND} {name} --config preset=paper"
            ),
