# To compare with the code that Toneva & Wehbe released, where it departs from their paper.
# docs/method.md lists the differences that remain.
output: results/released_code

dataset:
  kind: harry_potter
  folder: null # the folder that holds fMRI/ and voxel_neighborhoods/; null allows only a dry run

models:
  bert:
    source: google-bert/bert-base-uncased
    contexts: [1, 10]

encoding:
  components: 10
  delays: [1, 2, 3, 4]
  standardise: false
  boundary: end # a volume takes the words in (t, t + TR]
  gap_from: test # the two middle folds lose the gap from their test samples

scoring:
  sampler: random # 20 volumes drawn with replacement

significance: {rule: paper}
controls: []
