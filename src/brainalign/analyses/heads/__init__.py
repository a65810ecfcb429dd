"""The search for the attention heads whose uniform attention improves the brain fit."""
