"""Running a stack of networks under a Lightning Trainer that writes and prints nothing."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import numpy as np
import pandas as pd
import pytorch_lightning as lightning
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from torch import Tensor

from varsure.core.errors import FitError, InputError

__all__ = ["StackedModule", "curve_rows", "train"]

CURVE_POINTS = 40


class StackedModule(lightning.LightningModule):
    """Members that train side by side. A subclass gives `measure` and `configure_optimizers`.

    The objective is the sum of the members' losses. Under an elementwise optimiser such as
    Adam, each member then moves as it would alone. The steps are so small that Lightning's hooks
    would take a fifth of the time, so one of its batches is a whole run of steps.
    """

    def __init__(self, label: str, steps: int) -> None:
        super().__init__()
        self.label = label
        self.steps = steps
        self.run_steps = -(-steps // CURVE_POINTS)
        self.automatic_optimization = False
        self.curves: dict[int, dict[str, np.ndarray]] = {}
        """By step and metric, each member's mean over the steps since the last point."""

    def measure(self, step: int) -> dict[str, Tensor]:
        """Metrics of shape (members,), the same at each step. `loss` is minimised."""
        raise NotImplementedError

    def rate_at(self, step: int) -> float:
        """The learning rate, as a share of the optimiser's own."""
        return 1.0

    def after_step(self, step: int) -> None:
        """Run after each update. A subclass may set `trainer.should_stop` here."""

    def training_step(self, first: int) -> None:
        (optimiser,), run = self.trainer.optimizers, []
        for step in range(first, min(first + self.run_steps, self.steps)):
            for group in optimiser.param_groups:
                group["lr"] = optimiser.defaults["lr"] * self.rate_at(step)
            metrics = self.measure(step)
            optimiser.zero_grad()
            metrics["loss"].sum().backward()
            optimiser.step()
            self.after_step(step)
            run.append({name: value.detach() for name, value in metrics.items()})
            if self.trainer.should_stop:
                break
        self._record(first + len(run), run)

    def on_train_end(self) -> None:
        # The last update comes after the last loss.
        if not all(weights.isfinite().all() for weights in self.parameters()):
            raise self._diverged(self.steps)

    def _record(self, step: int, run: list[dict[str, Tensor]]) -> None:
        self.curves[step] = {
            name: torch.stack([metrics[name] for metrics in run]).mean(0).cpu().numpy()
            for name in run[0]
        }
        if not np.isfinite(self.curves[step]["loss"]).all():
            raise self._diverged(step)

    def _diverged(self, step: int) -> FitError:
        return FitError(
            f"Training {self.label} failed: the loss became NaN or infinite by step {step}. "
            "Lower its learning_rate, or look for extreme values in the table."
        )


def train(module: StackedModule, accelerator: str = "cpu") -> None:
    """Fit `module` in place. It comes back on the CPU, in evaluation mode."""
    gpu = torch.cuda.is_available() or torch.backends.mps.is_available()
    if accelerator not in ("cpu", "auto") and not gpu:
        raise InputError(
            f"The accelerator is '{accelerator}', but PyTorch finds no GPU here. "
            "Set accelerator to 'cpu' or 'auto', or install a GPU build of torch."
        )
    with _quiet():
        trainer = lightning.Trainer(
            accelerator=accelerator,
            devices=1,
            max_epochs=1,
            barebones=True,
            # Without this, Lightning takes a Slurm job for one of its own distributed runs.
            plugins=[LightningEnvironment()],
        )
        trainer.fit(module.train(), train_dataloaders=range(0, module.steps, module.run_steps))
    module.cpu().eval()


def curve_rows(method: str, module: StackedModule, splits: Sequence[int]) -> pd.DataFrame:
    """Rows of `training_curves`. `splits` has one entry a member; an ensemble is averaged."""
    keys = ["method", "split", "step", "metric"]
    rows = [
        (method, split, step, metric, float(value))
        for step, metrics in module.curves.items()
        for metric, values in metrics.items()
        for split, value in zip(splits, values, strict=True)
    ]
    return pd.DataFrame(rows, columns=[*keys, "value"]).groupby(keys, as_index=False).mean()


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back Lightning's banners and its advice on hardware and data loaders."""
    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield
