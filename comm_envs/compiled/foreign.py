"""Calling C from compiled code."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils


@extending.intrinsic
def call(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the function at an address with a tuple of doubles and addresses. It returns nothing.

    Unlike a cffi function, an address is a plain argument, so the kernel can be cached.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = cgutils.unpack_tuple(builder, values[1])
        function = ir.FunctionType(ir.VoidType(), [each.type for each in given])
        builder.call(builder.inttoptr(values[0], function.as_pointer()), given)
        return context.get_dummy_value()

    return types.none(address, arguments), lower
