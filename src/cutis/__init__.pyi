from . import features as features
from . import learn as learn
from .differential.ranking import Differential as Differential
from .differential.ranking import rank_diseases as rank_diseases
from .eczema.analysis import measure_eczema as measure_eczema
from .eczema.strokes import Strokes as Strokes
from .errors import CutisError as CutisError
from .errors import InputError as InputError
from .errors import UsageError as UsageError
from .jobs.analyze import analyze_files as analyze_files
from .jobs.consensus import consensus_files as consensus_files
from .jobs.datasets import Selection as Selection
from .jobs.differential import differential_file as differential_file
from .jobs.eczema import eczema_files as eczema_files
from .jobs.eczema import hecsi_visit as hecsi_visit
from .jobs.evaluate import Protocol as Protocol
from .jobs.evaluate import evaluate as evaluate
from .jobs.predict import predict_files as predict_files
from .jobs.train import train as train
from .lesions.analysis import Analysis as Analysis
from .lesions.analysis import analyze as analyze
from .lesions.history import History as History
from .methods import load_model as load_model
from .photo.model import Photo as Photo
from .photo.reader import read_photo as read_photo

__version__: str
