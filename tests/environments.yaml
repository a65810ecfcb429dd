# Never run. It asks for every environment, so that CI can build them before the tests start.
dataset: {kind: simulated}
models:
  awd: {kind: awd_lstm}
  use: {kind: use}
  xl: {kind: transformer_xl}
  tags: {kind: properties, properties: [part_of_speech]}
