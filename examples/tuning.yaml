# distilgpt2 is tuned on one listener's fMRI. Does it then predict the other listener better?
# Real fMRI, as in lebel.yaml. Look at figures/tuning.png; docs/measurements.md has the figures.
# The data are downloaded; docs/data.md has their source and licence.
output: results/tuning

dataset:
  kind: lebel_components
  run_names: [ # The first 40 training stories, and the three test stories. Remove it for all 98.
    adollshouse, adventuresinsayingyes, afatherscover, afearstrippedbare, againstthewind,
    alternateithicatom, avatar, backsideofthestorm, becomingindian, beneaththemushroomcloud,
    birthofanation, bluehope, breakingupintheageofgoogle, buck, canadageeseandddp,
    canplanetearthfeedtenbillionpeoplepart1, canplanetearthfeedtenbillionpeoplepart2,
    canplanetearthfeedtenbillionpeoplepart3, catfishingstrangerstofindmyself, cautioneating,
    christmas1940, cocoonoflove, comingofageondeathrow, escapingfromadirediagnosis, exorcism,
    eyespy, findingmyownrescuer, firetestforlove, food, forgettingfear, gangstersandcookies,
    goingthelibertyway, goldiethegoldfish, golfclubbing, googlingstrangersandkentuckybluegrass,
    gpsformylostidentity, hangtime, haveyoumethimyet, howtodraw, ifthishaircouldtalk,
    fromboyhoodtofatherhood, onapproachtopluto, wheretheressmoke
  ]

models:
  distilgpt2: {source: distilbert/distilgpt2, layers: [4], contexts: [full]}
  tuned: {kind: tuned, of: distilgpt2, subjects: [UTS02], controls: [shifted, text]}

encoding:
  test_runs: [fromboyhoodtofatherhood, onapproachtopluto, wheretheressmoke]
  inner_folds: 5

# What becomes of the network's syntax. Perplexity is always measured.
agreement:
  per_condition: 50
suites: {}
tuning:
  pairs:
    blimp: {kind: blimp}
