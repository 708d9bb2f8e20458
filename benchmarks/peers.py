"""World steps a second of other packages. Each runs in a process of its own: `peers.py NAME`."""

import json
import sys

from timing import parallel_rate, per_second, random_corpus

BATCHES = (256, 1024, 4096, 16384, 65536)


def mpe2() -> dict[str, float]:
    from mpe2 import simple_speaker_listener_v4, simple_spread_v4

    return {
        "speaker_listener": parallel_rate(simple_speaker_listener_v4.parallel_env()),
        "spread": parallel_rate(simple_spread_v4.parallel_env(N=4)),
    }


def vmas() -> dict[str, float]:
    """It has no autoreset, so it is timed without resets, which favors it."""
    import torch
    import vmas

    def rate(scenario: str, worlds: int, **options: int) -> float:
        env = vmas.make_env(scenario, worlds, device="cpu", seed=0, **options)
        actions = env.get_random_actions()
        with torch.no_grad():
            return per_second(lambda: env.step(actions), worlds)

    return {
        "speaker_listener": max(rate("simple_speaker_listener", worlds) for worlds in BATCHES[1:]),
        "navigation": max(rate("navigation", worlds, n_agents=4) for worlds in BATCHES[1:]),
    }


def egg() -> dict[str, float]:
    """Pairs of messages a second. Its time for a pair is the same in a corpus of any size."""
    from egg.core.language_analysis import TopographicSimilarity

    meanings, messages = (each.tolist() for each in random_corpus(400))
    rate = per_second(
        lambda: TopographicSimilarity.compute_topsim(meanings, messages), 400 * 399 / 2
    )
    return {"pairs": rate}


def jaxmarl() -> dict[str, float]:
    """A jitted, vmapped step with autoreset, called from Python as a vector env's is."""
    import jax
    import jaxmarl

    env = jaxmarl.make("MPE_simple_spread_v3", num_agents=4, num_landmarks=4)
    step = jax.jit(jax.vmap(env.step))

    def rate(worlds: int) -> float:
        keys = jax.random.split(jax.random.key(0), worlds)
        states = [jax.jit(jax.vmap(env.reset))(keys)[1]]
        actions = {agent: jax.random.randint(keys[0], (worlds,), 0, 5) for agent in env.agents}

        def five_steps() -> None:
            for _ in range(5):
                result = step(keys, states[0], actions)
                states[0] = result[1]
            jax.block_until_ready(result)

        return per_second(five_steps, 5 * worlds)

    return {"spread": max(map(rate, BATCHES))}


if __name__ == "__main__":
    print(json.dumps({"egg": egg, "mpe2": mpe2, "vmas": vmas, "jaxmarl": jaxmarl}[sys.argv[1]]()))
