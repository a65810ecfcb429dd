rule significance:
    """Threshold the accuracies by the paper's false discovery rule.
    Runs: analyses.accuracy.jobs:apply_pooled_test, analyses.accuracy.jobs:apply_test,
        analyses.accuracy.jobs:threshold
    Reads: cache/layouts, cache/scores, cache/time_shift
    Writes: cache/significance
    """
    input:
        plan.inputs("significance"),
    output:
        touch(plan.mark("significance")),
    log:
        f"{OUT}/logs/significance/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("significance"),
    params:
        job=plan.payload("significance"),
    script:
        "../src/run_job.py"


rule tables:
    """Average the scores over regions, and over subjects.
    Runs: analyses.accuracy.jobs:gather_scores
    Reads: cache/layouts, cache/recordings, cache/regions, cache/scores, cache/significance, tables
    """
    input:
        plan.inputs("tables"),
    output:
        table=report(f"{OUT}/tables/scores.tsv", category="Tables"),
        group=report(f"{OUT}/tables/group.tsv", category="Tables"),
        penalties=f"{OUT}/tables/penalties.tsv",
    log:
        f"{OUT}/logs/tables.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("tables"),
    params:
        job=plan.payload("tables"),
    script:
        "../src/run_job.py"


rule maps:
    """Write each subject's accuracy, r and thresholded accuracy as images in maps/.
    Runs: analyses.accuracy.jobs:write_maps
    Reads: cache/layouts, cache/scores, cache/significance
    Writes: maps
    """
    input:
        plan.inputs("maps"),
    output:
        touch(plan.mark("maps")),
    log:
        f"{OUT}/logs/maps/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("maps"),
    params:
        job=plan.payload("maps"),
    script:
        "../src/run_job.py"


rule group_maps:
    """Write the mean over subjects as images in maps/group, where they share a space.
    Runs: analyses.accuracy.jobs:write_group_maps
    Reads: cache/layouts, cache/recordings, cache/regions, cache/scores, cache/time_shift
    Writes: cache/group_significance, maps
    """
    input:
        plan.inputs("group_maps"),
    output:
        touch(plan.mark("group_maps")),
    log:
        f"{OUT}/logs/group_maps/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("group_maps"),
    params:
        job=plan.payload("group_maps"),
    script:
        "../src/run_job.py"


rule sensor_table:
    """Gather the scores of every location and time, in MEG and EEG.
    Runs: analyses.accuracy.jobs:gather_sensors
    Reads: cache/scores, cache/significance
    """
    input:
        plan.inputs("sensor_table"),
    output:
        table=f"{OUT}/tables/sensors.tsv",
    log:
        f"{OUT}/logs/sensor_table.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("sensor_table"),
    params:
        job=plan.payload("sensor_table"),
    script:
        "../src/run_job.py"
