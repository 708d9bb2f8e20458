"""A sender and a receiver learn together, by REINFORCE in TorchRL through PettingZoo.

Needs `pip install torchrl`.
"""

import sys

import pettingzoo
import torch
from tensordict.nn import TensorDictModule, TensorDictSequential
from torch import nn
from torch.distributions import Categorical
from torchrl.envs import ExplorationType, PettingZooWrapper, set_exploration_type
from torchrl.modules import MLP, ProbabilisticActor

import comm_envs  # noqa: F401  (registers the ids)

CONCEPTS, SYMBOLS, WINDOW, EPISODES = 5, 16, 3, 64


class Bumps(nn.Module):
    """Spreads the sender's one number over several inputs, so that near concepts look unalike."""

    def forward(self, feature: torch.Tensor) -> torch.Tensor:
        return torch.exp(-((12 * (feature - torch.linspace(0, 1, 16))) ** 2))


def actor(role: str, network: nn.Module) -> ProbabilisticActor:
    return ProbabilisticActor(
        TensorDictModule(network, [(role, "observation")], [(role, "logits")]),
        in_keys=[(role, "logits")],
        out_keys=[(role, "action")],
        distribution_class=Categorical,
    )


def main(updates: int = 60, seed: int = 0) -> float:
    torch.manual_seed(seed)
    options = {"decoding": "classification", "alphabet": SYMBOLS, "window": WINDOW}
    game = pettingzoo.make("parallel", "SignalGame-v0", vocabulary_size=CONCEPTS, **options)
    env = PettingZooWrapper(game, seed=seed, categorical_actions=True)
    actors = {
        "sender": actor("sender", nn.Sequential(Bumps(), MLP(16, SYMBOLS, depth=0))),
        "receiver": actor("receiver", MLP(SYMBOLS, CONCEPTS, depth=0)),
    }
    pair = TensorDictSequential(*actors.values())
    optimizer = torch.optim.Adam(pair.parameters(), lr=0.1)

    def play(episodes: int, exploration: ExplorationType) -> tuple:
        with torch.no_grad(), set_exploration_type(exploration):
            steps = env.rollout(episodes * WINDOW, pair, break_when_any_done=False)
        steps = steps.reshape(episodes, WINDOW)
        return steps, steps["next", "receiver", "reward"].sum((1, 2, 3))

    for _ in range(updates):
        steps, returns = play(EPISODES, ExplorationType.RANDOM)
        loss = 0
        # Without memory, only the last guess and the symbol just before it count.
        for role, step in (("sender", -2), ("receiver", -1)):
            choices = actors[role].get_dist(steps[:, step].clone())
            chosen = choices.log_prob(steps[role, "action"][:, step]).squeeze(-1)
            loss -= (chosen * (returns - returns.mean())).mean() + 0.1 * choices.entropy().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    accuracy = 1 + play(200, ExplorationType.MODE)[1].mean().item()
    print(f"accuracy: {accuracy:.1%}")
    return accuracy


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
