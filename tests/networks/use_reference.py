import numpy as np
import tensorflow as tf

from plainly import one_at_a_time, save

WEIGHTS = np.random.default_rng(0).standard_normal((5000, 16)).astype(np.float32)


def encode(texts, weights):
    """A deep averaging network's first half. A text of punctuation alone has no tokens."""
    tokens = tf.compat.v1.string_split(tf.strings.regex_replace(texts, r"[^\w\s]", ""))
    numbers = tf.strings.to_hash_bucket_fast(tokens.values, len(WEIGHTS))
    return tf.tanh(tf.sparse.segment_mean(weights, numbers, tokens.indices[:, 0]))


class Encoder(tf.Module):
    def __init__(self):
        self.weights = tf.Variable(WEIGHTS)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def __call__(self, texts):
        return encode(texts, self.weights)


tf.saved_model.save(Encoder(), "use2")

v1 = tf.compat.v1
with v1.Graph().as_default(), v1.Session() as session:
    texts = v1.placeholder(tf.string, [None])
    vectors = encode(texts, v1.get_variable("weights", initializer=WEIGHTS))
    session.run(v1.global_variables_initializer())
    signature = v1.saved_model.predict_signature_def({"text": texts}, {"default": vectors})
    builder = v1.saved_model.Builder("use1")
    builder.add_meta_graph_and_variables(session, [], {"default": signature})
    builder.save()
with open("use1/tfhub_module.pb", "wb") as marker:
    marker.write(b"\x08\x03")  # format 3, which makes it a TF1 Hub module


def layers(window):
    rows = [encode([text], WEIGHTS).numpy() for text in (window[-1], " ".join(window))]
    return np.vstack([row if len(row) else np.zeros((1, 16)) for row in rows])


rows = one_at_a_time(layers)
save("use", use1=rows, use2=rows)
