import numpy as np
import pytest
import torch
from torch import nn

from varsure.methods.invase.inference import predict
from varsure.methods.invase.invase_job import fit
from varsure.methods.invase.invase_settings import PaperSettings
from varsure.methods.invase.module import InvaseModule
from varsure.methods.invase.plan import plan_of
from varsure.methods.invase.reward import Reward
from varsure.methods.networks.outputs import Gaussian, Point
from varsure.methods.networks.training import train

GAUSSIAN = Gaussian(labels=True, min_variance=0.01, max_variance=0.25)
SETTINGS = PaperSettings(steps=15, sparsity_weight=0.3, activation="silu", learning_rate=1.25e-3)


def module_of(folds, output, shaping_weight):
    reward = Reward(shaping_weight, SETTINGS.sparsity_weight)
    return InvaseModule("test", folds, SETTINGS, plan_of(folds[0], SETTINGS), output, reward)


def plain_copy(network):
    layers = []
    for layer in network.layers:
        linear = nn.Linear(*layer.weight.shape[1:])
        linear.load_state_dict({"weight": layer.weight[0].T, "bias": layer.bias[0, 0]})
        layers += [linear, nn.SiLU()]
    return nn.Sequential(*layers[:-1])


def plain_fit(fold, with_variance, omega):
    """The method on one fold, with an optimiser for each network. It borrows only our draws."""
    start = module_of([fold], GAUSSIAN, omega)
    networks = [plain_copy(net) for net in (start.selector, start.baseline, *start.branches)]
    selector, baseline, mean, spread = networks
    optimisers = [torch.optim.Adam(net.parameters(), SETTINGS.learning_rate) for net in networks]
    for _ in range(SETTINGS.steps):
        x, y = (part[0] for part in start.minibatches.draw())
        policy = torch.distributions.Bernoulli(logits=selector(x))
        mask = (start.streams.uniform(*x.shape)[0] < policy.probs).float()
        mu, variance = mean(x * mask).sigmoid(), 0.01 + 0.24 * spread(x * mask).sigmoid()
        predictor_loss = (y - mu) ** 2
        if with_variance:
            predictor_loss = -torch.distributions.Normal(mu, variance.sqrt()).log_prob(y)
        baseline_loss = (y - baseline(x).sigmoid()) ** 2
        reward = (baseline_loss - predictor_loss + omega * variance).detach()
        gain = (reward * policy.log_prob(mask)).sum(1) - 0.3 * policy.probs.mean(1)
        size = sum(layer.weight.square().sum() for net in networks for layer in net[::2])
        for optimiser in optimisers:
            optimiser.zero_grad()
        (predictor_loss.mean() + baseline_loss.mean() - gain.mean() + 1e-3 * size).backward()
        for optimiser in optimisers:
            optimiser.step()
    return networks


@pytest.mark.parametrize(("output", "omega"), [(GAUSSIAN, 5.0), (Point(labels=True), 0.0)])
def test_stacked_training_agrees_with_plain_pytorch_on_each_fold(toy_fold, output, omega):
    folds = [toy_fold(split=0), toy_fold(split=1, rows=90)]
    module = module_of(folds, output, omega)
    train(module)
    x = torch.tensor(folds[0].x_test, dtype=torch.float32)
    for member, fold in enumerate(folds):
        stacked = (module.selector, module.baseline, *module.branches)
        for ours, plain in zip(stacked, plain_fit(fold, output.spreads, omega), strict=False):
            torch.testing.assert_close(
                ours(x.expand(2, -1, -1))[member], plain(x), atol=1e-4, rtol=0
            )


def test_shaping_changes_the_selectors_gradient_and_no_other(toy_fold):
    plain, shaped = (module_of([toy_fold()], GAUSSIAN, omega) for omega in (0.0, 0.1))
    for module in (plain, shaped):
        module.measure(0)["loss"].sum().backward()
    for (name, before), after in zip(plain.named_parameters(), shaped.parameters(), strict=True):
        assert torch.equal(before.grad, after.grad) != name.startswith("selector")


def test_vanilla_is_the_point_output_without_shaping(toy_fold):
    module = module_of([toy_fold()], Point(labels=True), 0.0)
    train(module)
    stored = fit(toy_fold(), SETTINGS, "invase").arrays
    for name, weights in module.export(0).items():
        assert np.array_equal(stored[name], weights)


def test_the_variants_start_from_the_same_weights(toy_fold):
    vanilla = module_of([toy_fold()], Point(labels=True), 0.0).state_dict()
    shaped = module_of([toy_fold()], GAUSSIAN, 0.1).state_dict()
    assert all(torch.equal(weights, shaped[name]) for name, weights in vanilla.items())


def test_the_stored_model_predicts_as_the_module_does(toy_fold):
    fold = toy_fold(together=((0, 3),), keep=(2,))
    module = module_of([fold], GAUSSIAN, SETTINGS.shaping_weight)
    train(module)
    x = torch.tensor(fold.x_test[None], dtype=torch.float32)
    mask = torch.maximum((module.selector(x).sigmoid() > 0.5).float(), module.kept)
    mean, variance = GAUSSIAN.moments(module.predictor(x, mask)[0].detach().numpy())
    prediction = predict(fit(fold, SETTINGS, "invase_shaped"), fold.x_test)
    np.testing.assert_allclose(prediction.value, mean[:, 0], atol=1e-5)
    np.testing.assert_allclose(prediction.uncertainty, variance, atol=1e-5)
    assert np.array_equal(prediction.selected, mask[0][:, [0, 1, 2, 0]])
    assert prediction.selected[:, 2].all()
