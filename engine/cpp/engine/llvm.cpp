// Twin of rocke/core/lowering/llvm.py: control flow as blocks and phis, and the module around the kernel.
#include "engine/literals.hpp"
#include "engine/walker.hpp"

namespace rocke {
namespace {

// Line tables, and nothing more. Nodes 0 to 3 are fixed, and the rest are numbered as they are first needed.
class DebugInfo {
 public:
  static constexpr Text kSubprogram = "!3";

  std::string location(Text file, Text line) {
    const auto file_node = node(cat("!DIFile(filename: ", string_literal(Language::llvm, file), ", directory: \"\")"));
    const auto scope = node(cat("!DILexicalBlockFile(scope: !3, file: ", file_node, ", discriminator: 0)"));
    return node(cat("!DILocation(line: ", line, ", scope: ", scope, ')'));
  }

  std::string text(Text kernel) const {
    return cat(
        "\n!llvm.module.flags = !{!0}\n"
        "!llvm.dbg.cu = !{!2}\n"
        "!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
        "!1 = !DIFile(filename: \"",
        kernel,
        "\", directory: \"\")\n"
        "!2 = distinct !DICompileUnit(language: DW_LANG_Python, file: !1, emissionKind: LineTablesOnly)\n"
        "!3 = distinct !DISubprogram(name: \"",
        kernel, "\", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !2)\n", lines_);
  }

 private:
  std::string node(const std::string& text) {
    const auto [entry, added] = numbers_.try_emplace(text, 4 + numbers_.size());
    if (added) lines_ += cat('!', entry->second, " = ", text, '\n');
    return cat('!', entry->second);
  }

  std::unordered_map<std::string, std::size_t> numbers_;
  std::string lines_;
};

class LlvmLowering final : public Walker {
 public:
  using Walker::Walker;

 private:
  std::string literal(const Type& type, std::uint64_t bits) override { return llvm_literal(type, bits); }

  std::string parameter(Text name, const Resolved& resolved) override {
    Strings words = {spell(resolved.results[0])};
    if (resolved.results[0]->shape == Shape::pointer) {
      const Facts facts = resolved.facts(kernel_.types);
      for (const Text qualifier : kQualifiers) {
        if (facts.text(qualifier) == "true") words.emplace_back(qualifier);
      }
      if (facts.text("align") != "1") words.push_back(facts.render("align {align}"));
      if (facts.text("dereferenceable") != "0") words.push_back(facts.render("dereferenceable({dereferenceable})"));
    }
    return cat(join(words, " "), ' ', name);
  }

  void declare_block(Text base, std::size_t size) override {
    globals_ += cat('@', kernel_.name, '.', base, " = internal addrspace(3) global [", size, " x i8] undef, align ",
                    kTileAlignment, '\n');
  }

  std::string declare_tile(Text, const Type&, Text block, std::size_t offset) override {
    const std::string array = cat('@', kernel_.name, '.', block);
    return offset ? cat("getelementptr inbounds (i8, ptr addrspace(3) ", array, ", i32 ", offset, ')') : array;
  }

  std::string with_location(Text line) override {
    if (line[0] != ' ') return cat(line, '\n');
    return cat(line, ", !dbg ", debug_.location(location_->file, location_->line), '\n');
  }

  // End the open block with a branch, by default to `label`, and open that.
  void enter(const std::string& label, const std::string& branch = "") {
    write(cat("  br ", branch.empty() ? cat("label %", label) : branch, '\n', label, ":\n"));
    block_ = label;
  }

  void rolled_loop(const Op& op, const Strings& bases) override {
    const std::string iv = bases[0], before = block_;
    const Strings texts = operand_texts(op);
    const TypeList& types = resolved(op).operands;
    const std::string index = spell(types[0]);
    Strings carried;
    for (const Type* type : std::span(types).subspan(3)) carried.push_back(spell(type));
    enter(iv + ".header");
    const std::size_t phis = pieces_.size() - 1;  // they name what the body yields, so they are written after it
    pieces_.emplace_back();
    write(cat("  %", iv, ".more = icmp slt ", index, " %", iv, ", ", texts[1], '\n'));
    enter(iv + ".body", cat("i1 %", iv, ".more, label %", iv, ".body, label %", iv, ".exit"));
    const Strings yielded = region(op.regions[0].ops);
    enter(iv + ".latch");
    write(cat("  %", iv, ".next = add nsw ", index, " %", iv, ", ", texts[2], '\n'));
    enter(iv + ".exit", cat("label %", iv, ".header"));
    const auto phi = [&](Text base, Text type, Text first, Text then) {
      pieces_[phis] +=
          cat("  %", base, " = phi ", type, " [ ", first, ", %", before, " ], [ ", then, ", %", iv, ".latch ]\n");
    };
    phi(iv, index, texts[0], cat('%', iv, ".next"));
    for (std::size_t each = 0; each < yielded.size(); ++each)
      phi(bases[each + 1], carried[each], texts[each + 3], yielded[each]);
  }

  Strings branch(const Op& op) override {
    const Text base = fresh("if");
    Strings labels;
    for (const Region& arm : op.regions) labels.push_back(cat(base, '.', arm.label));
    labels.push_back(cat(base, ".end"));
    enter(labels[0], cat("i1 ", operand_texts(op)[0], ", label %", labels[0], ", label %", labels[1]));
    std::vector<std::pair<Strings, std::string>> arms;
    for (const Region& arm : op.regions) {
      Strings yielded = region(arm.ops);
      arms.emplace_back(std::move(yielded), block_);
      enter(labels[arms.size()], cat("label %", base, ".end"));
    }
    Strings names;
    for (const Value& result : kernel_.results(op)) {
      const auto incoming = [&](const auto& arm) {
        return cat("[ ", arm.first[names.size()], ", %", arm.second, " ]");
      };
      std::string name = cat('%', fresh(result.name));
      write(cat("  ", name, " = phi ", spell(result.type), ' ', join(arms, ", ", incoming), '\n'));
      names.push_back(std::move(name));
    }
    return names;
  }

  std::pair<std::string, std::string> module(Text parameters, Text attributes) override {
    if (has_check_word_)
      globals_ += cat('@', kCheckWord, kernel_.name, " = protected addrspace(1) global i32 0, align 4\n");
    if (has_named_barriers_) globals_ += kNamedBarriersInLlvm;
    return {cat("target datalayout = \"", find(kFlavors, to_.flavor)->datalayout, "\"\ntarget triple = \"", kTriple,
                "\"\n\n", globals_, globals_.empty() ? "" : "\n", "define amdgpu_kernel void @", kernel_.name, '(',
                parameters, ") #0", locations_ ? cat(" !dbg ", DebugInfo::kSubprogram) : "", " {\nentry:\n"),
            cat("  ret void\n}\n\nattributes #0 = { \"uniform-work-group-size\"=\"true\" ", attributes,
                " norecurse nounwind }\n", locations_ ? debug_.text(kernel_.name) : "")};
  }

  std::string globals_;
  DebugInfo debug_;
};

}  // namespace

std::string lower_llvm(Kernel& kernel, Destination to, bool strict, std::vector<Absence>& absences) {
  return LlvmLowering(kernel, to, strict, absences).lower();
}

}  // namespace rocke
