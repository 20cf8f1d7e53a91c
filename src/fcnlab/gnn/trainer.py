"""The one training loop (HF-BrainGNN section 3.2), for one network or a stack of them."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor

from fcnlab.gnn.network import Inputs, Network, rows
from fcnlab.gnn.stack import call_stacked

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
    best_state: dict[str, Tensor] = field(default_factory=dict)

    def merit(self, epoch: int | None = None) -> tuple[float, float]:
        """Validation accuracy, with ties broken by validation loss; by default the best epoch's."""
        record = self.history[self.best_epoch if epoch is None else epoch]
        return record["validation_accuracy"], -record["validation_loss"]

    def record(self, train_loss: float, correct: float, validation_loss: float) -> None:
        """Log an epoch, and keep its weights and buffers if it is the best yet."""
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
            self.best_state = {name: v.clone() for name, v in self.network.state_dict().items()}

    @property
    def stalled(self) -> bool:
        """Whether the patience has run out."""
        return len(self.history) - self.best_epoch > self.patience

    @property
    def finished(self) -> bool:
        """Whether the epochs or the patience have run out."""
        return len(self.history) >= self.max_epochs or self.stalled


def train(stack: list[Training], inputs: Inputs, labels: Tensor, batch_size: int | None) -> None:
    """Train with Adam, halving the rate every 30 epochs, and restore each best epoch.

    The members of ``stack`` must have networks of one shape and splits of one size. Each has its
    own batches, noise and stopping, so it ends as it would alone. The device is waited for once
    an epoch. Batches are as equal as can be, of at most ``batch_size`` people; ``None`` is all.
    """
    device = labels.device
    optimiser = torch.optim.Adam(
        [
            {
                "params": list(member.network.parameters()),
                "lr": member.learning_rate,
                "weight_decay": member.weight_decay,
            }
            for member in stack
        ],
        fused=True,
    )
    halving = torch.optim.lr_scheduler.StepLR(optimiser, HALVING_EPOCHS, 0.5)
    generators = {member: torch.Generator().manual_seed(member.seed) for member in stack}
    n_train, noise_size = len(stack[0].train), stack[0].network.noise_size
    n_batches = math.ceil(n_train / (batch_size or n_train))

    def batch_loss(network: Network, people: Tensor, noise: Tensor) -> Tensor:
        return network.loss(rows(inputs, people), labels[people], noise)

    def close_epoch(network: Network, people: Tensor, held_out: Tensor) -> Tensor:
        network.end_epoch(inputs, people, labels[people])
        return torch.stack(network.assess(rows(inputs, held_out), labels[held_out]))

    while active := [member for member in stack if not member.finished]:
        networks = [member.network.train() for member in active]
        # One draw per person orders the batches; the rest is the network's noise.
        draws = torch.stack(
            [torch.rand(n_train, 1 + noise_size, generator=generators[m]) for m in active]
        ).to(device)
        people = torch.stack([member.train for member in active]).to(device)
        shuffled = people.gather(1, draws[..., 0].argsort(dim=1))
        total = torch.zeros(len(active), device=device)
        for batch, noise in zip(
            shuffled.tensor_split(n_batches, 1),
            draws[..., 1:].tensor_split(n_batches, 1),
            strict=True,
        ):
            losses = call_stacked(networks, batch_loss, batch, noise)
            optimiser.zero_grad()
            losses.sum().backward()
            optimiser.step()
            total += losses.detach()
        halving.step()

        held_out = torch.stack([member.validation for member in active]).to(device)
        with torch.inference_mode():
            assessed = call_stacked([n.eval() for n in networks], close_epoch, people, held_out)
        records = torch.cat([total[:, None] / n_batches, assessed], dim=1).tolist()
        for member, record in zip(active, records, strict=True):
            member.record(*record)
    optimiser.zero_grad()
    for member in stack:
        member.network.load_state_dict(member.best_state)
