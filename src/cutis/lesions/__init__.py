"""Single lesions: outline, measures, classes and whether to refer."""
