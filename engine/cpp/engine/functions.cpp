// Twin of rocke/core/functions.py: the irregular parts of entries.
#include <map>
#include <numeric>

#include "engine/facts.hpp"

namespace rocke {
namespace {

using Lanes = std::vector<std::size_t>;

bool is_hip(const Facts& facts) { return facts.to.language == Language::hip; }
std::int64_t number(const Facts& facts, Text name) { return to_number(facts.text(name)).value_or(-1); }

Lanes counting(std::size_t first, std::size_t count) {
  Lanes lanes(count);
  std::iota(lanes.begin(), lanes.end(), first);
  return lanes;
}

std::string as_text(bool holds) { return holds ? "true" : "false"; }

std::string total_lanes(const Facts& facts) { return cat(facts.operands[0]->lanes + facts.operands[1]->lanes); }

std::string lane_fit(const Facts& facts) {
  const Attribute& index = *facts.attrs.get("index");
  return as_text(!index.negative && index.magnitude < facts.operands[0]->lanes);
}

std::string high_against_low(const Facts& facts) { return as_text(number(facts, "high") >= number(facts, "low")); }

std::string cluster_size(const Facts& facts) {
  return cat(number(facts, "x") * number(facts, "y") * number(facts, "z"));
}

std::string pack(const Facts& facts) {
  const Lanes lanes = counting(0, facts.variadic_count());
  if (is_hip(facts)) return cat("{ ", join(lanes, ", ", [](std::size_t lane) { return cat("{#", lane, '}'); }), " }");
  return join(lanes, "\n", [&](std::size_t lane) {
    return cat(lane + 1 < lanes.size() ? cat("{%", lane, "} = ") : "", "insertelement {result.type} ",
               lane ? cat("{%", lane - 1, '}') : "poison", ", {result.elem.type} {#", lane, "}, i32 ", lane);
  });
}

std::string mask(const Lanes& lanes) {
  return cat('<', lanes.size(), " x i32> <", join(lanes, ", ", [](std::size_t lane) { return cat("i32 ", lane); }),
             '>');
}

std::string concat(const Facts& facts) {
  const std::size_t first = facts.operands[0]->lanes, second = facts.operands[1]->lanes;
  if (is_hip(facts)) {
    const auto spell = [&](std::size_t lane) {
      return lane < first ? cat("{a}[", lane, ']') : cat("{b}[", lane - first, ']');
    };
    return cat("{ ", join(counting(0, first + second), ", ", spell), " }");
  }
  const std::size_t width = std::max(first, second);
  std::string widen;
  Strings operands;
  for (const auto& [name, count] : {std::pair('a', first), std::pair('b', second)}) {
    std::string operand = cat('{', name, '}');
    if (count < width) {
      Lanes padded = counting(0, count);
      padded.resize(width, count - 1);
      widen = cat("{%wide} = shufflevector {", name, ".type} ", operand, ", {", name, ".type} poison, ", mask(padded),
                  '\n');
      operand = "{%wide}";
    }
    operands.push_back(cat('<', width, " x {a.elem.type}> ", operand));
  }
  Lanes lanes = counting(0, first);
  std::ranges::copy(counting(width, second), std::back_inserter(lanes));
  return cat(widen, "shufflevector ", join(operands, ", "), ", ", mask(lanes));
}

std::string scatter(const Facts& facts) {
  return join(counting(0, facts.type("values")->lanes), "\n", [](std::size_t lane) {
    return cat("{%index", lane, "} = extractelement {addrs.type} {addrs}, i32 ", lane, '\n',    //
               "{%value", lane, "} = extractelement {values.type} {values}, i32 ", lane, '\n',  //
               "{%at", lane, "} = getelementptr inbounds {values.elem.type}, {ptr.type} {ptr}, i32 {%index", lane,
               "}\n", "store {values.elem.type} {%value", lane, "}, {ptr.type} {%at", lane,
               "}, align {values.elem.align}");
  });
}

std::string tile_address(const Facts& facts) {
  const auto& lengths = facts.type("smem")->lengths;
  std::string indices, row = "{smem.elem.type}";
  std::size_t stride = 1;
  for (std::size_t axis = lengths.size(); axis--; stride *= lengths[axis]) {
    const std::string index = cat("{#", facts.row.variadic + axis);
    if (is_hip(facts)) {
      indices = indices.empty() ? cat(index, '}') : cat(index, "} * ", stride, " + ", indices);
    } else {
      indices = cat(", ", index, ".type} ", index, '}', indices);
      if (axis) row = cat('[', lengths[axis], " x ", row, ']');
    }
  }
  if (is_hip(facts)) return cat("{smem} + (", indices, ')');
  return cat("getelementptr inbounds ", row, ", ptr addrspace(3) {smem}", indices);
}

std::string split_wait(const Facts& facts, Text counter, std::int64_t count) {
  if (!is_hip(facts)) return cat("call void @llvm.amdgcn.s.wait.", counter, "(i16 ", count, ')');
  return cat("__attribute__((device)) void rocke_s_wait_", counter, "(short) asm(\"llvm.amdgcn.s.wait.", counter,
             "\")\nrocke_s_wait_", counter, '(', count, ')');
}

std::int64_t wait_word(const Target& target, std::int64_t vmcnt, std::int64_t lgkmcnt, std::int64_t expcnt) {
  const auto field = [](std::int64_t count, int bits) {
    const std::int64_t most = (1 << bits) - 1;
    return count < 0 ? most : std::min(count, most);
  };
  const WaitWord& at = target.wait_word;
  const std::int64_t whole = field(vmcnt, target.vmcnt_bits);
  const std::int64_t low = whole % (1 << at.vmcnt_low_bits), high = whole >> at.vmcnt_low_bits;
  std::int64_t word = (low << at.vmcnt) | (high << at.vmcnt_high);
  word |= field(lgkmcnt, target.lgkmcnt_bits) << at.lgkmcnt;
  return word | (field(expcnt, kExpcntBits) << at.expcnt);
}

std::string wait_for(const Facts& facts, std::int64_t vmcnt, std::int64_t lgkmcnt, std::int64_t expcnt) {
  const Target& target = *facts.to.target;
  if (!target.split_counters.empty()) {
    const std::map<Text, std::int64_t> counts = {{"vmcnt", vmcnt}, {"lgkmcnt", lgkmcnt}, {"expcnt", expcnt}};
    Strings lines;
    for (const SplitCounter& counter : target.split_counters) {
      const std::int64_t count = std::min(counts.at(counter.part_of), counter.most);
      if (count >= 0) lines.push_back(split_wait(facts, counter.name, count));
    }
    return join(lines, "\n");
  }
  const std::int64_t word = wait_word(target, vmcnt, lgkmcnt, expcnt);
  return cat(is_hip(facts) ? "__builtin_amdgcn_s_waitcnt(" : "call void @llvm.amdgcn.s.waitcnt(i32 ", word, ')');
}

std::string wait(const Facts& facts) {
  return wait_for(facts, number(facts, "vmcnt"), number(facts, "lgkmcnt"), number(facts, "expcnt"));
}
std::string wait_all(const Facts& facts) { return wait_for(facts, 0, 0, -1); }
std::string wait_lds(const Facts& facts) { return wait_for(facts, -1, 0, -1); }

// LLVM's list of constraints, parted.
struct Constraints {
  Strings outputs, inputs, clobbers;

  explicit Constraints(const Facts& facts) {
    for (const Text entry : split(facts.attrs.get("constraints")->text, ',')) {
      const Text each = stripped(entry, " ");
      if (!each.empty()) (each[0] == '=' ? outputs : each[0] == '~' ? clobbers : inputs).emplace_back(each);
    }
  }
};

std::string constraints_fit(const Facts& facts) {
  const Constraints listed(facts);
  return as_text(listed.outputs.size() == facts.given.size() && listed.inputs.size() == facts.operands.size());
}

std::string constraint_counts(const Facts& facts) {
  const Constraints listed(facts);
  return cat(listed.outputs.size(), " outputs and ", listed.inputs.size(), " inputs");
}

// LLVM writes an operand as $0 or ${0}, where C has %0; and C gives meanings to % and the braces.
std::string c_assembly(Text text) {
  std::string out;
  while (!text.empty()) {
    const auto close = text.starts_with("${") ? text.find_first_not_of("0123456789", 2) : Text::npos;
    std::size_t taken = 2;
    if (text.starts_with("$$")) {
      out += '$';
    } else if (text[0] == '$' && text.size() > 1 && is_digit(text[1])) {
      out += cat('%', text[1]);
    } else if (close != Text::npos && close > 2 && text[close] == '}') {
      out += cat('%', text.substr(2, close - 2));
      taken = close + 1;
    } else {
      out += cat(Text("%{}").find(text[0]) == Text::npos ? "" : "%", text[0]);
      taken = 1;
    }
    text.remove_prefix(taken);
  }
  return out;
}

std::string inline_asm(const Facts& facts) {
  const Constraints listed(facts);
  const Text text = facts.attrs.get("template")->text;
  const bool is_volatile = facts.text("sideeffect") == "true";
  const Lanes results = counting(0, facts.given.size()), operands = counting(0, facts.operands.size());
  const auto literal = [&](Text each) { return string_literal(facts.to.language, each); };
  const auto type = [&](std::size_t index) { return facts.given[index]->spelled(facts.to.language); };
  const auto result = [&](std::size_t index) { return results.size() == 1 ? "{result}" : cat("{%", index, '}'); };
  if (is_hip(facts)) {
    const auto declaration = [&](std::size_t index) { return cat(type(index), ' ', result(index), '\n'); };
    const auto output = [&](std::size_t index) { return cat(literal(listed.outputs[index]), '(', result(index), ')'); };
    const auto input = [&](std::size_t index) { return cat(literal(listed.inputs[index]), "({#", index, "})"); };
    const auto clobber = [&](Text each) { return literal(stripped(each, "~{}")); };
    return cat(join(results, "", declaration), is_volatile ? "asm volatile(" : "asm(", literal(c_assembly(text)), " : ",
               join(results, ", ", output), " : ", join(operands, ", ", input), " : ",
               join(listed.clobbers, ", ", clobber), ')');
  }
  const std::string types = join(results, ", ", type);
  const std::string returned = results.size() > 1 ? cat("{ ", types, " }") : results.empty() ? "void" : types;
  Strings constraints = listed.outputs;
  for (const Strings* more : {&listed.inputs, &listed.clobbers})
    constraints.insert(constraints.end(), more->begin(), more->end());
  const auto argument = [](std::size_t index) { return cat("{#", index, ".type} {#", index, '}'); };
  const std::string call = cat("call ", returned, is_volatile ? " asm sideeffect " : " asm ", literal(text), ", ",
                               literal(join(constraints, ",")), '(', join(operands, ", ", argument), ')');
  const auto extract = [&](std::size_t index) {
    return cat('\n', result(index), " = extractvalue ", returned, " {%all}, ", index);
  };
  return results.size() < 2 ? call : cat("{%all} = ", call, join(results, "", extract));
}

struct Function {
  Text name;
  std::string (*call)(const Facts&);
};

constexpr Function kFunctions[] = {
    {"total_lanes", total_lanes},
    {"lane_fit", lane_fit},
    {"high_against_low", high_against_low},
    {"cluster_size", cluster_size},
    {"pack", pack},
    {"concat", concat},
    {"scatter", scatter},
    {"tile_address", tile_address},
    {"wait", wait},
    {"wait_all", wait_all},
    {"wait_lds", wait_lds},
    {"constraints_fit", constraints_fit},
    {"constraint_counts", constraint_counts},
    {"inline_asm", inline_asm},
};

}  // namespace

std::string call_function(Text name, const Facts& facts) {
  const Function* function = find<Function>(kFunctions, name);
  if (!function) throw std::logic_error(cat("an op's entry names the function ", name, ", which the C++ engine lacks"));
  return function->call(facts);
}

std::string string_literal(Language language, Text text) {
  std::string out = "\"";
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = byte >= ' ' && byte <= '~' && Text("\"\\{}?").find(letter) == Text::npos;
    out += plain ? cat(letter) : cat('\\', language == Language::llvm ? digits(byte, 16, 2) : digits(byte, 8, 3));
  }
  return out += '"';
}

}  // namespace rocke
