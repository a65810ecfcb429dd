# What has distilgpt2's encoding model learnt? See docs/interpreting.md.
# Real fMRI, as in lebel.yaml. The data are downloaded; docs/data.md has their source and licence.
output: results/interpreting

dataset:
  kind: lebel_components
  high_pass: null # The source has removed the drift, and trimmed each story.
  trim: [0, 0]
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
  distilgpt2: &network {source: distilbert/distilgpt2, layers: [4], contexts: [full]}
  reduced: {<<: *network, components: 100} # A residual takes six fits, so this one is narrow.
  simple: {kind: properties, properties: [rate, length, frequency]}
  rest: {kind: residual, of: reduced, without: [simple]}

encoding:
  test_runs: [fromboyhoodtofatherhood, onapproachtopluto, wheretheressmoke]
  inner_folds: 5
  components: null
  standardise: false

controls: [] # The residual asks their question in another way.
identification: {for: [distilgpt2], seconds: 20}
explanations: {for: [reduced], channels: [0, 1, 2, 3]} # The first principal components.
