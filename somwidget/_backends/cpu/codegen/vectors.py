"""The vector generator: Python functions that write SIMD code for numba.

numba keeps a block of sums in registers only if it is told to. A function marked `@generated`
runs once, while its kernel compiles. Its arguments are `Value` and `Memory` objects, and each
operator on them emits one portable LLVM instruction. So a Python ``for`` unrolls, a Python ``if``
chooses at compile time, and `Code.loop` and `Code.when` make the loops and branches that run.

A *tile* is `TILE` rows stored feature by feature, so that one vector holds one feature of them
all. LLVM splits a vector into as many of the CPU's registers as it needs.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from llvmlite import ir
from llvmlite.binding import get_process_triple
from numba import config
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# float32 values in a register, and rows in a tile.
LANES, TILE = (16, 64) if "+avx512f" in _FEATURES else (8, 16) if "+avx" in _FEATURES else (4, 8)
_HAS_MASKED_LOADS = "+avx" in _FEATURES
ON_X86 = get_process_triple().startswith("x86_64")

F32, F64, VOID = ir.FloatType(), ir.DoubleType(), ir.VoidType()
I8, I16, I32, I64 = map(ir.IntType, (8, 16, 32, 64))

_ORDER = "seq_cst"
ROUNDER = 1.5 * 2**23  # adding it to a float32 leaves the nearest integer in the low bits


def _binary(for_floats: str, for_ints: str, *, swap: bool = False) -> Callable[..., "Value"]:
    def operator(self: "Value", other: "Value | float") -> "Value":
        a, b = self.code.unify(other, self) if swap else self.code.unify(self, other)
        name = for_floats if self.is_float else for_ints
        # "contract" lets a multiply and an add fuse, and assumes nothing about NaN.
        flags = ("contract",) if self.is_float else ()
        return Value(self.code, getattr(self.code.builder, name)(a, b, flags=flags))

    return operator


def _comparison(symbol: str) -> Callable[..., "Value"]:
    def operator(self: "Value", other: "Value | float") -> "Value":
        builder = self.code.builder
        compare = builder.fcmp_ordered if self.is_float else builder.icmp_signed
        return Value(self.code, compare(symbol, *self.code.unify(self, other)))

    return operator


class Value:
    """A scalar or vector of the running kernel. Scalars and Python numbers broadcast."""

    def __init__(self, code: "Code", llvm: Any) -> None:
        self.code, self.llvm = code, llvm
        self.width: int = getattr(llvm.type, "count", 0)
        self.element = llvm.type.element if self.width else llvm.type
        self.is_float = self.element in (F32, F64)

    __add__ = __radd__ = _binary("fadd", "add")
    __mul__ = __rmul__ = _binary("fmul", "mul")
    __sub__, __rsub__ = _binary("fsub", "sub"), _binary("fsub", "sub", swap=True)
    __truediv__, __rtruediv__ = _binary("fdiv", ""), _binary("fdiv", "", swap=True)
    __floordiv__, __lshift__, __rshift__ = (
        _binary("", "sdiv"),
        _binary("", "shl"),
        _binary("", "ashr"),
    )
    __and__, __or__, __mod__ = _binary("", "and_"), _binary("", "or_"), _binary("", "srem")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    equals, differs = map(_comparison, ("==", "!="))

    def __abs__(self) -> "Value":
        return self.call("fabs")

    def __invert__(self) -> "Value":
        return Value(self.code, self.code.builder.not_(self.llvm))

    def call(self, name: str, *extra: Any) -> "Value":
        """Apply one of LLVM's built-in functions, such as "sqrt"."""
        suffix = (f"v{self.width}" if self.width else "") + self.element.intrinsic_name
        return Value(
            self.code, self.code.builtin(f"{name}.{suffix}", self.llvm.type, self.llvm, *extra)
        )

    def convert(self, instruction: str, element: Any) -> "Value":
        """Change the element type with an LLVM cast, such as "fpext" or "bitcast"."""
        kind = ir.VectorType(element, self.width) if self.width else element
        return Value(self.code, getattr(self.code.builder, instruction)(self.llvm, kind))

    def to(self, element: Any) -> "Value":
        """Convert to another type of number; floats are cut towards zero."""
        if element == self.element:
            return self
        if self.is_float:
            return self.convert({F32: "fptrunc", F64: "fpext"}.get(element, "fptosi"), element)
        if element in (F32, F64):
            return self.convert("sitofp", element)
        return self.convert("sext" if element.width > self.element.width else "trunc", element)

    def rounded(self) -> "Value":
        """Return the nearest int32 of a float32 below 2**22."""
        return (self + ROUNDER).convert("bitcast", I32) - 0x4B400000

    def dot_pairs(self, other: "Value") -> "Value":
        """Read each int32 as two int16, and return a₀b₀ + a₁b₁: one instruction on x86."""
        code, halves = self.code, ir.VectorType(I16, 2 * self.width)
        a, b = (Value(code, code.builder.bitcast(v, halves)) for v in code.unify(self, other))
        products = a.to(I32) * b.to(I32)
        even, odd = (products.shuffle(products, range(k, 2 * self.width, 2)) for k in (0, 1))
        return even + odd

    def fold(self, combine: Callable[["Value", "Value"], "Value"]) -> "Value":
        """Combine all lanes into a scalar."""
        value = self
        while half := value.width // 2:
            value = combine(*(value.shuffle(value, range(k, k + half)) for k in (0, half)))
        return value.lane(0)

    def spread(self, combine: Callable[["Value", "Value"], "Value"]) -> "Value":
        """Combine all lanes into every lane."""
        value = self
        while (half := value.width // 2) >= LANES:
            value = combine(*(value.shuffle(value, range(k, k + half)) for k in (0, half)))
        for bit in (1 << k for k in range(value.width.bit_length() - 1)):
            value = combine(value, value.shuffle(value, [k ^ bit for k in range(value.width)]))
        return value.shuffle(value, [k % value.width for k in range(self.width)])

    def lane(self, index: int) -> "Value":
        return Value(self.code, self.code.builder.extract_element(self.llvm, I32(index)))

    def any(self) -> "Value":
        """Return whether any of a vector of conditions holds."""
        return self.bitmask().differs(0)

    def choose(self, if_true: "Value | float", if_false: "Value | float") -> "Value":
        """Pick lane by lane, as `numpy.where` does with this as its condition."""
        choices = self.code.unify(if_true, if_false, width=self.width)
        return Value(self.code, self.code.builder.select(self.llvm, *choices))

    def min(self, other: "Value | float") -> "Value":
        return (self < other).choose(self, other)

    def max(self, other: "Value | float") -> "Value":
        return (self > other).choose(self, other)

    def observed(self) -> "Value":
        """Return where this is not NaN."""
        return self.equals(self)

    def bitmask(self) -> "Value":
        """Pack a vector of conditions into an integer, lane 0 lowest."""
        bits = self.code.builder.bitcast(self.llvm, ir.IntType(self.width or 1))
        return Value(self.code, bits).convert("zext", I64)

    def lowest_bit(self) -> "Value":
        return self.call("cttz", self.code.false.llvm)

    def bit_length(self) -> "Value":
        return 64 - self.call("ctlz", self.code.false.llvm)

    def shuffle(self, other: "Value", lanes: Sequence[int]) -> "Value":
        """Pick `lanes` from this vector followed by `other`."""
        mask = ir.Constant(ir.VectorType(I32, len(lanes)), list(lanes))
        return Value(self.code, self.code.builder.shuffle_vector(self.llvm, other.llvm, mask))


Count = TypeVar("Count", int, Value)  # for a size that both Python and a kernel work out


class Variable:
    """A `Value` that a loop may change."""

    def __init__(self, initial: Value) -> None:
        self._code = initial.code
        self._slot = cgutils.alloca_once(self._code.builder, initial.llvm.type)
        self.value = initial

    @property
    def value(self) -> Value:
        return Value(self._code, self._code.builder.load(self._slot))

    @value.setter
    def value(self, new: Value) -> None:
        self._code.builder.store(new.llvm, self._slot)


class Memory:
    """An array's data, addressed by flat offset."""

    def __init__(self, code: "Code", pointer: Any, shape: Sequence[Value]) -> None:
        self._code, self.pointer, self.shape = code, pointer, shape
        self.element = pointer.type.pointee

    def at(self, offset: Value | int) -> "Memory":
        """Return the memory from `offset` on."""
        index = I64(offset) if isinstance(offset, int) else offset.to(I64).llvm
        return Memory(self._code, self._code.builder.gep(self.pointer, [index]), self.shape)

    def line(self, index: Value) -> "Memory":
        """Return ``array[index]``."""
        index = index.to(I64)
        for length in self.shape[1:]:
            index = index * length
        return Memory(self._code, self.at(index).pointer, self.shape[1:])

    def load(self, offset: Value | int, width: int = 0) -> Value:
        """Read a scalar, or a vector of `width` values."""
        builder, pointer = self._code.builder, self.at(offset).pointer
        if width:
            kind = ir.VectorType(self.element, width)
            pointer = builder.bitcast(pointer, kind.as_pointer())
        return Value(self._code, builder.load(pointer, align=1))

    def gather(self, offsets: Sequence[Value | int]) -> Value:
        """Read a vector of scattered values."""
        return self._code.vector([self.load(offset) for offset in offsets])

    def load_some(self, offset: Value, count: Value, width: int = LANES) -> Value:
        """Read a vector of at most `count` values and then zeros, touching no other memory."""
        code, zeros = self._code, self._code.constant(0, self.element, width)
        found = Variable(zeros)
        is_whole = code.false if _HAS_MASKED_LOADS else count >= width
        with code.when(is_whole):
            found.value = self.load(offset, width)
        with code.when(~is_whole):
            pointer = code.builder.bitcast(self.at(offset).pointer, zeros.llvm.type.as_pointer())
            arguments = [pointer, I32(4), code.first_lanes(count, width).llvm, zeros.llvm]
            name = f"masked.load.v{width}{self.element.intrinsic_name}.p0"
            found.value = Value(code, code.builtin(name, zeros.llvm.type, *arguments))
        return found.value

    def prefetch(self, offset: Value | int) -> None:
        """Start bringing a value into the cache. Any address will do."""
        how = map(I32, (0, 2, 1))  # to read, soon, as data
        self._code.builtin("prefetch.p0", VOID, self.at(offset).cast(I8).pointer, *how)

    def cast(self, element: Any) -> "Memory":
        """Return the same bytes as another type of number."""
        pointer = self._code.builder.bitcast(self.pointer, element.as_pointer())
        return Memory(self._code, pointer, self.shape)

    def store(self, offset: Value | int, value: Value) -> None:
        builder = self._code.builder
        pointer = builder.bitcast(self.at(offset).pointer, value.llvm.type.as_pointer())
        builder.store(value.llvm, pointer, align=1)

    def load_atomically(self, offset: Value | int) -> Value:
        """Read an int64. All threads see the atomic operations happen in one order."""
        return Value(self._code, self._code.builder.load_atomic(self.at(offset).pointer, _ORDER, 8))

    def store_atomically(self, offset: Value | int, value: Value) -> None:
        self._code.builder.store_atomic(value.llvm, self.at(offset).pointer, _ORDER, 8)

    def add_atomically(self, offset: Value | int, value: Value) -> Value:
        """Add to an int64, and return what it was."""
        pointer = self.at(offset).pointer
        return Value(self._code, self._code.builder.atomic_rmw("add", pointer, value.llvm, _ORDER))

    def address(self) -> Value:
        return Value(self._code, self._code.builder.ptrtoint(self.pointer, I64))

    def aligned(self) -> "Memory":
        """Return the memory from its first 64-byte boundary, where vectors load twice as fast."""
        pointer = self._code.builder.inttoptr(((self.address() + 63) & -64).llvm, self.pointer.type)
        return Memory(self._code, pointer, self.shape)


class Code:
    """The function being written."""

    def __init__(self, builder: Any) -> None:
        self.builder = builder
        self.false, self.true = (Value(self, ir.IntType(1)(bit)) for bit in (0, 1))

    def constant(self, number: float, element: Any = F32, width: int = TILE) -> Value:
        return self.broadcast(Value(self, element(number)), width)

    def integer(self, number: int) -> Value:
        return self.constant(number, I64, 0)

    def lanes(self, width: int = TILE) -> Value:
        """Return the vector of the lanes' numbers."""
        return Value(self, ir.Constant(ir.VectorType(I32, width), list(range(width))))

    def vector(self, scalars: Sequence[Value]) -> Value:
        """Return the vector of some scalars."""
        vector = ir.Constant(ir.VectorType(scalars[0].element, len(scalars)), ir.Undefined)
        for lane, scalar in enumerate(scalars):
            vector = self.builder.insert_element(vector, scalar.llvm, I32(lane))
        return Value(self, vector)

    def first_lanes(self, count: Value, width: int = TILE) -> Value:
        """Return a vector of conditions that hold in the first `count` lanes."""
        return self.lanes(width) < count.to(I32)

    def broadcast(self, value: Value, width: int = TILE) -> Value:
        if value.width or not width:
            return value
        blank = ir.Constant(ir.VectorType(value.element, 1), ir.Undefined)
        single = Value(self, self.builder.insert_element(blank, value.llvm, I32(0)))
        return single.shuffle(single, [0] * width)

    def unify(self, *operands: Value | float, width: int = 0) -> list[Any]:
        """Return the operands as LLVM values of one type."""
        values = [operand for operand in operands if isinstance(operand, Value)]
        width = max([width, *(value.width for value in values)])
        element = values[0].element if values else F32
        return [
            self.broadcast(operand, width).llvm
            if isinstance(operand, Value)
            else self.constant(operand, element, width).llvm
            for operand in operands
        ]

    @contextmanager
    def loop(
        self, stop: Value | int, start: Value | int = 0, step: Value | int = 1
    ) -> Iterator[Value]:
        """Repeat the block for each index of ``range(start, stop, step)``."""
        bounds = [I64(n) if isinstance(n, int) else n.llvm for n in (start, stop, step)]
        with cgutils.for_range_slice(self.builder, *bounds) as (index, _):
            yield Value(self, index)
        # The kernels are unrolled by hand; LLVM's own unrolling only adds compile time.
        self._forbid_unrolling(index.parent)

    def _forbid_unrolling(self, header: Any) -> None:
        module = self.builder.module
        hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
        loop = ir.values.MDValue(module, [hint], name=str(len(module.metadata)))
        loop.operands = (loop, hint)
        latch = next(iter(header.instructions)).incomings[-1][1]
        latch.terminator.set_metadata("llvm.loop", loop)

    def when(self, condition: Value) -> Any:
        """Return a context whose block runs only if the scalar `condition` holds."""
        return self.builder.if_then(condition.llvm)

    @contextmanager
    def repeat(self, condition: Callable[[], Value]) -> Iterator[None]:
        """Repeat the block while `condition` holds."""
        test, body, end = (self.builder.append_basic_block() for _ in range(3))
        self.builder.branch(test)
        self.builder.position_at_end(test)
        self.builder.cbranch(condition().llvm, body, end)
        self.builder.position_at_end(body)
        yield
        self.builder.branch(test)
        self.builder.position_at_end(end)

    def set_bits(self, bits: Value) -> Iterator[Value]:
        """Repeat the block for the position of each bit that is set, lowest first."""
        left = Variable(bits)
        with self.loop(bits.call("ctpop")):
            yield left.value.lowest_bit()
            left.value &= left.value - 1

    def where(self, length: Value, test: Callable[[Value], Value]) -> Iterator[Value]:
        """Repeat the block for each index in ``range(length)`` that passes a test.

        ``test(first)`` returns the conditions of eight indices, of which seven may be too high.
        """
        with self.loop(length, step=64) as start:
            bits, count = Variable(self.integer(0)), (length - start).min(64)
            with self.loop(count, step=8) as offset:
                bits.value |= test(start + offset).bitmask() << offset
            for bit in self.set_bits(bits.value & ~(self.integer(-2) << (count - 1))):
                yield start + bit

    def list_lanes(self, wanted: Value, first: Value, out: Memory, count: Variable) -> None:
        """Add `first` + the number of each `wanted` lane to a list in `out` of length `count`."""
        for lane in self.set_bits(wanted.bitmask()):
            out.store(count.value, (first + lane).to(out.element))
            count.value += 1

    def sweep(self, length: Value, widths: Sequence[int]) -> Iterator[tuple[Value, int]]:
        """Cover ``range(length)`` with vectors of falling `widths`, yielding offset and width."""
        start: Value | int = 0
        for width in widths:
            stop = length & -max(width, 1)
            with self.loop(stop, start, max(width, 1)) as offset:
                yield offset, width
            start = stop

    def builtin(self, name: str, returns: Any, *arguments: Any) -> Any:
        """Call one of LLVM's built-in functions, on LLVM's own types and values."""
        kind = ir.FunctionType(returns, [value.type for value in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, f"llvm.{name}")
        return self.builder.call(function, arguments)

    def call(self, address: Value, *integers: Value) -> Value:
        """Call the function at an address, which takes and returns int64."""
        kind = ir.FunctionType(I64, [I64] * len(integers))
        function = self.builder.inttoptr(address.llvm, kind.as_pointer())
        return Value(self, self.builder.call(function, [value.llvm for value in integers]))
