// Twin of rocke/core/builder/base.py and control.py. A call that is refused leaves the kernel as it was.
#pragma once

#include "engine/signature.hpp"

namespace rocke {

class Builder {
 public:
  // Builds into an empty kernel.
  Builder(Kernel& kernel, Text name);

  Symbol param(Text name, const Type* type, Attribute attrs);
  // Check an op against its entry, and append it. If it has regions, later ops go to the first.
  std::span<const Value> op(const Row& row, std::span<const Symbol> operands, Attribute attrs, TypeList given,
                            Text hint);
  // Go on to the op's next region, or after its last to the region around it.
  void end_region();

  bool is_value(Symbol name) const { return name < values_.size() && values_[name].type; }
  bool has_open_region() const { return !open_.empty(); }
  // If the open region is a loop's body, the induction variable and the carried values.
  std::span<const Symbol> variables() const;
  void set_location(Text location) { location_ = &kernel_.location_pool.emplace_back(location); }

 private:
  struct Definition {
    const Type* type = nullptr;  // what it really is
    bool is_result = false;
  };

  // An op stays where it is while it is open, since only its own regions grow.
  struct Open {
    Op* op;
    std::size_t region;
    Strings wanted;  // the names that were asked for a loop's variables
    std::vector<Symbol> variables;
  };

  Strings wanted_names(const Attribute& attrs, std::size_t carried) const;
  std::vector<Symbol> define_variables(const Strings& wanted, const TypeList& operands, Attribute& attrs);
  void refuse_descriptors(Text method, std::span<const Symbol> operands) const;
  TypeList declared_types(std::span<const Symbol> operands) const;
  Symbol numbered(Text hint);
  Symbol define(Symbol name, Definition definition);
  const Attribute* shared(Attribute attrs);
  Region& current() { return open_.empty() ? kernel_.body : open_.back().op->regions[open_.back().region]; }

  Kernel& kernel_;
  std::vector<Definition> values_;  // by symbol
  std::vector<Open> open_;
  std::unordered_map<std::string, const Attribute*> maps_;
  std::size_t count_ = 0;
  const std::string* location_ = nullptr;
};

}  // namespace rocke
