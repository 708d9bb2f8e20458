"""Gymnasium's and PettingZoo's own checks, on every setting."""

import gymnasium
import pettingzoo
import pytest
from games import every_setting
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as suite

import comm_envs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # their advice on style


@every_setting
def test_gymnasium_accepts_every_seat(game, options):
    seats = list(comm_envs.make_batch(game, 1, **options).seats)
    for seat in (*seats[:2], "all"):
        check_env(
            gymnasium.make(game, seat=seat, **options).unwrapped, skip_render_check=seat != "all"
        )


@every_setting
def test_pettingzoo_accepts_both_apis(game, options):
    def parallel():
        return pettingzoo.make("parallel", game, **options)

    def aec(**more):
        return pettingzoo.make("aec", game, **options, **more)

    suite.api_test(aec(), num_cycles=30)
    suite.parallel_api_test(parallel(), num_cycles=30)
    suite.seed_test(aec)
    suite.parallel_seed_test(parallel)
    suite.state_test(aec(), parallel())
    suite.render_test(aec)
