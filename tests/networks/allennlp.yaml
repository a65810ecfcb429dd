# allennlp's last release, with the versions that it still runs on.
channels:
  - conda-forge
dependencies:
  - python=3.10
  - numpy=1.23.5
  - pytorch=1.12.1=cpu*
  - setuptools=69.5.1
  - torchvision=0.13.0
  - pip
  - pip:
      - allennlp==2.10.1
      - cached-path==1.1.6
      - huggingface-hub==0.10.1
      - numpy==1.23.5
      - pydantic==1.8.2
      - spacy==3.3.3
      - transformers==4.20.1
