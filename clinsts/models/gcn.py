"""The auxiliary network of Zheng et al. while it trains. `DrugModel` is the same network, frozen."""

from itertools import pairwise
from typing import Any

import torch

# On import, torch-geometric 2.8 passes two pooling classes through torch.jit.script, which torch 2.16 has removed.
_script, torch.jit.script = getattr(torch.jit, "script", None), lambda unscripted: unscripted
try:
    from torch_geometric.nn import GCNConv
finally:
    if _script:
        torch.jit.script = _script
    else:
        del torch.jit.script

_NODE_DROPOUT = 0.5


class DrugNetwork(torch.nn.Module):
    """A GCN embeds the drugs, and the cosine of a pair's drugs joins its features in one linear regression."""

    def __init__(self, nodes: Any, adjacency: Any, *, layers: int, size: int, features: int) -> None:
        super().__init__()
        self.register_buffer("nodes", nodes)
        self.register_buffer("edges", adjacency.nonzero().T.contiguous())
        self.register_buffer("edge_weights", adjacency[adjacency != 0])
        widths = [nodes.shape[1], *[size] * layers]
        # Equation 6 as printed leaves out the weights of equations 3-5, so this is Kipf's weighted convolution.
        self.convolutions = torch.nn.ModuleList(GCNConv(a, b, add_self_loops=False) for a, b in pairwise(widths))
        self.regression = torch.nn.Linear(1 + features, 1)

    def embed(self) -> Any:
        hidden = torch.nn.functional.dropout(self.nodes, _NODE_DROPOUT, self.training)
        for convolution in self.convolutions:
            hidden = torch.tanh(convolution(hidden, self.edges, self.edge_weights))
        return hidden

    def inputs(self, drugs: Any, features: Any) -> Any:
        """What the regression reads. `drugs` is pairs x 2 x nodes, and marks each sentence's drugs."""
        first, second = (drugs @ self.embed()).unbind(dim=1)  # a sum has the direction of the mean
        return torch.column_stack([torch.cosine_similarity(first, second), features])

    def forward(self, drugs: Any, features: Any) -> Any:
        return self.regression(self.inputs(drugs, features))[:, 0]
