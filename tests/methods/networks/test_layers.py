import numpy as np
import pytest
import torch
from torch import nn

from varsure.methods.networks.exported import forward
from varsure.methods.networks.layers import StackedMLP

ACTIVATIONS = {"relu": nn.ReLU, "selu": nn.SELU, "silu": nn.SiLU}


@pytest.fixture
def x():
    return torch.randn(2, 16, 3, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_each_member_is_a_plain_network_with_its_own_batch_statistics(activation, x):
    stacked = StackedMLP("net", [1, 2], [3, 5, 2], activation, batch_norm=True)
    for member in range(2):
        plain = nn.Sequential(
            nn.Linear(3, 5), ACTIVATIONS[activation](), nn.BatchNorm1d(5), nn.Linear(5, 2)
        )
        for ours, theirs in zip(stacked.layers, (plain[0], plain[3]), strict=True):
            theirs.load_state_dict({"weight": ours.weight[member].T, "bias": ours.bias[member, 0]})
        torch.testing.assert_close(stacked(x)[member], plain(x[member]))


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("batch_norm", [False, True])
def test_numpy_gives_what_the_trained_network_gives(activation, batch_norm, x):
    network = StackedMLP("net", [1, 2], [3, 5, 4, 2], activation, batch_norm)
    network(3 * x + 1).square().mean().backward()
    torch.optim.SGD(network.parameters(), 0.3).step()
    expected = network.eval()(x).detach().numpy()
    for members in (1, slice(None)):
        given = forward(network.export(members), "net", x[members].numpy(), activation)
        np.testing.assert_allclose(given, expected[members], atol=1e-5)


def test_first_weights_depend_on_the_seed_and_the_name_alone():
    def weights(name, seeds):
        return StackedMLP(name, seeds, [3, 5, 2]).layers[1].weight[-1]

    assert torch.equal(weights("a", [1, 2]), weights("a", [2]))
    assert not torch.equal(weights("a", [1]), weights("a", [2]))
    assert not torch.equal(weights("a", [2]), weights("b", [2]))
