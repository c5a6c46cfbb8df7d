// Binds a program's statements to their handlers, and refuses one that could take the executor out of its rows or code.
#include <algorithm>
#include <stdexcept>

#include "emulator/operations.hpp"

namespace rocke::emulator {
namespace {

const Operations& operations() {
  static const Operations table = [] {
    Operations all;
    for (const auto add : {add_control, add_integers, add_floats, add_lanes, add_matrix, add_memory, add_atomics})
      add(all);
    return all;
  }();
  return table;
}

bool fits(std::size_t count, int expected) { return expected == Operation::kAny || std::cmp_equal(count, expected); }

}  // namespace

Program::Program(u32 wave_size, u32 rows, std::vector<std::vector<u32>> constants, std::vector<Statement> statements,
                 bool vectors)
    : wave_size(wave_size), rows(rows), constants(std::move(constants)), statements(std::move(statements)) {
  const auto require = [](bool holds, const std::string& what) {
    if (!holds) throw std::logic_error("the emulator's front end made a bad program: " + what);
  };
  require(wave_size == 32 || wave_size == 64, "wave size");
  for (const auto& constant : this->constants)
    require(constant.size() == 1 || constant.size() == wave_size, "constant");
  vectors = vectors && host_has_vectors();
  bool ends_in_transfer = false;
  for (const auto& [name, outputs, inputs, fields] : this->statements) {
    const auto found = operations().find(name);
    require(found != operations().end(), name);
    const Operation& operation = found->second;
    const bool jumps = name == "jump" || name == "branch";
    const auto is_row = [&](u32 row) { return row < rows; };
    const auto is_target = [&](u64 index) { return index < this->statements.size(); };
    require(fits(outputs.size(), operation.outputs) && fits(inputs.size(), operation.inputs) &&
                fits(fields.size(), operation.fields) && std::ranges::all_of(outputs, is_row) &&
                std::ranges::all_of(inputs, is_row) && (!jumps || std::ranges::all_of(fields, is_target)),
            name);
    code.push_back({vectors ? operation.vectorized : operation.portable, operation.spread, outputs, inputs,
                    fields.data(), static_cast<u32>(code.size()), name == "move"});
    has_barriers |= name.starts_with("barrier.");
    has_atomics |= name.starts_with("atomic.");
    ends_in_transfer = jumps || name == "return" || name == "trap";
  }
  require(ends_in_transfer, "no end");
}

Program::~Program() = default;

}  // namespace rocke::emulator
