// The rules are those of rocke/data/banks.py, which the tests hold this to.
#include "emulator/observers/counters.hpp"

#include <algorithm>

#include "emulator/operations/memory.hpp"

namespace rocke::emulator {
namespace {

constexpr u32 kWordBytes = 4;
constexpr u32 kMostBanks = 64;
constexpr std::size_t kSampleColumns = static_cast<std::size_t>(Sample::kAddresses) + kMaxLanes;

template <class Column>
struct Columns {
  u64& operator[](Column column) const { return row[static_cast<std::size_t>(column)]; }
  u64* row;
};
using Tallies = Columns<Tally>;

u32 count_of(Mask lanes) { return static_cast<u32>(std::popcount(lanes)); }

// A set with room for two numbers from each lane. It is a hash table whose places wrap around as a byte does.
class Distinct {
 public:
  // Returns whether the number is new.
  bool add(u64 number) {
    constexpr u64 kGoldenRatio = 0x9E3779B97F4A7C15;  // it scatters numbers of any stride over the top byte
    u8 place = static_cast<u8>((number * kGoldenRatio) >> 56);
    for (; is_taken_[place]; ++place) {
      if (numbers_[place] == number) return false;
    }
    is_taken_[place] = true;
    numbers_[place] = number;
    return true;
  }

 private:
  std::array<bool, 256> is_taken_{};
  std::array<u64, 256> numbers_;
};

// An aligned access covers whole slots, each of which is a run of banks as wide as the access.
u32 cycles_of_phase(const Row& addresses, Mask lanes, u32 slot_shift, u32 slots, bool shares) {
  const auto slot_of = [&](u32 lane) { return (addresses[lane] >> slot_shift) & (slots - 1); };
  u64 used_slots = 0;
  std::array<u32, kMostBanks> latest;
  for_each(lanes, [&](u32 lane) {
    used_slots |= u64{1} << slot_of(lane);
    latest[slot_of(lane)] = addresses[lane];
  });
  if (std::popcount(used_slots) == std::popcount(lanes)) return 1;

  u32 differences = 0;
  for_each(lanes, [&](u32 lane) { differences |= latest[slot_of(lane)] ^ addresses[lane]; });
  const bool has_one_address_per_slot = (differences >> slot_shift) == 0;
  if (shares && has_one_address_per_slot) return 1;

  Distinct served;
  std::array<u8, kMostBanks> depths{};
  u32 deepest = 0;
  for_each(lanes, [&](u32 lane) {
    const bool needs_a_cycle = !shares || served.add(addresses[lane] >> slot_shift);
    if (!needs_a_cycle) return;
    const u32 depth = ++depths[slot_of(lane)];
    deepest = std::max(deepest, depth);
  });
  return deepest;
}

// Most accesses are the one that is kept, moved as a whole by some slots, and so lose as much as it did.
bool repeats(const Wave& wave, Columns<Sample> sample, const Row& addresses, Mask lanes, u32 slot_shift) {
  if (sample[Sample::kLanes] != lanes) return false;
  const u64* kept = &sample[Sample::kAddresses];
  const auto distance_of = [&](std::size_t lane) { return addresses[lane] - static_cast<u32>(kept[lane]); };
  const u32 distance = distance_of(first_lane(lanes));
  const u32 slot_bytes = 1u << slot_shift;
  if (distance & (slot_bytes - 1)) return false;
  const Mask strays = lanes & lanes_where(wave.size, [&](std::size_t lane) { return distance_of(lane) != distance; });
  return !strays;
}

// The sample is the worst access so far, and the reach of them all. Advice on padding is made from it.
void update_sample(const Wave& wave, Columns<Sample> sample, const Row& addresses, Mask lanes, u64 conflicts) {
  const u32 last_lane = static_cast<u32>(std::bit_width(lanes)) - 1;
  for (const u32 address : {addresses[first_lane(lanes)], addresses[last_lane]}) {
    sample[Sample::kGreatest] = std::max<u64>(sample[Sample::kGreatest], address);
    sample[Sample::kInvertedLeast] = std::max<u64>(sample[Sample::kInvertedLeast], ~address);
  }
  const u64 rank = conflicts * kRankOfConflict + count_of(lanes);
  if (rank <= sample[Sample::kRank]) return;
  sample[Sample::kRank] = rank;
  sample[Sample::kLanes] = lanes;
  std::copy_n(addresses.begin(), wave.size, &sample[Sample::kAddresses]);
}

void count_lds(Wave& wave, const Hook& hook, Tallies tallies, const Row& addresses, Mask lanes, u32 size) {
  const Probe& probe = *hook.probe;
  tallies[Tally::kLdsBytes] += size * count_of(lanes);
  const u32 alignment = std::bit_ceil(size);
  const auto is_misaligned = [&](std::size_t lane) { return (addresses[lane] & (alignment - 1)) != 0; };
  if (!probe.banks || (lanes & lanes_where(wave.size, is_misaligned))) {
    ++tallies[Tally::kLdsUnmodelled];
    return;
  }
  const u32 slot_shift = static_cast<u32>(std::countr_zero(std::max(alignment, kWordBytes)));
  const u32 slots = (static_cast<u32>(probe.banks) * kWordBytes) >> slot_shift;
  const Columns<Sample> sample{&wave.worker.samples[hook.sample * kSampleColumns]};
  const bool is_known = repeats(wave, sample, addresses, lanes, slot_shift);
  u64 conflicts = is_known ? sample[Sample::kRank] / kRankOfConflict : 0;
  for (const Mask phase : probe.phases) {
    if (!(phase & lanes)) continue;
    ++tallies[Tally::kLdsCycles];
    if (!is_known) conflicts += cycles_of_phase(addresses, phase & lanes, slot_shift, slots, probe.shares) - 1;
  }
  tallies[Tally::kLdsCycles] += conflicts;
  tallies[Tally::kBankConflicts] += conflicts;
  update_sample(wave, sample, addresses, lanes, conflicts);
}

// The distinct bytes and cache lines that an access to global memory touches.
struct Footprint {
  u64 bytes = 0;
  u64 lines = 0;
};

// For lanes that may overlap in part, or that a descriptor cuts short.
ROCKE_OUTLINED Footprint ragged_footprint(const Wave& wave, const Instruction& instruction, Mask lanes,
                                          u32 line_shift) {
  const Access& fields = instruction.fields_as<Access>();
  std::vector<std::pair<u64, u64>> runs;
  for_each(lanes, [&](u32 lane) {
    const u64 start = address_of(wave, instruction, lane);
    const u64 kept = wave.input(instruction, MemoryInput::kKept)[lane];
    const u64 size = fields.clipped ? std::min(kept, fields.size) : fields.size;
    runs.emplace_back(start, start + size);
  });
  std::ranges::sort(runs);
  Footprint found;
  u64 next_byte = 0;
  u64 next_line = 0;
  for (const auto& [start, end] : runs) {
    if (end <= next_byte) continue;
    const u64 end_line = ((end - 1) >> line_shift) + 1;
    found.bytes += end - std::max(start, next_byte);
    found.lines += end_line - std::max(start >> line_shift, next_line);
    next_byte = end;
    next_line = end_line;
  }
  return found;
}

// For lanes that are aligned, so that two touch either the same bytes or none in common, and each touches one line.
Footprint scattered_footprint(const Row& addresses, Mask lanes, u32 size, u32 line_shift) {
  Footprint found;
  Distinct places;
  Distinct lines;
  u64 previous = ~u64{0};  // neighbours often share a place or a line, which spares a look into the sets
  for_each(lanes, [&](u32 lane) {
    const u32 address = addresses[lane];
    if (address == previous) return;
    if (places.add(address)) found.bytes += size;
    const bool is_on_another_line = ((address ^ previous) >> line_shift) != 0;
    if (is_on_another_line && lines.add(address >> line_shift)) ++found.lines;
    previous = address;
  });
  return found;
}

Footprint footprint(const Wave& wave, const Instruction& instruction, Mask lanes, u32 size, u32 line_shift) {
  const Row& low = wave.input(instruction, MemoryInput::kLow);
  const Row& high = wave.input(instruction, MemoryInput::kHigh);
  const u32 leader = first_lane(lanes);
  const u32 start = low[leader];
  const u32 alignment = std::bit_ceil(size);
  const auto holds_in_all = [&](auto test) { return !(lanes & ~lanes_where(wave.size, test)); };
  const auto is_plain = [&](std::size_t lane) -> bool {
    const bool is_aligned = (low[lane] & (alignment - 1)) == 0;
    return (high[lane] == high[leader]) & is_aligned;  // with `&&`, the loop would not be vectorized
  };
  const Mask cut_short = lanes & ~lanes_keeping(wave, instruction, size);
  if (cut_short || !holds_in_all(is_plain)) return ragged_footprint(wave, instruction, lanes, line_shift);

  const u32 active = count_of(lanes);
  const bool has_no_gap = (lanes >> leader) == low_lanes(active);
  const auto follows = [&](std::size_t lane) { return low[lane] == start + (static_cast<u32>(lane) - leader) * size; };
  if (has_no_gap && holds_in_all(follows)) {
    const u64 bytes = size * active;
    const u64 first_line = start >> line_shift;
    const u64 last_line = (start + bytes - 1) >> line_shift;
    return {bytes, last_line - first_line + 1};
  }
  return scattered_footprint(low, lanes, size, line_shift);
}

void count_access(Wave& wave, const Instruction& instruction, const Hook& hook, Tallies tallies) {
  const Row& high = wave.input(instruction, MemoryInput::kHigh);
  const u32 size = static_cast<u32>(instruction.fields_as<Access>().size);
  const Mask lanes = lanes_keeping(wave, instruction, 1);
  const auto lanes_in = [&](u32 aperture) {
    return lanes & lanes_where(wave.size, [&](std::size_t lane) { return high[lane] == aperture; });
  };
  const Mask in_lds = lanes_in(kLdsAperture);
  if (in_lds) count_lds(wave, hook, tallies, wave.input(instruction, MemoryInput::kLow), in_lds, size);
  if (in_lds == lanes) return;

  const Mask in_scratch = lanes_in(kPrivateAperture);
  tallies[Tally::kScratchBytes] += size * count_of(in_scratch);
  const Mask in_global = lanes & ~in_lds & ~in_scratch;
  if (!in_global) return;

  const u64 line_bytes = hook.probe->cache_line;
  const u32 line_shift = static_cast<u32>(std::countr_zero(line_bytes));
  const Footprint found = footprint(wave, instruction, in_global, size, line_shift);
  tallies[Tally::kGlobalBytes] += size * count_of(in_global);
  tallies[Tally::kDistinctBytes] += found.bytes;
  tallies[Tally::kCacheLines] += found.lines;
  tallies[Tally::kFewestCacheLines] += (found.bytes + line_bytes - 1) / line_bytes;
}

template <Measure kMeasure>
void count_and_run(Wave& wave, const Instruction& instruction) {
  const Hook& hook = wave.launch.program.hooks[instruction.index];
  const Tallies tallies{&wave.worker.tallies[hook.tally * kTallyColumns]};
  const u32 lanes = count_of(wave.exec);
  ++tallies[Tally::kWaves];
  tallies[Tally::kLanes] += lanes;
  if constexpr (kMeasure == Measure::kChoice) {
    const Row& condition = wave.input(instruction, 0);
    const Mask chosen = wave.exec & lanes_where(wave.size, [&](std::size_t lane) { return condition[lane] != 0; });
    tallies[Tally::kChosen] += count_of(chosen);
  } else if constexpr (kMeasure == Measure::kAccess) {
    count_access(wave, instruction, hook, tallies);
  }
  hook.run(wave, instruction);
  // A wave that must wait at a barrier will come to this statement again.
  if (wave.next == &instruction && wave.state != Wave::State::kRunning) {
    --tallies[Tally::kWaves];
    tallies[Tally::kLanes] -= lanes;
  }
}

std::string bytes_of(const std::vector<u64>& numbers) {
  const char* start = reinterpret_cast<const char*>(numbers.data());
  return {start, start + numbers.size() * sizeof(u64)};
}

}  // namespace

Handler handler_for(Measure measure, u32 vector_bits) {
  const std::array all{hot<count_and_run<Measure::kNothing>>(), hot<count_and_run<Measure::kChoice>>(),
                       hot<count_and_run<Measure::kAccess>>()};
  return all.at(static_cast<std::size_t>(measure)).within(vector_bits);
}

void start_counting(const Program& program, Worker& worker) {
  worker.tallies.resize(program.probes.size() * kTallyColumns);
  worker.samples.resize(program.sampled * kSampleColumns);
}

void finish_counting(Worker& worker) {
  worker.outcome.tallies = bytes_of(worker.tallies);
  worker.outcome.samples = bytes_of(worker.samples);
}

}  // namespace rocke::emulator
