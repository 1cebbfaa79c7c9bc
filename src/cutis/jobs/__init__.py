"""Whole jobs, from files in to files out. The command line is a thin layer over these."""
