"""All that general code knows of a game's agents: their fields, channels and sides."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from comm_envs.core.fields import Field, acted_fields, observed_fields
from comm_envs.core.roles import Role
from comm_envs.errors import UsageError, unknown


class Channel(NamedTuple):
    """One direction: a speaker's field reaches a listener's, a step later."""

    speech: Field
    heard: Field


class Contract:
    def __init__(self, roles: Mapping[str, Role]) -> None:
        if not roles or not all(isinstance(role, Role) for role in roles.values()):
            raise UsageError("roles() must give a dict with a Role for each name")
        self.roles = dict(roles)
        self.seats = {
            f"{name}_{i}": (name, i) for name, role in roles.items() for i in range(role.count)
        }
        """Each agent's name, with its role and its index in that role."""
        self.observed = {name: observed_fields(name, role) for name, role in roles.items()}
        self.acted = {name: acted_fields(name, role) for name, role in roles.items()}
        self.sides: dict[str, list[str]] = {}
        """The roles of each side. Scores are those of the first."""
        for name, role in roles.items():
            self.sides.setdefault(role.side, []).append(name)
        self.first_side = next(iter(self.sides))
        self.paid_apart = [
            name for name, role in roles.items() if role.own_reward or role.side != self.first_side
        ]
        """The roles that the game pays through `agent_rewards`."""
        self.heard = _marked(self.observed, {name: role.hears for name, role in roles.items()})
        self.speech = _marked(self.acted, {name: role.speaks for name, role in roles.items()})
        self.channels = self._named([*self._implied_channels(), *self._declared_channels()])
        """By names such as "sender to receiver"."""
        for speech, heard in self.channels.values():
            self.speech += [speech] * (speech not in self.speech)
            self.heard += [heard] * (heard not in self.heard)

    def observed_field(self, path: str) -> Field:
        """The field that a path such as "receiver.heard" names."""
        return _find("observed field", self.observed, path)

    def acted_field(self, path: str) -> Field:
        """The field that a path such as "sender.speech" names."""
        return _find("action field", self.acted, path)

    def _declared_channels(self) -> Iterator[Channel]:
        for name, role in self.roles.items():
            for declared, field in zip(role.observes, self.observed[name], strict=False):
                if declared.hears:
                    yield Channel(self.acted_field(declared.hears), field)

    def _implied_channels(self) -> Iterator[Channel]:
        """In the short form, a role hears every other that speaks, and its own other agents."""
        for heard in self.heard:
            others = [speech for speech in self.speech if speech.role != heard.role]
            hears_own = self.roles[heard.role].count > 1 or not others
            yield from (Channel(speech, heard) for speech in (self.speech if hears_own else others))

    @staticmethod
    def _named(channels: list[Channel]) -> dict[str, Channel]:
        names = [f"{speech.role} to {heard.role}" for speech, heard in channels]
        return {
            name if names.count(name) == 1 else f"{each.speech.path} to {each.heard.path}": each
            for name, each in zip(names, channels, strict=True)
        }


def _marked(fields: Mapping[str, tuple[Field, ...]], features: Mapping[str, object]) -> list[Field]:
    return [
        field
        for role, own in fields.items()
        for field in own
        if field.features.start in features[role]  # type: ignore[operator]
    ]


def _find(kind: str, fields: Mapping[str, tuple[Field, ...]], path: str) -> Field:
    role, _, name = path.rpartition(".")
    for field in fields.get(role, ()):
        if field.name == name:
            return field
    raise unknown(kind, path, (field.path for own in fields.values() for field in own))
