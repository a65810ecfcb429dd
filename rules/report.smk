rule figure:
    """Draw one of any analysis's figures, and write the table behind it.
    Runs: the function that an analysis gave to `study.figure`
    """
    input:
        plan.inputs("figure"),
    output:
        images=[
            report(f"{OUT}/figures/{{name}}.png", category="Figures"),
            f"{OUT}/figures/{{name}}.pdf",
        ],
        table=f"{OUT}/figures/{{name}}.tsv",
    log:
        f"{OUT}/logs/figure/{{name}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("figure"),
    params:
        job=plan.payload("figure"),
    script:
        "../src/run_job.py"


rule report:
    """Write one page with the findings, figures, methods and provenance.
    Runs: workflow.report:write_report
    """
    input:
        plan.inputs("report"),
    output:
        page=report(f"{OUT}/report.html", category="Report"),
        references=f"{OUT}/references.bib",
    log:
        f"{OUT}/logs/report.log",
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("report"),
    params:
        job=plan.payload("report"),
    script:
        "../src/run_job.py"


rule index:
    """List the tables, maps and figures that belong to the present config.
    Runs: workflow.report:write_index
    """
    input:
        plan.inputs("index"),
    output:
        index=f"{OUT}/index.tsv",
    log:
        f"{OUT}/logs/index.log",
    localrule: True
    conda:
        "../envs/analysis.yaml"
    threads: 1
    resources:
        **plan.resources("index"),
    params:
        job=plan.payload("index"),
    script:
        "../src/run_job.py"
