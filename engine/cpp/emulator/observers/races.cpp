// The race detector.
//
// Two accesses race if they touch one byte, come from different waves, are not both reads or both atomic, and neither
// happens before the other. `Ordering` keeps a vector clock for each wave, and a `Shadow` the latest accesses to each
// byte. Since happens-before does not depend on the order in which waves happened to run, one run finds the races of
// every order that has the same synchronization.
//
// - Two writes that race are a fault at once, unless they are plain and leave the same value.
// - A read that races only taints its value. If the write comes second, `Foresight` has the launch run again.
// - An async copy happens after everything until its wave waits for it.
// - A volatile access to a flag counts as a relaxed atomic, since compilers make the same instruction of both.
#include <utility>

#include "emulator/observers/foresight.hpp"
#include "emulator/observers/lds_filter.hpp"
#include "emulator/observers/observers.hpp"
#include "emulator/observers/ordering.hpp"
#include "emulator/observers/taint.hpp"

namespace rocke::emulator {
namespace {

struct Copy {
  Shadow* shadow;
  u32 event;
  u64 counters;  // a bit for each counter that covers it
  Counts issued;
  LdsAccessFilter* filter;  // null on the global side
  LdsAccessFilter::Range range;
};

struct VolatileRead {
  static constexpr std::size_t kRemembered = 32;

  const u8 *begin, *end;
  u32 time;
  bool polls;

  bool operator==(const VolatileRead&) const = default;
};

struct WaveState {
  std::vector<Copy> copies;                  // not yet waited for
  std::vector<VolatileRead> volatile_reads;  // the latest
};

struct GroupState {
  Shadow shadow{Space::kLds};
  std::vector<LdsAccessFilter> filters;
  std::vector<WaveState> waves;
  Knowledge barrier;          // the last one that ordered all of LDS
  bool barrier_cuts = false;  // whether the one that is gathering does
};

class Races final : public Observer {
 public:
  Races(Launch& launch, Worker& worker, Foresight& foresight)
      : launch_(launch), worker_(worker), foresight_(foresight), ordering_(launch) {}

  void group_starts(Group& group) override {
    ordering_.group_starts(group);
    GroupState& state = groups_.make(group);
    state.shadow.clear();
    state.filters.resize(launch_.allocations.lds_arrays.size());
    for (u32 array = 0; array < state.filters.size(); ++array) {
      state.filters[array].restart();
      state.filters[array].keeps_list = foresight_.requires_list(array);
    }
    state.waves.resize(group.order.size());
    for (WaveState& wave : state.waves) wave.volatile_reads.clear();
    std::fill_n(state.barrier.near.begin(), group.order.size(), Progress{});
    state.barrier_cuts = true;
  }

  void access(Wave& wave, const Instruction& instruction, const Span& span) override {
    const Access& fields = instruction.fields_as<Access>();
    if (fields.is_volatile || instruction.is(Trait::kAtomic)) return access_flag(wave, instruction, span);
    const Knowledge& known = ordering_.known(wave);
    check(wave, instruction, span, plain_touch(wave, instruction, span, known), known);
  }

  void updated(Wave& wave, const Instruction& instruction, const Span& span, Mask lanes) override {
    const Access& fields = instruction.fields_as<Access>();
    if (fields.scope == Scope::kWave || span.space() == Space::kPrivate) return;
    ordering_.write_flags(wave, fields, span, lanes, instruction.is(Trait::kReads));
  }

  void fence(Wave& wave, const Fence& fence) override {
    if (fence.scope == Scope::kWave) return;
    if (fence.release && covers(fence.spaces, Space::kLds)) wait(wave, {Counter::kFences, 0});
    ordering_.fence(wave, fence);
  }

  void wait(Wave& wave, const Wait& wait) override {
    const std::size_t counter = static_cast<std::size_t>(wait.counter) % kCounters;
    std::erase_if(state_of(wave).copies, [&](const Copy& copy) {
      const bool done = ((copy.counters >> counter) & 1) && wave.counts[counter] - copy.issued[counter] >= wait.newer;
      if (done) copy.shadow->finish(copy.event, ordering_.now(wave));
      return done;
    });
  }

  void wave_ends(Wave& wave) override {
    for (u64 counter = 0; counter < kCounters && !state_of(wave).copies.empty(); ++counter)
      wait(wave, {Counter{counter}, 0});
    if (launch_.program.has_barriers) ordering_.arrive(wave, Spaces::kAll);
  }

  void barrier_signalled(Wave& wave, const Instruction& instruction) override {
    const Barrier& barrier = instruction.fields_as<Barrier>();
    groups_[wave.group].barrier_cuts &= !barrier.split && covers(barrier.spaces, Space::kLds);
    ordering_.arrive(wave, barrier.spaces);
  }

  // All that the waves have done to LDS is now in the past of each of them, but for copies still under way.
  void barrier_opens(Group& group) override {
    GroupState& state = groups_[group];
    const Knowledge& outcome = ordering_.open_barrier(group);
    if (!std::exchange(state.barrier_cuts, true)) return;
    std::copy_n(outcome.near.begin(), group.order.size(), state.barrier.near.begin());
    for (LdsAccessFilter& filter : state.filters) filter.restart();
    bool copying = false;
    for (const WaveState& wave : state.waves) {
      for (const Copy& copy : wave.copies) {
        if (copy.filter) copy.filter->add_pending(copy.range);
        copying = true;
      }
    }
    if (!copying) state.shadow.clear();
  }

  void barrier_passed(Wave& wave, const Instruction&) override { ordering_.pass_barrier(wave); }

  void named_signalled(Wave& wave, const Instruction& instruction, u32 barrier) override {
    ordering_.arrive_at_named(wave, instruction.fields_as<Barrier>().spaces, barrier);
  }
  void named_opens(Group& group, u32 barrier) override { ordering_.open_named(group, barrier); }
  void named_passed(Wave& wave) override { ordering_.pass_named(wave); }

 private:
  WaveState& state_of(const Wave& wave) { return groups_[wave.group].waves[wave.index]; }

  static Touch plain_touch(const Wave& wave, const Instruction& instruction, const Span& span, const Knowledge& known) {
    const Access& fields = instruction.fields_as<Access>();
    const Event event{.instruction = instruction.index,
                      .group = wave.group.number,
                      .time = fields.counters ? Event::kPending : known.near[wave.index].executed,
                      .wave = static_cast<u8>(wave.index),
                      .use = instruction.is(Trait::kWrites) ? Use::kWrite : Use::kRead,
                      .is_narrow = false,
                      .is_copy = fields.counters != 0};
    // Global bytes go by their host address, so that two arguments that overlap share their cells.
    const u64 base = span.space() == Space::kGlobal ? reinterpret_cast<std::uintptr_t>(span.data) : span.position;
    return {event, span.contiguous, span.size, span.lanes, base, span.offsets};
  }

  Touch flag_touch(const Wave& wave, const Instruction& instruction, const Span& span) {
    const Access& fields = instruction.fields_as<Access>();
    const bool is_global = span.space() == Space::kGlobal, writes = instruction.is(Trait::kWrites);
    Touch touch = plain_touch(wave, instruction, span, ordering_.known(wave));
    bool is_atomic = !is_global || fields.scope != Scope::kWave;
    if (!instruction.is(Trait::kAtomic)) {
      // In LDS, volatile is also how waves that forgot their barrier share data.
      is_atomic = is_global || !writes || ordering_.has_fenced_since_barrier(wave);
      touch.is_update = is_update(wave, instruction, span);
    }
    if (is_atomic) touch.event.use = writes ? Use::kAtomicWrite : Use::kAtomicRead;
    touch.event.is_narrow = fields.scope != Scope::kDevice;
    touch.observes = is_atomic && writes && fields.returns;
    return touch;
  }

  ROCKE_OUTLINED void access_flag(Wave& wave, const Instruction& instruction, const Span& span) {
    const Access& fields = instruction.fields_as<Access>();
    const Touch touch = flag_touch(wave, instruction, span);
    const bool is_flag = touch.event.use == Use::kAtomicRead || touch.event.use == Use::kAtomicWrite;
    const bool orders = is_flag && fields.scope != Scope::kWave;
    if (orders && instruction.is(Trait::kReads)) ordering_.read_flags(wave, fields, span);
    if (fields.is_volatile) {
      check(wave, instruction, span, touch, ordering_.known_or_seen(wave));
    } else {
      check(wave, instruction, span, touch, ordering_.known(wave));
    }
    if (orders && touch.event.writes() && !instruction.is(Trait::kAtomic)) {
      ordering_.write_flags(wave, fields, span, span.lanes, false);
    }
  }

  // Keeps track of volatile reads, and tells whether a volatile store changes what one of them saw. A wave that has
  // polled the place and then fenced has waited for its turn, as at a ticket lock.
  bool is_update(const Wave& wave, const Instruction& instruction, const Span& span) {
    std::vector<VolatileRead>& reads = state_of(wave).volatile_reads;
    const VolatileRead own{span.data + span.least, span.data + span.greatest + span.size, ordering_.now(wave),
                           instruction.fields_as<Access>().polls != 0};
    if (!instruction.is(Trait::kWrites)) {
      if (std::ranges::find(reads, own) == reads.end()) reads.push_back(own);
      if (reads.size() > VolatileRead::kRemembered) reads.erase(reads.begin());
      return false;
    }
    bool has_turn = false;
    const bool has_read = std::erase_if(reads, [&](const VolatileRead& read) {
      const bool meets = read.begin < own.end && own.begin < read.end;
      has_turn |= meets && read.polls && read.time < own.time;
      return meets;
    });
    const auto changes = [&](u32 lane) {
      const u32 word = wave.rows[span.words[0]][lane];
      return span.size > 4 || std::memcmp(span.data + (*span.offsets)[lane], &word, span.size) != 0;
    };
    return has_read && !has_turn && span.lanes & lanes_where(wave.size, changes);
  }

  ROCKE_INLINED void check(Wave& wave, const Instruction& instruction, const Span& span, const Touch& touch,
                           const Knowledge& known) {
    const bool is_lds = span.space() == Space::kLds;
    GroupState& group = groups_[wave.group];
    Shadow& shadow = is_lds ? group.shadow : global_shadow_;
    LdsAccessFilter* filter = is_lds ? &group.filters[span.allocation->array] : nullptr;
    const LdsAccessFilter::Range range{static_cast<u32>(touch.base + span.least),
                                       static_cast<u32>(touch.base + span.greatest + span.size)};
    worker_.steps += is_lds || span.contiguous ? 8 : 2 * static_cast<u64>(std::popcount(span.lanes));
    const bool is_load = !touch.event.writes() && !touch.event.is_copy;
    if (foresight_.expects_writes(++sequence_) && is_load) foresee(wave, instruction, span, touch);
    using enum LdsAccessFilter::Result;
    const auto result = filter ? filter->take(touch, range, shadow, group.barrier) : kForShadow;
    if (result == kAbsorbed) return;
    if (result == kNeedsList) {
      foresight_.require_list(span.allocation->array);
      throw Stop{};
    }
    consult(shadow, wave, instruction, span, touch, known);
    if (const u64 counters = instruction.fields_as<Access>().counters) {
      state_of(wave).copies.push_back({&shadow, shadow.latest_event(), counters, wave.counts, filter, range});
    }
  }

  ROCKE_OUTLINED void consult(Shadow& shadow, Wave& wave, const Instruction& instruction, const Span& span,
                              const Touch& touch, const Knowledge& known) {
    if (shadow.is_full()) worker_.stop({TooManyEvents{}, wave.place(instruction)});
    const Change change{span.data, wave.rows.data(), span.words};
    const bool is_plain_store = touch.event.use == Use::kWrite && !touch.is_update && !instruction.is(Trait::kAtomic);
    verdict_.conflicts.clear();
    verdict_.is_near_reads = false;
    shadow.touch(touch, known, is_plain_store ? &change : nullptr, verdict_);
    if (span.space() == Space::kGlobal && touch.event.writes() &&
        (verdict_.is_near_reads || instruction.is(Trait::kReads))) {
      foresight_.save(span);
    }
    if (!verdict_.conflicts.empty()) judge(wave, instruction, span, touch, known);
  }

  ROCKE_OUTLINED void judge(Wave& wave, const Instruction& instruction, const Span& span, const Touch& touch,
                            const Knowledge& known) {
    LaneTainter tainter(wave, instruction, span);
    std::shared_ptr<const LateWrite> late;
    for (const Conflict& conflict : verdict_.conflicts) {
      const Event& other = conflict.other;
      if (is_queued_ahead(other, touch.event)) continue;
      const auto finding = [&] {
        const Place earlier{other.instruction, other.group, other.wave, conflict.other_lane};
        Cause cause = cause_of(span, conflict.address - touch.base, other, touch.event, known);
        // An acquire that came before the wave saw the flag does not count.
        if (Race* race = std::get_if<Race>(&cause); race && race->acquired && race->released) {
          race->acquired = !ordering_.known_or_seen(wave).follows(other, touch.event.group, span.space());
        }
        return Finding{cause, wave.place(instruction, conflict.lane), earlier};
      };
      if (!touch.event.writes() && !touch.event.is_copy) {
        const u32 first = static_cast<u32>(conflict.address - touch.base - (*span.offsets)[conflict.lane]);
        tainter.taint(conflict.lane, first, conflict.bytes, finding);
      } else if (other.writes() || other.is_copy) {
        worker_.report(finding());
      } else if (foresight_.is_news(sequence_) && !worker_.has_reported(finding())) {
        if (!late) late = std::make_shared<const LateWrite>(LateWrite{sequence_, touch.event, known});
        for_each_word(wave, span, conflict.address, conflict.bytes,
                      [&](Foresight::Word word, u32 bytes) { foresight_.add(word, {late, conflict.lane, bytes}); });
      }
    }
    if (foresight_.has_enough()) throw Stop{};
  }

  // LDS takes one wave's accesses in order.
  bool is_queued_ahead(const Event& earlier, const Event& later) const {
    const u64 counters = launch_.program.code[earlier.instruction].fields_as<Access>().counters;
    return counters == u64{1} << static_cast<u64>(Counter::kLds) && earlier.wave == later.wave;
  }

  // Taints what a load reads, where an earlier run has shown that a write will race with it.
  ROCKE_OUTLINED void foresee(Wave& wave, const Instruction& instruction, const Span& span, const Touch& touch) {
    LaneTainter tainter(wave, instruction, span);
    const Event& read = touch.event;
    for_each(span.lanes, [&](u32 lane) {
      const u64 start = touch.base + (*span.offsets)[lane];
      for_each_word(wave, span, start, span.size, [&](Foresight::Word word, u32 bytes) {
        const Foresight::Entry* entry = foresight_.next_write(word, bytes, sequence_);
        if (!entry) return;
        const auto& [sequence, write, known] = *entry->write;
        const bool are_atomic = read.use == Use::kAtomicRead && write.use == Use::kAtomicWrite;
        const bool are_in_scope = read.group == write.group || !(read.is_narrow || write.is_narrow);
        if ((are_atomic && are_in_scope) || known.follows(read, write.group, span.space())) return;
        const u64 address = 4 * word.address + first_lane(entry->bytes & bytes);
        const u32 count = static_cast<u32>(std::popcount(entry->bytes & bytes));
        tainter.taint(lane, static_cast<u32>(address - start), count, [&] {
          const Place later{write.instruction, write.group, write.wave, entry->lane};
          return Finding{cause_of(span, address - touch.base, read, write, known), later,
                         wave.place(instruction, lane)};
        });
      });
    });
  }

  template <class Body>
  static void for_each_word(const Wave& wave, const Span& span, u64 address, u32 size, Body body) {
    const u32 owner = span.space() == Space::kLds ? wave.group.number + 1 : 0;
    for (u64 end = address + size; address < end; address = (address | 3) + 1) {
      const u32 count = static_cast<u32>(std::min(end, (address | 3) + 1) - address);
      body(Foresight::Word{address / 4, owner}, ((1u << count) - 1) << (address % 4));
    }
  }

  // `known` is what the wave of the later event knows.
  Cause cause_of(const Span& span, u64 offset, const Event& earlier, const Event& later, const Knowledge& known) {
    const u64 extent = span.allocation->number;
    const i64 within = static_cast<i64>(span.origin + offset);
    if (earlier.time == Event::kPending) return EarlyAccess{extent, within};
    const bool passed_barrier = earlier.group == later.group && earlier.time <= known.near[earlier.wave].executed;
    return Race{extent, within, ordering_.was_released(earlier), known.has_acquired, passed_barrier};
  }

  Launch& launch_;
  Worker& worker_;
  Foresight& foresight_;
  Ordering ordering_;
  Shadow global_shadow_{Space::kGlobal};
  BySlot<GroupState> groups_;
  Verdict verdict_;
  u64 sequence_ = 0;
};

}  // namespace

void watch_races(Launch& launch, Worker& worker, Foresight& foresight) {
  const Events ordering = launch.program.synchronizes ? Events::kSynchronization | Events::kBarrier : Events{};
  worker.observers.add(std::make_unique<Races>(launch, worker, foresight), Events::kAccess | ordering);
}

}  // namespace rocke::emulator
