"""What is wanted, the transcript of both speakers, and the object."""

from comm_envs.core.arrays import Array
from comm_envs.core.fields import Field
from comm_envs.games.dialogue.config import DialogueConfig
from comm_envs.games.dialogue.game import DialogueGame
from comm_envs.rendering.canvas import BAD, GOOD, INK, MUTED, PANEL, PAPER, SERIES, Canvas, blend
from comm_envs.rendering.symbols import draw_attributes
from comm_envs.rendering.viewer import Viewer

_QUESTIONER, _ANSWERER, _PANEL_WIDTH = 16, 584, 200
_LEFT, _RIGHT, _TOP, _HEIGHT, _BUBBLE = 232, 568, 52, 268, 230
_MOST_LINES = 8  # the latest
_TURNS = ("answers", "answerer to questioner"), ("asks", "questioner to answerer")


def _written(field: Field, features: Array) -> str:
    value = field.read(features).item()
    return str(value) if field.choices else f"{value:.2f}"


class DialogueViewer(Viewer):
    size = (800, 336)
    fps = 2
    config: DialogueConfig

    def _note(self, batch: DialogueGame) -> None:
        world, contract = self.world, batch.contract
        if self.steps == 0:
            self._object = self.config.world.codes[batch.objects[world]].tolist()
            self._is_held_out = bool(self.config.pool.is_held_out[batch.objects[world]])
            self._wanted = batch.wanted[world].tolist()
            self._lines: list[str] = []
            return
        self._guess = batch.played("questioner.guess")[world, 0].tolist()
        if self.finished:
            return
        verb, direction = _TURNS[self.steps % 2]
        speech, heard = contract.channels[direction]
        said = _written(speech, batch.actions[speech.role][world, 0])
        arrived = _written(heard, batch.observations[heard.role][world, 0])
        self._lines.append(f"{verb} {said}" + f", heard as {arrived}" * (arrived != said))

    def _draw(self, canvas: Canvas) -> None:
        config, world = self.config, self.config.world
        canvas.text("Dialogue game", (16, 24), 17, INK, "midleft", True)
        canvas.text(f"step {self.steps} / {config.episode_steps}", (784, 24), 14, MUTED, "midright")
        titles = {
            _QUESTIONER: "questioner's guess" if self.finished else "questioner wants",
            _ANSWERER: "answerer sees" + " (held out)" * self._is_held_out,
        }
        for left, title in titles.items():
            canvas.box((left, 48, _PANEL_WIDTH, 272), PANEL)
            canvas.text(title, (left + _PANEL_WIDTH / 2, 70), 14, MUTED)
        values = [own[code] for own, code in zip(world.values, self._object, strict=True)]
        rect = (_ANSWERER + 12, 88, _PANEL_WIDTH - 24, 200)
        draw_attributes(canvas, rect, world.names, values, [INK] * len(values))
        self._draw_guess(canvas)
        self._draw_transcript(canvas)

    def _draw_guess(self, canvas: Canvas) -> None:
        world, wanted = self.config.world, self._wanted
        values, colors = ["?"] * len(wanted), [MUTED] * len(wanted)
        if self.finished:
            for place, (attribute, guess) in enumerate(zip(wanted, self._guess, strict=True)):
                known = world.values[attribute]
                values[place] = known[guess] if guess < len(known) else "none"
                colors[place] = GOOD if guess == self._object[attribute] else BAD
            verdict, color = ("right", GOOD) if self.success else ("wrong", BAD)
            canvas.text(verdict, (_QUESTIONER + _PANEL_WIDTH / 2, 302), 14, color, bold=True)
        rect = (_QUESTIONER + 12, 88, _PANEL_WIDTH - 24, 200)
        draw_attributes(canvas, rect, [world.names[each] for each in wanted], values, colors)

    def _draw_transcript(self, canvas: Canvas) -> None:
        pitch = min(56, _HEIGHT / min(2 * self.config.rounds, _MOST_LINES))
        for row, (turn, line) in enumerate(list(enumerate(self._lines))[-_MOST_LINES:]):
            left, top = _RIGHT - _BUBBLE if turn % 2 else _LEFT, _TOP + row * pitch
            color = blend(SERIES[turn % 2], PAPER, 0.7)
            canvas.box((left, top, _BUBBLE, pitch - 8), color, corner=10)
            canvas.text(line, (left + _BUBBLE / 2, top + pitch / 2 - 4), 14, INK)
