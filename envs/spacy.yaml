channels:
  - conda-forge
dependencies:
  - python=3.12
  - spacy=3.8.16
  - spacy-model-en_core_web_sm=3.8.0
  - wordfreq=3.1.1
