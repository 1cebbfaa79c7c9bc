from .colour import colour_histogram as colour_histogram
from .colour import histogram_statistics as histogram_statistics
from .cooccurrence import cooccurrence_features as cooccurrence_features
from .shape import asymmetry as asymmetry
from .shape import border_irregularity as border_irregularity
from .shape import fourier_descriptors as fourier_descriptors
from .shape import greatest_diameter as greatest_diameter
