# For ELMo and the AWD-LSTM. spaCy and fastai bring their rules for cutting text into tokens.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - h5py=3.16.0
  - matplotlib-base=3.11.2
  - numpy=2.5.4
  - pandas=3.0.6
  - pooch=1.9.0
  - pytorch=2.13.0=cpu*
  - scikit-learn=1.9.1
  - spacy=3.8.16
  - torchvision=0.28.0=cpu*
  - pip
  - pip:
      - fastai==2.8.12
