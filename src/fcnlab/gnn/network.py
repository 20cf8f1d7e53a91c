"""What the trainer needs of a network."""

from collections.abc import Sequence

from torch import Tensor, nn

#: Tensors with a row per person.
Inputs = Sequence[Tensor]


class Network(nn.Module):
    """A module whose ``forward(*inputs)`` gives logits of shape (batch, 2)."""

    #: Uniform random numbers per person that ``loss`` wants from the trainer.
    noise_size = 0

    def loss(self, inputs: Inputs, labels: Tensor, noise: Tensor) -> Tensor:
        """The training objective of a batch; by default the cross-entropy."""
        return nn.functional.cross_entropy(self(*inputs), labels)

    def end_epoch(self, inputs: Inputs, people: Tensor, labels: Tensor) -> None:
        """Update what is computed, not learned, from the rows ``people`` and their labels."""

    def assess(self, inputs: Inputs, labels: Tensor) -> tuple[Tensor, Tensor]:
        """The number of correct predictions, and the cross-entropy."""
        logits = self(*inputs)
        return (logits.argmax(dim=1) == labels).sum(), nn.functional.cross_entropy(logits, labels)


def rows(inputs: Inputs, people: Tensor) -> Inputs:
    """These people's part of each input."""
    return [tensor.index_select(0, people) for tensor in inputs]
