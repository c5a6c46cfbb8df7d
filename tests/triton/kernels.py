"""Kernels as a Triton user writes them."""

import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.language.extra import libdevice


@triton.jit
def softmax(x, y, x_stride, y_stride, rows, columns, BLOCK: tl.constexpr):
    for row in tl.range(tl.program_id(0), rows, tl.num_programs(0), num_stages=2):
        at = tl.arange(0, BLOCK)
        values = tl.load(x + row * x_stride + at, mask=at < columns, other=-float("inf"))
        weights = tl.exp(values - tl.max(values, axis=0))
        tl.store(y + row * y_stride + at, weights / tl.sum(weights, axis=0), mask=at < columns)


@triton.heuristics({"HAS_BIAS": lambda arguments: arguments["bias"] is not None})
@triton.jit
def layer_norm(x, weight, bias, y, means, columns, epsilon, HAS_BIAS: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0).to(tl.int64)
    x, y = x + row * columns, y + row * columns
    sums, squares = tl.zeros([BLOCK], tl.float32), tl.zeros([BLOCK], tl.float32)
    for start in range(0, columns, BLOCK):
        at = start + tl.arange(0, BLOCK)
        values = tl.load(x + at, mask=at < columns, other=0).to(tl.float32)
        sums += values
        squares += values * values
    mean = tl.sum(sums) / columns
    scale = tl.rsqrt(tl.sum(squares) / columns - mean * mean + epsilon)
    tl.store(means + row, mean)
    for start in range(0, columns, BLOCK):
        at = start + tl.arange(0, BLOCK)
        inside = at < columns
        result = (tl.load(x + at, mask=inside).to(tl.float32) - mean) * scale * tl.load(weight + at, mask=inside)
        if HAS_BIAS:
            result += tl.load(bias + at, mask=inside)
        tl.store(y + at, result, mask=inside)


@triton.autotune(
    [
        triton.Config({"BM": 32, "BN": 64, "BK": 32}, num_warps=4, num_stages=2),
        triton.Config({"BM": 64, "BN": 64, "BK": 64}, num_warps=2, num_stages=3),
    ],
    key=["m", "n", "k"],
)
@triton.jit
def matmul(a, b, c, m, n, k, a_strides, b_strides, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    across = tl.cdiv(n, BN)
    rows = tl.program_id(0) // across * BM + tl.arange(0, BM)
    columns = tl.program_id(0) % across * BN + tl.arange(0, BN)
    depth = tl.arange(0, BK)
    a += (rows % m)[:, None] * a_strides[0] + depth[None, :] * a_strides[1]
    b += depth[:, None] * b_strides[0] + (columns % n)[None, :] * b_strides[1]
    total = tl.zeros((BM, BN), c.dtype.element_ty)
    for start in range(0, k, BK):
        left = tl.load(a, mask=depth[None, :] < k - start, other=0.0)
        right = tl.load(b, mask=depth[:, None] < k - start, other=0.0)
        total = tl.dot(left, right, total, out_dtype=total.dtype)
        a += BK * a_strides[1]
        b += BK * b_strides[0]
    tl.store(c + rows[:, None] * n + columns[None, :], total, mask=(rows[:, None] < m) & (columns[None, :] < n))


@triton.jit
def attention(q, k, v, out, length, scale, HEAD: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr):
    """Causal, with an online softmax."""
    head = tl.program_id(1) * length * HEAD
    rows, features = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, HEAD)
    at = head + rows[:, None] * HEAD + features[None, :]
    queries = tl.load(q + at, mask=rows[:, None] < length, other=0)
    largest, total = tl.full([BM], -float("inf"), tl.float32), tl.zeros([BM], tl.float32)
    result = tl.zeros([BM, HEAD], tl.float32)
    for start in range(0, tl.minimum((tl.program_id(0) + 1) * BM, length), BN):
        columns = start + tl.arange(0, BN)
        there, inside = head + columns[:, None] * HEAD + features[None, :], columns[:, None] < length
        scores = tl.dot(queries, tl.trans(tl.load(k + there, mask=inside, other=0))) * (scale * 1.44269504)
        scores = tl.where(rows[:, None] >= columns[None, :], scores, -float("inf"))
        newest = tl.maximum(largest, tl.max(scores, 1))
        weights, decay = tl.math.exp2(scores - newest[:, None]), tl.math.exp2(largest - newest)
        values = tl.load(v + there, mask=inside, other=0)
        result = tl.dot(weights.to(values.dtype), values, result * decay[:, None])
        largest, total = newest, total * decay + tl.sum(weights, 1)
    tl.store(out + at, result / total[:, None], mask=rows[:, None] < length)


@triton.jit
def _chain(gain, value, next_gain, next_value):
    return gain * next_gain, value * next_gain + next_value


@triton.jit
def scans(gains, x, sums, states, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    at = tl.arange(0, ROWS)[:, None] * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    values = tl.load(x + at)
    tl.store(sums + at, tl.cumsum(values, axis=0, reverse=True))
    tl.store(states + at, tl.associative_scan((tl.load(gains + at), values), 1, _chain)[1])


@triton.jit
def scatter(keys, values, counts, totals, largest, n, BLOCK: tl.constexpr, BINS: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    key, value = tl.load(keys + at, mask=at < n, other=0), tl.load(values + at, mask=at < n, other=0)
    tl.atomic_add(counts + tl.arange(0, BINS), tl.histogram(key, BINS, mask=at < n), sem="relaxed")
    tl.atomic_add(totals + key, value, mask=at < n)
    tl.atomic_max(largest + key, value.to(tl.float32), mask=at < n)


@triton.jit
def column_sums(x, sums, lock, COLUMNS: tl.constexpr, LOCKED: tl.constexpr):
    at = tl.arange(0, COLUMNS)
    row = tl.load(x + tl.program_id(0) * COLUMNS + at)
    if LOCKED:
        while tl.atomic_cas(lock, 0, 1) == 1:
            pass
    tl.store(sums + at, tl.load(sums + at) + row)  # the update
    if LOCKED:
        tl.debug_barrier()
        tl.atomic_xchg(lock, 0)


@triton.jit
def rank(x, ordered, best, COLUMNS: tl.constexpr):
    at = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    values = tl.load(x + at)
    tl.store(ordered + at, tl.sort(values, descending=True))
    tl.store(best + tl.program_id(0), tl.argmax(values, 0))


@triton.jit
def activations(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    v = tl.load(x + at, mask=at < n)
    result = v * tl.sigmoid(v) + tl.erf(v) + libdevice.tanh(v) + tl.sin(9 * v) + libdevice.pow(v * v, v)
    tl.store(y + at, result + tl.log(1 + v * v) + libdevice.atan2(v, v * v) + tl.sqrt(tl.abs(v)), mask=at < n)


@triton.jit
def sine(x, y, N: tl.constexpr):
    tl.store(y + tl.arange(0, N), tl.sin(tl.load(x + tl.arange(0, N))))


@triton.jit
def dropout(x, y, n, seed, share, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    kept = tl.rand(seed, at) > share
    tl.store(y + at, tl.where(kept, tl.load(x + at, mask=at < n) / (1 - share), 0), mask=at < n)


@triton.jit
def quantise_transposed(x, y, scales, rows, columns, TILE: tl.constexpr):
    row, column = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    source = tl.make_tensor_descriptor(x, [rows, columns], [columns, 1], [TILE, TILE])
    tile = source.load([row, column]).to(tl.float32)
    scale = tl.max(tl.abs(tile)) / 128
    tl.store(scales + tl.program_id(0) * tl.num_programs(1) + tl.program_id(1), scale)
    down, across = column + tl.arange(0, TILE)[:, None], row + tl.arange(0, TILE)[None, :]
    tl.store(
        y + down * rows + across, tl.trans(tile / scale).to(y.dtype.element_ty), mask=(down < columns) & (across < rows)
    )


@triton.jit
def mx_matmul(codes, exponents, weights, product, narrow, WIDE: tl.constexpr):
    side, depth = tl.arange(0, 32), tl.arange(0, 128)[:, None]
    left = tl.load(codes + side[:, None] * 64 + tl.arange(0, 64)[None, :])
    scales = tl.load(exponents + side[:, None] * 4 + tl.arange(0, 4)[None, :])
    right = tl.load(weights + depth * 32 + side[None, :]).to(tl.float16 if WIDE == "fp16" else tl.bfloat16)
    tl.store(product + side[:, None] * 32 + side[None, :], tl.dot_scaled(left, scales, "e2m1", right, None, WIDE))
    tl.store(narrow + depth * 32 + side[None, :], (right * 5).to(tl.float8e5))


@triton.jit
def add(x, y, total, n, BLOCK: tl.constexpr, SLACK: tl.constexpr = 0):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = at < n + SLACK
    left = tl.load(x + at, mask=inside)  # the first load
    tl.store(total + at, left + tl.load(y + at, mask=at < n), mask=inside)


@triton.jit(debug=True)
def checked_gather(table, indices, out, size, BLOCK: tl.constexpr):
    index = tl.load(indices + tl.arange(0, BLOCK))
    tl.device_assert(index < size, "index out of range")  # the assertion
    tl.store(out + tl.arange(0, BLOCK), tl.load(table + index))


@triton.jit
def double_in_place(x, N: tl.constexpr):
    at = x + tl.arange(0, N)
    tl.store(at, 2 * tl.load(at))


@triton.jit
def take_ticket(counter, out):
    mine = tl.load(counter)
    tl.store(out + tl.arange(0, 256), mine)
    tl.store(counter, mine + 1)


@triton.jit
def grouped_matmul(addresses, sizes, groups, TILE: tl.constexpr):
    """Persistent programs share the tiles of several products, whose matrices are given by a table of addresses."""
    tile, first_tile = tl.program_id(0), 0
    line, across = tl.arange(0, TILE)[:, None], tl.arange(0, TILE)[None, :]
    for group in range(groups):
        m, n, k = tl.load(sizes + 3 * group), tl.load(sizes + 3 * group + 1), tl.load(sizes + 3 * group + 2)
        tiles = m // TILE * (n // TILE)
        while tile < first_tile + tiles:
            a = tl.load(addresses + 3 * group).to(tl.pointer_type(tl.float16))
            b = tl.load(addresses + 3 * group + 1).to(tl.pointer_type(tl.float16))
            c = tl.load(addresses + 3 * group + 2).to(tl.pointer_type(tl.float32))
            rows = (tile - first_tile) // (n // TILE) * TILE + line
            columns = (tile - first_tile) % (n // TILE) * TILE + across
            total = tl.zeros((TILE, TILE), tl.float32)
            for start in range(0, k, TILE):
                total += tl.dot(tl.load(a + rows * k + start + across), tl.load(b + (start + line) * n + columns))
            tl.store(c + rows * n + columns, total)
            tile += tl.num_programs(0)
        first_tile += tiles


@triton.jit
def one_large_tile(a, b, c, depth, M: tl.constexpr, N: tl.constexpr, STEP: tl.constexpr):
    rows, columns, k = tl.arange(0, M)[:, None], tl.arange(0, N)[None, :], tl.arange(0, STEP)
    total = tl.zeros((M, N), tl.float32)
    for start in range(0, depth, STEP):
        left, right = tl.load(a + rows * depth + start + k[None, :]), tl.load(b + columns * depth + start + k[:, None])
        total = tl.dot(left, right, total)
    tl.store(c + rows * N + columns, total)


@triton.jit
def copy_row(x, y, row, stride, WIDEN: tl.constexpr):
    start = (row.to(tl.int64) if WIDEN else row) * stride  # the product
    tl.store(y + tl.arange(0, 64), tl.load(x + start + tl.arange(0, 64)))


@gluon.jit
def gluon_copy(x, y, LAYOUT: gl.constexpr):
    at = gl.arange(0, 256, layout=LAYOUT)
    gl.store(y + at, gl.load(x + at))


@triton.autotune(
    [triton.Config({"N": n}, pre_hook=lambda arguments: arguments["counts"].zero_()) for n in (128, 32, 64)],
    key=[],
    prune_configs_by={"early_config_prune": lambda configs, arguments, **options: configs[1:]},
)
@triton.jit
def tuned_count(counts, N: tl.constexpr):
    tl.atomic_add(counts + tl.arange(0, N), 1)


@triton.jit
def matmul_of_descriptors(a, b, c, k, TILE: tl.constexpr):
    top, left = tl.program_id(0) * TILE, tl.program_id(1) * TILE
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, TILE):
        total = tl.dot(a.load([top, start]), b.load([start, left]), total)
    c.store([top, left], total)


@triton.jit
def copy_block(source, target, CORNER: tl.constexpr):
    target.store(CORNER, source.load(CORNER))
