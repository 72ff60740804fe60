"""Lets a kernel ask for memory some rows before it needs it. A large trace is read at the speed of its
cache misses, and this way they overlap."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba.core import types
from numba.core.extending import intrinsic
from numpy.typing import NDArray

AHEAD = 12
"""In rows."""


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word])
        address = builder.bitcast(builder.gep(data, [arguments[1]]), byte_pointer)
        for_reading, keep_long, of_data = word(0), word(3), word(1)
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], kind)
        builder.call(function, [address, for_reading, keep_long, of_data])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


prefetch: Callable[[NDArray[Any], int], None] = cast(Any, intrinsic)(_prefetch)
"""The index counts the items of a contiguous array. It may lie outside it."""
