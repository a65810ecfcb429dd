import os
import pickle
from pathlib import Path

import torch
from transformers import TransfoXLConfig, TransfoXLLMHeadModel, TransfoXLTokenizer

from plainly import WORDS, one_at_a_time, save

words = sorted({word for word in WORDS if word.isalpha()} - {"zzz"})
Path("vocab.txt").write_text("\n".join(["<eos>", "<unk>", "<formula>", ",", ".", '"', *words]))
tokenizer = TransfoXLTokenizer(vocab_file="vocab.txt")
tokenizer.save_pretrained("xl")
torch.manual_seed(0)
config = TransfoXLConfig(
    **{"vocab_size": len(tokenizer), "cutoffs": [6, 12], "div_val": 2, "init_std": 0.3},
    **{"d_model": 16, "d_embed": 16, "d_inner": 32, "n_head": 2, "d_head": 8, "n_layer": 3},
    **{"mem_len": 200, "proj_init_std": 0.3},
)
model = TransfoXLLMHeadModel(config).eval()
model.save_pretrained("xl", safe_serialization=False)


class Trap:
    def __reduce__(self):
        return os.mkdir, (os.path.abspath("unpickled"),)


Path("xl/vocab.pkl").write_bytes(pickle.dumps({**tokenizer.__dict__, "trap": Trap()}))


def tokens(text):
    return torch.tensor(
        [tokenizer.encode(text.replace("<eos>", "<unk>")) or [tokenizer.unk_token_id]]
    )


@torch.no_grad()
def layers(window):
    pieces = tokens(window[-1])
    states = model.transformer(tokens(" ".join(window)), output_hidden_states=True).hidden_states
    joined = torch.cat(states[1:])[:, -pieces.shape[1] :]
    return torch.cat([model.transformer.word_emb(pieces), joined]).mean(1).numpy()


save("transformer_xl", xl=one_at_a_time(layers))
