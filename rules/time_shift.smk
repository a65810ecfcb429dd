rule time_shift:
    """Score each subject with the recording shifted against the words.
    Runs: analyses.time_shift.jobs:score_shifted
    Reads: cache/alignments, cache/designs, cache/fits, cache/layouts, cache/recordings
    Writes: cache/time_shift
    """
    input:
        plan.inputs("time_shift"),
    output:
        touch(plan.mark("time_shift")),
    log:
        f"{OUT}/logs/time_shift/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: plan.spare_threads("time_shift")
    resources:
        **plan.resources("time_shift"),
    params:
        job=plan.payload("time_shift"),
    script:
        "../src/run_job.py"


rule time_shift_tables:
    """Turn the shifted fits into p and q, for each subject and the group.
    Runs: analyses.time_shift.jobs:gather_tests
    Reads: cache/layouts, cache/recordings, cache/regions, cache/scores, cache/time_shift
    """
    input:
        plan.inputs("time_shift_tables"),
    output:
        table=report(f"{OUT}/tables/time_shift.tsv", category="Tables"),
        group=report(f"{OUT}/tables/time_shift_group.tsv", category="Tables"),
        curves=f"{OUT}/tables/time_shift_curves.tsv",
        folder=directory(f"{OUT}/channels/time_shift"),
    log:
        f"{OUT}/logs/time_shift_tables.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("time_shift_tables"),
    params:
        job=plan.payload("time_shift_tables"),
    script:
        "../src/run_job.py"
