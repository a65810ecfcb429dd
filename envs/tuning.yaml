# For tuning a network. conda picks the CUDA build of PyTorch where it finds a GPU.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - accelerate=1.13.0
  - numpy=2.5.4
  - protobuf=7.35.1
  - pytorch=2.13.0
  - scikit-learn=1.9.1
  - scipy=1.18.1
  - sentencepiece=0.2.1 # with protobuf, for tokenizers that come without tokenizer.json
  - transformers=5.17.0
  - pip
  - pip:
      - peft==0.22.0 # conda-forge's is too old for this transformers.
