// The tables of rocke/data. The build generates their contents; docs/extending.md explains an op's entry.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace rocke {

using Text = std::string_view;
using Texts = std::span<const Text>;

struct Pair {
  Text name, value;
};

struct DType {
  Text name, kind;
  int bits;
  Text llvm, hip;  // empty: no register holds one
  bool packed_only;
  int mantissa_bits;
};

struct Space {
  Text name;
  int number, bits;
  Text llvm;
};

struct Flavor {
  Text name, datalayout;
};

struct WaitWord {
  int expcnt, lgkmcnt, vmcnt, vmcnt_low_bits, vmcnt_high;
};

struct SplitCounter {
  Text name, part_of;
  std::int64_t most;
};

struct Target {
  Text name;
  std::span<const Pair> facts;
  WaitWord wait_word;
  std::span<const SplitCounter> split_counters;
  int vmcnt_bits, lgkmcnt_bits, lds_bytes;
};

struct RefusalRow {
  Text name;
  int status;
  Text text;
};

struct Test {
  Text fact;
  Texts values;
  bool is_range;
  std::int64_t start, stop;
  bool negated;
};

struct Form {
  std::span<const Test> guard;
  bool refuses;
  Text text;  // a template, or a refusal's name
  std::span<const Pair> arguments;
};
using Forms = std::span<const Form>;

struct AttributeRow {
  Text name, kind;
  bool required;
  Text fallback;
  bool derived;
  Text error;
};

enum class Handler { none, constant, tile, loop, branch, yield };

struct Row;
struct Variant {
  Text name;
  const Row* row;
};

struct Row {
  int opcode;
  Text name, method, hint;
  Texts operands;
  int variadic;
  Texts results;
  std::span<const AttributeRow> attributes;
  Forms checks, variadic_checks, exists, llvm, hip;
  Texts regions, traits;
  Handler handler;
  Text variant_attribute;
  std::span<const Variant> variants;

  bool has(Text trait) const { return std::ranges::find(traits, trait) != traits.end(); }
};

struct Limits {
  std::size_t text_bytes, region_depth, attribute_depth, name_length, vector_lanes, tiles, tile_rank, tile_elements,
      unrolled_ops, shown_length;
};

extern const std::span<const DType> kDTypes;
extern const std::span<const Space> kSpaces;
extern const std::span<const Flavor> kFlavors;
extern const std::span<const Target> kTargets;
extern const std::span<const RefusalRow> kRefusals;
extern const std::span<const Row> kOps, kKernelAttributes;
extern const Row kParameter;
extern const Limits kLimits;
extern const Texts kBounds, kQualifiers, kReservedNames, kSerializedHeader;
extern const Text kTriple, kDefaultFlavor, kPrologue, kCheckWord, kNamedBarriersInLlvm, kNamedBarriersInHip;
extern const int kExpcntBits, kTileAlignment, kDefaultWorkgroupSize;

// The entry with this name, or null.
template <typename Entry>
const Entry* find(std::span<const Entry> table, Text name) {
  const auto match = std::ranges::find(table, name, &Entry::name);
  return match == table.end() ? nullptr : &*match;
}

}  // namespace rocke
