import numpy as np
import torch

from varsure.methods.networks.batches import Minibatches, Streams, stackable


def test_a_member_sees_each_of_its_own_rows_equally_often():
    rows = [np.arange(6.0)[:, None], np.arange(100.0, 112.0)[:, None]]
    minibatches = Minibatches([1, 2], 4, rows, [-part for part in rows])
    draws = [minibatches.draw() for _ in range(3)]
    x, y = (torch.cat(parts, dim=1) for parts in zip(*draws, strict=True))
    assert torch.equal(x, -y)
    assert sorted(x[0, :, 0].tolist()) == sorted(2 * list(range(6)))
    assert sorted(x[1, :, 0].tolist()) == list(range(100, 112))


def test_a_stream_depends_on_its_own_seed_alone():
    first, second = Streams("masks", [1, 2]).uniform(5)
    assert torch.equal(second, Streams("masks", [2]).uniform(5)[0])
    assert not torch.equal(first, second)


def test_folds_stack_unless_they_would_train_differently(toy_fold):
    folds = [
        toy_fold(split=0, rows=100),
        toy_fold(split=1, rows=40),
        toy_fold(split=2, rows=110),
        toy_fold(split=3, feature_of_column=np.array([0, 1, 1, 2])),
        toy_fold(split=4, rows=1000),
    ]
    stacks = [[fold.split for fold in stack] for stack in stackable(folds, 64)]
    assert stacks == [[0, 2], [1], [3], [4]]
