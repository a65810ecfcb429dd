# What do GPT-2 and BERT know? It needs no recordings. SyntaxGym's suites, the English Web Treebank
# and CoLA are downloaded. docs/data.md credits them, and docs/measurements.md has the results.
output: results/knowledge

models:
  gpt2: {source: openai-community/gpt2}
  bert: {source: google-bert/bert-base-uncased, layers: [1, 4, 7, 12]}

suites: {model: gpt2} # For your own suites, add their `path`.

probes:
  model: bert
  tasks: # For your own files, add `train` and `test`.
    tags: {kind: word_label, column: upos}
    trees: {kind: structural}
    cola: {kind: glue, task: cola}
