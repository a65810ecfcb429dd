"""Language models of each family with three blocks, 32 positions and random weights."""

import json

import torch
import transformers as hf
from tokenizers import AddedToken, ByteLevelBPETokenizer

from small_study import VOCABULARY

ALTERABLE = ["bert", "roberta", "distilbert"]
FAMILIES = [*ALTERABLE, "electra", "gpt2"]
_SIZE = {"hidden_size": 24, "num_hidden_layers": 3, "num_attention_heads": 4}


def save_tiny_model(family, folder):
    tokenizer = _byte_pairs(family) if family in ("roberta", "gpt2") else _word_pieces(family)
    config = hf.AutoConfig.for_model(
        family,
        **_SIZE,
        **{"hidden_dim" if family == "distilbert" else "intermediate_size": 48},
        max_position_embeddings=34 if family == "roberta" else 32,
        vocab_size=len(tokenizer),
        initializer_range=0.2,
    )
    torch.manual_seed(0)
    loader = hf.AutoModelForCausalLM if family == "gpt2" else hf.AutoModelForMaskedLM
    model = loader.from_config(config)
    for weights in model.parameters():
        if weights.ndim == 1:  # Biases start at zero, where a forgotten one would not show.
            weights.data += 0.2 * torch.randn_like(weights)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def _word_pieces(family):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *VOCABULARY]
    tokens += ["##s", "##ed", "##ing", "[", "]", "sep", ",", ".", '"']
    kind = hf.DistilBertTokenizer if family == "distilbert" else hf.BertTokenizer
    return kind(vocab={token: index for index, token in enumerate(tokens)})


def _byte_pairs(family):
    """Each word of the vocabulary is one token after a space, and several without."""
    trained = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "<|endoftext|>"]
    text = "".join(" " + word for word in VOCABULARY)
    trained.train_from_iterator(
        [text], min_frequency=1, special_tokens=special, show_progress=False
    )
    model = json.loads(trained.to_str())["model"]
    parts = {"vocab": model["vocab"], "merges": [tuple(merge) for merge in model["merges"]]}
    if family == "gpt2":
        return hf.GPT2Tokenizer(**parts)
    return hf.RobertaTokenizer(**parts, mask_token=AddedToken("<mask>", lstrip=True, special=True))
