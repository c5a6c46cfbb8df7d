// The executor's whole interface. The Python front end translates LLVM text into a Program, and words the findings.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace rocke::emulator {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

// An address is an object's number times 2**kObjectShift plus a signed offset, so an overrun never lands in a
// neighbour. Object 0 is null.
inline constexpr int kObjectShift = 40;

// An operation's name, the rows that it writes, the rows that it reads, and its constant fields.
using Statement = std::tuple<std::string, std::vector<u32>, std::vector<u32>, std::vector<u64>>;

struct Instruction;

// A register is a row: 32 bits in each lane of a wave. The first rows hold the arguments, the next the constants.
class Program {
 public:
  // A constant gives one value for all lanes, or one for each. `vectors` allows the host's wide instructions.
  Program(u32 wave_size, u32 rows, std::vector<std::vector<u32>> constants, std::vector<Statement> statements,
          bool vectors);
  Program(const Program&) = delete;
  ~Program();

  const u32 wave_size;
  const u32 rows;
  const std::vector<std::vector<u32>> constants;
  const std::vector<Statement> statements;
  std::vector<Instruction> code;  // points into `statements`
  bool has_atomics = false;
  bool has_barriers = false;
};

enum class Space { kGlobal, kLds, kPrivate };

struct Object {
  Space space = Space::kGlobal;
  u8* data = nullptr;  // global objects only
  i64 begin = 0;       // the offset of the first byte: a view of an array keeps its place in the alignment
  i64 size = 0;
  bool writable = false;
  bool watched = false;  // some store may reach these bytes, so reads must be remembered too
};

struct Request {
  std::vector<u32> arguments;
  std::vector<Object> objects;
  std::array<u32, 3> grid;
  std::array<u32, 3> block;
  u64 step_limit;
  bool checks;                 // off only to measure their cost; bounds are checked regardless
  std::function<void()> poll;  // called now and then; throws to abandon the launch
};

struct Place {
  u32 instruction = 0;
  u32 group = 0;
  u32 wave = 0;
  u32 lane = 0;
};

struct Finding {
  std::string reason;
  Place place;
  std::optional<Place> other = {};  // the other side of a race or a barrier, or where a bad value was used
  u64 object = 0;
  i64 offset = 0;
  std::array<u64, 2> values = {};  // what these hold depends on the reason
};

struct Outcome {
  std::optional<Finding> fault;
  std::vector<Finding> clipped;  // the first of each buffer access that left its descriptor's range
  u64 steps = 0;
};

Outcome launch(const Program& program, const Request& request);

}  // namespace rocke::emulator
