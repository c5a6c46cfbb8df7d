// D = A·B + C, summed in double precision and rounded once. The front end decodes the operands and gives the lane maps.
#include "emulator/lanewise.hpp"

namespace rocke::emulator {
namespace {

constexpr std::size_t kMostElements = 4096;  // of any one operand

// An instruction's fields: these counts, then where each element of A, B, C and D lies, block by block and row by row,
// then pairs of places that must hold equal values. A place is a value's position times kMaxLanes plus a lane.
struct Plan {
  struct Counts {
    u64 blocks, m, n, k, twins;
  };

  explicit Plan(const Instruction& instruction)
      : counts(instruction.fields_as<Counts>()),
        a(instruction.fields + 5, counts.blocks * counts.m * counts.k),
        b(a.data() + a.size(), counts.blocks * counts.k * counts.n),
        c(b.data() + b.size(), counts.blocks * counts.m * counts.n),
        d(c.data() + c.size(), c.size()),
        twins(d.data() + d.size(), 2 * counts.twins) {}

  Counts counts;
  std::span<const u64> a, b, c, d, twins;
};

// A tile of kRows by kColumns sums stays in the host's registers for the whole of K.
template <std::size_t kRows, std::size_t kColumns>
void multiply(const Plan::Counts& counts, const double* a, const double* b, double* sums) {
  const std::size_t n = counts.n, depth = counts.k;
  for (std::size_t top = 0; top < counts.blocks * counts.m; top += kRows) {
    const double* block = b + top / counts.m * depth * n;
    for (std::size_t left = 0; left < n; left += kColumns) {
      double tile[kRows][kColumns];
      for (std::size_t row = 0; row < kRows; ++row)
        std::memcpy(tile[row], sums + (top + row) * n + left, sizeof tile[0]);
      for (std::size_t k = 0; k < depth; ++k) {
        for (std::size_t row = 0; row < kRows; ++row) {
          const double factor = a[(top + row) * depth + k];
          for (std::size_t column = 0; column < kColumns; ++column)
            tile[row][column] += factor * block[k * n + left + column];
        }
      }
      for (std::size_t row = 0; row < kRows; ++row)
        std::memcpy(sums + (top + row) * n + left, tile[row], sizeof tile[0]);
    }
  }
}

template <class F>
void matrix(Wave& wave, const Instruction& instruction) {
  const Plan plan(instruction);
  thread_local std::vector<double> storage;
  const std::size_t values = instruction.inputs.size() / kRowsOf<F>;
  if (std::max({plan.a.size(), plan.b.size(), plan.c.size()}) > kMostElements)
    throw std::length_error("matrix too large");
  storage.resize(std::max(storage.size(), values * kMaxLanes + 3 * kMostElements));
  double* const held = storage.data();
  for (std::size_t value = 0; value < values; ++value) {
    const Input<F> input(wave, instruction, value * kRowsOf<F>);
    for_all(wave.size, [&](std::size_t lane) { held[value * kMaxLanes + lane] = input[lane]; });
  }
  for (std::size_t pair = 0; pair < plan.twins.size(); pair += 2) {
    const u64 one = plan.twins[pair], other = plan.twins[pair + 1];
    if (std::bit_cast<u64>(held[one]) == std::bit_cast<u64>(held[other])) continue;
    if (has_lane(wave.taint.lanes(instruction.inputs[other / kMaxLanes * kRowsOf<F>]), other % kMaxLanes)) continue;
    throw Finding{"unequal_halves", wave.place(instruction, other % kMaxLanes)};
  }

  double* free = held + values * kMaxLanes;
  const auto gather = [&](std::span<const u64> places) {
    for (std::size_t element = 0; element < places.size(); ++element) free[element] = held[places[element]];
    return std::exchange(free, free + places.size());
  };
  const double* a = gather(plan.a);
  const double* b = gather(plan.b);
  double* sums = gather(plan.c);
  if (plan.counts.n % 16 == 0) {
    multiply<2, 16>(plan.counts, a, b, sums);
  } else {
    multiply<1, 4>(plan.counts, a, b, sums);
  }

  for (std::size_t element = 0; element < plan.d.size(); ++element) held[plan.d[element]] = sums[element];
  for (std::size_t value = 0; value < instruction.outputs.size() / kRowsOf<F>; ++value) {
    const Output<F> output(wave, instruction, value * kRowsOf<F>);
    for_all(wave.size, [&](std::size_t lane) { output.set(lane, static_cast<F>(held[value * kMaxLanes + lane])); });
  }
}

// An element of D is stained by its own row of A and column of B alone: kernels leave the rest of a ragged tile
// unwritten.
template <class F>
void spread_matrix(Wave& wave, const Instruction& instruction) {
  const Plan plan(instruction);
  const auto [blocks, m, n, depth, twins] = plan.counts;
  const auto stain_at = [&](u64 place) {
    return wave.taint.at(instruction.inputs[place / kMaxLanes * kRowsOf<F>], place % kMaxLanes);
  };
  std::vector<Stain> rows(blocks * m), columns(blocks * n);
  for (std::size_t element = 0; element < plan.a.size(); ++element) {
    if (const Stain stain = stain_at(plan.a[element]); stain.bits) rows[element / depth] = stain;
  }
  for (std::size_t element = 0; element < plan.b.size(); ++element) {
    if (const Stain stain = stain_at(plan.b[element]); stain.bits)
      columns[element / (depth * n) * n + element % n] = stain;
  }
  for (std::size_t element = 0; element < plan.d.size(); ++element) {
    for (const Stain stain :
         {rows[element / n], columns[element / (m * n) * n + element % n], stain_at(plan.c[element])}) {
      if (!stain.bits) continue;
      for (const u32 row : instruction.outputs.subspan(plan.d[element] / kMaxLanes * kRowsOf<F>, kRowsOf<F>)) {
        wave.taint.set(row, plan.d[element] % kMaxLanes, {~0u, stain.origin});
      }
    }
  }
}

}  // namespace

void add_matrix(Operations& table) {
  constexpr int kAny = Operation::kAny;
  table.emplace("matrix.32", hot<matrix<float>>(kAny, kAny, kAny, spread_matrix<float>));
  table.emplace("matrix.64", hot<matrix<double>>(kAny, kAny, kAny, spread_matrix<double>));
}

}  // namespace rocke::emulator
