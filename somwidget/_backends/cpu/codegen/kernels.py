"""Turning what the vector generator writes into kernels, and into functions for them to call."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .jit import Kernel, compile_kernel
from .vectors import I64, Code, Memory, Value


def generated(arguments: str) -> Callable[[Callable[..., Value | None]], Callable[..., Kernel]]:
    """Turn ``write(code, *variant, *values)`` into a function from a variant to its kernel.

    The variant is plain Python, fixed at compile time. The kernel takes values of the types in
    `arguments` (see `compile_kernel`; ``{0}`` is the first variant), and returns an integer if
    `write` does.
    """

    def decorate(write: Callable[..., Value | None]) -> Callable[..., Kernel]:
        @cache
        def kernel(*variant: object) -> Kernel:
            def emit(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
                code, unpacked = Code(builder), cgutils.unpack_tuple(builder, packed[0])
                values = map(partial(_wrap, code, context), signature.args[0], unpacked)
                result = write(code, *variant, *values)
                return I64(0) if result is None else result.llvm

            body = intrinsic(lambda _context, values: (types.int64(values), emit))
            # As a global rather than a closure, `body` stays out of numba's cache key.
            scope = {"__name__": __name__, "_body": body}
            entry = FunctionType(_entry.__code__, scope, write.__name__)
            # These kernels allocate nothing, and calls are quicker without reference counts.
            return compile_kernel(entry, arguments.format(*variant), *variant, _nrt=False)

        return kernel

    return decorate


_body: Any = None


def _entry(*values: Any) -> Any:
    return _body(values)


def _wrap(code: Code, context: Any, kind: Any, value: Any) -> Value | Memory:
    if not isinstance(kind, types.Array):
        return Value(code, value)
    array = context.make_array(kind)(context, code.builder, value)
    shape = [Value(code, length) for length in cgutils.unpack_tuple(code.builder, array.shape)]
    return Memory(code, array.data, shape)


def outline(
    code: Code,
    write: Callable[..., Value | None],
    values: Sequence[Value | Memory],
    scratch: Memory,
) -> Value:
    """Make ``write(code, integer, values)`` a function, and return its address for `Code.call`.

    The values are copied to `scratch`, whose address is the function's first argument.
    """
    parts: list[Any] = []
    for value in values:
        if isinstance(value, Memory):
            parts += [value.pointer, *(length.llvm for length in value.shape)]
        else:
            parts.append(value.llvm)
    packed, module = cgutils.make_anonymous_struct(code.builder, parts), code.builder.module
    code.builder.store(packed, code.builder.bitcast(scratch.pointer, packed.type.as_pointer()))
    function = ir.Function(module, ir.FunctionType(I64, [I64, I64]), module.get_unique_name("job"))
    function.linkage = "internal"
    function.attributes.add("noinline")

    inner = Code(ir.IRBuilder(function.append_basic_block()))
    pointer = inner.builder.inttoptr(function.args[0], packed.type.as_pointer())
    fields = iter(cgutils.unpack_tuple(inner.builder, inner.builder.load(pointer)))
    copies = [
        Value(inner, next(fields))
        if isinstance(value, Value)
        else Memory(inner, next(fields), [Value(inner, next(fields)) for _ in value.shape])
        for value in values
    ]
    result = write(inner, Value(inner, function.args[1]), copies)
    inner.builder.ret(I64(0) if result is None else result.llvm)
    return Value(code, code.builder.ptrtoint(function, I64))
