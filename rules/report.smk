rule tables:
    """Average the scores over regions, and over subjects."""
    input:
        scores=brain.each_analysis(paths.scores),
        significance=brain.each_analysis(paths.significance),
        layouts=expand(paths.layout, subject=brain.subjects),
        regions=dataset.regions or [],
        checked=paths.table("quality"),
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


rule shared_table:
    """Average each pair's shared accuracy over regions."""
    input:
        scores=study.pair_scores(brain.subjects, brain.pairs),
        layouts=expand(paths.layout, subject=brain.subjects),
        regions=dataset.regions or [],
        checked=paths.table("quality"),
    output:
        table=paths.table("shared"),
    log:
        paths.log("shared_table"),
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        mem_mb=1000,
    params:
        step=step(
            "shared_table",
            subjects=brain.subjects,
            pairs=brain.pairs,
            channels=dataset.settings.get("channels"),
            dataset=brain.kind,
        ),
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
