"""World steps a second of other packages. Each runs in a process of its own: `peers.py NAME`."""

import json
import os
import subprocess
import sys
import time

from timing import parallel_rate, per_second, random_corpus

BATCHES = (256, 1024, 4096, 16384, 65536)
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
LONGEST_TRAINING = 300  # seconds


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


def egg_training() -> dict[str, float]:
    """Seconds until its attention agents name 90% of unseen objects, in their quickest setting."""
    command = (
        "-u -m egg.zoo.compo_vs_generalization_ood.train --n_attributes 2 --n_values 100 "
        "--vocab_size 100 --max_len 3 --sender ModifSender --receiver ModifReceiver --hidden 64 "
        "--batch_size 256 --lr 0.003 --sender_entropy_coeff 0.5 --data_scaler 10 --n_epochs 1000 "
        "--random_seed 0"
    )
    with subprocess.Popen(
        [sys.executable, *command.split()], stdout=subprocess.PIPE, text=True, env=ONE_THREAD
    ) as process:
        process.stdout.readline()  # its options, once it has loaded
        started = time.perf_counter()
        for line in process.stdout:
            seconds = time.perf_counter() - started
            if "uniform holdout" in line:
                score = json.loads(line)["uniform holdout"]["acc"]
                if score >= 0.9 or seconds > LONGEST_TRAINING:
                    process.kill()
                    return {"seconds": seconds, "score": score}
    raise RuntimeError("EGG's training did not run")


def sb3() -> dict[str, float]:
    """Robot steps a second of RecurrentPPO on our game, with our sizes and one epoch.

    Its critic has no memory and one minibatch takes the whole segment, which both favor it.
    """
    import torch
    from sb3_contrib import RecurrentPPO

    import comm_envs
    from comm_envs.adapters.sb3 import SB3VecEnv

    torch.set_num_threads(1)
    comm_envs.set_threads(1)
    sizes = {"lstm_hidden_size": 32, "net_arch": {"pi": [], "vf": [64, 64]}}
    worlds = 128  # as in our defaults
    steps = 25 * 4 * worlds
    model = RecurrentPPO(
        "MlpLstmPolicy",
        SB3VecEnv("PioneerNavigation-v0", worlds, seat="all"),
        n_steps=25,
        batch_size=steps,
        n_epochs=1,
        policy_kwargs=sizes | {"enable_critic_lstm": False},
    )
    rate = per_second(lambda: model.learn(16 * steps, reset_num_timesteps=False), 16 * steps)
    return {"steps": rate}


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
    peers = {each.__name__: each for each in (egg, egg_training, mpe2, vmas, jaxmarl, sb3)}
    print(json.dumps(peers[sys.argv[1]]()))
