"""Honest tests of methods and models: by person, with intervals."""
