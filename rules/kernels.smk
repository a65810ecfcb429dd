rule kernels:
    """Store the weights of a continuous recording's fit by delay.
    Runs: analyses.kernels.jobs:fit_kernels
    Reads: cache/alignments, cache/designs, cache/recordings
    Writes: cache/kernels
    """
    input:
        plan.inputs("kernels"),
    output:
        touch(plan.mark("kernels")),
    log:
        f"{OUT}/logs/kernels/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: plan.spare_threads("kernels")
    resources:
        **plan.resources("kernels"),
    params:
        job=plan.payload("kernels"),
    script:
        "../src/run_job.py"
