#include "engine/types.hpp"

#include <array>
#include <bit>

#include "engine/refusal.hpp"

namespace rocke {
namespace {

constexpr std::array<Text, 5> kShapeNames = {"scalar", "vector", "pointer", "tile", "descriptor"};

void check_count(Text owner, Text subject, std::size_t value, std::size_t limit) {
  if (value < 1 || value > limit) throw misfit(owner, subject, cat(value), cat("in 1..", limit));
}

std::string register_type(const Type& scalar, Language language) {
  const Text spelling = language == Language::llvm ? scalar.dtype->llvm : scalar.dtype->hip;
  if (spelling.empty()) throw refusal("no_register_type", {{"type", scalar.name}});
  return cat(scalar.wide_unsigned && language == Language::hip ? "unsigned " : "", spelling);
}

std::string llvm_type(const Type& type) {
  if (type.shape == Shape::vector) return cat('<', type.lanes, " x ", register_type(*type.elem, Language::llvm), '>');
  if (type.shape == Shape::pointer) return cat(type.space->llvm);
  if (type.shape == Shape::tile) return cat(find(kSpaces, "lds")->llvm);
  return type.shape == Shape::descriptor ? "ptr addrspace(8)" : register_type(type, Language::llvm);
}

std::string hip_type(const Type& type) {
  if (type.shape == Shape::vector) {
    const std::string lane = type.dtype->bits == 1 ? "signed char" : register_type(*type.elem, Language::hip);
    return cat("rocke::vec<", lane, ", ", type.lanes, '>');
  }
  if (type.shape == Shape::pointer || type.shape == Shape::tile) {
    const Text pointee = type.dtype->hip.empty() ? "void" : type.dtype->hip;
    const Text space = type.space ? type.space->name : "";
    return space == "lds" ? cat("rocke::lds<", pointee, '>') : cat(space == "constant" ? "const " : "", pointee, '*');
  }
  return type.shape == Shape::descriptor ? "__amdgpu_buffer_rsrc_t" : register_type(type, Language::hip);
}

std::string mangled(const Type& type) {
  if (type.shape == Shape::pointer) return cat('p', type.space->number);
  const std::string element = type.dtype->kind == "float" ? cat(type.dtype->name) : cat('i', type.dtype->bits);
  return type.shape == Shape::vector ? cat('v', type.lanes, element) : element;
}

std::string align(const Type& type) {
  const std::size_t size = type.bits() / 8;
  return std::has_single_bit(size) ? cat(size) : cat(std::max(1, type.dtype->bits / 8));
}

struct Property {
  Text name;
  std::string (*of)(const Type&);
};

constexpr Property kProperties[] = {
    {"name", [](const Type& type) { return type.name; }},
    {"shape", [](const Type& type) { return cat(kShapeNames[static_cast<std::size_t>(type.shape)]); }},
    {"kind", [](const Type& type) { return cat(type.dtype->kind); }},
    {"lanes", [](const Type& type) { return cat(type.lanes); }},
    {"bits", [](const Type& type) { return cat(type.bits()); }},
    {"bytes", [](const Type& type) { return cat(type.bits() / 8); }},
    {"words", [](const Type& type) { return cat(type.bits() / 32); }},
    {"align", align},
    {"space", [](const Type& type) { return cat(type.space ? type.space->name : ""); }},
    {"place",
     [](const Type& type) {
       return cat(type.space || type.shape == Shape::tile || type.name == "i64" ? "true" : "false");
     }},
    {"rank", [](const Type& type) { return cat(type.lengths.size()); }},
    {"llvm", llvm_type},
    {"mangled", mangled},
};

}  // namespace

std::size_t Type::bits() const {
  if (shape == Shape::tile) return 0;
  return shape == Shape::pointer ? space->bits : dtype->bits * declared->lanes;
}

std::string Type::spelled(Language language) const {
  return language == Language::llvm ? llvm_type(*this) : hip_type(*this);
}

std::optional<std::string> Type::property(Text property_name) const {
  const Property* found = find<Property>(kProperties, property_name);
  return found ? std::optional(found->of(*this)) : std::nullopt;
}

const Type* Types::intern(Type type, Text distinction) {
  auto& slot = interned_[cat(type.name, distinction)];
  if (!slot) {
    slot = std::make_unique<Type>(std::move(type));
    if (!slot->elem) slot->elem = slot.get();
    if (!slot->declared) slot->declared = slot.get();
  }
  return slot.get();
}

const Type* Types::scalar(Text name) {
  const DType* dtype = find(kDTypes, name);
  return dtype ? intern({.name = cat(name), .dtype = dtype}) : nullptr;
}

const Type* Types::vector(const Type* elem, std::size_t lanes) {
  check_count("vec", "the lane count", lanes, kLimits.vector_lanes);
  const std::string name = cat("vec<", elem->name, 'x', lanes, '>');
  return intern({.name = name, .shape = Shape::vector, .dtype = elem->dtype, .elem = elem, .lanes = lanes});
}

const Type* Types::pointer(const Type* pointee, Text space) {
  const Space& row = choose("address space", space, kSpaces);
  const std::string name = cat("ptr<", pointee->name, ',', space, '>');
  return intern({.name = name, .shape = Shape::pointer, .dtype = pointee->dtype, .elem = pointee->elem, .space = &row});
}

const Type* Types::tile(const Type* elem, std::vector<std::size_t> lengths) {
  std::size_t elements = 1;
  for (const std::size_t length : lengths) {
    check_count("smem", "a length", length, kLimits.tile_elements);
    elements = std::min(elements * length, kLimits.tile_elements + 1);
  }
  check_count("smem", "the number of axes", lengths.size(), kLimits.tile_rank);
  if (elements > kLimits.tile_elements) throw over_limit("a tile's element count", kLimits.tile_elements);
  const std::string name = cat("smem<", elem->name, ", [", join(lengths, "x", std::identity{}), "]>");
  return intern(
      {.name = name, .shape = Shape::tile, .dtype = elem->dtype, .elem = elem, .lengths = std::move(lengths)});
}

const Type* Types::moved(const Type* pointer, Text space) {
  Type type = *pointer;
  type.name = cat(Text(pointer->name).substr(0, pointer->name.rfind(',') + 1), space, '>');
  type.space = find(kSpaces, space);
  return intern(std::move(type), pointer->name);
}

const Type* Types::descriptor() {
  const Type* words = vector(scalar("i32"), 4);
  return intern({.name = "descriptor", .shape = Shape::descriptor, .dtype = words->dtype, .declared = words});
}

const Type* Types::integers_like(const Type* type, bool is_signed) {
  const int bits = type->dtype->bits;
  const std::string name = cat(is_signed ? 'i' : 'u', bits);
  const Type* elem = bits == 1 ? type->elem : scalar(name);
  if (!elem) elem = intern({.name = name, .dtype = find(kDTypes, cat('i', bits)), .wide_unsigned = true});
  return type->shape == Shape::vector ? vector(elem, type->lanes) : elem;
}

const Type* Types::related(const Type* type, Text relation) {
  if (relation == "elem") return type->elem;
  return relation == "declared" ? type->declared : integers_like(type, relation == "signed");
}

}  // namespace rocke
