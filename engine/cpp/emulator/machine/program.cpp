// Binds a program's statements to their handlers, and refuses one that could take the executor out of its registers or
// code.
#include <algorithm>
#include <stdexcept>
#include <unordered_map>

#include "emulator/observers/counters.hpp"
#include "emulator/operations/operations.hpp"

namespace rocke::emulator {
namespace {

void require(bool holds, const std::string& what) {
  if (!holds) throw std::logic_error("the emulator's front end made a bad program: " + what);
}

bool fits(std::size_t count, int expected) { return expected == kAny || std::cmp_equal(count, expected); }

struct Bound {
  const Operation* operation;
  Implementation implementation;
};

const std::unordered_map<std::string, Bound>& operations_by_name() {
  static const auto table = [] {
    Implementations all;
    for (const auto add : {add_control, add_named_barriers, add_integers, add_floats, add_lanes, add_matrix,
                           add_addresses, add_memory, add_atomics, add_printing, add_machine_code}) {
      add(all);
    }
    std::unordered_map<std::string, Bound> by_name;
    for (std::size_t number = 0; number < std::size(kOperations); ++number) {
      const Operation& operation = kOperations[number];
      const Implementation& implementation = all[static_cast<Op>(number)];
      require(implementation.portable && fits(operation.outputs, implementation.outputs) &&
                  fits(operation.inputs, implementation.inputs),
              std::string("no handler fits ") + operation.name);
      by_name.emplace(operation.name, Bound{&operation, implementation});
    }
    return by_name;
  }();
  return table;
}

// An access has an address, and then as many words as its size takes.
bool fits_access(const Instruction& instruction) {
  if (instruction.inputs.size() < static_cast<std::size_t>(MemoryInput::kValues)) return false;
  const u64 words = (instruction.fields_as<Access>().size + 3) / 4;
  if (instruction.operation == &operation_of(Op::kPrintText)) return instruction.values().size() == 2;
  const u64 values = !instruction.is(Trait::kWrites) ? 0 : instruction.is(Trait::kCompares) ? 2 : 1;
  return instruction.outputs.size() == (instruction.is(Trait::kReads) ? words : 0) &&
         instruction.values().size() == values * words && (!instruction.is(Trait::kAtomic) || words <= 2);
}

bool fits_probe(const Instruction& instruction, const Probe& probe) {
  if (probe.measure != Measure::kAccess) return probe.measure == Measure::kNothing || !instruction.inputs.empty();
  return instruction.is(Trait::kReads | Trait::kWrites) && instruction.fields_as<Access>().size <= 16 &&
         std::has_single_bit(probe.cache_line) && (probe.banks == 0 || probe.banks == 32 || probe.banks == 64);
}

void attach_probes(Program& program, u32 vector_bits) {
  if (!program.probes.empty()) program.hooks.resize(program.code.size());
  for (u32 number = 0; number < program.probes.size(); ++number) {
    const Probe& probe = program.probes[number];
    require(probe.statement < program.code.size() && !program.hooks[probe.statement].run &&
                fits_probe(program.code[probe.statement], probe),
            "probe");
    Handler& run = program.code[probe.statement].run;
    program.hooks[probe.statement] = {run, &probe, number, program.sampled};
    run = handler_for(probe.measure, vector_bits);
    program.sampled += probe.banks != 0;
  }
}

}  // namespace

Program::Program(u32 wave_size, u32 rows, u32 arguments, std::vector<std::vector<u32>> constants,
                 std::vector<Statement> statements, u32 vector_bits, std::vector<Probe> probes)
    : wave_size(wave_size),
      rows(rows),
      arguments(arguments),
      constants(std::move(constants)),
      statements(std::move(statements)),
      probes(std::move(probes)) {
  require(wave_size == 32 || wave_size == 64, "wave size");
  require(arguments + this->constants.size() <= rows, "rows");
  std::vector<bool> is_uniform(arguments, true);
  for (const auto& constant : this->constants) {
    require(constant.size() == 1 || constant.size() == wave_size, "constant");
    is_uniform.push_back(constant.size() == 1);
  }
  is_uniform.resize(rows);
  // Equal fields are read from one place, so that the plan of a matrix instruction stays in the host's cache.
  const auto is_before = [](const auto* left, const auto* right) { return *left < *right; };
  std::set<const std::vector<u64>*, decltype(is_before)> distinct;
  const auto is_row = [&](u32 row) { return row < rows; };
  const auto is_target = [&](u64 index) { return index < this->statements.size(); };
  for (const auto& [name, outputs, inputs, fields] : this->statements) {
    const auto found = operations_by_name().find(name);
    require(found != operations_by_name().end(), name);
    const auto& [operation, implementation] = found->second;
    const Handler run = implementation.within(vector_bits);
    const u64* const shared = (*distinct.insert(&fields).first)->data();
    Instruction& added = code.emplace_back(
        Instruction{run, outputs, inputs, shared, operation, operation->traits, static_cast<u32>(code.size()), 0});
    const bool is_access = added.is(Trait::kReads | Trait::kWrites);
    require(fits(outputs.size(), operation->outputs) && fits(inputs.size(), operation->inputs) &&
                fits(fields.size(), operation->fields) && std::ranges::all_of(outputs, is_row) &&
                std::ranges::all_of(inputs, is_row) && (!is_access || fits_access(added)) &&
                (!added.is(Trait::kJumps) || std::ranges::all_of(fields, is_target)),
            name);
    for (u32 position = 0; position < std::min<std::size_t>(inputs.size(), 32); ++position) {
      added.uniform_inputs |= u32{is_uniform[inputs[position]]} << position;
    }
    has_barriers |= added.is(Trait::kBarrier);
    const bool is_copy = is_access && added.fields_as<Access>().counters;
    synchronizes |= added.is(Trait::kBarrier) || is(added, Op::kFence) || is_copy;
    has_flags |= added.is(Trait::kAtomic) || (is_access && added.fields_as<Access>().is_volatile);
  }
  require(!code.empty() && code.back().is(Trait::kEnds), "no end");
  attach_probes(*this, vector_bits);
}

Program::~Program() = default;

}  // namespace rocke::emulator
