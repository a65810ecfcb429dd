rule tables:
    """Average the scores over regions, and over subjects."""
    input:
        scores=brain.each_analysis(paths.scores),
        significance=brain.each_analysis(paths.significance),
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
            analyses=brain.analyses,
            channels=dataset.settings.get("channels"),
            dataset=brain.kind,
        ),
    script:
        "../src/run_step.py"


rule quality:
    """Count the words and channels that were left out."""
    input:
        recordings=expand(paths.recording, subject=brain.subjects),
        alignments=expand(paths.alignment, timeline=map(brain.timeline_of, brain.subjects)),
    output:
        table=paths.table("quality"),
    log:
        paths.log("quality"),
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=lambda w, input: 1000 + int(2 * input.size_mb / len(brain.subjects)),
    params:
        step=step("quality", subjects=brain.subjects, dataset=brain.kind),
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


rule attention_figure:
    """Draw what uniform attention changes, by layer and context."""
    input:
        scores=paths.table("scores"),
    output:
        png=paths.figure("uniform_attention", "png"),
        pdf=paths.figure("uniform_attention", "pdf"),
        table=paths.figure("uniform_attention", "tsv"),
    log:
        paths.log("attention_figure"),
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        step=step(
            "attention_figure",
            uniform={name: model.uniform for name, model in models.items() if model.altered},
        ),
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
        step=step("maps", dataset=brain.kind, **study.settings("significance", "q")),
    script:
        "../src/run_step.py"
