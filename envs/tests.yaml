# Everything in one environment, for the tests, the linters and the benchmarks.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - accelerate=1.13.0
  - conda=26.7.3
  - matplotlib-base=3.11.2
  - mypy=1.20.0
  - nibabel=5.4.2
  - nilearn=0.13.1
  - numpy=2.5.4
  - packaging<26
  - pandas=3.0.6
  - pooch=1.9.0
  - praatio=6.2.2
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - pytorch=2.13.0
  - ruff=0.16.9
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - transformers=5.17.0
  - pip
  - pip:
      - himalaya==0.4.11
      - snakefmt==2.1.0
      - snakemake==9.27.2
