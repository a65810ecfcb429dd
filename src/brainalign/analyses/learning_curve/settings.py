"""The section `learning_curve`."""

from dataclasses import dataclass

from brainalign.core.feature_set import NamedSet
from brainalign.core.keys import Count, Distinct, Some, key
from brainalign.core.validation import true_as_defaults


@dataclass(frozen=True, kw_only=True)
class LearningCurve:
    runs: Distinct[Count] = key(
        [1, 2, 5, 10, 20, 50],
        "A list of the numbers of training runs to try, beside all of them.",
        more="Each fit takes the first so many. Numbers beyond a subject's runs are left out.",
    )
    for_: Some[NamedSet] | None = key(
        None, "A list of the feature sets to fit. `null` is each model's middle layer."
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    learning_curve: LearningCurve | None = key(
        None,
        "How r on the test runs grows with the number of training runs. `true` takes the defaults.",
        more="It needs `encoding.test_runs`. See [the curve](stories.md#the-learning-curve).",
        short_form=true_as_defaults,
    )
