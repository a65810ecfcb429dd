"""The analyses, in the order of the report."""

# Their `plan` takes the `EncodingPlan`, and is called only where the config has a data set.
OF_BRAINS = [
    "accuracy",
    "shared",
    "parts",
    "attention",
    "contrasts",
    "time_shift",
    "controls",
    "lags",
    "kernels",
    "surprisal_gain",
    "ceiling",
    "learning_curve",
    "rsa",
    "heads",
    "tuning",
    "scorecard",
    "residuals",
    "identification",
    "explanations",
    "brain_maps",
    "overview",
]
# Their `plan` takes the `Study`.
OF_MODELS = [
    "agreement",
    "suites",
    "probes",
]
ANALYSES = [*OF_BRAINS, *OF_MODELS]
