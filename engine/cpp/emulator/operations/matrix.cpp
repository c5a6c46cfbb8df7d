// D = A·B + C, summed in double precision and rounded once. The front end decodes the operands and gives the lane maps.
#include "emulator/operations/matrix.hpp"

#include <algorithm>
#include <cmath>

#include "emulator/operations/lanewise.hpp"

namespace rocke::emulator {
namespace {

constexpr std::size_t kRows = 4;  // of a tile

template <std::size_t kCount, class Body>
void repeat(Body body) {
  ROCKE_UNROLLED
  for (std::size_t index = 0; index < kCount; ++index) body(index);
}

// Doubles that compilers keep in one register, where the host has one so wide.
template <std::size_t kWidth>
struct Doubles {
#if defined(__GNUC__)
  using Vector [[gnu::vector_size(8 * kWidth)]] = double;

  void add_product(double factor, const Doubles& other) { values += factor * other.values; }
#else
  using Vector = std::array<double, kWidth>;

  void add_product(double factor, const Doubles& other) {
    for (std::size_t index = 0; index < kWidth; ++index) values[index] += factor * other.values[index];
  }
#endif

  template <class Source>
  void load(const Source& source, std::size_t first) {
    double loaded[kWidth];
    for (std::size_t index = 0; index < kWidth; ++index) loaded[index] = source[first + index];
    std::memcpy(&values, loaded, sizeof values);
  }
  template <class F>
  void store(const Output<F>& output, std::size_t first) const {
    double exact[kWidth];
    std::memcpy(exact, &values, sizeof exact);
    F rounded[kWidth];
    for (std::size_t index = 0; index < kWidth; ++index) rounded[index] = F(exact[index]);
    output.set_run(first, std::span<const F, kWidth>(rounded));
  }

  Vector values;
};

// A tile of kRows rows and kRuns times kWidth columns stays in registers on its way from C to D. `row_of_b` gives the
// row of B that an element of A multiplies, from the element's number and its place in its row. Returns the sum of all
// results, which is a NaN if any of them is.
template <class F, std::size_t kWidth, std::size_t kRuns, class RowOfB>
double multiply(Wave& wave, const Instruction& instruction, const Plan& plan, const double* held, RowOfB row_of_b) {
  const std::size_t n = plan.counts.n;
  const std::size_t depth = plan.counts.stored_k;
  Doubles<kWidth> totals[kRuns] = {};
  const auto multiply_tile = [&](const u64* b, std::size_t top, std::size_t left) {
    Doubles<kWidth> tile[kRows][kRuns];
    repeat<kRows>([&](std::size_t row) {
      const u64 place = plan.c[(top + row) * n] + left;
      const Input<F> c(wave, instruction, place / kMaxLanes * kRowsOf<F>);
      repeat<kRuns>([&](std::size_t run) { tile[row][run].load(c, place % kMaxLanes + run * kWidth); });
    });
    for (std::size_t k = 0; k < depth; ++k) {
      repeat<kRows>([&](std::size_t row) {
        const std::size_t element = (top + row) * depth + k;
        const u64* const columns = b + row_of_b(element, k) * n + left;
        repeat<kRuns>([&](std::size_t run) {
          Doubles<kWidth> factors;
          std::memcpy(&factors, held + columns[run * kWidth], sizeof factors);
          tile[row][run].add_product(held[plan.a[element]], factors);
        });
      });
    }
    repeat<kRows>([&](std::size_t row) {
      const u64 place = plan.place_in_d((top + row) * n) + left;
      const Output<F> d(wave, instruction, place / kMaxLanes * kRowsOf<F>);
      repeat<kRuns>([&](std::size_t run) {
        tile[row][run].store(d, place % kMaxLanes + run * kWidth);
        totals[run].add_product(1, tile[row][run]);
      });
    });
  };
  for (std::size_t block = 0; block < plan.counts.blocks; ++block) {
    const u64* const b = &plan.b[block * plan.counts.k * n];
    for (std::size_t top = block * plan.counts.m; top < (block + 1) * plan.counts.m; top += kRows) {
      for (std::size_t left = 0; left < n; left += kWidth * kRuns) multiply_tile(b, top, left);
    }
  }
  for (std::size_t run = 1; run < kRuns; ++run) totals[0].add_product(1, totals[run]);
  double total = 0;
  repeat<kWidth>([&](std::size_t index) { total += totals[0].values[index]; });
  return total;
}

// No two elements of a scaled instruction have one place.
void apply_scales(const Plan& plan, double* held) {
  const std::size_t n = plan.counts.n, block_k = plan.counts.k / plan.counts.scales;
  for (std::size_t element = 0; element < plan.a.size(); ++element)
    held[plan.a[element]] *= held[plan.a_scales[element / block_k]];
  for (std::size_t element = 0; element < plan.b.size(); ++element)
    held[plan.b[element]] *= held[plan.b_scales[element / n / block_k * n + element % n]];
}

template <class F>
bool gives_nan(Wave& wave, const Instruction& instruction) {
  Row found{};
  for (std::size_t position = 0; position < instruction.outputs.size(); position += kRowsOf<F>) {
    const Input<F> result(wave.output(instruction, position), wave.output(instruction, position + kRowsOf<F> - 1));
    for_all(wave.size, [&](std::size_t lane) { found[lane] |= u32{result[lane] != result[lane]}; });
  }
  return any_bits(wave.size, [&](std::size_t lane) { return found[lane]; });
}

template <class F>
ROCKE_OUTLINED void note_nan(Wave& wave, const Instruction& instruction) {
  if (!gives_nan<F>(wave, instruction)) return;
  for (std::size_t position = 0; position < instruction.inputs.size(); position += kRowsOf<F>) {
    const Input<F> input(wave, instruction, position);
    if (any_bits(wave.size, [&](std::size_t lane) { return u32{input[lane] != input[lane]}; })) return;
  }
  wave.worker.note({MadeNan{}, wave.place(instruction)});
}

// `kWidth` is the number of doubles in the host's widest register.
template <class F, std::size_t kWidth>
void matrix(Wave& wave, const Instruction& instruction) {
  const Plan plan(instruction);
  wave.worker.steps += plan.c.size() / 4;
  thread_local std::vector<double> storage;
  const std::size_t values = instruction.inputs.size() / kRowsOf<F>;
  storage.resize(std::max(storage.size(), (values + 1) * kMaxLanes));
  // On a cache line's boundary, so that no run of doubles straddles two.
  double* const held = storage.data() + (0 - reinterpret_cast<std::uintptr_t>(storage.data())) % 64 / sizeof(double);
  const std::size_t first_c = plan.c[0] / kMaxLanes, results = instruction.outputs.size() / kRowsOf<F>;
  for (std::size_t value = 0; value < values; ++value) {
    if (value - first_c < results) continue;
    const Input<F> input(wave, instruction, value * kRowsOf<F>);
    for_all(wave.size, [&](std::size_t lane) { held[value * kMaxLanes + lane] = input[lane]; });
  }
  const auto is_tainted = [&](u64 place) {
    return has_lane(wave.taint.lanes(instruction.inputs[place / kMaxLanes * kRowsOf<F>]), place % kMaxLanes);
  };
  for (std::size_t pair = 0; pair < plan.index.size(); pair += 2) {
    const u64 first = plan.index[pair], second = plan.index[pair + 1];
    // A group of zeros, such as the padding of a ragged tile, adds nothing whichever way it is read.
    if (held[first] < held[second] || is_tainted(first) || (held[plan.a[pair]] == 0 && held[plan.a[pair + 1]] == 0))
      continue;
    wave.worker.stop({UnorderedIndex{}, wave.place(instruction, first % kMaxLanes)});
  }
  for (std::size_t pair = 0; pair < plan.twins.size(); pair += 2) {
    const u64 one = plan.twins[pair], other = plan.twins[pair + 1];
    if (std::bit_cast<u64>(held[one]) == std::bit_cast<u64>(held[other]) || is_tainted(other)) continue;
    wave.worker.stop({UnequalHalves{}, wave.place(instruction, other % kMaxLanes)});
  }

  if (plan.counts.scales) apply_scales(plan, held);

  const auto dense = [](std::size_t, std::size_t k) { return k; };
  // Each pair of A's values stands for four of K, and their index fields say which. B's other two are never read.
  const auto sparse = [&](std::size_t element, std::size_t k) {
    return k / 2 * 4 + static_cast<std::size_t>(held[plan.index[element]]) % 4;
  };
  // Only a host with the widest vectors has the registers for 16 sums.
  constexpr std::size_t kRuns = kWidth == 8 ? 4 : 2;
  double total;
  if (!plan.index.empty()) {
    total = multiply<F, 4, 1>(wave, instruction, plan, held, sparse);
  } else if (plan.counts.n % (kRuns * kWidth) == 0) {
    total = multiply<F, kWidth, kRuns>(wave, instruction, plan, held, dense);
  } else if (plan.counts.n % (2 * kWidth) == 0) {
    total = multiply<F, kWidth, 2>(wave, instruction, plan, held, dense);
  } else {
    total = multiply<F, 4, 1>(wave, instruction, plan, held, dense);
  }
  if (std::isnan(total)) note_nan<F>(wave, instruction);
}

template <class F>
Implementation builds() {
  return {matrix<F, 4>, with_avx2<matrix<F, 4>>, with_avx512<matrix<F, 8>>};
}

}  // namespace

void add_matrix(Implementations& table) {
  table[Op::kMatrix] = builds<float>();
  table[Op::kMatrix64] = builds<double>();
}

}  // namespace rocke::emulator
