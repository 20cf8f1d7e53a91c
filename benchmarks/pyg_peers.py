"""The PyTorch Geometric models that graph training is timed against, and checked against."""

import torch
from torch import nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import (
    GCNConv,
    MessagePassing,
    TopKPooling,
    global_max_pool,
    global_mean_pool,
)

from fcnlab.gnn import FARConv


class TopKModel(nn.Module):
    """GCNConv + TopKPooling with HF-BrainGNN's sizes."""

    def __init__(self, n_regions, hidden=32):
        super().__init__()
        self.convolutions = nn.ModuleList([GCNConv(n_regions, hidden), GCNConv(hidden, hidden)])
        self.pools = nn.ModuleList([TopKPooling(hidden, 0.5), TopKPooling(hidden, 0.5)])
        self.head = nn.Sequential(
            nn.Linear(4 * hidden, 32), nn.ReLU(), nn.Dropout(0.5), nn.Linear(32, 2)
        )

    def forward(self, graphs):
        x, edge_index, batch, readouts = graphs.x, graphs.edge_index, graphs.batch, []
        for convolution, pool in zip(self.convolutions, self.pools, strict=True):
            x = convolution(x, edge_index).relu()
            x, edge_index, _, batch, _, _ = pool(x, edge_index, batch=batch)
            readouts += [global_mean_pool(x, batch), global_max_pool(x, batch)]
        return self.head(torch.cat(readouts, dim=1))


class MessagePassingFARConv(MessagePassing):
    """FAR-Conv on an edge list, where each node of a batch looks up its region's kernel."""

    def __init__(self, dense: FARConv):
        super().__init__(aggr="add")
        self.dense = dense

    def forward(self, features, edges, present=None):
        # `edges` is the edge list, made outside the timed loop as PyG's loader would make it.
        people, regions, _ = features.shape
        edge_index, edge_weight = edges
        nodes = torch.arange(people * regions)
        if present is not None:
            alive = present.flatten().bool()
            kept = alive[edge_index].all(dim=0)
            nodes, edge_index, edge_weight = nodes[alive], edge_index[:, kept], edge_weight[kept]
        layer = self.dense
        kernels = layer.shared + torch.einsum("rk,kio->rio", layer.memberships, layer.bases)
        own = features.flatten(0, 1)[nodes, None] @ kernels.index_select(0, nodes % regions)
        x = own.new_zeros(people * regions, own.shape[-1]).index_copy(0, nodes, own[:, 0])
        hidden = x + self.propagate(edge_index, x=x, weight=edge_weight)
        return hidden.relu().view(people, regions, -1)

    def message(self, x_j, weight):
        return weight[:, None] * x_j


def as_graphs(features, edges, labels):
    """Dense inputs as PyG graphs."""
    return [
        Data(x, e.nonzero().T.flip(0), edge_attr=e[e != 0], y=y[None])
        for x, e, y in zip(features, edges, labels, strict=True)
    ]


def train_top_k(graphs, train, validation, epochs):
    """The usual PyG loop, with a validation pass after each epoch."""
    model = TopKModel(graphs[0].num_nodes)
    optimiser = torch.optim.Adam(model.parameters(), 1e-3, weight_decay=5e-4)
    batches = DataLoader([graphs[i] for i in train], 32, shuffle=True)
    held_out = next(iter(DataLoader([graphs[i] for i in validation], len(validation))))
    for _ in range(epochs):
        model.train()
        for batch in batches:
            optimiser.zero_grad()
            nn.functional.cross_entropy(model(batch), batch.y).backward()
            optimiser.step()
        with torch.no_grad():
            nn.functional.cross_entropy(model.eval()(held_out), held_out.y).item()


def train_message_passing(network, graphs, train, validation, epochs):
    """The same loop on HF-BrainGNN with its convolutions swapped, recomputing D each epoch."""
    for depth, dense in enumerate(network.convolutions):
        network.convolutions[depth] = MessagePassingFARConv(dense)
    optimiser = torch.optim.Adam(network.parameters(), 1e-3, weight_decay=5e-4)
    batches = DataLoader([graphs[i] for i in train], 32, shuffle=True)
    everyone, held_out = (
        next(iter(DataLoader([graphs[i] for i in part], len(part)))) for part in (train, validation)
    )

    def inputs(batch):
        features = batch.x.view(len(batch.y), -1, batch.x.shape[1])
        return features, (batch.edge_index, batch.edge_attr)

    for _ in range(epochs):
        for batch in batches:
            optimiser.zero_grad()
            network.loss(inputs(batch), batch.y, torch.rand(len(batch.y), 32)).backward()
            optimiser.step()
        with torch.no_grad():
            network.update_differences([inputs(everyone)], everyone.y)
            network.assess(inputs(held_out), held_out.y)[1].item()
