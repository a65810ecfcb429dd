site_name: brainalign
strict: true
use_directory_urls: false
exclude_docs: "*.py\n__pycache__/"
validation: {omitted_files: warn, anchors: warn, unrecognized_links: warn}
theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.superfences:
      custom_fences: [{name: mermaid, class: mermaid}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/docstrings.py]
            filters: ["!^_"]
            heading_level: 3
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - Start: [index.md, install.md, benchmark.md, tutorial.md, study.md]
  - Bring your data:
      [words.md, fmri.md, regions.md, stories.md, meg.md, ieeg.md, speech.md, reading.md, trials.md, data.md]
  - Ask your question:
      [models.md, choosing.md, evidence.md, comparing.md, interpreting.md, heads.md, tuning.md]
  - Run it: [running.md, cluster.md, python.md, module.md]
  - Reference: [config.md, formats.md, outputs.md, cache.md, reruns.md, api.md]
  - Method: [method.md, networks.md, measurements.md, performance.md]
  - Further reference: [older_networks.md, agreement.md, knowledge.md]
  - Change it: [architecture.md, development.md]
