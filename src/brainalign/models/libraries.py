"""What to install where a rule runs without its conda environment."""

from importlib.util import find_spec

_CONDA = "Install micromamba, mamba or conda, and `brainalign run` creates"
_ALONE = f"which cannot be installed beside the other rules' libraries. {_CONDA} its environment."

# By environment: a module that only it has, and the remedy.
_BEYOND_PLAIN_INSTALL = {
    "use": ("tensorflow_hub", f"USE needs tensorflow 2.19 and tensorflow-hub, {_ALONE}"),
    "transformer_xl": ("sacremoses", f"Transformer-XL needs transformers 4.37, {_ALONE}"),
    "lstm": ("fastai", "ELMo and the AWD-LSTM need fastai and spaCy: run `pip install fastai`."),
    "spacy": (
        "en_core_web_sm",
        "Parts of speech need spaCy: run `pip install spacy` and "
        "`python -m spacy download en_core_web_sm`, or give the words table a column pos.",
    ),
}


def is_missing(environment: str) -> bool:
    module = _BEYOND_PLAIN_INSTALL.get(environment)
    return module is not None and find_spec(module[0]) is None


def remedy(environment: str | None) -> str:
    if environment in _BEYOND_PLAIN_INSTALL:
        return _BEYOND_PLAIN_INSTALL[environment][1]
    return f"{_CONDA} each rule's environment. Or install brainalign with pip, which brings it."
