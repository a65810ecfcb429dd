import numpy as np
import spacy
import torch
from allennlp.modules.elmo import _ElmoBiLm, batch_to_ids

from plainly import one_at_a_time, save

model = _ElmoBiLm("elmo/options.json", "elmo/lm_weights.hdf5").eval()
model._elmo_lstm.stateful = False
tokenize = spacy.blank("en").tokenizer


@torch.no_grad()
def activations(text):
    tokens = [token.text for token in tokenize(text)]
    assert not {"<S>", "</S>"} & set(tokens)
    return torch.cat(model(batch_to_ids([tokens]))["activations"])[:, 1:-1, :16].numpy()


def layers(window):
    alone = activations(window[-1])
    joined = activations(" ".join(window))[:, -alone.shape[1] :]
    return np.vstack([alone[:1], joined[1:]]).mean(1)


save("elmo", elmo=one_at_a_time(layers))
