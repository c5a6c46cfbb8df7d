// The memory that one launch can reach, by number and by address.
#pragma once

#include <deque>
#include <map>

#include "emulator/machine/rows.hpp"

namespace rocke::emulator {

struct Allocation : Extent {
  u32 number = 0;
  u32 start = 0;  // in its workgroup's LDS or its wave's private memory, where each lane's copy follows the last
  u32 array = 0;  // its place among the LDS arrays

  bool claims(u64 at) const { return at - territory_start < territory_size; }
  bool holds(u64 offset, u32 bytes) const;
  u8* bytes() const { return reinterpret_cast<u8*>(data); }
  u8* written_flags() const { return reinterpret_cast<u8*>(written); }
};

class Allocations {
 public:
  Allocations(const std::vector<Extent>& extents, u32 wave_size, Host& host);

  // A number that was never given out is null's.
  const Allocation& operator[](u64 number) const { return *numbered_[number < numbered_.size() ? number : 0]; }
  const Allocation& at_address(u64 address);

  std::vector<u32> lds_arrays;  // their numbers
  std::size_t lds_bytes = 0, private_bytes = 0;

 private:
  Allocation& add(const Extent& extent);

  Host& host_;
  std::deque<Allocation> all_;
  std::vector<const Allocation*> numbered_;
  std::map<u64, const Allocation*> territories_;  // by their starts; filled when it is first needed
  const Allocation* recent_ = nullptr;
};

}  // namespace rocke::emulator
