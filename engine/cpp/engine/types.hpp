// Twin of rocke/core/types.py and type_facts.py.
#pragma once

#include <memory>
#include <unordered_map>

#include "engine/text.hpp"

namespace rocke {

enum class Language { llvm, hip };
enum class Shape { scalar, vector, pointer, tile, descriptor };

// Equal types are one object, so they compare by address.
struct Type {
  std::string name{};
  Shape shape = Shape::scalar;
  const DType* dtype = nullptr;    // of the innermost scalar
  const Type* elem = nullptr;      // that scalar
  const Type* declared = nullptr;  // what the IR shows for a value that really has this type
  std::size_t lanes = 1;
  const Space* space = nullptr;
  std::vector<std::size_t> lengths{};
  bool wide_unsigned = false;  // u16, u32 and u64 are no IR types, but HIP needs them for wrapping

  std::size_t bits() const;
  std::string spelled(Language language) const;
  std::optional<std::string> property(Text name) const;
};

using TypeList = std::vector<const Type*>;

class Types {
 public:
  // Null if there is no such scalar.
  const Type* scalar(Text name);
  const Type* vector(const Type* elem, std::size_t lanes);
  const Type* pointer(const Type* pointee, Text space);
  const Type* tile(const Type* elem, std::vector<std::size_t> lengths);
  const Type* moved(const Type* pointer, Text space);
  const Type* descriptor();
  const Type* related(const Type* type, Text relation);
  const Type* integers_like(const Type* type, bool is_signed);

 private:
  const Type* intern(Type type, Text distinction = "");

  std::unordered_map<std::string, std::unique_ptr<Type>> interned_;
};

}  // namespace rocke
