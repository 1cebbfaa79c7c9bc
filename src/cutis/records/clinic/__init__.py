"""Hand eczema visits, studies, raters and the clinic's own models."""
