# Later releases of transformers fail in this model's forward pass, and 5 drops it.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - numpy=2.5.4
  - pytorch=2.13.0
  - pip
  - pip:
      - sacremoses==0.1.1
      - transformers==4.37.2
