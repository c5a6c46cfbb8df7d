// The rules are those of rocke/data/banks.py, which the tests hold this to.
#include "emulator/observers/counters.hpp"

#include <algorithm>

#include "emulator/operations/memory.hpp"

namespace rocke::emulator {
namespace {

constexpr u32 kWordBytes = 4, kMostBanks = 64;
constexpr std::size_t kSampleColumns = static_cast<std::size_t>(Sample::kAddresses) + kMaxLanes;

template <class Column>
struct Columns {
  u64& operator[](Column column) const { return row[static_cast<std::size_t>(column)]; }
  u64* row;
};
using Tallies = Columns<Tally>;

// A set with room for two numbers from each lane.
class Distinct {
 public:
  bool add(u64 number) {
    u8 place = static_cast<u8>(number * 0x9E3779B97F4A7C15 >> 56);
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
  u64 used = 0;
  u32 differences = 0;
  std::array<u32, kMostBanks> latest;
  for_each(lanes, [&](u32 lane) {
    used |= u64{1} << slot_of(lane);
    latest[slot_of(lane)] = addresses[lane];
  });
  if (std::popcount(used) == std::popcount(lanes)) return 1;
  for_each(lanes, [&](u32 lane) { differences |= latest[slot_of(lane)] ^ addresses[lane]; });
  if (shares && (differences >> slot_shift) == 0) return 1;

  Distinct served;
  std::array<u8, kMostBanks> depths{};
  u32 deepest = 0;
  for_each(lanes, [&](u32 lane) {
    if (!shares || served.add(addresses[lane] >> slot_shift)) deepest = std::max<u32>(deepest, ++depths[slot_of(lane)]);
  });
  return deepest;
}

// Most accesses are the one that is kept, moved as a whole by some slots, and so lose as much as it did.
bool repeats(const Wave& wave, Columns<Sample> sample, const Row& addresses, Mask lanes, u32 slot_shift) {
  if (sample[Sample::kLanes] != lanes) return false;
  const u64* kept = &sample[Sample::kAddresses];
  const auto shift_of = [&](std::size_t lane) { return addresses[lane] - static_cast<u32>(kept[lane]); };
  const u32 shift = shift_of(first_lane(lanes));
  if (shift >> slot_shift << slot_shift != shift) return false;
  return !(lanes & lanes_where(wave.size, [&](std::size_t lane) { return shift_of(lane) != shift; }));
}

void count_lds(Wave& wave, const Hook& hook, Tallies tallies, const Row& addresses, Mask lanes, u32 size) {
  const Probe& probe = *hook.probe;
  const u32 alignment = std::bit_ceil(size), active = static_cast<u32>(std::popcount(lanes));
  tallies[Tally::kLdsBytes] += size * active;
  const auto is_misaligned = [&](std::size_t lane) { return (addresses[lane] & (alignment - 1)) != 0; };
  if (!probe.banks || lanes & lanes_where(wave.size, is_misaligned)) {
    ++tallies[Tally::kLdsUnmodelled];
    return;
  }
  const u32 slot_shift = static_cast<u32>(std::countr_zero(std::max(alignment, kWordBytes)));
  const u32 slots = static_cast<u32>(probe.banks) * kWordBytes >> slot_shift;
  const Columns<Sample> sample{&wave.worker.samples[hook.sample * kSampleColumns]};
  const bool is_known = repeats(wave, sample, addresses, lanes, slot_shift);
  u64 lost = is_known ? sample[Sample::kRank] / 128 : 0;
  for (const Mask phase : probe.phases) {
    if (!(phase & lanes)) continue;
    ++tallies[Tally::kLdsCycles];
    if (!is_known) lost += cycles_of_phase(addresses, phase & lanes, slot_shift, slots, probe.shares) - 1;
  }
  tallies[Tally::kLdsCycles] += lost;
  tallies[Tally::kBankConflicts] += lost;

  for (const u32 address : {addresses[first_lane(lanes)], addresses[std::bit_width(lanes) - 1]}) {
    sample[Sample::kGreatest] = std::max<u64>(sample[Sample::kGreatest], address);
    sample[Sample::kInvertedLeast] = std::max<u64>(sample[Sample::kInvertedLeast], ~address);
  }
  const u64 rank = lost * 128 + active;
  if (rank <= sample[Sample::kRank]) return;
  sample[Sample::kRank] = rank;
  sample[Sample::kLanes] = lanes;
  std::copy_n(addresses.begin(), wave.size, &sample[Sample::kAddresses]);
}

struct Footprint {
  u64 bytes = 0, lines = 0;
};

// For lanes that may overlap in part, or that a descriptor cuts short.
ROCKE_OUTLINED Footprint ragged_footprint(const Wave& wave, const Instruction& instruction, Mask lanes,
                                          u32 line_shift) {
  const Access& fields = instruction.fields_as<Access>();
  std::vector<std::pair<u64, u64>> runs;
  for_each(lanes, [&](u32 lane) {
    const u64 start = address_of(wave, instruction, lane), kept = wave.input(instruction, MemoryInput::kKept)[lane];
    runs.emplace_back(start, start + (fields.clipped ? std::min(kept, fields.size) : fields.size));
  });
  std::ranges::sort(runs);
  Footprint found;
  u64 next_byte = 0, next_line = 0;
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

Footprint footprint(const Wave& wave, const Instruction& instruction, Mask lanes, u32 size, u32 line_shift) {
  const Row &low = wave.input(instruction, MemoryInput::kLow), &high = wave.input(instruction, MemoryInput::kHigh);
  const u32 leader = first_lane(lanes), start = low[leader], alignment = std::bit_ceil(size);
  const u32 active = static_cast<u32>(std::popcount(lanes));
  const auto holds_in_all = [&](auto test) { return !(lanes & ~lanes_where(wave.size, test)); };
  const auto is_plain = [&](std::size_t lane) -> bool {
    return (high[lane] == high[leader]) & ((low[lane] & (alignment - 1)) == 0);
  };
  if (lanes & ~lanes_keeping(wave, instruction, size) || !holds_in_all(is_plain)) {
    return ragged_footprint(wave, instruction, lanes, line_shift);
  }
  const auto follows = [&](std::size_t lane) { return low[lane] == start + (static_cast<u32>(lane) - leader) * size; };
  if (lanes >> leader == low_lanes(active) && holds_in_all(follows)) {
    const u64 bytes = size * active;
    return {bytes, ((start + bytes - 1) >> line_shift) - (start >> line_shift) + 1};
  }
  Footprint found;
  Distinct places, lines;
  u64 previous = ~u64{0};
  for_each(lanes, [&](u32 lane) {
    if (low[lane] == previous) return;
    found.bytes += places.add(low[lane]) ? size : 0;
    found.lines += (low[lane] ^ previous) >> line_shift && lines.add(low[lane] >> line_shift);
    previous = low[lane];
  });
  return found;
}

void count_access(Wave& wave, const Instruction& instruction, const Hook& hook, Tallies tallies) {
  const Row& high = wave.input(instruction, MemoryInput::kHigh);
  const u32 size = static_cast<u32>(instruction.fields_as<Access>().size);
  const Mask lanes = lanes_keeping(wave, instruction, 1);
  const Mask in_lds = lanes & lanes_where(wave.size, [&](std::size_t lane) { return high[lane] == kLdsAperture; });
  if (in_lds) count_lds(wave, hook, tallies, wave.input(instruction, MemoryInput::kLow), in_lds, size);
  if (in_lds == lanes) return;
  const Mask in_scratch =
      lanes & lanes_where(wave.size, [&](std::size_t lane) { return high[lane] == kPrivateAperture; });
  tallies[Tally::kScratchBytes] += size * static_cast<u32>(std::popcount(in_scratch));
  if (const Mask in_global = lanes & ~in_lds & ~in_scratch) {
    const u64 line = hook.probe->cache_line;
    const Footprint found = footprint(wave, instruction, in_global, size, static_cast<u32>(std::countr_zero(line)));
    tallies[Tally::kGlobalBytes] += size * static_cast<u32>(std::popcount(in_global));
    tallies[Tally::kDistinctBytes] += found.bytes;
    tallies[Tally::kCacheLines] += found.lines;
    tallies[Tally::kFewestCacheLines] += (found.bytes + line - 1) / line;
  }
}

template <Measure kMeasure>
void count_and_run(Wave& wave, const Instruction& instruction) {
  const Hook& hook = wave.launch.program.hooks[instruction.index];
  const Tallies tallies{&wave.worker.tallies[hook.tally * kTallyColumns]};
  const u32 lanes = static_cast<u32>(std::popcount(wave.exec));
  ++tallies[Tally::kWaves];
  tallies[Tally::kLanes] += lanes;
  if constexpr (kMeasure == Measure::kChoice) {
    const Row& condition = wave.input(instruction, 0);
    const Mask chosen = wave.exec & lanes_where(wave.size, [&](std::size_t lane) { return condition[lane] != 0; });
    tallies[Tally::kChosen] += static_cast<u32>(std::popcount(chosen));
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
