rule tables:
    """Average the scores over regions, and over subjects."""
    input:
        scores=study.each_analysis(paths.scores),
        significance=study.each_analysis(paths.significance),
        regions=dataset.regions or [],
    output:
        table=paths.table("scores"),
        group=paths.table("group"),
    log:
        paths.log("tables"),
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        step=step(
            "tables",
            analyses=study.analyses,
            channels=dataset.settings.get("channels"),
            dataset=study.kind,
        ),
    script:
        "../src/run_step.py"


rule quality:
    """Count the words and channels that were left out."""
    input:
        recordings=expand(paths.recording, subject=study.subjects),
        alignments=expand(paths.alignment, timeline=map(study.timeline_of, study.subjects)),
    output:
        table=paths.table("quality"),
    log:
        paths.log("quality"),
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=lambda w, input: 1000 + int(2 * input.size_mb / len(study.subjects)),
    params:
        step=step("quality", subjects=study.subjects, dataset=study.kind),
    script:
        "../src/run_step.py"


rule figure:
    """Draw the scores by layer and context."""
    input:
        group=paths.table("group"),
    output:
        png=paths.figure("layer_by_context", "png"),
        pdf=paths.figure("layer_by_context", "pdf"),
        table=paths.figure("layer_by_context", "tsv"),
    log:
        paths.log("figure"),
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        step=step("figure"),
    script:
        "../src/run_step.py"


rule maps:
    """Write accuracy, r and thresholded accuracy as NIfTI images."""
    input:
        scores=paths.scores,
        significance=paths.significance,
        mask=dataset.mask or [],
    output:
        maps=directory(paths.maps),
    log:
        paths.analysis_log("maps"),
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        step=step("maps", dataset=study.kind, **study.settings("significance", "q")),
    script:
        "../src/run_step.py"
