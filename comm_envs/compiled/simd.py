"""How numba compiles the functions of `lanes`, and the operators on their values."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

from comm_envs.compiled.lanes import TILE_BYTES, WIDTH

intrinsic: Any = extending.intrinsic  # callers leave out its first argument, which confuses mypy
_CONTRACT = ("contract",)  # allows fused multiply-add, but no reordering


class _LanesType(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _lanes_among(kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, _LanesType)), None)


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: _LanesType) -> Any:
    """A number, or lanes of another precision, as `wanted`."""
    vector = context.get_value_type(wanted)
    if not isinstance(kind, _LanesType):
        scalar = context.cast(builder, value, kind, wanted.dtype)
        first = builder.insert_element(vector(ir.Undefined), scalar, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), wanted.width)(0))
    if kind == wanted:
        return value
    widen = kind.dtype.bitwidth < wanted.dtype.bitwidth
    return (builder.fpext if widen else builder.fptrunc)(value, vector)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wanted = _lanes_among(signature.args)
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_convert(context, builder, *pair, wanted) for pair in pairs))

    return lower


def _operator(function: Any, emit: Callable[..., Any], arity: int = 2, test: bool = False) -> None:
    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, args: Any, keywords: Any) -> Any:
            kind = _lanes_among(args)
            return kind and (_LanesType(types.boolean, kind.width) if test else kind)(*args)

    mixed = [(_LanesType, types.Number), (types.Number, _LanesType)] if arity == 2 else []
    for kinds in [(_LanesType,) * arity, *mixed]:
        lower_builtin(function, *kinds)(_lowering(emit))


def _binary(instruction: str, **flags: Any) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, **flags)


def _compare(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(sign, a, b)


def _pick(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, value: Any) -> Any:
        vector = value.type
        full_name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
        signature = ir.FunctionType(vector, [vector])
        function = cgutils.get_or_insert_function(builder.module, signature, full_name)
        return builder.call(function, [value])

    return emit


def _emit_exp(builder: Any, x: Any) -> Any:
    """exp(x) = 2**n * exp(rest), good to the last bits for |x| <= 80."""
    vector = x.type
    bits, mantissa, degree = (64, 52, 13) if vector.element == ir.DoubleType() else (32, 23, 6)
    integers = ir.VectorType(ir.IntType(bits), vector.count)

    def multiply_add(a: Any, b: Any, c: Any) -> Any:
        return builder.fadd(builder.fmul(a, b, flags=_CONTRACT), c, flags=_CONTRACT)

    # Adding this rounds to a whole number and leaves the exponent of 2**n in the low bits.
    shifter = vector(1.5 * 2**mantissa + 2 ** (bits - mantissa - 2) - 1)
    shifted = multiply_add(x, vector(1 / math.log(2)), shifter)
    n = builder.fsub(shifted, shifter)
    rest = multiply_add(n, vector(-0.693145751953125), x)  # log(2) in two parts
    rest = multiply_add(n, vector(-1.4286068203094173e-06), rest)
    series = vector(1 / math.factorial(degree))
    for power in reversed(range(degree)):
        series = multiply_add(series, rest, vector(1 / math.factorial(power)))
    scale = builder.shl(builder.bitcast(shifted, integers), integers(mantissa))
    return builder.fmul(series, builder.bitcast(scale, vector))


def _emit_least_positive(builder: Any, a: Any, b: Any) -> Any:
    """As unsigned bits, negative numbers and NaN lie above every positive float32."""
    bits = [builder.bitcast(x, ir.VectorType(ir.IntType(32), x.type.count)) for x in (a, b)]
    return builder.bitcast(builder.select(builder.icmp_unsigned("<", *bits), *bits), a.type)


for _name in ("add", "sub", "mul", "truediv"):
    _emit = _binary("f" + _name.removeprefix("true"), flags=_CONTRACT)
    _operator(getattr(operator, _name), _emit)
    _operator(getattr(operator, "i" + _name), _emit)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _operator(getattr(operator, _name), _compare(_sign), test=True)
_operator(operator.and_, _binary("and_"))
_operator(operator.or_, _binary("or_"))
_operator(operator.invert, lambda builder, a: builder.not_(a), arity=1)
_operator(operator.neg, lambda builder, a: builder.fneg(a), arity=1)
_operator(abs, _llvm("fabs"), arity=1)


def _unary_function(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, x: (x(x), _lowering(emit)))


def _binary_function(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda typing, a, b: (_lanes_among((a, b))(a, b), _lowering(emit)))


sqrt = _unary_function(_llvm("sqrt"))
rint = _unary_function(_llvm("rint"))
exp = _unary_function(_emit_exp)
minimum = _binary_function(_pick("<"))  # both give their second argument if the first is NaN
maximum = _binary_function(_pick(">"))
least_positive = _binary_function(_emit_least_positive)
full_like = _binary_function(lambda builder, like, value: value)


@intrinsic
def where(typing: Any, mask: Any, yes: Any, no: Any) -> Any:
    wanted = _lanes_among((yes, no)) or _LanesType(types.float32, mask.width)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], signature.args[1:], strict=True)
        return builder.select(values[0], *(_convert(context, builder, *p, wanted) for p in pairs))

    return wanted(mask, yes, no), lower


@intrinsic
def any_lane(typing: Any, mask: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = ir.IntType(mask.width)
        return builder.icmp_unsigned("!=", builder.bitcast(values[0], bits), bits(0))

    return types.boolean(mask), lower


def _address(context: Any, builder: Any, signature: Any, values: Any, width: int) -> Any:
    kind, index_kind = signature.args[:2]
    if hasattr(index_kind, "types"):
        parts = list(zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True))
    else:
        parts = [(values[1], index_kind)]
    index = [context.cast(builder, *part, types.intp) for part in parts]
    array = context.make_array(kind)(context, builder, values[0])
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    vector = ir.VectorType(context.get_data_type(kind.dtype), width)
    return builder.bitcast(pointer, vector.as_pointer()), vector


def _load(array: Any, index: Any, width: int) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, vector = _address(context, builder, signature, values, width)
        value = builder.load(pointer, align=1)
        is_mask = array.dtype == types.boolean
        return builder.icmp_unsigned("!=", value, vector(0)) if is_mask else value

    return _LanesType(array.dtype, width)(array, index), lower


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The `WIDTH` values that follow `index` in memory."""
    return _load(array, index, WIDTH)


@intrinsic
def load_tile(typing: Any, array: Any, index: Any) -> Any:
    return _load(array, index, TILE_BYTES * 8 // array.dtype.bitwidth)


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer, vector = _address(context, builder, signature, values, value.width)
        if array.dtype == types.boolean:
            data = builder.zext(values[2], vector)
        else:
            data = _convert(
                context, builder, values[2], value, _LanesType(array.dtype, value.width)
            )
            # Keeps LLVM from making masked stores, which are very slow on AMD processors.
            data = _llvm("arithmetic.fence")(builder, data)
        builder.store(data, pointer, align=1)
        return context.get_dummy_value()

    return types.none(array, index, value), lower


@intrinsic(prefer_literal=True)
def local_lanes(typing: Any, count: Any) -> Any:
    """Uninitialized room on the stack for a constant number of float32 lanes."""
    kind = _LanesType(types.float32, WIDTH)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(kind), count.literal_value)

    return types.CPointer(kind)(count), lower
