"""Skin infections: boosting on max-tree attributes, and the networks that it is compared with."""
