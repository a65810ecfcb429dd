# A template for continuous EEG of people who listen, fitted as a temporal response function.
# Put in your own paths; docs/meg.md explains each key. The kinds meg and ieeg take the same keys.
output: results/continuous

dataset:
  kind: eeg
  recordings: data/{subject}_raw.fif # Cleaned and high-pass filtered already.
  audio: story.wav
  words: words.tsv
  continuous: true
  window: [-0.2, 0.8] # The delays, in seconds.
  bin: 0.025 # The time between samples.

models:
  envelope: {kind: acoustic, feature: envelope}
  surprisal: {kind: surprisal, source: openai-community/gpt2}

controls: {features: [envelope, rate], for: [surprisal]}
