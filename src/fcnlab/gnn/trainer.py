"""The one training loop (HF-BrainGNN section 3.2), for one network or a stack of them."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

import torch
from torch import Tensor

from fcnlab.gnn.adam import Adam
from fcnlab.gnn.network import Inputs, Network, rows
from fcnlab.gnn.stack import Stack, stack_size

HALVING_EPOCHS = 30


@dataclass(eq=False)
class Training:
    """One network, the rows it learns from and stops on, and how it has done so far."""

    network: Network
    train: Tensor
    validation: Tensor
    seed: int = 0
    learning_rate: float = 1e-3
    weight_decay: float = 5e-4
    max_epochs: int = 120
    patience: int = 15
    history: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int = 0

    def merit(self, epoch: int | None = None) -> tuple[float, float]:
        """Validation accuracy, with ties broken by validation loss; by default the best epoch's."""
        record = self.history[self.best_epoch if epoch is None else epoch]
        return record["validation_accuracy"], -record["validation_loss"]

    def record(self, train_loss: float, correct: float, validation_loss: float) -> bool:
        """Log an epoch, and say whether it is the best yet."""
        epoch = len(self.history)
        self.history.append(
            {
                "epoch": epoch + 1,
                "train_loss": train_loss,
                "validation_loss": validation_loss,
                "validation_accuracy": correct / len(self.validation),
            }
        )
        if epoch == 0 or self.merit(epoch) > self.merit():
            self.best_epoch = epoch
        return self.best_epoch == epoch

    @property
    def kind(self) -> tuple[object, ...]:
        """What the members of a stack must share."""
        sizes = repr(self.network), len(self.train), len(self.validation)
        return *sizes, self.seed, self.learning_rate, self.weight_decay

    @property
    def stalled(self) -> bool:
        """Whether the patience has run out."""
        return len(self.history) - self.best_epoch > self.patience

    @property
    def finished(self) -> bool:
        """Whether the epochs or the patience have run out."""
        return len(self.history) >= self.max_epochs or self.stalled


def train_all(
    members: list[Training],
    inputs: Inputs,
    labels: Tensor,
    batch_size: int | None,
    stackable: bool = True,
) -> None:
    """:func:`train` members of any kinds where the labels are; on a GPU, those alike as a stack."""
    labels, alike = labels.expand(len(members), -1), defaultdict(list)
    for place, member in enumerate(members):
        alike[member.kind].append(place)
    people, regions = len(members[0].train), inputs[0].shape[-1]
    size = stack_size(people, regions, labels.device) if stackable else 1
    for places in alike.values():
        for stack in (places[start : start + size] for start in range(0, len(places), size)):
            torch.manual_seed(members[stack[0]].seed)
            for place in stack:
                members[place].network.to(labels.device)
            own = torch.stack([labels[place] for place in stack])
            train([members[place] for place in stack], inputs, own, batch_size)


def train(members: list[Training], inputs: Inputs, labels: Tensor, batch_size: int | None) -> None:
    """Train with Adam, halving the rate every 30 epochs, and restore each best epoch.

    The members must be of one ``kind``. Each has its own people and its own best epoch, so it ends
    as it would alone. The device is waited for once an epoch. Batches are as equal as can be, of
    at most ``batch_size`` people; ``None`` is all. ``labels`` may have a row for each member.
    """
    first, device = members[0], labels.device
    labels = labels.expand(len(members), -1)
    stack = Stack([member.network for member in members])
    optimiser = Adam(stack.parameters, first.weight_decay)
    generator = torch.Generator().manual_seed(first.seed)
    n_batches = math.ceil(len(first.train) / (batch_size or len(first.train)))
    people = torch.stack([member.train for member in members]).to(device)
    held_out = torch.stack([member.validation for member in members]).to(device)
    best = {name: value.clone() for name, value in stack.saved.items()}

    def batch_loss(network: Network, people: Tensor, labels: Tensor, noise: Tensor) -> Tensor:
        return network.loss(rows(inputs, people), labels[people], noise)

    def close_epoch(network: Network, people: Tensor, labels: Tensor, held_out: Tensor) -> Tensor:
        network.end_epoch(inputs, people, labels[people])
        return torch.stack(network.assess(rows(inputs, held_out), labels[held_out]))

    for epoch in range(max(member.max_epochs for member in members)):
        first.network.train()
        # One draw per person orders the batches; the rest is the network's noise.
        draws = torch.rand(len(first.train), 1 + first.network.noise_size, generator=generator)
        batches = people[:, draws[:, 0].argsort().to(device)].tensor_split(n_batches, 1)
        noises = draws[:, 1:].to(device).expand(len(members), -1, -1).tensor_split(n_batches, 1)
        total = torch.zeros(len(members), device=device)
        for batch, noise in zip(batches, noises, strict=True):
            losses = stack.call(batch_loss, batch, labels, noise)
            losses.sum().backward()
            optimiser.step(first.learning_rate / 2 ** (epoch // HALVING_EPOCHS))
            total += losses.detach()

        first.network.eval()
        with torch.inference_mode():
            assessed = stack.call(close_epoch, people, labels, held_out)
        records = torch.cat([total[:, None] / n_batches, assessed], dim=1).tolist()
        # A member that has finished is carried along, and no longer counts.
        pairs = enumerate(zip(members, records, strict=True))
        if improved := [at for at, (one, row) in pairs if not one.finished and one.record(*row)]:
            index = torch.tensor(improved).to(device)
            for name, value in stack.saved.items():
                best[name][index] = value[index]
        if all(member.finished for member in members):
            break
    for at, member in enumerate(members):
        member.network.eval().load_state_dict({name: value[at] for name, value in best.items()})
