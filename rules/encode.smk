rule design:
    """Reduce, align and delay each layer's vectors for each fold.
    Runs: study.jobs.design:build_designs
    Reads: cache/alignments, cache/embeddings, cache/models, cache/recordings, cache/sampled
    Writes: cache/designs
    """
    input:
        plan.inputs("design"),
    output:
        touch(plan.mark("design")),
    log:
        f"{OUT}/logs/design/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: plan.spare_threads("design")
    resources:
        **plan.resources("design"),
    params:
        job=plan.payload("design"),
    script:
        "../src/run_job.py"


rule joint_design:
    """Put the designs of several feature sets side by side, or take some out of another.
    Runs: study.jobs.design:join_designs, study.jobs.design:remove_designs
    Reads: cache/designs
    Writes: cache/designs
    """
    input:
        plan.inputs("joint_design"),
    output:
        touch(plan.mark("joint_design")),
    log:
        f"{OUT}/logs/joint_design/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("joint_design"),
    params:
        job=plan.payload("joint_design"),
    script:
        "../src/run_job.py"


rule chosen_design:
    """Choose a model's layer and context on the training samples of each fit.
    Runs: study.jobs.design:choose_designs
    Reads: cache/designs, cache/recordings
    Writes: cache/designs
    """
    input:
        plan.inputs("chosen_design"),
    output:
        touch(plan.mark("chosen_design")),
    log:
        f"{OUT}/logs/chosen_design/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: plan.spare_threads("chosen_design")
    resources:
        **plan.resources("chosen_design"),
    params:
        job=plan.payload("chosen_design"),
    script:
        "../src/run_job.py"


rule decompose:
    """Decompose each wide design once for all its subjects.
    Runs: study.jobs.design:decompose_designs
    Reads: cache/designs
    Writes: cache/decompositions
    """
    input:
        plan.inputs("decompose"),
    output:
        touch(plan.mark("decompose")),
    log:
        f"{OUT}/logs/decompose/{{tasks}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: plan.spare_threads("decompose")
    resources:
        **plan.resources("decompose"),
    params:
        job=plan.payload("decompose"),
    script:
        "../src/run_job.py"


rule fit:
    """Fit a ridge regression per channel, layer and fold.
    Runs: study.jobs.score:fit_designs
    Reads: cache/decompositions, cache/designs, cache/recordings
    Writes: cache/fits
    """
    input:
        plan.inputs("fit"),
    output:
        touch(plan.mark("fit")),
    log:
        f"{OUT}/logs/fit/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: plan.spare_threads("fit")
    resources:
        **plan.resources("fit"),
    params:
        job=plan.payload("fit"),
    script:
        "../src/run_job.py"


rule score:
    """Compute accuracy and r on the held-out samples.
    Runs: study.jobs.score:score_channels, study.jobs.score:score_locations
    Reads: cache/alignments, cache/fits, cache/layouts, cache/recordings, tables
    Writes: cache/scores
    """
    input:
        plan.inputs("score"),
    output:
        touch(plan.mark("score")),
    log:
        f"{OUT}/logs/score/{{tasks}}.log",
    conda:
        "../envs/torch.yaml"
    threads: plan.spare_threads("score")
    resources:
        **plan.resources("score"),
    params:
        job=plan.payload("score"),
    script:
        "../src/run_job.py"
