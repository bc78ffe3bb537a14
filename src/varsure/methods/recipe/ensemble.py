"""A fitted recipe in NumPy: the ensemble, its selector and its way of asking.

Everything here sees only the columns and gates that passed screening.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from varsure.methods.networks.exported import forward
from varsure.methods.networks.outputs import Output
from varsure.outcomes import Outcome
from varsure.outcomes.divergences import Moments

__all__ = ["Ensemble", "bounded", "mixture"]

INPUT_BOUND = 8
BLOCK_ROWS = 256
FLOOR = 1e-6
STOP = -1


def bounded(x: np.ndarray) -> np.ndarray:
    """Standardised inputs as the networks take them: an outlier counts as 8 deviations."""
    return np.clip(x, -INPUT_BOUND, INPUT_BOUND).astype(np.float32)


def mixture(members: Moments) -> Moments:
    """The moments of an equal mixture along the first axis."""
    means, variances = members
    # The built-in sum adds in one order, whatever the number of rows.
    mean = sum(means) / len(means)
    spread = ((means - mean) ** 2).sum(axis=-1)
    return np.asarray(mean), np.asarray(sum(variances + spread) / len(means))


@dataclass(frozen=True)
class Ensemble:
    """`x` is (rows, columns), already `bounded`, and a `mask` is boolean (rows, gates)."""

    arrays: Mapping[str, np.ndarray]
    output: Output
    outcome: Outcome

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> "Ensemble":
        return replace(self, arrays={**self.arrays, **arrays})

    def every_gate(self, x: np.ndarray) -> np.ndarray:
        return np.ones((len(x), len(self.arrays["kept"])), dtype=bool)

    def raw(self, x: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The raw outputs, (members, rows, outputs), from the values behind the open gates."""
        return _in_blocks(lambda *block: self._predictor(self._seen(*block)), x, mask)

    def answer(self, x: np.ndarray, mask: np.ndarray) -> Moments:
        return mixture(self.output.moments(self.raw(x, mask).astype(float)))

    def shortfall(self, x: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Per row, the nats by which the answer under `mask` misses the one from every gate."""
        full = self.answer(x, self.every_gate(x))
        return self.outcome.divergence(full, self.answer(x, mask))

    def proposal(self, x: np.ndarray) -> np.ndarray:
        """The selector's logit for each gate, and infinity for a kept one."""
        kept = self.arrays["kept"]
        if kept.all():
            return np.full((len(x), len(kept)), np.inf)
        logits = _in_blocks(lambda block: forward(self.arrays, "selector", block), x)
        return np.where(kept, np.inf, logits)

    def select(self, x: np.ndarray, tolerance: float) -> tuple[np.ndarray, Moments]:
        """The selector's mask, topped up in its order until the shortfall is within `tolerance`."""
        logits = self.proposal(x)
        mask = logits > 0
        full = self.answer(x, self.every_gate(x))
        mean, variance = (part.copy() for part in full)
        waiting = np.where(mask, -np.inf, logits)
        short = np.flatnonzero(~mask.all(axis=1))
        while len(short):
            answer = self.answer(x.take(short, axis=0), mask.take(short, axis=0))
            nats = self.outcome.divergence((full[0][short], full[1][short]), answer)
            close = nats <= tolerance
            mean[short[close]], variance[short[close]] = answer[0][close], answer[1][close]
            short = short[~close]
            gate = waiting.take(short, axis=0).argmax(axis=1)
            mask[short, gate], waiting[short, gate] = True, -np.inf
            short = short[~mask.take(short, axis=0).all(axis=1)]
        return mask, (mean, variance)

    def ask(self, x: np.ndarray, level: float) -> np.ndarray:
        """The gates requested, from the kept ones on. A row also stops at a value that is NaN."""
        mask = self.every_gate(x) & self.arrays["kept"]
        asking = np.arange(len(x))
        while len(asking := asking[~mask[asking].all(axis=1)]):
            gate = self._next_gate(x[asking], mask[asking], level)
            asking, gate = asking[gate != STOP], gate[gate != STOP]
            mask[asking, gate] = True
        return mask

    def _next_gate(self, x: np.ndarray, mask: np.ndarray, level: float) -> np.ndarray:
        """Per row, the closed gate that is expected to tell most for its cost, or `STOP`.

        It stops when neither that gate nor all the closed gates together promise `level` nats
        per unit of cost. The second plan covers features that tell only jointly.
        """
        asker = partial(forward, self.arrays, "asker")
        log_gains = _in_blocks(lambda *block: asker(self._seen(*block)), x, mask)
        costs = np.maximum(self.arrays["costs"], FLOOR).astype(np.float32)
        one = np.where(mask, -np.inf, log_gains[:, :-1] - np.log(costs))
        rest = log_gains[:, -1] - np.log((~mask * costs).sum(axis=1))
        return np.where(np.maximum(one.max(axis=1), rest) > np.log(level), one.argmax(axis=1), STOP)

    def _seen(self, x: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """The twin of `Masking.seen`. What lies behind a closed gate may be NaN."""
        of_column = mask.take(self.arrays["gate_of_column"], axis=1)
        values = np.where(of_column, x, np.float32(0))
        if self.arrays.get("v_shapes", False):
            # The saved format allows networks that also see each value's magnitude.
            values = np.hstack([values, 0.6 * (np.abs(values) - 0.8) * of_column])
        seen = [values, mask]
        if (partner := self.arrays.get("partner")) is not None:
            contrast = self.arrays["own_weight"] * values
            contrast += self.arrays["partner_weight"] * values.take(partner, axis=1)
            seen.append(contrast * (of_column & of_column.take(partner, axis=1)))
        return np.concatenate(seen, axis=1)

    @cached_property
    def _first_layer(self) -> tuple[np.ndarray, np.ndarray]:
        """One weight and bias for all members, whose rows give every −u, −(1 + v) and switch."""
        layer = np.concatenate([self.arrays["first.0.weight"], self.arrays["first.0.bias"]], axis=1)
        width = self.arrays["head.0.weight"].shape[1]
        u, v, switches = np.split(layer.swapaxes(1, 2), [width, 2 * width], axis=1)
        v[..., -1] += 1
        rows = np.vstack([*-u, *-v, *switches])
        return np.ascontiguousarray(rows[:, :-1]), rows[:, -1:].repeat(BLOCK_ROWS, axis=1)

    def _predictor(self, seen: np.ndarray) -> np.ndarray:
        """The twin of `Predictor.forward`. Rows lie on the last axis, where NumPy is fastest."""
        (weight, bias), head = self._first_layer, self.arrays["head.0.weight"].swapaxes(1, 2)
        members, _, width = head.shape
        first = weight @ seen.T
        first += bias
        minus_u, minus_factor = first[: 2 * members * width].reshape(2, members, width, -1)
        switches = first[2 * members * width :].reshape(members, -1, 1, len(seen))
        # silu(u) = u / (1 + exp(−u)), and exp is much faster than expit. An overflow gives 0.
        with np.errstate(over="ignore"):
            hidden = np.exp(minus_u)
        hidden += 1
        np.divide(minus_u, hidden, out=hidden)
        hidden *= minus_factor
        terms = head @ hidden + self.arrays["head.0.bias"].swapaxes(1, 2)
        terms = terms.reshape(members, 1 + switches.shape[1], -1, len(seen))
        raw = terms[:, 0] + (terms[:, 1:] * np.tanh(switches)).sum(axis=1)
        return raw.swapaxes(1, 2)


def _in_blocks(function: Callable[..., np.ndarray], *arrays: np.ndarray) -> np.ndarray:
    """`function` on blocks of rows that fit the cache, all of one shape for BLAS."""
    rows = len(arrays[0])
    results = []
    for start in range(0, max(rows, 1), BLOCK_ROWS):
        blocks = [array[start : start + BLOCK_ROWS] for array in arrays]
        if missing := BLOCK_ROWS - len(blocks[0]):
            blocks = [np.vstack([b, np.zeros((missing, b.shape[1]), b.dtype)]) for b in blocks]
        results.append(function(*map(np.ascontiguousarray, blocks)))
    return np.concatenate(results, axis=-2)[..., :rows, :]
