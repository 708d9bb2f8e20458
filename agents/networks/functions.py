"""Compiled activations and aggregations. The common ones work on lanes, the rest on numbers."""

import math
from typing import Any

from agents.networks.network import ACTIVATIONS, AGGREGATIONS
from comm_envs.compiled.jit import helper
from comm_envs.compiled.lanes import Lanes, exp, maximum, minimum
from comm_envs.core.arrays import Array

(
    IDENTITY, TANH, SIGMOID, GAUSS, HAT, RELU, LELU, ELU, SELU, SOFTPLUS,
    SIN, CLAMPED, INV, LOG, EXP, ABS, SQUARE, CUBE,
) = range(len(ACTIVATIONS))  # fmt: skip
SUM, MEAN, PRODUCT, MAX, MIN, MAXABS, MEDIAN = range(len(AGGREGATIONS))


@helper
def sigmoid(z: Lanes) -> Lanes:
    return 1.0 / (1.0 + exp(minimum(maximum(z * -5.0, -60.0), 60.0)))


@helper
def rare_activation(kind: int, z: float) -> float:
    steep = max(-60.0, min(60.0, 5.0 * z))
    if kind == GAUSS:
        return math.exp(-5.0 * min(3.4, abs(z)) ** 2)
    if kind == HAT:
        return max(0.0, 1.0 - abs(z))
    if kind == RELU:
        return max(z, 0.0)
    if kind == LELU:
        return max(z, 0.005 * z)
    if kind == ELU:
        return z if z > 0.0 else math.expm1(z)
    if kind == SELU:
        return 1.0507009873554805 * (z if z > 0.0 else 1.6732632423543772 * math.expm1(z))
    if kind == SOFTPLUS:
        return 0.2 * math.log1p(math.exp(steep))
    if kind == SIN:
        return math.sin(steep)
    if kind == CLAMPED:
        return max(-1.0, min(1.0, z))
    if kind == INV:
        return 1.0 / z if z else 0.0
    if kind == LOG:
        return math.log(max(1e-7, z))
    if kind == EXP:
        return math.exp(max(-60.0, min(60.0, z)))
    if kind == ABS:
        return abs(z)
    return z * z if kind == SQUARE else z * z * z


@helper
def rare_aggregation(kind: int, values: Array, cell: int, sources: Array, weights: Array) -> Any:
    count = len(sources)
    result = 1.0 if kind == PRODUCT else 0.0
    for edge in range(count):
        term = values[sources[edge], cell] * weights[edge]
        if kind == MEAN:
            result += term / count
        elif kind == PRODUCT:
            result *= term
        elif kind == MEDIAN:  # by rank, since kernels have no memory to sort in
            rank = 0
            for other in range(count):
                rival = values[sources[other], cell] * weights[other]
                rank += rival < term or (rival == term and other < edge)
            result += 0.5 * term * ((rank == count // 2) + (rank == (count - 1) // 2))
        elif kind == MAXABS:
            result = term if abs(term) > abs(result) else result
        elif edge == 0 or (term > result) == (kind == MAX):
            result = term
    return result
