rule kernels:
    """Store the weights of a continuous recording's fit by delay, in cache/kernels."""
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
