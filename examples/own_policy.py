"""Your own NumPy policy: evaluated, ablated and recorded to video.

The ablation shows that these calls are worth next to nothing. Can you make them count?
"""

import sys

import numpy as np

import comm_envs


class FollowTheCall:
    """Drive on, turn from obstacles and toward calls; stop on a target, and call if alone."""

    def reset(self, mask: np.ndarray) -> None:
        """A policy with memory would clear it here, for the worlds in the mask."""

    def act(self, observations: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        seen = observations["robot"]  # [worlds, robots, 13]
        blocked = seen[..., 1:3].max(axis=-1) > 0.6
        on_target = seen[..., 8]
        front, left, back, right = np.moveaxis(seen[..., 9:], -1, 0)
        turn = np.where(blocked, 1.0, 0.5 * (left + back - right))
        speed = np.where(blocked, 0.0, 1.0)
        wheels = np.stack([speed - turn, speed + turn], axis=-1) * (1 - on_target[..., None])
        calls = on_target * (front + left + back + right == 0) * (seen[..., :8].max(axis=-1) < 0.1)
        return {"robot": np.concatenate([wheels, calls[..., None]], axis=-1)}


def main(episodes: int = 1000, video: str = "own_policy.mp4") -> float:
    report = comm_envs.evaluate("PioneerNavigation-v0", FollowTheCall(), episodes)
    for condition, result in report["conditions"].items():
        print(f"{condition:>13}: fitness {result['score']['mean']:.3f}")
    comm_envs.watch("PioneerNavigation-v0", FollowTheCall(), out=video)
    print(f"Wrote {video}")
    return report["fitness"]


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
