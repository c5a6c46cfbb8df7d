#include "engine/writer.hpp"

#include <bit>
#include <cmath>
#include <limits>

#include "engine/verify.hpp"

namespace rocke {
namespace {

std::string string_text(Text text) {
  std::string out = "\"";
  for (const char letter : text) {
    const auto which = Text("\\\"\n\t").find(letter);
    out += which == Text::npos ? cat(letter) : cat('\\', "\\\"nt"[which]);
  }
  return out + '"';
}

// As Python's repr() has it, but a NaN with a sign or a payload keeps its bits.
std::string real_text(double value) {
  if (std::isnan(value)) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    const bool usual = bits == std::bit_cast<std::uint64_t>(std::numeric_limits<double>::quiet_NaN());
    return usual ? "nan" : cat("nan(0x", digits(bits, 16, 16), ')');
  }
  const bool fixed = value == 0 || (std::abs(value) >= 1e-4 && std::abs(value) < 1e16);
  const auto format = fixed ? std::chars_format::fixed : std::chars_format::scientific;
  char buffer[32];
  const std::string text(buffer, std::to_chars(buffer, std::end(buffer), value, format).ptr);
  return fixed && text.find('.') == Text::npos ? text + ".0" : text;
}

std::string optional_map(const Attribute& attrs) { return attrs.items.empty() ? "" : cat(' ', serialize(attrs)); }

class Writer {
 public:
  explicit Writer(Kernel& kernel) : kernel_(kernel) {}

  std::string kernel() {
    line(join(kSerializedHeader, " "));
    line("kernel @", kernel_.name, " {");
    if (!kernel_.attrs.items.empty()) line("  attrs", optional_map(kernel_.attrs));
    line("  params {");
    for (const Param& param : kernel_.params) line("    ", typed(param.value), optional_map(*param.attrs));
    line("  }");
    region(kernel_.body, "  ");
    line('}');
    return std::move(text_);
  }

 private:
  void line(const auto&... parts) { text_ += cat(parts..., '\n'); }

  std::string typed(const Value& value) const { return cat(kernel_.name_of(value.name), " : ", value.type->name); }

  void region(const Region& region, Text indent) {
    line(indent, "region @", region.label, " {");
    for (const Op& inner : region.ops) op(inner, cat(indent, "  "));
    line(indent, '}');
  }

  void op(const Op& op, Text indent) {
    const std::string results = join(kernel_.results(op), ", ", [this](const Value& value) { return typed(value); });
    const std::string operands =
        join(kernel_.operands(op), ", ", [this](Symbol name) { return kernel_.name_of(name); });
    const std::string attrs = op.row->handler == Handler::loop ? loop_map(op) : optional_map(*op.attrs);
    const std::string where = op.loc && !op.loc->empty() ? cat(" @loc ", string_text(*op.loc)) : "";
    line(indent, results, results.empty() ? "" : " = ", op.row->name, " ( ", operands, " )", attrs, where);
    for (const Region& inner : op.regions) region(inner, cat(indent, "  "));
  }

  // The parser takes a loop's names with or without their %, and they are written with it.
  std::string loop_map(const Op& op) {
    const auto names = loop_variables(op);
    if (!names) return optional_map(*op.attrs);
    // Whatever cannot be written is unsound too, and the verifier has the words for it.
    if (!std::ranges::all_of(*names, is_value_name)) verify(kernel_, true);
    Attribute attrs = *op.attrs;
    attrs.set("iv", Attribute::string(cat('%', names->front())));
    if (names->size() > 1) {
      Attribute carried = *attrs.get("iter_args");
      for (std::size_t index = 1; index < names->size(); ++index) {
        carried.items[index - 1].set("name", Attribute::string(cat('%', (*names)[index])));
      }
      attrs.set("iter_args", std::move(carried));
    }
    return optional_map(attrs);
  }

  Kernel& kernel_;
  std::string text_;
};

}  // namespace

std::string serialize(const Attribute& value) {
  using enum Attribute::Kind;
  switch (value.kind) {
    case boolean:
      return value.magnitude ? "b:true" : "b:false";
    case integer:
      return "i:" + value.integer_text();
    case real:
      return "f:" + real_text(value.real);
    case string:
      return "s:" + string_text(value.text);
    case list:
      return cat("l:[ ", join(value.items, ", ", [](const Attribute& item) { return serialize(item); }), " ]");
    default:
      const auto entry = [](const Attribute& item) { return cat(item.name, " = ", serialize(item)); };
      return cat("{ ", join(value.items, ", ", entry), " }");
  }
}

std::string serialize(Kernel& kernel) { return Writer(kernel).kernel(); }

}  // namespace rocke
