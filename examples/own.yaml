# A template for your own fMRI. docs/study.md leads through it, and docs/config.md lists every key.
# Paths start from the folder in which you run brainalign.
output: results

dataset:
  kind: files # or bids, meg, eeg
  words: story.tsv # the columns word and onset; or a TextGrid, or JSON of Gentle or Whisper
  recordings: data/{subject}.npy # samples x channels; or NIfTI, GIFTI, .mat, CSV
  tr: null # REQUIRED: the seconds from one sample to the next
  start_time: 0 # the time of the first sample on the words' clock, in seconds
  # subjects: ["01", "02"] # by default, all whose files match
  # runs: [340, 352] # the samples in each run, if one file holds several
  # trim: [0, 0] # if the files are trimmed already; by default each run loses its first 20 s
  # high_pass: null # if they are filtered already; by default drift up to 1/128 Hz is removed
  # mask: mask.nii.gz # brings searchlights and NIfTI maps

models:
  bert: # a name of your choice
    source: google-bert/bert-base-uncased # a model on Hugging Face, or a folder
    layers: all # or a list; 0 is the word embedding
    contexts: [1, 10] # the words that the model reads for each word

# encoding:
#   test_runs: [story_a] # with a file per run: test on these, and fit once on the others

# Every layer gets the time-shift test, and word rate is the control. docs/evidence.md has more.
# controls: [rate, length, position, embedding, untrained]
# noise_ceiling: true
