"""Vector instructions on blocks of 32 float32 values, callable from numba code only.

Numba does not reliably vectorise loops this short, so they are spelled out in LLVM's portable
vector types. Arrays must be C-contiguous, `start` counts elements of the flattened array, and
nothing checks bounds. NaN marks an empty lane: it is never near, least or greatest.

Numba's cache watches only the file of the cached function. After editing a module that other
modules' kernels call, delete this package's `__pycache__`.
"""

from collections.abc import Callable
from typing import Any

from numba import njit, types
from numba.core import cgutils
from numba.core.cgutils import ir
from numba.extending import intrinsic

LANES = 32

_FLOAT = ir.FloatType()
_BLOCK = ir.VectorType(_FLOAT, LANES)
_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)

# Inlined, so that LLVM can drop the counting of references, which would cost more than the work.
kernel = njit(cache=True, error_model="numpy", forceinline=True)


class _Emitter:
    """The code generator's view of one intrinsic call."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def address(self, array: Any, start: Any) -> Any:
        return self.builder.bitcast(self.builder.gep(array.data, [start]), _BLOCK.as_pointer())

    def load(self, array: Any, start: Any) -> Any:
        return self.builder.load(self.address(array, start), align=4, typ=_BLOCK)

    def broadcast(self, value: Any) -> Any:
        first = self.builder.insert_element(_BLOCK(None), value, _INT32(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_INT32, LANES)(None))

    def call(self, name: str, result: Any, *values: Any) -> Any:
        kind = ir.FunctionType(result, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, values)


def _generator(emit: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        code = _Emitter(context, builder, signature, arguments)
        return emit(code, *code.arguments)

    return generate


def _sum_squared_gaps(
    code: _Emitter, query: Any, nearest: Callable[[Any, Any], Any], out: Any, start: Any
) -> None:
    builder = code.builder
    total = cgutils.alloca_once_value(builder, _BLOCK(None))
    with cgutils.for_range(builder, query.nitems) as loop:
        value = code.broadcast(builder.load(builder.gep(query.data, [loop.index])))
        gap = builder.fsub(value, nearest(loop.index, value))
        grown = code.call(f"llvm.fmuladd.v{LANES}f32", _BLOCK, gap, gap, builder.load(total))
        builder.store(grown, total)
    builder.store(builder.load(total), code.address(out, start), align=4)


def _load_column(code: _Emitter, blocks: Any, block: Any, query: Any, column: Any) -> Any:
    row = code.builder.add(code.builder.mul(block, query.nitems), column)
    return code.load(blocks, code.builder.mul(row, _INT64(LANES)))


@intrinsic
def point_distances(_: Any, points: Any, block: Any, query: Any, out: Any, start: Any) -> Any:
    """Write the squared distances from `query` to the points in `points[block]` (d, LANES)."""

    def emit(code: _Emitter, points: Any, block: Any, query: Any, out: Any, start: Any) -> None:
        def nearest(column: Any, _: Any) -> Any:
            return _load_column(code, points, block, query, column)

        _sum_squared_gaps(code, query, nearest, out, start)

    return types.void(points, types.int64, query, out, types.int64), _generator(emit)


@intrinsic
def box_distances(_: Any, low: Any, high: Any, block: Any, query: Any, out: Any, start: Any) -> Any:
    """Write the squared distances from `query` to the boxes from `low[block]` to `high[block]`."""

    def emit(
        code: _Emitter, low: Any, high: Any, block: Any, query: Any, out: Any, start: Any
    ) -> None:
        def nearest(column: Any, value: Any) -> Any:
            for side, inside in ((low, ">"), (high, "<")):
                edge = _load_column(code, side, block, query, column)
                is_inside = code.builder.fcmp_ordered(inside, value, edge)
                value = code.builder.select(is_inside, value, edge)
            return value

        _sum_squared_gaps(code, query, nearest, out, start)

    return types.void(low, high, types.int64, query, out, types.int64), _generator(emit)


@intrinsic
def lanes_within(_: Any, values: Any, start: Any, limit: Any) -> Any:
    """A bit mask of the lanes that hold at most `limit`."""

    def emit(code: _Emitter, values: Any, start: Any, limit: Any) -> Any:
        within = code.builder.fcmp_ordered("<=", code.load(values, start), code.broadcast(limit))
        return code.builder.zext(code.builder.bitcast(within, ir.IntType(LANES)), _INT64)

    return types.int64(values, types.int64, types.float32), _generator(emit)


def _reduction(name: str) -> Callable[..., Any]:
    def emit(code: _Emitter, values: Any, start: Any) -> Any:
        block = code.load(values, start)
        return code.call(f"llvm.vector.reduce.{name}.v{LANES}f32", _FLOAT, block)

    return _generator(emit)


@intrinsic
def lane_min(_: Any, values: Any, start: Any) -> Any:
    """The least value of a block, or NaN if it is empty."""
    return types.float32(values, types.int64), _reduction("fmin")


@intrinsic
def lane_max(_: Any, values: Any, start: Any) -> Any:
    """The greatest value of a block, or NaN if it is empty."""
    return types.float32(values, types.int64), _reduction("fmax")


@intrinsic
def first_lane(_: Any, mask: Any) -> Any:
    """The lowest lane set in a mask."""
    return types.int64(types.int64), _generator(
        lambda code, mask: code.builder.cttz(mask, cgutils.false_bit)
    )


@intrinsic
def count_lanes(_: Any, mask: Any) -> Any:
    """How many lanes a mask has set."""
    return types.int64(types.int64), _generator(lambda code, mask: code.builder.ctpop(mask))
