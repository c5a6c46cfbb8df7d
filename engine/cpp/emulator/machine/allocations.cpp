#include "emulator/machine/allocations.hpp"

namespace rocke::emulator {

bool Allocation::holds(u64 offset, u32 bytes) const {
  if (offset > size || bytes > size - offset) return false;
  for (const Axis& axis : axes) {
    if (offset / axis.stride >= axis.length) return false;
    offset %= axis.stride;
  }
  return axes.empty() || offset + bytes <= run;
}

Allocations::Allocations(const std::vector<Extent>& extents, u32 wave_size, Host& host) : host_(host) {
  for (const Extent& extent : extents) {
    Allocation& added = add(extent);
    if (extent.space == Space::kGlobal) continue;
    const bool is_lds = extent.space == Space::kLds;
    std::size_t& used = is_lds ? lds_bytes : private_bytes;
    added.start = static_cast<u32>(used);
    added.array = static_cast<u32>(lds_arrays.size());
    if (is_lds) lds_arrays.push_back(added.number);
    used += (extent.size * (is_lds ? 1 : wave_size) + 15) / 16 * 16;
  }
}

Allocation& Allocations::add(const Extent& extent) {
  Allocation& added = all_.emplace_back(Allocation{extent, static_cast<u32>(all_.size())});
  numbered_.push_back(&added);
  return added;
}

const Allocation& Allocations::at_address(u64 address) {
  if (recent_ && recent_->claims(address)) return *recent_;
  if (!recent_) {
    for (const Allocation& known : all_) {
      if (known.territory_size) territories_.emplace(known.territory_start, &known);
    }
  }
  const auto after = territories_.upper_bound(address);
  const Allocation* before = after == territories_.begin() ? nullptr : std::prev(after)->second;
  if (before && before->claims(address)) return *(recent_ = before);

  // What is known already keeps its territory.
  Allocation& found = add(host_.find(address));
  u64 last = found.territory_start + (found.territory_size - 1);
  if (after != territories_.end()) last = std::min(last, after->first - 1);
  if (before) found.territory_start = std::max(found.territory_start, before->territory_start + before->territory_size);
  found.territory_size = last - found.territory_start + 1;
  territories_.emplace(found.territory_start, &found);
  return *(recent_ = &found);
}

}  // namespace rocke::emulator
