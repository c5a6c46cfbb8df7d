// Twin of rocke/core/lowering/hip.py: control flow as C++ statements, and the kernel's declaration.
#include "engine/literals.hpp"
#include "engine/walker.hpp"

namespace rocke {
namespace {

class HipLowering final : public Walker {
 public:
  using Walker::Walker;

 private:
  std::string literal(const Type& type, std::uint64_t bits) override { return hip_literal(kernel_.types, type, bits); }

  std::string parameter(Text name, const Resolved& resolved) override {
    const Type* type = resolved.results[0];
    const bool restricted = type->shape == Shape::pointer && resolved.facts(kernel_.types).text("noalias") != "false";
    return cat(spell(type), restricted ? " __restrict__ " : " ", name);
  }

  void statement(const auto&... parts) { write(cat(indent_, parts..., '\n')); }

  void declare_block(Text base, std::size_t size) override {
    statement("__shared__ __attribute__((aligned(", kTileAlignment, "))) unsigned char lds_", base, '[', size, "];");
  }

  std::string declare_tile(Text base, const Type& type, Text block, std::size_t offset) override {
    statement(spell(&type), " v_", base, " = (", spell(&type), ")(lds_", block, " + ", offset, ");");
    return cat("v_", base);
  }

  std::string with_location(Text line) override {
    return cat("#line ", location_->line, ' ', string_literal(Language::hip, location_->file), '\n', line, '\n');
  }

  // A region's statements, then the assignment of what it yields to the variables with these bases.
  void nested(const Region& inner, std::span<const std::string> bases, bool may_swap) {
    indent_ += "  ";
    Strings yielded = region(inner.ops);
    for (std::size_t index = 0; may_swap && bases.size() > 1 && index < bases.size(); ++index) {
      statement("auto t_", bases[index], "_next = ", yielded[index], ';');
      yielded[index] = cat("t_", bases[index], "_next");
    }
    for (std::size_t index = 0; index < bases.size(); ++index)
      statement("v_", bases[index], " = ", yielded[index], ';');
    indent_.resize(indent_.size() - 2);
  }

  void rolled_loop(const Op& op, const Strings& bases) override {
    const std::string iv = "v_" + bases[0];
    const Strings texts = operand_texts(op);
    const TypeList& types = resolved(op).operands;
    for (std::size_t index = 1; index < bases.size(); ++index) {
      statement(spell(types[index + 2]), " v_", bases[index], " = ", texts[index + 2], ';');
    }
    statement("for (", spell(types[0]), ' ', iv, " = ", texts[0], "; ", iv, " < ", texts[1], "; ", iv, " += ", texts[2],
              ") {");
    nested(op.regions[0], std::span(bases).subspan(1), true);
    statement('}');
  }

  Strings branch(const Op& op) override {
    Strings bases, names;
    for (const Value& result : kernel_.results(op)) {
      names.push_back(cat("v_", bases.emplace_back(fresh(result.name))));
      statement(spell(result.type), ' ', names.back(), ';');
    }
    for (const Region& arm : op.regions) {
      statement(&arm == &op.regions[0] ? cat("if (", operand_texts(op)[0], ") {") : "} else {");
      nested(arm, bases, false);
    }
    statement('}');
    return names;
  }

  std::pair<std::string, std::string> module(Text parameters, Text attributes) override {
    const Text name = kernel_.name;
    const bool reserved = std::ranges::count(kReservedNames, name) || name[0] == '_';
    const std::string head =
        cat("extern \"C\" __global__ ", attributes, " void ", reserved ? "kernel_" : "", name, '(', parameters, ')');
    const std::string label = reserved ? cat(head, " asm(\"", name, "\");\n") : "";
    const std::string word =
        has_check_word_ ? cat("extern \"C\" { __attribute__((device)) int ", kCheckWord, name, "; }\n") : "";
    const Text barriers = has_named_barriers_ ? kNamedBarriersInHip : "";
    return {cat(kPrologue, '\n', word, barriers, label, head, " {\n#pragma clang fp contract(off)\n"), "}\n"};
  }
};

}  // namespace

std::string lower_hip(Kernel& kernel, Destination to, bool strict, std::vector<Absence>& absences) {
  return HipLowering(kernel, to, strict, absences).lower();
}

}  // namespace rocke
