// D = A·B + C, summed in double precision and rounded once. The front end decodes the operands and gives the lane maps.
#include "emulator/operations/matrix.hpp"

#include <algorithm>
#include <stdexcept>

#include "emulator/operations/lanewise.hpp"

namespace rocke::emulator {
namespace {

constexpr std::size_t kMostElements = 4096;  // of any one operand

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

// A tile of 4 rows and kRuns times kWidth columns stays in registers on its way from C to D. `row_of_b` gives the row
// of B that an element of A multiplies, from the element's number and its place in its row.
template <class F, std::size_t kWidth, std::size_t kRuns, class RowOfB>
void multiply(Wave& wave, const Instruction& instruction, const Plan& plan, const double* a, const double* b,
              RowOfB row_of_b) {
  const std::size_t n = plan.counts.n, depth = plan.counts.stored_k;
  for (std::size_t top = 0; top < plan.counts.blocks * plan.counts.m; top += 4) {
    const double* block = b + top / plan.counts.m * plan.counts.k * n;
    for (std::size_t left = 0; left < n; left += kWidth * kRuns) {
      Doubles<kWidth> tile[4][kRuns];
      const auto for_tile = [&](auto body) {
        ROCKE_UNROLLED
        for (std::size_t each = 0; each < 4 * kRuns; ++each) {
          body(tile[each / kRuns][each % kRuns], top + each / kRuns, left + each % kRuns * kWidth);
        }
      };
      for_tile([&](Doubles<kWidth>& sum, std::size_t row, std::size_t column) {
        const u64 place = plan.c[row * n + left];
        sum.load(Input<F>(wave, instruction, place / kMaxLanes * kRowsOf<F>), place % kMaxLanes + column - left);
      });
      for (std::size_t k = 0; k < depth; ++k) {
        for_tile([&](Doubles<kWidth>& sum, std::size_t row, std::size_t column) {
          Doubles<kWidth> run;
          std::memcpy(&run, block + row_of_b(row * depth + k, k) * n + column, sizeof run);
          sum.add_product(a[row * depth + k], run);
        });
      }
      ROCKE_UNROLLED
      for (std::size_t row = 0; row < 4; ++row) {
        const u64 place = plan.place_in_d((top + row) * n + left);
        const Output<F> output(wave, instruction, place / kMaxLanes * kRowsOf<F>);
        ROCKE_UNROLLED
        for (std::size_t run = 0; run < kRuns; ++run) tile[row][run].store(output, place % kMaxLanes + run * kWidth);
      }
    }
  }
}

void apply_scales(const Plan& plan, const double* held, double* a, double* b) {
  const std::size_t n = plan.counts.n, block_k = plan.counts.k / plan.counts.scales;
  for (std::size_t element = 0; element < plan.a.size(); ++element)
    a[element] *= held[plan.a_scales[element / block_k]];
  for (std::size_t element = 0; element < plan.b.size(); ++element)
    b[element] *= held[plan.b_scales[element / n / block_k * n + element % n]];
}

template <class F>
ROCKE_OUTLINED void note_nan(Wave& wave, const Instruction& instruction) {
  for (std::size_t position = 0; position < instruction.inputs.size(); position += kRowsOf<F>) {
    const Input<F> input(wave, instruction, position);
    if (any_bits(wave.size, [&](std::size_t lane) { return u32{input[lane] != input[lane]}; })) return;
  }
  wave.worker.note({MadeNan{}, wave.place(instruction)});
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

// `kWidth` is the number of doubles in the host's widest register.
template <class F, std::size_t kWidth>
void matrix(Wave& wave, const Instruction& instruction) {
  const Plan plan(instruction);
  wave.worker.steps += plan.c.size() / 4;
  thread_local std::vector<double> storage;
  const std::size_t values = instruction.inputs.size() / kRowsOf<F>;
  if (std::max({plan.a.size(), plan.b.size(), plan.c.size()}) > kMostElements)
    throw std::length_error("matrix too large");
  storage.resize(std::max(storage.size(), (values + 1) * kMaxLanes + 2 * kMostElements));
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

  double *const a = held + values * kMaxLanes, *const b = a + plan.a.size();
  for (std::size_t element = 0; element < plan.a.size(); element += 4) {
    const u64* const at = &plan.a[element];
    const double four[] = {held[at[0]], held[at[1]], held[at[2]], held[at[3]]};
    std::memcpy(a + element, four, sizeof four);
  }
  for (std::size_t element = 0; element < plan.b.size(); element += 4) {
    std::memcpy(b + element, held + plan.b[element], 4 * sizeof(double));
  }
  if (plan.counts.scales) apply_scales(plan, held, a, b);

  const auto dense = [](std::size_t, std::size_t k) { return k; };
  // Each pair of A's values stands for four of K, and their index fields say which. B's other two are never read.
  const auto sparse = [&](std::size_t element, std::size_t k) {
    return k / 2 * 4 + static_cast<std::size_t>(held[plan.index[element]]) % 4;
  };
  if (!plan.index.empty()) {
    multiply<F, 4, 1>(wave, instruction, plan, a, b, sparse);
  } else if (plan.counts.n % (2 * kWidth) == 0) {
    multiply<F, kWidth, 2>(wave, instruction, plan, a, b, dense);
  } else {
    multiply<F, 4, 1>(wave, instruction, plan, a, b, dense);
  }
  if (gives_nan<F>(wave, instruction)) note_nan<F>(wave, instruction);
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
