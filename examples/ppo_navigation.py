"""One PPO policy drives all four robots. Needs `pip install stable-baselines3`."""

import sys

import numpy as np
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnvWrapper

import comm_envs
from comm_envs.adapters.sb3 import SB3VecEnv

GAME = "PioneerNavigation-v0"


class OwnCredit(VecEnvWrapper):
    """Pays each robot for its own time on a target too: a shared reward hides who earned it."""

    def reset(self) -> np.ndarray:
        return self.venv.reset()

    def step_wait(self) -> tuple:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, 0.1 * (rewards - 0.5 + observations[:, 8]), dones, infos


def main(steps: int = 2_000_000, seed: int = 0) -> float:
    env = OwnCredit(SB3VecEnv(GAME, num_worlds=128, seat="all"))  # 512 robots
    model = PPO(
        "MlpPolicy",
        env,
        n_steps=50,
        batch_size=3200,
        n_epochs=3,
        learning_rate=3e-3,
        gamma=0.97,
        policy_kwargs={"net_arch": [32, 32], "log_std_init": -0.5},
        seed=seed,
    )
    model.learn(steps)
    fitness = comm_envs.play_test(GAME, comm_envs.sb3_policy(GAME, model)).scores.mean()
    print(f"fitness on unseen layouts: {fitness:.3f}")
    return fitness


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
