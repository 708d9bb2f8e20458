"""PPO learns to understand a scripted sender. Needs `pip install stable-baselines3`."""

import sys

import gymnasium
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from torch import nn

import comm_envs  # noqa: F401  (registers the ids)


def main(steps: int = 300_000, seed: int = 0) -> float:
    env = gymnasium.make("SignalGame-v0")  # the learner is receiver_0
    model = PPO(
        "MlpPolicy",
        make_vec_env(lambda: gymnasium.make("SignalGame-v0"), n_envs=50),
        n_steps=100,
        batch_size=1000,
        n_epochs=4,
        learning_rate=3e-3,
        gamma=0.0,  # a guess changes nothing that comes later
        policy_kwargs={"net_arch": [32], "activation_fn": nn.ReLU, "log_std_init": 0.5},
        seed=seed,
    )
    model.learn(steps)
    right = 0
    for episode in range(1000):
        observation, info = env.reset(seed=10**9 + episode)
        terminated = False
        while not terminated:
            action, _ = model.predict(observation, deterministic=True)
            observation, _, terminated, _, info = env.step(action)
        right += info["success"]
    print(f"accuracy: {right / 1000:.1%}")
    return right / 1000


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
