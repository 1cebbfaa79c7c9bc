"""Samples drawn by code, for the demo, the tests and the docs."""
