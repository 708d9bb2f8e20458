"""Crossover, mutation and distance by the rules of neat-python's DefaultGenome, compiled.

In Python they take three quarters of a generation. Tests hold them to the library's own results.
A genome's nodes are sorted by key, and its links by (target, source).
"""

from typing import Any, NamedTuple

from agents.networks.population import ACTIVATION, AGGREGATION, BIAS, KEY, RESPONSE, TIME_CONSTANT
from comm_envs.compiled.draws import Streams, below, normal, uniform
from comm_envs.compiled.jit import helper, kernel
from comm_envs.core.arrays import Array

# Columns of a link. Links with equal ends and BORN generation are the same innovation.
SOURCE, TARGET, WEIGHT, ENABLED, BORN = range(5)
# `numbers` has a row for each of these genes, and these columns.
NUMBER_GENES = ("bias", "response", "time_constant", "weight")
NUMBER_SETTINGS = (
    "init_mean", "init_stdev", "mutate_rate", "mutate_power", "replace_rate",
    "min_value", "max_value", "is_uniform",
)  # fmt: skip
_MEAN, _STDEV, _RATE, _POWER, _REPLACE, _LOW, _HIGH, _IS_UNIFORM = range(len(NUMBER_SETTINGS))
_NODE_NUMBERS = (BIAS, RESPONSE, TIME_CONSTANT)
_NODE_WORDS = (ACTIVATION, AGGREGATION)
_WEIGHT_ROW = 3
# A row of `words` is: mutation rate, default code (-1 for random), option count, option codes.
_WORD_RATE, _WORD_DEFAULT, _WORD_COUNT, _WORD_OPTIONS = range(4)


class Rules(NamedTuple):
    inputs: int
    outputs: int
    feed_forward: bool
    single: bool
    surer: bool
    chances: tuple[float, ...]  # add a node, delete one, add a link, delete one
    enabled_at_birth: float
    redraw_disabled: float
    redraw_enabled: float


@helper
def _initial(rule: Array, rng: Streams) -> Any:
    if rule[_IS_UNIFORM]:
        low = max(rule[_LOW], rule[_MEAN] - 2 * rule[_STDEV])
        return low + uniform(rng, 0) * (min(rule[_HIGH], rule[_MEAN] + 2 * rule[_STDEV]) - low)
    return min(max(rule[_MEAN] + rule[_STDEV] * normal(rng, 0), rule[_LOW]), rule[_HIGH])


@helper
def _mutated(value: float, rule: Array, rng: Streams) -> Any:
    draw = uniform(rng, 0)
    if draw < rule[_RATE]:
        return min(max(value + rule[_POWER] * normal(rng, 0), rule[_LOW]), rule[_HIGH])
    return _initial(rule, rng) if draw < rule[_RATE] + rule[_REPLACE] else value


@helper
def _any_word(rule: Array, rng: Streams) -> Any:
    return rule[_WORD_OPTIONS + below(rng, 0, int(rule[_WORD_COUNT]))]


@helper
def _copy_row(source: Array, row: int, target: Array, to: int) -> None:
    for column in range(source.shape[1]):
        target[to, column] = source[row, column]


@helper
def _node_at(nodes: Array, key: float) -> int:
    """The row of a key, or -1."""
    low, high = 0, len(nodes)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if nodes[middle, KEY] < key else (low, middle)
    return low if low < len(nodes) and nodes[low, KEY] == key else -1


@helper
def _seek(links: Array, row: int, source: float, target: float) -> tuple[int, bool]:
    """Where a link is or would go, looking on from `row`, and whether it is there."""
    while row < len(links) and (links[row, TARGET], links[row, SOURCE]) < (target, source):
        row += 1
    return row, row < len(links) and links[row, TARGET] == target and links[row, SOURCE] == source


@helper
def _insert(links: Array, count: int, link: tuple[float, ...]) -> int:
    place = _seek(links[:count], 0, link[SOURCE], link[TARGET])[0]
    for row in range(count, place, -1):
        _copy_row(links, row - 1, links, row)
    for column in range(len(link)):
        links[place, column] = link[column]
    return count + 1


@helper
def _remove(table: Array, count: int, place: int) -> int:
    for row in range(place, count - 1):
        _copy_row(table, row + 1, table, row)
    return count - 1


@helper
def _leads_to(nodes: Array, links: Array, start: float, goal: float, marks: Array) -> Any:
    for row in range(len(nodes)):
        marks[row] = nodes[row, KEY] == start
    growing = True
    while growing:
        growing = False
        for link in range(len(links)):
            source = _node_at(nodes, links[link, SOURCE])
            target = _node_at(nodes, links[link, TARGET])
            if source >= 0 and marks[source] and not marks[target]:
                marks[target] = growing = True
    return goal >= 0 and marks[_node_at(nodes, goal)]


@helper
def _cross(nodes: Array, links: Array, mate_nodes: Array, mate_links: Array, rng: Streams) -> None:
    """Mix a mate's matching genes into a copy of the fitter parent."""
    for row in range(len(nodes)):
        match = _node_at(mate_nodes, nodes[row, KEY])
        for column in range(KEY + 1, nodes.shape[1] if match >= 0 else 0):
            if uniform(rng, 0) < 0.5:
                nodes[row, column] = mate_nodes[match, column]
    match = 0
    for row in range(len(links)):
        match, found = _seek(mate_links, match, links[row, SOURCE], links[row, TARGET])
        if found and links[row, BORN] == mate_links[match, BORN]:
            either_disabled = links[row, ENABLED] * mate_links[match, ENABLED] == 0
            for column in range(WEIGHT, ENABLED + 1):
                if uniform(rng, 0) < 0.5:
                    links[row, column] = mate_links[match, column]
            if either_disabled and uniform(rng, 0) < 0.75:
                links[row, ENABLED] = 0.0


@helper
def _mutate_genes(
    rules: Rules, numbers: Array, words: Array, nodes: Array, links: Array, rng: Streams
) -> None:
    for row in range(len(links)):
        links[row, WEIGHT] = _mutated(links[row, WEIGHT], numbers[_WEIGHT_ROW], rng)
        redraw = rules.redraw_enabled if links[row, ENABLED] else rules.redraw_disabled
        if uniform(rng, 0) < redraw:
            links[row, ENABLED] = uniform(rng, 0) < 0.5
    for row in range(len(nodes)):
        for gene, column in enumerate(_NODE_NUMBERS):
            nodes[row, column] = _mutated(nodes[row, column], numbers[gene], rng)
        for gene, column in enumerate(_NODE_WORDS):
            if uniform(rng, 0) < words[gene, _WORD_RATE]:
                nodes[row, column] = _any_word(words[gene], rng)


@helper
def _new_node(node: Array, key: float, numbers: Array, words: Array, rng: Streams) -> None:
    for gene, column in enumerate(_NODE_NUMBERS):
        node[column] = _initial(numbers[gene], rng)
    for gene, column in enumerate(_NODE_WORDS):
        default = words[gene, _WORD_DEFAULT]
        node[column] = default if default >= 0 else _any_word(words[gene], rng)
    node[KEY], node[BIAS] = key, 0.0


@helper
def _structural_changes(rules: Rules, rng: Streams) -> int:
    """Which of `rules.chances` come up, as bits."""
    changes, total = 0, 0.0
    for chance in rules.chances:
        total += chance
    draw = uniform(rng, 0) * max(1.0, total)
    for change, chance in enumerate(rules.chances):
        happens = 0 <= draw < chance if rules.single else uniform(rng, 0) < chance
        changes |= happens << change
        draw -= chance
    return changes


@kernel
def breed(
    packed_rules: tuple[Any, ...],
    numbers: Array,
    words: Array,
    parents: Array,
    old: tuple[Array, ...],
    new: tuple[Array, ...],
    generation: float,
    next_key: int,
    rng: Streams,
    marks: Array,
) -> int:
    """Fill `new` with a child for each row of `parents`, and return the next unused node key.

    The fitter parent comes first; a second parent of -1 copies an elite. `old` and `new` are
    (first_node, nodes, first_link, links). `new` has room for 1 more node and 3 more links a child.
    """
    rules = Rules(*packed_rules)
    first_node, all_nodes, first_link, all_links = old
    new_first_node, new_nodes, new_first_link, new_links = new
    for child in range(len(parents)):
        parent, mate = parents[child, 0], parents[child, 1]
        nodes, links = new_nodes[new_first_node[child] :], new_links[new_first_link[child] :]
        size = first_node[parent + 1] - first_node[parent]
        count = first_link[parent + 1] - first_link[parent]
        for row in range(size):
            _copy_row(all_nodes, first_node[parent] + row, nodes, row)
        for row in range(count):
            _copy_row(all_links, first_link[parent] + row, links, row)
        if mate >= 0:
            mate_nodes = all_nodes[first_node[mate] : first_node[mate + 1]]
            mate_links = all_links[first_link[mate] : first_link[mate + 1]]
            _cross(nodes[:size], links[:count], mate_nodes, mate_links, rng)
            changes = _structural_changes(rules, rng)
            additions = changes >> 2 & 1
            if changes & 1 and count == 0:
                additions += rules.surer
            elif changes & 1:
                split, key = links[below(rng, 0, count)], float(next_key)
                source, target, weight = split[SOURCE], split[TARGET], split[WEIGHT]
                split[ENABLED] = 0.0
                _new_node(nodes[size], key, numbers, words, rng)
                size, next_key = size + 1, next_key + 1
                for link in ((source, key, 1.0), (key, target, weight)):
                    count = _insert(links, count, (*link, 1.0, generation))
            if changes & 2 and size > rules.outputs:
                place = rules.outputs + below(rng, 0, size - rules.outputs)
                for row in range(count - 1, -1, -1):
                    if nodes[place, KEY] in (links[row, SOURCE], links[row, TARGET]):
                        count = _remove(links, count, row)
                size = _remove(nodes, size, place)
            for _ in range(additions):
                target = nodes[below(rng, 0, size), KEY]
                pick = below(rng, 0, rules.inputs + size - rules.outputs) - rules.inputs
                source = float(pick) if pick < 0 else nodes[rules.outputs + pick, KEY]
                place, found = _seek(links[:count], 0, source, target)
                if found:
                    if rules.surer:
                        links[place, ENABLED] = 1.0
                elif not (
                    rules.feed_forward
                    and _leads_to(nodes[:size], links[:count], target, source, marks)
                ):
                    weight = _initial(numbers[_WEIGHT_ROW], rng)
                    enabled = 1.0 * (uniform(rng, 0) < rules.enabled_at_birth)
                    count = _insert(links, count, (source, target, weight, enabled, generation))
            if changes & 8 and count:
                count = _remove(links, count, below(rng, 0, count))
            _mutate_genes(rules, numbers, words, nodes[:size], links[:count], rng)
        new_first_node[child + 1] = new_first_node[child] + size
        new_first_link[child + 1] = new_first_link[child] + count
    return next_key


@kernel
def distances(
    ours: tuple[Array, ...],
    genome: int,
    theirs: tuple[Array, ...],
    disjoint_cost: float,
    weight_cost: float,
    out: Array,
) -> None:
    """The compatibility distance from one genome of `ours` to each of `theirs`."""
    nodes = ours[1][ours[0][genome] : ours[0][genome + 1]]
    links = ours[3][ours[2][genome] : ours[2][genome + 1]]
    for other in range(len(out)):
        other_nodes = theirs[1][theirs[0][other] : theirs[0][other + 1]]
        other_links = theirs[3][theirs[2][other] : theirs[2][other + 1]]
        cost = disjoint_cost * (len(nodes) + len(other_nodes))
        for row in range(len(nodes)):
            match = _node_at(other_nodes, nodes[row, KEY])
            if match >= 0:
                gap = 0.0
                for column in _NODE_NUMBERS:
                    gap += abs(nodes[row, column] - other_nodes[match, column])
                for column in _NODE_WORDS:
                    gap += nodes[row, column] != other_nodes[match, column]
                cost += weight_cost * gap - 2 * disjoint_cost
        out[other] = cost / max(len(nodes), len(other_nodes))
        cost, match = disjoint_cost * (len(links) + len(other_links)), 0
        for row in range(len(links)):
            match, found = _seek(other_links, match, links[row, SOURCE], links[row, TARGET])
            if found:
                gap = abs(links[row, WEIGHT] - other_links[match, WEIGHT])
                gap += links[row, ENABLED] != other_links[match, ENABLED]
                cost += weight_cost * gap - 2 * disjoint_cost
        out[other] += cost / max(len(links), len(other_links), 1)
