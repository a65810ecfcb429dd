# What do GPT-2 and BERT know? It needs no recordings, but local copies of SyntaxGym's suites, the
# English Web Treebank and CoLA. docs/data.md credits them, and docs/measurements.md has the results.
# Put in the paths of your own copies.
output: results/knowledge

models:
  gpt2: {source: openai-community/gpt2}
  bert: {source: google-bert/bert-base-uncased, layers: [1, 4, 7, 12]}

suites:
  model: gpt2
  path: ../shared/data/syntaxgym/suites

probes:
  model: bert
  tasks:
    tags:
      kind: word_label
      column: upos
      train: ../shared/data/ud_ewt/en_ewt-ud-dev.conllu
      test: ../shared/data/ud_ewt/en_ewt-ud-test.conllu
    trees:
      kind: structural
      train: ../shared/data/ud_ewt/en_ewt-ud-dev.conllu
      test: ../shared/data/ud_ewt/en_ewt-ud-test.conllu
    cola:
      kind: glue
      task: cola
      train: ../shared/data/cola/in_domain_train.tsv
      test: [../shared/data/cola/in_domain_dev.tsv, ../shared/data/cola/out_of_domain_dev.tsv]
