import pickle
from pathlib import Path

import numpy as np
import torch
from fastai.text.all import AWD_LSTM, SpacyTokenizer, TokenizeWithRules, get_language_model
from fastai.text.models import awd_lstm_lm_config

from plainly import WORDS, one_at_a_time, save

rules = TokenizeWithRules(SpacyTokenizer())
vocabulary = [
    "xxunk",
    "xxpad",
    *sorted({token for own in rules(WORDS) for token in own} - {"sang"}),
]
torch.manual_seed(0)
model = get_language_model(
    AWD_LSTM, len(vocabulary), awd_lstm_lm_config | {"emb_sz": 8, "n_hid": 12}
)
for weights in model.parameters():
    weights.data.normal_(std=0.5)
model(torch.tensor([[2, 3]]))  # As after training, dropout has thinned out a copy of some weights.
saved = model.state_dict()
for number, layer in enumerate(model[0].rnns):
    saved[f"0.rnns.{number}.module.weight_hh_l0"] = layer.module.weight_hh_l0.detach()
Path("awd").mkdir()
torch.save(saved, "awd/lstm_fwd.pth")
Path("awd/itos_wt103.pkl").write_bytes(pickle.dumps(vocabulary))

network, states = model[0].eval(), []
network.encoder_dp.register_forward_hook(lambda _, __, output: states.append(output[0]))
for layer in network.rnns:
    layer.register_forward_hook(lambda _, __, output: states.append(output[0][0]))


@torch.no_grad()
def layers(window):
    *earlier, last = (list(own[1:]) for own in rules(window))
    tokens = ["xxbos", *(token for own in earlier for token in own), *last]
    states.clear()
    network.reset()
    network(torch.tensor([[vocabulary.index(own) if own in vocabulary else 0 for own in tokens]]))
    own = last[1:] if last[0] in ("xxmaj", "xxup") else last
    return np.concatenate([layer[-len(own) :].mean(0) for layer in states])[None]


save("awd_lstm", awd=one_at_a_time(layers))
