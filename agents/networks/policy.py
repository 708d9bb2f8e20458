"""The batched policy that runs whole populations of networks."""

import numpy as np

from agents.networks import ctrnn
from agents.networks.population import Candidates, Population
from agents.networks.wiring import Wiring
from comm_envs.compiled.lanes import TILE_BYTES, WIDTH, aligned_zeros, world_rows
from comm_envs.compiled.threads import split
from comm_envs.core.arrays import Array, ByRole, Mask
from comm_envs.errors import UsageError, unknown

MAX_STATE_BYTES = 2 * 10**9
_EDGE_TILES_PER_THREAD = 30_000  # about 0.1 ms of work


def _tiles(members: Array, agents: int, tile_pieces: int) -> tuple[Array, Array, Array]:
    """Group cells by network: each tile's member, pieces and worlds, as `ctrnn.advance` takes."""
    order = members.argsort(kind="stable")
    present, starts, counts = np.unique(members[order], return_index=True, return_counts=True)
    blocks = -(-counts // WIDTH)
    tiles = -(-blocks * agents // tile_pieces)
    group = np.arange(len(present)).repeat(tiles * tile_pieces)
    place = np.arange(len(group)) - ((tiles.cumsum() - tiles) * tile_pieces)[group]
    offset = place // agents * WIDTH
    cells = (counts[group] - offset).clip(0, WIDTH)
    worlds = order[((starts[group] + offset)[:, None] + np.arange(WIDTH)).clip(max=len(order) - 1)]
    is_run = (cells == WIDTH) & (worlds[:, -1] - worlds[:, 0] == WIDTH - 1)
    pieces = np.stack([place % agents, cells, np.where(is_run, worlds[:, 0], -1)], axis=1)
    return (
        present.repeat(tiles),
        pieces.reshape(-1, tile_pieces, 3),
        worlds.reshape(-1, tile_pieces * WIDTH).astype(np.int32),
    )


class _RoleRunner:
    """The networks and memory of one role."""

    def __init__(self, name: str, wiring: Wiring) -> None:
        self._name, self._wiring = name, wiring
        self._width = TILE_BYTES // np.dtype(wiring.style.dtype).itemsize
        self._entries = wiring.entries()
        self._members = np.empty(0, np.int64)
        self._state = np.empty((0, 0, 0))
        self._cells: Array | None = None
        """The tile and the cell of each agent in each world, once outputs have been asked for."""

    def field(self, population: Population, members: Array, repeats: int) -> None:
        wiring = self._wiring
        wiring.check(self._name, population.inputs, population.outputs.shape[1])
        if members.dtype.kind not in "iu" or members.min() < 0 or members.max() >= len(population):
            raise UsageError(f"a team names a {self._name} that is not in the population")
        members = members.repeat(repeats)
        if not np.array_equal(members, self._members):
            self._members, self._cells = members, None
            self._tiles = _tiles(members, wiring.agents, self._width // WIDTH)
            self._actions = world_rows((wiring.agents, wiring.actions), len(members))
        tiles = len(self._tiles[0])
        if len(self._state) != tiles or self._state.shape[1] <= population.largest:
            if tiles * population.largest * TILE_BYTES > MAX_STATE_BYTES:
                raise UsageError("these networks need over 2 GB of state; use fewer worlds")
            self._state = aligned_zeros(
                (tiles, population.largest + 1, self._width), wiring.style.dtype
            )
            self._values = self._scratch()
        self._population = population
        edges = 20 + len(population.weights) // len(population)
        self._least_tiles = 1 + _EDGE_TILES_PER_THREAD // edges
        self._arguments = (
            tuple(
                ctrnn.Mode(
                    dt=population.dt,
                    in_order=population.update == "in_order",
                    rests_first=wiring.style.rests_first,
                )
            ),
            *self._tiles,
            population.first_neuron,
            population.neurons,
            population.first_edge,
            population.sources,
            population.weights.astype(wiring.style.dtype, copy=False),
            population.outputs,
            *self._entries,
            self._state,
        )

    def _scratch(self) -> Array:
        rows = self._wiring.inputs + self._state.shape[1]
        return aligned_zeros((rows, self._width), self._wiring.style.dtype)

    def forget(self, mask: Mask | None) -> None:
        if mask is None:
            self._state.fill(0)
        else:
            tile, cell = mask[self._tiles[2]].nonzero()
            self._state[tile, :, cell] = 0

    def act(self, observations: Array) -> Array:
        worlds = len(self._members)
        shape = (worlds, self._wiring.agents, self._wiring.inputs)
        if observations.shape != shape:
            raise UsageError(
                f"{self._name} observations have shape {observations.shape}, but must be {shape}"
            )
        rows = observations.transpose(1, 2, 0)
        if rows.dtype != np.float32 or rows.strides[2] != 4:
            rows = np.ascontiguousarray(rows, np.float32)
        rows.flags.writeable = False  # numba would compile the kernel again for each kind
        split(self._advance, len(self._state), self._least_tiles, rows)
        return self._actions[:, :, :worlds].transpose(2, 0, 1)

    def _advance(self, start: int, stop: int, observations: Array) -> None:
        values = self._scratch() if start else self._values
        ctrnn.advance(start, stop, values, *self._arguments, observations, self._actions)

    def outputs(self) -> Array:
        if self._cells is None:
            _, pieces, worlds = self._tiles
            used = (np.arange(WIDTH) < pieces[..., ctrnn.CELLS, None]).reshape(worlds.shape)
            agents = pieces[..., ctrnn.AGENT].repeat(WIDTH, 1)
            self._cells = np.empty((2, len(self._members), self._wiring.agents, 1), np.intp)
            self._cells[:, worlds[used], agents[used], 0] = used.nonzero()
        tiles, cells = self._cells
        slots = self._population.outputs[self._members][:, None]
        places = (tiles * self._state.shape[1] + slots) * self._width + cells
        return self._state.ravel().take(places).astype(np.float64, copy=False)


class NetworkPolicy:
    """Runs teams of networks. The worlds are shared out evenly: team 0 has the first few, etc."""

    def __init__(self, wirings: dict[str, Wiring], candidates: Candidates) -> None:
        self._runners = {name: _RoleRunner(name, wiring) for name, wiring in wirings.items()}
        self.load(candidates)

    def load(self, candidates: Candidates) -> None:
        """Swap in other teams, keeping the buffers. A full reset must follow."""
        if candidates.populations.keys() != self._runners.keys():
            raise UsageError(f"this game needs networks for: {', '.join(self._runners)}")
        self._candidates = candidates
        self._worlds = 0

    def reset(self, mask: Mask) -> None:
        mask = np.asarray(mask, np.bool_)
        is_new = len(mask) != self._worlds
        if is_new:
            populations, members, _ = self._candidates
            repeats, extra = divmod(len(mask), self._candidates.size)
            if extra or not repeats:
                raise UsageError(f"{self._candidates.size} teams cannot share {len(mask)} worlds")
            for name, runner in self._runners.items():
                runner.field(populations[name], members[name], repeats)
            self._worlds = len(mask)
        for runner in self._runners.values():
            runner.forget(None if is_new or mask.all() else mask)

    def act(self, observations: ByRole) -> ByRole:
        if not self._worlds:
            raise UsageError("call reset(mask) before a policy acts")
        actions = {}
        for name, seen in observations.items():
            if name not in self._runners:
                raise unknown("role", name, self._runners)
            actions[name] = self._runners[name].act(seen)
        return actions

    def outputs(self, role: str) -> Array:
        """The output neurons before they become actions, as [worlds, agents, outputs]."""
        return self._runners[role].outputs()
