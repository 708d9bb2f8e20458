"""The parts of PPO against slow, obvious references."""

import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agents

torch = pytest.importorskip("torch")

from agents.models.gru import GRUCell  # noqa: E402
from agents.models.heads import ChoiceHead, NumberHead  # noqa: E402
from agents.models.policy import new_actors  # noqa: E402
from agents.training.channels import open_channels  # noqa: E402
from agents.training.critic import advantages, less_the_others  # noqa: E402
from agents.training.perceptron import Perceptron  # noqa: E402
from agents.training.segments import Arena, Players, Unroll  # noqa: E402
from agents.training.settings import TrainingSettings  # noqa: E402
from agents.training.soap import Soap  # noqa: E402
from agents.training.speech import Hearing  # noqa: E402

seeds = st.integers(0, 2**31)


@given(seeds, st.floats(0.5, 1), st.floats(0, 1))
def test_advantages_are_the_discounted_sums_of_surprises(seed, discount, gae):
    rng = np.random.default_rng(seed)
    rewards, values, ends = (
        rng.normal(size=8),
        rng.normal(size=9),
        rng.choice(3, 8, p=[0.6, 0.2, 0.2]),
    )
    following = [(values[t + 1], 0, values[t])[ends[t]] for t in range(8)]
    surprises, expected = rewards + discount * np.array(following) - values[:-1], []
    for start in range(8):
        stop = next((t + 1 for t in range(start, 8) if ends[t]), 8)
        expected.append(
            sum((discount * gae) ** (t - start) * surprises[t] for t in range(start, stop))
        )
    columns = (torch.tensor(each)[:, None, None] for each in (rewards, values))
    flags = (torch.tensor(ends == kind)[:, None] for kind in (1, 2))
    np.testing.assert_allclose(
        advantages(*columns, *flags, discount, gae).ravel(), expected, atol=1e-5
    )


def test_a_repeats_baseline_leaves_out_its_own_return():
    returns = torch.tensor([1.0, 2, 6, 5, 5, 5])[None, :, None]
    assert less_the_others(returns, 3).ravel().tolist() == [-3, -1.5, 4.5, 0, 0, 0]


@given(seeds)
def test_a_listeners_gradient_reaches_those_whom_it_heard(seed):
    rng = np.random.default_rng(seed)
    routes, weights = (
        rng.integers(-1, 3, (2, 4, 2)),
        torch.tensor(rng.normal(size=(2, 4, 9))).float(),
    )
    spoken, delivered = torch.rand(2, 3, 3, requires_grad=True), torch.rand(2, 4, 9)
    seen = Hearing.apply(delivered, spoken, torch.tensor(routes), slice(1, 7))
    assert torch.equal(seen, delivered)
    (seen * weights).sum().backward()
    expected = torch.zeros(2, 3, 3)
    for (world, listener, slot), speaker in np.ndenumerate(routes):
        if speaker >= 0:
            expected[world, speaker] += weights[world, listener, 1 + 3 * slot : 4 + 3 * slot]
    torch.testing.assert_close(spoken.grad, expected)


def test_heads_draw_from_the_distributions_that_they_score():
    contract = agents.make_task("PioneerNavigation-v0").contract
    generator = torch.Generator().manual_seed(0)
    head, means = NumberHead(contract.acted_field("robot.wheels"), False), torch.tensor([0.3, -2.0])
    picked = head.sample(means.expand(20_000, 2), generator)
    normal = torch.distributions.Normal(means, head.log_spread.exp())
    torch.testing.assert_close(picked.std(0), normal.stddev, atol=0.01, rtol=0)
    torch.testing.assert_close(
        head.log_prob_and_entropy(means.expand(20_000, 2), picked)[0],
        normal.log_prob(picked).sum(-1),
    )
    contract = agents.make_task("AttributeGame-v0", attributes=2, values=3).contract
    head, shares = ChoiceHead(contract.acted_field("receiver.guess")), [0.7, 0, 0.3, 0.1, 0.1, 0.8]
    logits = torch.tensor(shares).clamp(min=1e-30).log().expand(20_000, 6)
    picked = head.sample(logits, generator)
    drawn = [(picked[:, entry] == value).float().mean() for entry in range(2) for value in range(3)]
    np.testing.assert_allclose(drawn, shares, atol=0.012)
    right = torch.tensor([2, 0]).expand(20_000, 2)
    assert head.loss(logits, right)[0] == pytest.approx(-np.log(0.03))
    assert head.log_prob_and_entropy(logits, right)[0][0] == pytest.approx(np.log(0.03))


@pytest.mark.parametrize(
    ("env", "options", "model"),
    [
        ("PioneerNavigation-v0", {"max_cycles": 9, "arena_size": 4}, "gru"),
        ("AttributeGame-v0", {"stop_symbol": True, "alphabet": 3, "noise": 0.3}, "positional"),
    ],
)
def test_a_replay_gives_the_outputs_and_gradients_of_the_play(env, options, model):
    task, settings = agents.make_task(env, **options), TrainingSettings(model=model, segment=6)
    players = Players(new_actors(task, settings.design, 0), open_channels(task), {})
    arena = Arena(task.game(task.config, 7), players, settings, 0, None)
    arena.play()
    segment, played = arena.play()
    part = segment.of_worlds(slice(2, 5))
    replayed = Unroll(players, part.memories)
    for moment in part.moments:
        replayed.step(moment)
    weights = [each for actor in players.actors.values() for each in actor.model.parameters()]
    last = list(played.outputs[0])[-1]
    found = [
        torch.stack([each[last][worlds] for each in unroll.outputs])
        for unroll, worlds in ((played, slice(2, 5)), (replayed, slice(None)))
    ]
    torch.testing.assert_close(*found)
    gradients = [
        torch.autograd.grad(each.square().sum(), weights, materialize_grads=True) for each in found
    ]
    torch.testing.assert_close(*gradients)
    assert gradients[0][0].any(), "the speaker's weights get a gradient"


def descend(make, start, loss, steps=40):
    weights = torch.nn.Parameter(start.clone())
    optimizer = make([{"params": [weights], "lr": 0.05, "weight_decay": 0.1}])
    for _ in range(steps):
        optimizer.zero_grad()
        loss(weights).backward()
        optimizer.step()
    return weights.detach()


def test_soap_is_adam_on_vectors_and_beats_it_in_a_slanted_valley():
    torch.manual_seed(0)
    start, goal, mixing = torch.randn(3, 12, 12)
    adam = functools.partial(torch.optim.AdamW, betas=(0.9, 0.99))
    flat = start.ravel(), lambda weights: (weights - goal.ravel()).pow(4).sum()
    torch.testing.assert_close(descend(Soap, *flat), descend(adam, *flat))
    valley = torch.linalg.qr(mixing)[0] * torch.logspace(0, 2, 12)

    def loss(weights):
        return ((weights - goal) @ valley).square().sum()

    misses = [(descend(each, start, loss, 150) - goal).norm() for each in (Soap, adam)]
    assert misses[0] < misses[1] / 2


@given(seeds, st.sampled_from([5, 16, 48]), st.sampled_from([0.1, 3, 300]))
def test_the_compiled_gru_is_pytorchs(seed, size, scale):
    torch.manual_seed(seed)
    cell, inputs, memory = GRUCell(4, size), torch.randn(4, 7).T * scale, torch.randn(7, size)
    sources = [inputs.requires_grad_(), memory.requires_grad_(), *cell.parameters()]
    found = []
    for forward in (GRUCell.forward, torch.nn.GRUCell.forward):
        after = forward(cell, inputs, forward(cell, inputs, memory))
        found.append([after, *torch.autograd.grad((after * torch.arange(size)).mean(), sources)])
    torch.testing.assert_close(*found, atol=2e-5 * max(scale, 1), rtol=1e-4)
    assert cell(inputs * np.nan, memory).isnan().all()


@given(seeds, st.sampled_from([1, 512, 1100]))
def test_the_critics_network_equals_pytorchs(seed, rows):
    torch.manual_seed(seed)
    network, inputs, weights = Perceptron(5), torch.randn(5, rows).T, torch.randn(rows, 1)
    found = []
    for forward in (Perceptron.forward, torch.nn.Sequential.forward):
        outputs = forward(network, inputs)
        found.append(
            [outputs, *torch.autograd.grad((outputs * weights).mean(), network.parameters())]
        )
    torch.testing.assert_close(*found, atol=1e-3, rtol=1e-4)
