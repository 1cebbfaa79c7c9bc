"""Hand eczema: its area, the areas of the hand, and HECSI."""
