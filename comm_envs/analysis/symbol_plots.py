"""Plots for languages of symbols. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter
from numpy.typing import ArrayLike

from comm_envs.analysis.compositionality import lengths_by_frequency, position_information
from comm_envs.analysis.corpus import NOTHING, Corpus, symbol_messages
from comm_envs.analysis.language import Picture
from comm_envs.analysis.plots import axes_for, held_by
from comm_envs.errors import UsageError

_BLOCK_ROWS, _MOST_CELLS_ACROSS = 25, 48
_MOST_POSITIONS, _MOST_ATTRIBUTES, _LONGEST_TEXT = 30, 8, 12


def _short(value: Any) -> str:
    text = f"{value:.3g}" if isinstance(value, float) else str(value)
    text = text if len(text) <= _LONGEST_TEXT else text[: _LONGEST_TEXT - 1] + "…"
    return text.replace("$", r"\$")  # or matplotlib would read mathematics


def _table_layout(meanings: Sequence[Sequence[Any]], positions: int) -> tuple[list[float], int]:
    """The width of each attribute's column in cells, and how many blocks of rows fit."""
    columns = list(zip(*meanings[: _BLOCK_ROWS * _MOST_CELLS_ACROSS], strict=True))[
        :_MOST_ATTRIBUTES
    ]
    widths = [0.7 + 0.33 * max(len(_short(value)) for value in column) for column in columns]
    fitting = int(_MOST_CELLS_ACROSS // (sum(widths) + min(positions, _MOST_POSITIONS) + 1))
    return widths, max(1, min(fitting, -(-len(meanings) // _BLOCK_ROWS)))


def _spread(meanings: Any, messages: Any, attributes: Any) -> tuple[Any, Any, Any]:
    """The three arguments of a plot, of which the first may be a report or a corpus."""
    if isinstance(corpus := held_by(meanings, "corpus"), Corpus):
        return corpus.written_meanings(), corpus.messages, attributes or corpus.attributes
    return meanings, messages, attributes


def plot_messages(
    meanings: Any,
    messages: Any = None,
    attributes: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the first meanings beside their messages, with a color for each symbol.

    Args:
        meanings: A report of `measure`, or a `Corpus`, or `[rows, attributes]`.
        messages: Beside an array of meanings, a row of symbols for each.
        attributes: The names of the attributes.
        ax: The axes to draw on. The default is a new figure.
    """
    meanings, messages, attributes = _spread(meanings, messages, attributes)
    ax, said = axes_for(ax), symbol_messages(messages)
    rows = np.asarray(meanings, object).reshape(len(said), -1).tolist()
    symbols = said.symbols[:, :_MOST_POSITIONS]
    widths, blocks = _table_layout(rows, symbols.shape[1])
    pitch, colors = sum(widths) + symbols.shape[1] + 1, colormaps["tab20"]
    centers = np.cumsum(widths) - np.divide(widths, 2)
    style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 8}
    for block in range(blocks):
        left, own = block * pitch, slice(block * _BLOCK_ROWS, (block + 1) * _BLOCK_ROWS)
        for x, name in zip(centers, attributes or (), strict=False):
            ax.text(left + x, -0.2, _short(name), ha="center", rotation=90, fontsize=8)
        shown, start = symbols[own], left + sum(widths)
        image = colors((shown * 2 + shown // 10) % 20, alpha=0.55 * (shown != NOTHING))
        ax.imshow(
            image,
            extent=(start, start + shown.shape[1], len(shown), 0),
            aspect="auto",
            interpolation="nearest",
        )
        for y, (meaning, message) in enumerate(zip(rows[own], shown.tolist(), strict=True)):
            for x, value in zip(centers, meaning, strict=False):
                ax.text(left + x, y + 0.5, _short(value), color="0.3", **style)
            for x, symbol in enumerate(message):
                if symbol != NOTHING:
                    ax.text(start + x + 0.5, y + 0.5, _short(said.names[symbol]), **style)
    ax.set(xlim=(0, blocks * pitch - 1), ylim=(min(len(rows), _BLOCK_ROWS), 0))
    ax.set_axis_off()
    return ax


def _heat_map(ax: Axes, values: Any, label: str, low: float | None, high: float | None) -> None:
    image = ax.imshow(values, cmap="Blues", vmin=low, vmax=high, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label=label)
    if values.size <= 150:
        is_dark = np.asarray(image.norm(values)) > 0.6
        for (row, column), value in np.ndenumerate(values):
            color = "white" if is_dark[row, column] else "black"
            ax.text(column, row, f"{value:.2f}", ha="center", va="center", color=color, fontsize=8)


def plot_positions(
    meanings: Any,
    messages: Any = None,
    attributes: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the share of each attribute's entropy that each position tells.

    Args:
        meanings: A report of `measure`, or a `Corpus`, or `[rows, attributes]`.
        messages: Beside an array of meanings, a row of symbols for each.
        attributes: The names of the attributes.
        ax: The axes to draw on. The default is a new figure.
    """
    meanings, messages, attributes = _spread(meanings, messages, attributes)
    ax, shares = axes_for(ax, xlabel="position"), position_information(meanings, messages)
    _heat_map(ax, shares, "share of the attribute told", 0, 1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter(lambda x, _: f"{x + 1:g}")
    if len(shares) <= 30:
        ax.set_yticks(range(len(shares)), map(_short, attributes or range(len(shares))))
    return ax


def plot_shares(
    shares: ArrayLike, rows: Sequence[str], columns: Sequence[str], ax: Axes | None = None
) -> Axes:
    """A heat map of [rows, columns] shares, with their names."""
    ax = axes_for(ax)
    _heat_map(ax, np.asarray(shares), "share of episodes", 0, 1)
    ax.set_yticks(range(len(rows)), rows, fontsize=8, parse_math=False)
    ax.set_xticks(
        range(len(columns)), columns, fontsize=8, parse_math=False, rotation=45, ha="right"
    )
    return ax


def plot_lengths(
    messages: Any, frequencies: ArrayLike | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each distinct message's length against its share of all use.

    Args:
        messages: A report of `measure`, or a `Corpus`, or rows of symbols.
        frequencies: `[rows]`: how often each row occurs, if not once.
        ax: The axes to draw on. The default is a new figure.
    """
    if isinstance(corpus := held_by(messages, "corpus"), Corpus):
        messages, frequencies = corpus.messages, corpus.frequencies
    ax = axes_for(ax, xlabel="frequency of the message", ylabel="length", xscale="log")
    lengths, shares = lengths_by_frequency(messages, frequencies)
    points = np.unique(np.column_stack([shares, lengths])[shares > 0], axis=0)
    ax.scatter(points[:, 0], points[:, 1], s=18, alpha=0.6, label="a message")
    ax.axhline(float(lengths @ shares), color="0.4", ls="--", lw=1, label="mean in use")
    ax.set_xlim(min(points[:, 0].min() / 1.5, 0.08), 1.2)  # two labelled ticks at least
    ax.xaxis.set_minor_formatter(NullFormatter())
    ax.set_ylim(-0.3, lengths.max() + 1)
    ax.yaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    return ax


def plot_cross_play(
    scores: Any, names: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the scores of cross-play as a heat map.

    Args:
        scores: The result of `agents.analyze`, or `[speakers, listeners]`.
        names: The teams' names.
        ax: The axes to draw on. The default is a new figure.
    """
    if isinstance(scores, Mapping):
        rows = {name: own["cross_play"] for name, own in scores.items() if "cross_play" in own}
        if not rows:
            raise UsageError("this analysis has no cross-play, which takes two teams of one game")
        scores, names = [list(row.values()) for row in rows.values()], names or list(rows)
    ax, values = axes_for(ax, xlabel="listener from", ylabel="speaker from"), np.asarray(scores)
    _heat_map(ax, values, "score", min(0, values.min()), None)
    labels = [name[-28:].replace("$", r"\$") for name in names or map(str, range(len(values)))]
    ax.set_xticks(range(len(values)), labels, rotation=30, ha="right")
    ax.set_yticks(range(len(values)), labels)
    return ax


def corpus_pictures(corpus: Corpus) -> list[Picture]:
    """The table of messages, and those of the other plots that have something to show."""
    messages, attributes = corpus.messages, corpus.attributes
    first = slice(_BLOCK_ROWS * _MOST_CELLS_ACROSS // 2)
    written, listed = corpus.written_meanings(first), messages.rows(first)
    widths, blocks = _table_layout(written, listed.symbols.shape[1])
    across = blocks * (sum(widths) + min(listed.symbols.shape[1], _MOST_POSITIONS) + 1)
    shown = min(len(messages), blocks * _BLOCK_ROWS)
    pictures = [
        Picture(
            "messages",
            f"The messages of {shown:,} of {len(messages):,} rows, with a color for each symbol.",
            lambda ax: plot_messages(written, listed, attributes, ax),
            (0.3 + 0.24 * across, 1.1 + 0.19 * min(shown, _BLOCK_ROWS)),
        )
    ]
    if attributes and corpus.meanings.dtype.kind != "f":
        caption = "What each position of a message tells of each attribute, by plain counts."
        pictures.append(
            Picture(
                "positions",
                caption,
                lambda ax: plot_positions(corpus.meanings, messages, attributes, ax),
                (6.4, 3.2),
            )
        )
    if np.ptp(messages.lengths):
        caption = "The length of each message against its frequency, without any stop symbol."
        pictures.append(
            Picture("lengths", caption, lambda ax: plot_lengths(messages, corpus.frequencies, ax))
        )
    return pictures
