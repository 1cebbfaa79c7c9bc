"""Data sets: their layouts, their masks and the checks made before training."""
