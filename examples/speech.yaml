# A template for fMRI of people who listen. Put in your own paths; docs/speech.md explains each key.
output: results/speech

dataset:
  kind: files
  audio: audio/{run}.wav # WAV, FLAC or MP3. Each starts at 0 on the clock of its words.
  words: words/{run}.tsv # Without words, leave out this line, gpt2, both and the control rate.
  recordings: data/{subject}/{run}.npy
  tr: 2

models:
  whisper:
    kind: speech
    source: openai/whisper-base
    layers: [6]
    contexts: [16] # in seconds
    rate: 2 # Frames per second. Whisper takes about 0.6 s for each on two cores.
  gpt2: {source: openai-community/gpt2, layers: [8], contexts: [10]}
  both: {kind: joined, parts: [whisper, gpt2], method: banded}

controls: {features: [envelope, log_mel, rate], for: [whisper]}
