#include "engine/facts.hpp"

namespace rocke {
namespace {

bool opens_placeholder(char letter) {
  return (is_name_letter(letter) && !is_digit(letter) && letter != '_') || Text("%@#").find(letter) != Text::npos;
}

std::string attribute_text(const Attribute& value) {
  if (value.kind == Attribute::Kind::string) return shown(value.text);
  if (value.kind == Attribute::Kind::boolean) return value.magnitude ? "true" : "false";
  return value.kind == Attribute::Kind::integer ? value.integer_text() : "?";
}

}  // namespace

std::string substitute(Text text, const std::function<std::string(Text)>& fill) {
  std::string out;
  for (auto open = text.find('{'); open != Text::npos && open + 1 < text.size(); open = text.find('{')) {
    const auto close = text.find_first_of("{}", open + 1);
    if (opens_placeholder(text[open + 1]) && close != Text::npos && text[close] == '}') {
      out += text.substr(0, open);
      out += fill(text.substr(open + 1, close - open - 1));
      text.remove_prefix(close + 1);
    } else {
      out += text.substr(0, open + 1);
      text.remove_prefix(open + 1 + (text[open + 1] == '{'));
    }
  }
  return out += text;
}

std::optional<std::size_t> Facts::position(Text operand) const {
  const auto match = std::ranges::find(row.operands, operand);
  if (match == row.operands.end()) return std::nullopt;
  const auto index = match - row.operands.begin();
  if (row.variadic < 0 || index < row.variadic) return index;
  return index == row.variadic ? index + variadic_index : index + variadic_count() - 1;
}

std::string Facts::text(Text path) const {
  if (path[0] == '@') return call_function(path.substr(1), *this);
  const Text root = path.substr(0, path.find('.'));
  const Text rest = path.substr(std::min(root.size() + 1, path.size()));
  if (const AttributeRow* attribute = find(row.attributes, root)) {
    const Attribute* value = attrs.get(root);
    if (rest == "given") return value ? "true" : "false";
    return value ? attribute_text(*value) : render(attribute->fallback);
  }
  if (root == "target") return cat(find(to.target->facts, rest.empty() ? "name" : rest)->value);
  if (root == "flavor") return cat(to.flavor);
  if (rest == "count") return cat(variadic_count());
  if (const auto dot = path.rfind('.'); dot != Text::npos) {
    const Type* owner = type(path.substr(0, dot));
    if (path.substr(dot + 1) == "type") return owner->spelled(to.language);
    if (auto value = owner->property(path.substr(dot + 1))) return *value;
  }
  return type(path)->name;
}

const Type* Facts::type(Text path) const {
  if (const auto dot = path.rfind('.'); dot != Text::npos) {
    return types.related(type(path.substr(0, dot)), path.substr(dot + 1));
  }
  if (path == "result") return result(0);
  if (path[0] == '#') return operands.at(*to_number(path.substr(1)));
  if (const auto index = position(path)) return operands.at(*index);
  if (path.starts_with("vec<")) {
    const auto cross = path.rfind('x');
    const auto lanes = to_number(path.substr(cross + 1, path.size() - cross - 2));
    return types.vector(types.scalar(path.substr(4, cross - 4)), *lanes);
  }
  if (path == "lds_pointer") return types.pointer(types.scalar("i8"), "lds");
  return path == "descriptor" ? types.descriptor() : types.scalar(path);
}

const Type* Facts::result(std::size_t index) const {
  const Text written = row.results[index];
  if (written.empty() || written == "*") return given.at(index);
  return written[0] == '{' ? type(written.substr(1, written.size() - 2)) : type(render(written));
}

std::string Facts::render(Text template_text) const {
  return substitute(template_text, [this](Text name) { return text(name); });
}

bool Facts::holds(const Test& test) const {
  const std::string found = text(test.fact);
  if (test.is_range) {
    const auto number = to_number(found);
    return (number && test.start <= *number && *number < test.stop) != test.negated;
  }
  const auto matches = [&](Text value) {
    return value.find('{') == Text::npos ? found == value : found == render(value);
  };
  return std::ranges::any_of(test.values, matches) != test.negated;
}

const Form* Facts::first(Forms forms) const {
  const auto match = std::ranges::find_if(forms, [this](const Form& form) {
    return std::ranges::all_of(form.guard, [this](const Test& test) { return holds(test); });
  });
  return match == forms.end() ? nullptr : &*match;
}

Text Facts::check(Forms forms) const {
  const Form* form = first(forms);
  if (form && form->refuses) throw refusal(*form);
  return form ? form->text : "";
}

Refusal Facts::refusal(const Form& form) const {
  Arguments arguments = {{"method", method()}};
  for (const auto& [name, value] : form.arguments) arguments.emplace_back(name, render(value));
  return rocke::refusal(form.text, arguments);
}

}  // namespace rocke
