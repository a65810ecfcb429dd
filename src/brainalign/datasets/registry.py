"""The kinds of data set."""

from brainalign.core.registry import Registry
from brainalign.datasets.dataset import DatasetKind

DATASET_KINDS = Registry(
    "brainalign.datasets",
    DatasetKind,
    {
        "files": "brainalign.datasets.files:Files",
        "bids": "brainalign.datasets.bids:Bids",
        "meg": "brainalign.datasets.meg:Meg",
        "eeg": "brainalign.datasets.meg:Eeg",
        "ieeg": "brainalign.datasets.ieeg:Ieeg",
        "responses": "brainalign.datasets.responses:ResponseTable",
        "trials": "brainalign.datasets.trials:Trials",
        "alice": "brainalign.datasets.alice:Alice",
        "lebel": "brainalign.datasets.lebel:Lebel",
        "lebel_components": "brainalign.datasets.lebel_components:LebelComponents",
        "tuckute": "brainalign.datasets.public_tables:Tuckute",
        "ucl": "brainalign.datasets.public_tables:Ucl",
        "natural_stories": "brainalign.datasets.public_tables:NaturalStories",
        "harry_potter": "brainalign.datasets.harry_potter:HarryPotter",
        "harry_potter_original": "brainalign.datasets.harry_potter:HarryPotterOriginal",
        "harry_potter_meg": "brainalign.datasets.harry_potter:HarryPotterMeg",
        "simulated": "brainalign.datasets.simulated:Simulated",
        "simulated_meg": "brainalign.datasets.simulated:SimulatedMeg",
    },
)
