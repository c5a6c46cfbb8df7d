// D = A·B + C, summed in double precision and rounded once. The front end decodes the operands and gives the lane maps.
#include "emulator/operations/matrix.hpp"

#include <algorithm>
#include <stdexcept>

#include "emulator/operations/lanewise.hpp"

namespace rocke::emulator {
namespace {

constexpr std::size_t kMostElements = 4096;  // of any one operand

// Four doubles, which compilers keep in one register where the host has one so wide.
#if defined(__GNUC__)
using Four [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;
#else
struct Four : std::array<double, 4> {
  friend Four operator*(double factor, Four x) {
    return {{factor * x[0], factor * x[1], factor * x[2], factor * x[3]}};
  }
  void operator+=(Four other) {
    for (int index = 0; index < 4; ++index) (*this)[index] += other[index];
  }
};
#endif

// A tile of 4 rows and kFours times 4 columns stays in registers for the whole of K.
template <std::size_t kFours>
void multiply(const Plan::Counts& counts, const double* a, const double* b, double* sums) {
  const std::size_t n = counts.n, depth = counts.k;
  for (std::size_t top = 0; top < counts.blocks * counts.m; top += 4) {
    const double* block = b + top / counts.m * depth * n;
    for (std::size_t left = 0; left < n; left += 4 * kFours) {
      Four tile[4][kFours];
      const auto for_tile = [&](auto body) {
        for (std::size_t row = 0; row < 4; ++row) {
          for (std::size_t four = 0; four < kFours; ++four) body(tile[row][four], top + row, left + 4 * four);
        }
      };
      for_tile([&](Four& sum, std::size_t row, std::size_t column) {
        sum = *reinterpret_cast<Four*>(sums + row * n + column);
      });
      for (std::size_t k = 0; k < depth; ++k) {
        for_tile([&](Four& sum, std::size_t row, std::size_t column) {
          sum += a[row * depth + k] * *reinterpret_cast<const Four*>(block + k * n + column);
        });
      }
      for_tile([&](Four& sum, std::size_t row, std::size_t column) {
        *reinterpret_cast<Four*>(sums + row * n + column) = sum;
      });
    }
  }
}

// Each pair of A's values stands for four of K, and their index fields say which. B's other two are never read.
void multiply_sparse(const Plan& plan, const double* held, const double* a, const double* b, double* sums) {
  const std::size_t n = plan.counts.n, stored_k = plan.counts.stored_k;
  for (std::size_t element = 0; element < plan.a.size(); ++element) {
    const std::size_t k = element % stored_k / 2 * 4 + static_cast<std::size_t>(held[plan.index[element]]) % 4;
    double* const row = sums + element / stored_k * n;
    for (std::size_t column = 0; column < n; ++column) row[column] += a[element] * b[k * n + column];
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
void matrix(Wave& wave, const Instruction& instruction) {
  const Plan plan(instruction);
  wave.worker.steps += plan.c.size() / 4;
  thread_local std::vector<double> storage;
  const std::size_t values = instruction.inputs.size() / kRowsOf<F>;
  if (std::max({plan.a.size(), plan.b.size(), plan.c.size()}) > kMostElements)
    throw std::length_error("matrix too large");
  storage.resize(std::max(storage.size(), (values + 1) * kMaxLanes + 3 * kMostElements));
  // On a cache line's boundary, so that no Four straddles two.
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

  double *const a = held + values * kMaxLanes, *const b = a + plan.a.size(), *const sums = b + plan.b.size();
  for (std::size_t element = 0; element < plan.a.size(); element += 4) {
    const u64* at = &plan.a[element];
    *reinterpret_cast<Four*>(a + element) = Four{held[at[0]], held[at[1]], held[at[2]], held[at[3]]};
  }
  for (std::size_t element = 0; element < plan.b.size(); element += 4) {
    *reinterpret_cast<Four*>(b + element) = *reinterpret_cast<const Four*>(held + plan.b[element]);
  }
  for (std::size_t element = 0; element < plan.c.size(); element += 4) {
    const Input<F> input(wave, instruction, plan.c[element] / kMaxLanes * kRowsOf<F>);
    const std::size_t lane = plan.c[element] % kMaxLanes;
    const F four[] = {input[lane], input[lane + 1], input[lane + 2], input[lane + 3]};
    std::copy_n(four, 4, sums + element);
  }
  if (plan.counts.scales) apply_scales(plan, held, a, b);
  if (!plan.index.empty()) {
    multiply_sparse(plan, held, a, b, sums);
  } else if (plan.counts.n % 8 == 0) {
    multiply<2>(plan.counts, a, b, sums);
  } else {
    multiply<1>(plan.counts, a, b, sums);
  }

  u64 has_nan = 0;
  for (std::size_t element = 0; element < plan.c.size(); ++element) has_nan |= 0 - u64{sums[element] != sums[element]};
  if (has_nan) note_nan<F>(wave, instruction);
  for (std::size_t element = 0; element < plan.c.size(); element += 4) {
    const u64 place = plan.place_in_d(element);
    const Output<F> output(wave, instruction, place / kMaxLanes * kRowsOf<F>);
    const F four[] = {F(sums[element]), F(sums[element + 1]), F(sums[element + 2]), F(sums[element + 3])};
    output.set_run(place % kMaxLanes, std::span(four));
  }
}

}  // namespace

void add_matrix(Implementations& table) {
  table[Op::kMatrix] = hot<matrix<float>>();
  table[Op::kMatrix64] = hot<matrix<double>>();
}

}  // namespace rocke::emulator
