"""The kinds of model."""

from brainalign.core.registry import Registry
from brainalign.models.kind import ModelKind

MODEL_KINDS = Registry(
    "brainalign.models",
    ModelKind,
    {
        "huggingface": "brainalign.models.huggingface:HuggingFace",
        "surprisal": "brainalign.models.surprisal:Surprisal",
        "transformer_xl": "brainalign.models.transformer_xl:TransformerXL",
        "xlnet": "brainalign.models.huggingface:XLNet",
        "awd_lstm": "brainalign.models.awd_lstm:AwdLstm",
        "cove": "brainalign.models.cove:Cove",
        "elmo": "brainalign.models.elmo:Elmo",
        "use": "brainalign.models.use:SentenceEncoder",
        "speech": "brainalign.models.speech:Speech",
        "acoustic": "brainalign.models.acoustic:Acoustic",
        "static": "brainalign.models.static:Static",
        "one_hot": "brainalign.models.counts:OneHot",
        "tfidf": "brainalign.models.counts:Tfidf",
        "properties": "brainalign.models.properties:Properties",
        "imported": "brainalign.models.imported:Imported",
        "tuned": "brainalign.models.tuned:Tuned",
        "residual": "brainalign.models.residual:Residual",
        "joined": "brainalign.models.joined:Joined",
    },
    default="huggingface",
)
