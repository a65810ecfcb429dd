# conda picks the CUDA build of PyTorch where it finds a GPU; docs/cluster.md covers login nodes.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - accelerate=1.13.0
  - charset-normalizer=3.5.2
  - numpy=2.5.4
  - protobuf=7.35.1
  - pysoundfile=0.14.0
  - pytorch=2.13.0
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - sentencepiece=0.2.1 # with protobuf, for tokenizers that come without tokenizer.json
  - transformers=5.17.0
  - pip
  - pip:
      # conda-forge's himalaya is an unrelated program.
      - himalaya==0.4.11
      - peft==0.22.0
