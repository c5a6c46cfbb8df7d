#include "emulator/observers/ordering.hpp"

#include <algorithm>
#include <utility>

namespace rocke::emulator {
namespace {

void raise(u32& time, u32 other) { time = std::max(time, other); }

bool reaches_device(const Access& fields, const Span& span) {
  return fields.scope == Scope::kDevice && span.space() == Space::kGlobal;
}

template <class Body>
void for_each_flag(const Span& span, Mask lanes, Body body) {
  const u8* previous = nullptr;
  for_each(lanes, [&](u32 lane) {
    const u8* flag = span.data + (*span.offsets)[lane];
    if (flag != previous) body(flag);
    previous = flag;
  });
}

}  // namespace

Ordering::Ordering(const Launch& launch)
    : waves_(static_cast<u32>(launch.thread_ids.size())),
      has_flags_(launch.program.has_flags),
      histories_(launch.groups) {}

// Most of a clock is for waves that the workgroup does not have.
void Ordering::reset(Clock& clock) const {
  std::fill_n(clock.known.near.begin(), waves_, Progress{});
  clock.known.has_acquired = false;
  clock.fenced = {};
  clock.released_to_group = clock.seen_in_group = nullptr;
  clock.known.far = clock.released_to_device = nullptr;
  clock.seen_in_device = nullptr;
}

void Ordering::group_starts(const Group& group) {
  GroupState& state = groups_.make(group);
  state.clocks.resize(waves_);
  for (u32 wave = 0; wave < waves_; ++wave) {
    reset(state.clocks[wave]);
    state.clocks[wave].known.near[wave] = Progress::at(1);
  }
  reset(state.gathering);
  state.named_gathering.clear();
  if (!state.released.empty()) state.released = decltype(state.released){};
}

void Ordering::learn(Knowledge& knowledge, const Knowledge& other, Spaces spaces) {
  for (u32 wave = 0; wave < waves_; ++wave) {
    Progress& progress = knowledge.near[wave];
    raise(progress.executed, other.near[wave].executed);
    for (const Space space : kSharedSpaces) {
      if (covers(spaces, space)) raise(progress.visible[space], other.near[wave].visible[space]);
    }
  }
  if (!covers(spaces, Space::kGlobal)) return;
  histories_.join(knowledge.far, other.far);
  knowledge.has_acquired |= other.has_acquired;
}

void Ordering::learn(Knowledge& knowledge, u32 group, const History& history) {
  knowledge.has_acquired = true;
  histories_.join(knowledge.far, history);
  const Times* times = times_of(history, group);
  for (u32 wave = 0; times && wave < waves_; ++wave) {
    raise(knowledge.near[wave].executed, (*times)[wave]);
    raise(knowledge.near[wave].visible[Space::kGlobal], (*times)[wave]);
  }
}

// The lanes of one atomic mostly join the same two releases, each at a flag of its own.
void Ordering::join(Release& release, const Release& other) {
  if (!other || other == release) return;
  if (!release) return void(release = other);
  if (last_join_[0] != release || last_join_[1] != other) {
    auto joined = std::make_shared<Knowledge>(*release);
    learn(*joined, *other);
    last_join_ = {release, other, std::move(joined)};
  }
  release = last_join_[2];
}

// What others may learn of the wave itself. Its time moves on, so that they learn nothing of its future.
Progress Ordering::offer(const Wave& wave, Spaces spaces) {
  Clock& clock = clock_of(wave);
  const u32 time = now(wave);
  for (const Space space : kSharedSpaces) {
    if (covers(spaces, space)) clock.fenced[space] = time;
  }
  clock.known.near[wave.index] = Progress::at(time + 1);
  return {time, clock.fenced};
}

Ordering::Release Ordering::release(const Wave& wave, Spaces spaces) {
  auto knowledge = std::make_shared<Knowledge>(known(wave));
  knowledge->near[wave.index] = offer(wave, spaces);
  return knowledge;
}

History Ordering::publish(const Wave& wave, const Knowledge& knowledge) {
  Times times{};
  Times& published = published_[wave.group.number];
  for (u32 index = 0; index < waves_; ++index) {
    times[index] = knowledge.near[index].executed;
    raise(published[index], times[index]);
  }
  History history = knowledge.far;
  histories_.join(history, histories_.of_one(wave.group.number, times));
  return history;
}

bool Ordering::was_released(const Event& event) const {
  const auto found = published_.find(event.group);
  return found != published_.end() && event.time <= found->second[event.wave];
}

Knowledge Ordering::known_or_seen(const Wave& wave) {
  const Clock& clock = clock_of(wave);
  Knowledge knowledge = clock.known;
  if (clock.seen_in_group) learn(knowledge, *clock.seen_in_group);
  learn(knowledge, wave.group.number, histories_.joined(clock.seen_in_device));
  return knowledge;
}

void Ordering::fence(const Wave& wave, const Fence& fence) {
  Clock& clock = clock_of(wave);
  const bool is_wide = fence.scope == Scope::kDevice && covers(fence.spaces, Space::kGlobal);
  if (fence.acquire && clock.seen_in_group) learn(clock.known, *clock.seen_in_group, fence.spaces);
  if (fence.acquire && is_wide) learn(clock.known, wave.group.number, histories_.joined(clock.seen_in_device));
  if (!fence.release) return;
  if (!has_flags_ && !is_wide) return void(offer(wave, fence.spaces));
  clock.released_to_group = release(wave, fence.spaces);
  if (is_wide) histories_.join(clock.released_to_device, publish(wave, *clock.released_to_group));
}

void Ordering::read_flags(const Wave& wave, const Access& fields, const Span& span) {
  GroupState& group = groups_[wave.group];
  Clock& clock = clock_of(wave);
  Release near;
  Unjoined far;
  for_each_flag(span, span.lanes, [&](const u8* flag) {
    if (const auto found = group.released.find(flag); found != group.released.end()) join(near, found->second);
    if (!reaches_device(fields, span)) return;
    if (const auto found = released_.find(flag); found != released_.end()) histories_.add(far, found->second);
  });
  if (fields.acquire) {
    if (near) learn(clock.known, *near);
    if (reaches_device(fields, span)) learn(clock.known, wave.group.number, histories_.joined(far));
  } else {
    join(clock.seen_in_group, near);
    histories_.add(clock.seen_in_device, far);
  }
}

void Ordering::write_flags(const Wave& wave, const Access& fields, const Span& span, Mask lanes, bool is_update) {
  GroupState& group = groups_[wave.group];
  const Clock& clock = clock_of(wave);
  const bool is_wide = reaches_device(fields, span);
  const Release near = fields.release ? release(wave, Spaces::kAll) : clock.released_to_group;
  const History far = !is_wide ? nullptr : fields.release ? publish(wave, *near) : clock.released_to_device;
  for_each_flag(span, lanes, [&](const u8* flag) {
    if (!is_update) group.released.erase(flag);
    if (!is_update && is_wide) released_.erase(flag);
    if (near && waves_ > 1) join(group.released[flag], near);
    if (far) histories_.join(released_[flag], far);
  });
}

void Ordering::meet(Clock& clock, const Clock& other) {
  learn(clock.known, other.known);
  histories_.join(clock.released_to_device, other.released_to_device);
  histories_.add(clock.seen_in_device, other.seen_in_device);
}

void Ordering::gather(const Wave& wave, Spaces spaces, Clock& gathering) {
  Clock& clock = clock_of(wave);
  Progress& own = clock.known.near[wave.index];
  const Progress offered = offer(wave, spaces);
  const Progress next = std::exchange(own, offered);
  meet(gathering, clock);
  own = next;
}

void Ordering::arrive(const Wave& wave, Spaces spaces) { gather(wave, spaces, groups_[wave.group].gathering); }

const Knowledge& Ordering::open_barrier(const Group& group) {
  GroupState& state = groups_[group];
  state.outcome = state.gathering;
  return state.outcome.known;
}

void Ordering::pass_barrier(const Wave& wave) {
  Clock& clock = clock_of(wave);
  meet(clock, groups_[wave.group].outcome);
  clock.released_to_group = nullptr;  // the barrier has told the workgroup more
}

void Ordering::arrive_at_named(const Wave& wave, Spaces spaces, u32 barrier) {
  gather(wave, spaces, groups_[wave.group].named_gathering[barrier]);
}

void Ordering::open_named(const Group& group, u32 barrier) {
  GroupState& state = groups_[group];
  state.named_outcome[barrier] = state.named_gathering[barrier];
}

void Ordering::pass_named(const Wave& wave) { meet(clock_of(wave), groups_[wave.group].named_outcome[wave.joined]); }

}  // namespace rocke::emulator
