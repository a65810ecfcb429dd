# A template for ECoG or stereo-EEG. Put in your own paths; docs/ieeg.md explains each key.
output: results/ieeg

dataset:
  kind: ieeg
  recordings: data/{subject}_raw.fif # Or, for BIDS:  folder: ds000000
  words: words.tsv # Their onsets count from each file's first sample.
  high_gamma: true # Leave this out if the files hold the power already.
  window: [-1, 1] # The lags, in seconds from a word's onset.
  bin: 0.05
  # space: MNI # If the electrodes' places are in that space.

models:
  gpt2: {source: openai-community/gpt2, layers: [8], contexts: [32], components: 50}

controls: [previous_words] # A fit before a word's onset may come from the words before it.
