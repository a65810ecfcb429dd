"""Getting all that later jobs would need the network for."""

import logging
from pathlib import Path

from brainalign.core.errors import naming
from brainalign.models.networks.description import Description, record_fetched
from brainalign.models.remote import HubModel, RemoteModel

log = logging.getLogger(__name__)


def enter_environment(*, mark: Path) -> None:
    """Nothing is left to do: Snakemake has created the job's environment."""
    mark.touch()


def fetch_model(*, model: RemoteModel, name: str, description: Path | None, mark: Path) -> None:
    with naming(f"models.{name}"):
        if description and isinstance(model, HubModel):
            from brainalign.models.networks.hub import model_file

            model = model.at_commit(Description.load(description).revision)
            snapshot = model_file(model.source, "config.json", model.revision).parent
            model.fetch()
            record_fetched(description, model, snapshot.rglob("*"))
        else:
            model.fetch()
    mark.touch()


def fetch_the_rest(*, atlas: str | None) -> None:
    if atlas:
        from brainalign.io.regions.aal import fetch_atlas

        fetch_atlas(atlas)
    log.info("The environments, models and data are in place.")
