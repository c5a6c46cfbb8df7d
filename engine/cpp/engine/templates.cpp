#include "engine/templates.hpp"

namespace rocke {
namespace {

// Marks both ends of a hole's number. No entry holds it, and users' text arrives escaped.
constexpr char kMark = '\x01';

std::string hole(std::size_t number) { return cat(kMark, number, kMark); }

struct Expansion {
  const Facts& facts;
  const Language language = facts.to.language;
  Strings casts{};
  bool defines_result = false;

  std::string expand(Text text) {
    return substitute(text, [this](Text name) { return placeholder(name); });
  }

  std::string placeholder(Text name) {
    if (name[0] == '@') return expand(facts.text(name));
    if (name[0] == '%') return temporary_name(language, hole(Template::kBase), name.substr(1));
    if (name == "result") {
      defines_result = true;
      return cat(value_prefix(language), hole(Template::kBase));
    }
    if (name == "kernel") return hole(Template::kKernel);
    if (const auto as = name.find(" as "); as != Text::npos) return cast(name.substr(0, as), name.substr(as + 4));
    const auto position = name[0] == '#' ? to_number<std::size_t>(name.substr(1)) : facts.position(name);
    return position ? hole(Template::kOperands + *position) : facts.text(name);
  }

  std::string cast(Text operand, Text path) {
    const std::string found = facts.type(operand)->spelled(language);
    const std::string needed = facts.type(path)->spelled(language);
    const std::string text = placeholder(operand);
    if (found == needed) return text;
    const bool to_pointer = facts.type(path)->shape == Shape::pointer;
    if (language == Language::hip)
      return to_pointer ? cat('(', needed, ')', text) : cat("__builtin_bit_cast(", needed, ", ", text, ')');
    const std::string name = temporary_name(language, hole(Template::kBase), cat(operand, ".cast"));
    const std::string line = cat(name, to_pointer ? " = inttoptr " : " = bitcast ", found, ' ', text, " to ", needed);
    if (!std::ranges::count(casts, line)) casts.push_back(line);
    return name;
  }
};

}  // namespace

std::string temporary_name(Language language, Text base, Text suffix) {
  return language == Language::llvm ? cat('%', base, '.', suffix) : cat("t_", base, '_', suffix);
}

std::optional<Absence> absence(const Facts& facts) {
  const Form* form = facts.first(facts.row.exists);
  if (!form) return std::nullopt;
  return Absence{facts.refusal(*form).what(), facts.render(find(form->arguments, "key")->value), cat(facts.row.name)};
}

Template compile_template(const Facts& facts) {
  const bool hip = facts.to.language == Language::hip;
  Expansion expansion{facts};
  const std::string expanded = expansion.expand(facts.check(hip ? facts.row.hip : facts.row.llvm));
  Strings lines = expansion.casts;
  for (const Text line : split(expanded, '\n')) {
    if (!line.empty()) lines.emplace_back(line);
  }
  if (facts.given.size() == 1 && !expansion.defines_result) {
    const std::string declared = hip ? facts.text("result.type") + " " : "";
    lines.back() = cat(declared, value_prefix(facts.to.language), hole(Template::kBase), " = ", lines.back());
  }

  Template compiled;
  std::string text;
  for (const Text line : lines) {
    if (!hip && line.ends_with(':')) {
      compiled.last_label = line.substr(line.find('.'), line.size() - line.find('.') - 1);
      text += cat(line.substr(1), '\n');
    } else {
      text += cat(hole(Template::kIndent), line, hip ? ";\n" : "\n");
    }
  }
  for (const Text piece : split(text, kMark)) {
    if (compiled.texts.size() == compiled.holes.size()) {
      compiled.texts.emplace_back(piece);
    } else {
      compiled.holes.push_back(*to_number(piece));
    }
  }
  compiled.named = std::ranges::count(compiled.holes, Template::kBase) > 0;
  return compiled;
}

}  // namespace rocke
