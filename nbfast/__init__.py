"""Exact, fast attribute selection by neighborhood classification AUC."""

from nbfast._config import show_config
from nbfast._diagnosis import RadiusWarning
from nbfast._geometry import pairwise_distances, radius_graph, radius_mask
from nbfast._roughset import Approximations, approximations
from nbfast._scorer import SubsetScorer
from nbfast._selection.result import Selection, Step
from nbfast._selection.select import select_features
from nbfast._version import __version__
from nbfast._voting import Votes, leave_one_out, neighbor_counts, neighborhood_score
