"""What only one game can say of its language. A game names its subclass in `language_analysis`."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

from comm_envs.analysis.cases import all_cases
from comm_envs.analysis.corpus import Corpus
from comm_envs.analysis.speakers import corpus_of, utterances
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv
from comm_envs.core.policy import PolicyLike
from comm_envs.core.tables import Rows
from comm_envs.errors import UsageError
from comm_envs.evaluation.episodes import count_cases, play_like
from comm_envs.evaluation.intervals import score_interval, two_levels
from comm_envs.registry import make_batch, resolved

_CORPUS_EPISODES = 2000


class Picture(NamedTuple):
    """A figure that a `Language` adds to a report.

    Args:
        name: The name of its file.
        caption: The text below it.
        draw: Takes its axes, or a flat array of them for a grid.
        size: `(width, height)`, in inches.
        grid: `(rows, columns)` of panels.
    """

    name: str
    caption: str
    draw: Callable[[Any], object]
    size: tuple[float, float] = (6.4, 3.8)
    grid: tuple[int, int] = (1, 1)


class Language:
    """One policy's language in the game and options of `game`. Every method is optional."""

    speaks_by_step: ClassVar[bool] = False
    """Whether each step's speech is a message of its own, even if no meaning happens to change."""
    noise_option: ClassVar[str | None] = None
    noise_levels: ClassVar[Sequence[float]] = ()
    noise_episodes: int = 1000

    def __init__(self, game: BatchEnv, policy: PolicyLike) -> None:
        self.game, self.policy = game, policy
        self.config: Any = game.config

    def episodes_to_record(self, episodes: int) -> int:
        """How many episodes the measures need, when `episodes` are scored."""
        return max(episodes, 16 * count_cases(self.game.test_starts()))

    @functools.cached_property
    def corpus(self) -> Corpus | None:
        """The first speaker's symbols in each case that the game lists, or else in a sample."""
        game = self.game
        if not game.contract.speech or not all(each.choices for each in game.contract.speech):
            return None
        cases = all_cases(game) if game.test_starts() else None
        transcript = Transcript(game, self.policy, 2 if cases else _CORPUS_EPISODES, cases)
        for role in transcript.meanings:
            said = utterances(transcript, role, self.speaks_by_step)
            once = said.episodes < (count_cases(cases) if cases else _CORPUS_EPISODES)
            return corpus_of(said, once)
        return None

    def extend(self, report: dict[str, Any], transcript: Transcript) -> None:
        """Add to the JSON report of `measure`, or to a sweep's, which has fewer conditions."""

    def pictures(self, report: Mapping[str, Any]) -> list[Picture]:
        """The figures for such a report."""
        return []

    def tables(self, report: Mapping[str, Any]) -> dict[str, Rows]:
        """The CSV files for such a report, by name."""
        return {}

    def portrait(self) -> Picture | None:
        """One quick figure of the language, for a run's folder."""
        from comm_envs.analysis.symbol_plots import corpus_pictures

        return self.corpus and corpus_pictures(self.corpus)[0]

    def vocabulary(self) -> tuple[Rows, str] | None:
        """A short table of the language and a line under it, printed at the end of a run."""
        return None

    def system(self) -> tuple[Array, str] | None:
        """The [concepts, samples] that teams are clustered by, and the name of their setting."""
        return None

    def noise_curve(self, sigmas: Sequence[float], episodes: int) -> dict[str, Any]:
        """Give the score at each `sigma` of the game's noise, from `low` to `high` at 95%."""
        game, estimates = self.game, []
        for sigma in sigmas:
            noisy = type(game)(game.config.replace(**{str(self.noise_option): sigma}), 1)
            scores = play_like(noisy, self.policy, episodes).scores
            estimates.append(
                score_interval(scores, game.score_range(), two_levels(scores)).as_dict()
            )
        columns = {game.score_name: "mean", "low": "low", "high": "high"}
        return (
            {"sigma": list(sigmas)}
            | {name: [each[part] for each in estimates] for name, part in columns.items()}
            | {
                "chance": [game.chance()] * len(estimates),
                "backend": [game.backend] * len(estimates),
            }
        )


def language_of(game: BatchEnv, policy: PolicyLike) -> Language:
    return resolved(game.language_analysis or Language)(game, policy)


def noise_curve(
    env_id: str,
    policy: PolicyLike,
    sigmas: Sequence[float] | None = None,
    episodes: int | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Score a policy at several levels of channel noise.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        sigmas: The levels of noise. The default depends on the game.
        episodes: Test episodes for each level. The default depends on the game.
        **options: The game's options.

    Returns:
        Lists under the keys `sigma`, the score's name, `low`, `high`, `chance` and `backend`, and
        under `ideal` where the best receiver is known.
    """
    language = language_of(make_batch(env_id, 1, **options), policy)
    if language.noise_option is None:
        raise UsageError(f"{env_id} names no option for noise in its channel")
    sigmas = language.noise_levels if sigmas is None else sigmas
    return language.noise_curve(sigmas, episodes or language.noise_episodes)


def team_corpus(env_id: str, policy: PolicyLike, **options: Any) -> Corpus:
    """Record a `Corpus` of what a policy's first speaker says, where speech is symbols.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        **options: The game's options.
    """
    if (found := language_of(make_batch(env_id, 1, **options), policy).corpus) is None:
        raise UsageError(f"{env_id} has no symbols, or declares no meanings, with these options")
    return found
