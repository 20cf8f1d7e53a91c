"""HF-BrainGNN, its parts, and the trainer that it shares with the baselines."""

from fcnlab.gnn.affinity import edge_gate, network_memberships, regional_affinity
from fcnlab.gnn.df_pool import DFPool
from fcnlab.gnn.estimator import NeuralClassifier
from fcnlab.gnn.far_conv import FARConv
from fcnlab.gnn.graphs import adjacency
from fcnlab.gnn.hf_classifier import REPAIRS, HFBrainGNNClassifier
from fcnlab.gnn.hf_network import HFBrainGNN
from fcnlab.gnn.integration import HierarchicalIntegration, readout
from fcnlab.gnn.losses import consistency, focus_separation

__all__ = [
    "REPAIRS",
    "DFPool",
    "FARConv",
    "HFBrainGNN",
    "HFBrainGNNClassifier",
    "HierarchicalIntegration",
    "NeuralClassifier",
    "adjacency",
    "consistency",
    "edge_gate",
    "focus_separation",
    "network_memberships",
    "readout",
    "regional_affinity",
]
