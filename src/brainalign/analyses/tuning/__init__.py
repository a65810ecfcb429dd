"""Whether a tuned network predicts better, and what has become of its language."""
