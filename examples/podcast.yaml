# ECoG of nine patients who listen to a podcast, OpenNeuro ds005574 (Zada et al., 2025).
# Checked against the real file names, but run on simulated recordings only. See docs/data.md.
output: results/podcast

dataset:
  kind: ieeg
  folder: ds005574/derivatives/ecogprep
  entities: {desc: highgamma} # These files hold the power already, so high_gamma stays unset.
  words: ds005574/stimuli/podcast_transcript.csv # The data set has no events files.
  word_order: rows
  electrodes: ds005574/sub-{subject}/ieeg/sub-{subject}_space-MNI152NLin2009aSym_electrodes.tsv
  window: [-1, 1] # The lags, in seconds from a word's onset.
  bin: 0.05

models:
  gpt2: {source: openai-community/gpt2, layers: [8], contexts: [32], components: 50}

controls: [previous_words] # A fit before a word's onset may come from the words before it.
