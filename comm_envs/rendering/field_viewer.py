"""The viewer of a game that has none of its own: what each agent saw and did, field by field."""

from collections import deque

from comm_envs.core.arrays import Array
from comm_envs.core.batch import BatchEnv
from comm_envs.core.fields import Field
from comm_envs.rendering.canvas import BAD, GOOD, INK, MUTED, PANEL, SERIES, Canvas
from comm_envs.rendering.viewer import Viewer

_MOST_AGENTS, _MOST_FIELDS, _REMEMBERED = 4, 4, 5
_MARGIN, _GAP, _LINE = 16, 10, 22


def _written(field: Field, flat: Array) -> str:
    if field.is_spread and not flat[field.features].any():
        return "-"
    return " ".join(str(v) if field.choices else f"{v:.3g}" for v in field.read(flat)[:12].tolist())


class FieldViewer(Viewer):
    size = (800, 400)
    fps = 2

    def _note(self, batch: BatchEnv) -> None:
        self._title, self._agents = type(batch).__name__, len(batch.seats)
        seats, contract, world = (
            list(batch.seats.items())[:_MOST_AGENTS],
            batch.contract,
            self.world,
        )
        if self.steps == 0:
            self._earned = {agent: 0.0 for agent, _ in seats}
            self._acted: dict[str, dict[str, deque[str]]] = {agent: {} for agent, _ in seats}
        self._seen, self._colors = {}, {}
        for agent, (role, index) in seats:
            seen, acted = batch.observations[role][world, index], batch.actions[role][world, index]
            self._seen[agent] = {f.name: _written(f, seen) for f in contract.observed[role]}
            self._colors[agent] = SERIES[list(contract.sides).index(batch.roles[role].side) % 6]
            if self.steps:
                self._earned[agent] += float(batch.agent_rewards[role][world, index])
                for field in contract.acted[role]:
                    history = self._acted[agent].setdefault(field.name, deque(maxlen=_REMEMBERED))
                    history.appendleft(_written(field, acted))

    def _draw(self, canvas: Canvas) -> None:
        width, height = self.size
        shown = f" ({_MOST_AGENTS} of {self._agents} agents)" * (self._agents > _MOST_AGENTS)
        canvas.text(self._title + shown, (_MARGIN, 24), 17, INK, "midleft", True)
        status, color = f"step {self.steps}", MUTED
        if self.finished:
            status += ": solved" if self.success else ": not solved"
            color = GOOD if self.success else BAD
        canvas.text(status, (width - _MARGIN, 24), 14, color, "midright", self.finished)
        pitch = (width - 2 * _MARGIN + _GAP) / len(self._seen)
        for place, agent in enumerate(self._seen):
            panel = (_MARGIN + place * pitch, 48, pitch - _GAP, height - 48 - _MARGIN)
            canvas.box(panel, PANEL)
            canvas.surface.set_clip((panel[0], panel[1], panel[2] - 8, panel[3]))
            self._draw_agent(canvas, agent, panel[0] + 12)
            canvas.surface.set_clip(None)

    def _draw_agent(self, canvas: Canvas, agent: str, left: float) -> None:
        canvas.text(agent, (left, 70), 15, self._colors[agent], "midleft", True)
        acted = {name: " | ".join(history) for name, history in self._acted[agent].items()}
        for top, title, fields in (
            (104, "observes", self._seen[agent]),
            (230, "did, latest first", acted),
        ):
            canvas.text(title, (left, top), 13, MUTED, "midleft")
            for line, (name, text) in enumerate(list(fields.items())[:_MOST_FIELDS], 1):
                canvas.text(f"{name}: {text}", (left, top + line * _LINE), 14, INK, "midleft")
        canvas.text(f"return {self._earned[agent]:.3g}", (left, 362), 14, INK, "midleft", True)
