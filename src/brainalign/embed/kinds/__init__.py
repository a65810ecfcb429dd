"""One module per kind of model, whose `embed` turns a `Text` into `Features`.

config/kinds.py registers them. Each is imported only in its own environment.
"""
