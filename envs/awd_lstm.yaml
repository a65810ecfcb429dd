# fastai brings the AWD-LSTM's rules for cutting text into tokens.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - matplotlib-base=3.11.2
  - numpy=2.5.4
  - pandas=3.0.6
  - pytorch=2.13.0=cpu*
  - scikit-learn=1.9.1
  - spacy=3.8.16
  - torchvision=0.28.0=cpu*
  - pip
  - pip:
      - fastai==2.8.12
