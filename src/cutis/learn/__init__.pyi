from .forward_knn import ForwardKNN as ForwardKNN
from .hierarchy import HierarchicalClassifier as HierarchicalClassifier
from .relieff import ReliefF as ReliefF
