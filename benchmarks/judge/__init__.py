"""A plain judge beside the hardened one, on real models."""
