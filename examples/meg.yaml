# The paper's proof of concept on SIMULATED MEG, with the 306 sensors of a Neuromag helmet.
# Word length is planted at the back at 100 ms, and part of speech at the left front at 200 ms.
# The paper takes ELMo's word embedding; BERT's stands in. Look at figures/shared.png.
output: results/meg

dataset:
  kind: simulated_meg

models:
  embedding:
    source: google-bert/bert-base-uncased
    layers: [0]
    contexts: [1]
  length: {kind: properties, properties: [length]}
  part_of_speech: {kind: properties, properties: [part_of_speech]}

shared:
  length: [embedding, length]
  part_of_speech: [embedding, part_of_speech]
