"""A referential game on your own data: scikit-learn's handwritten digits.

The sender sees one image. The receiver sees three others, and must pick the one that shows the same
digit, so the signal has to carry the digit and not the pixels.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits

import comm_envs

GAME = "ReferentialGame-v0"


class NearestMean:
    """Both agents class an image by the nearest mean image, and the sender says that class."""

    def __init__(self, images: np.ndarray, digits: np.ndarray) -> None:
        self.means = np.array([images[digits == digit].mean(0) for digit in range(10)])

    def reset(self, mask: np.ndarray) -> None:
        """It has no memory."""

    def distances(self, images: np.ndarray) -> np.ndarray:
        return np.linalg.norm(images[..., None, :] - self.means, axis=-1)

    def act(self, observations: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        heard, candidates = np.split(observations["receiver"][:, 0], [10], axis=1)
        distances = self.distances(candidates.reshape(len(heard), -1, 64))
        misfits = distances - distances.min(-1, keepdims=True)
        return {
            "sender": self.distances(observations["sender"]).argmin(-1, keepdims=True),
            "receiver": (misfits * heard[:, None]).sum(-1).argmin(-1)[:, None, None],
        }


def main(episodes: int = 2000) -> float:
    table = load_digits(as_frame=True).frame  # 64 pixels and the column "target"
    options = {"objects": table, "label": "target", "held_out": 0.2}
    options |= {"alphabet": 10, "window": 3, "decoding": "classification"}
    trained = table.iloc[comm_envs.make_batch(GAME, 1, **options).config.pool.trained].to_numpy()
    report = comm_envs.evaluate(
        GAME, NearestMean(trained[:, :64], trained[:, 64]), episodes, **options
    )
    for name, scores in (("training", report), ("held-out", report["held_out"])):
        cut = scores["conditions"]["shuffled"]["score"]["mean"]
        print(f"{name} images: {scores['accuracy']:.1%} right, and {cut:.1%} with shuffled signals")
    return report["held_out_accuracy"]


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
