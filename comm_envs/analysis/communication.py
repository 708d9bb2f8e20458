"""All measures of communication at once, for any policy in any game."""

import math
from typing import Any

from comm_envs.analysis.compositionality import measures_of
from comm_envs.analysis.language import Language, language_of
from comm_envs.analysis.listening import listening_in
from comm_envs.analysis.speakers import speaker_measures, utterances
from comm_envs.analysis.transcripts import Transcript
from comm_envs.core.policy import PolicyLike
from comm_envs.errors import UsageError, whole_number
from comm_envs.evaluation.episodes import MAX_EPISODES
from comm_envs.evaluation.opponents import FRESH_OPPONENTS
from comm_envs.evaluation.report import Evaluation
from comm_envs.evaluation.scores import evaluate
from comm_envs.registry import make_batch

MAX_STEPS = 100_000_000


def measure(
    env_id: str,
    policy: PolicyLike,
    episodes: int = 1000,
    fresh_opponents: int = FRESH_OPPONENTS,
    **options: Any,
) -> Evaluation:
    """Score a policy as `evaluate` does, and measure its language.

    Args:
        env_id: The game's id.
        policy: A loaded team, a scripted team's name, or any policy.
        episodes: Test episodes for each condition.
        fresh_opponents: In a game with sides, how many opponents learn against the frozen team.
        **options: The game's options.

    Returns:
        An `Evaluation`. Its `measures` describe the first role whose meanings the game declares,
        and its `speakers` each such role. For symbols, `corpus` has the standard measures beside
        what shuffled messages score. A game may add a `noise_curve` and a `lexicon`.
    """
    game = make_batch(env_id, 1, **options)
    steps = game.config.episode_steps or 1
    if whole_number("episodes", episodes, 2, MAX_EPISODES) * steps > MAX_STEPS:
        raise UsageError(
            f"an analysis plays at most {MAX_STEPS:,} steps for each condition, which is "
            f"{MAX_STEPS // steps:,} of these episodes"
        )
    language = language_of(game, policy)
    transcript = transcript_for(language, episodes)  # first, since it may be refused
    report = evaluate(env_id, policy, episodes, fresh_opponents=fresh_opponents, **options)
    add_measures(report, language, transcript)
    if language.noise_option:
        report["noise_curve"] = language.noise_curve(language.noise_levels, language.noise_episodes)
    report.corpus = language.corpus
    if system := language.system():
        report.signals = system[0]
    return report


def transcript_for(language: Language, episodes: int) -> Transcript:
    count = min(language.episodes_to_record(episodes), MAX_EPISODES)
    return Transcript(language.game, language.policy, count)


def add_measures(report: dict[str, Any], language: Language, transcript: Transcript) -> None:
    report["speakers"] = {
        role: _without_nan(speaker_measures(utterances(transcript, role, language.speaks_by_step)))
        for role in transcript.meanings
    }
    first: dict[str, Any] = next(iter(report["speakers"].values()), {})
    report["measures"] = {"positive_listening": listening_in(transcript), **first}
    report["measures_backend"] = language.game.backend
    if corpus := language.corpus:
        report["corpus"] = measures_of(corpus)
        values = {name: figures["value"] for name, figures in report["corpus"].items()}
        if first.get("mutual_information") and first["topographic_similarity"] is None:
            values.pop("topographic_similarity", None)
        if first.get("mutual_information") == 0:  # there is no code to describe
            values = dict.fromkeys(values)
        report["measures"] |= values
    language.extend(report, transcript)


def _without_nan(found: dict[str, float]) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in found.items()}
