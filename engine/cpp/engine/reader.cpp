#include "engine/reader.hpp"

#include <bit>
#include <limits>
#include <unordered_set>

#include "engine/tokens.hpp"

namespace rocke {
namespace {

using Kind = Attribute::Kind;

bool is_float(Text text) {
  if (text == "nan") return true;
  const auto skip = [&](Text letters) {
    const bool found = !text.empty() && letters.find(text[0]) != Text::npos;
    text.remove_prefix(found);
    return found;
  };
  const auto skip_digits = [&] {
    const std::size_t before = text.size();
    while (!text.empty() && is_digit(text[0])) text.remove_prefix(1);
    return text.size() < before;
  };
  skip("-");
  if (text == "inf") return true;
  if (!skip_digits()) return false;
  if (skip(".")) skip_digits();
  if (skip("eE")) {
    skip("+-");
    if (!skip_digits()) return false;
  }
  return text.empty();
}

// The text of a string token, if it is closed and has only the four escapes.
std::optional<std::string> unescaped(Text token) {
  if (!token.starts_with('"')) return std::nullopt;
  std::string text;
  for (std::size_t index = 1; index < token.size(); ++index) {
    if (token[index] == '"') return text;
    if (token[index] != '\\') {
      text += token[index];
      continue;
    }
    const auto which = ++index < token.size() ? Text("\\\"nt").find(token[index]) : Text::npos;
    if (which == Text::npos) break;
    text += "\\\"\n\t"[which];
  }
  return std::nullopt;
}

// The start of `text` up to the brace that closes its first, or all of it.
Text balanced(Text text) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] == '"') in_string = !in_string;
    if (in_string) {
      index += text[index] == '\\';
    } else if (text[index] == '{') {
      ++depth;
    } else if (text[index] == '}' && !--depth) {
      return text.substr(0, index + 1);
    }
  }
  return text;
}

class Reader : Tokens {
 public:
  Reader(Text text, Kernel& kernel) : Tokens(text), kernel_(kernel) {}

  void kernel() {
    for (const Text word : kSerializedHeader) expect(word);
    next_line();
    expect("kernel");
    kernel_.name =
        take(peek().starts_with('@') && is_kernel_name(peek().substr(1)), "a kernel name such as @gemm").substr(1);
    line("{");
    if (accept("attrs")) {
      kernel_.attrs = map(0);
      next_line();
    }
    expect("params");
    line("{");
    while (!accept("}")) parameter();
    next_line();
    kernel_.body = region(0);
    line("}");
    if (!at_end()) throw expected("the end of the text");
  }

  const Type* lone_type() {
    const Type* found = type(false);
    next_line();
    if (!at_end()) throw expected("the end of the text");
    return found;
  }

 private:
  static constexpr Text kValue = "a value such as %x";

  void line(Text last) {
    expect(last);
    next_line();
  }

  void listed(const auto& item, Text closer) {
    for (bool first = true; !accept(closer); first = false) {
      if (!first && !accept(",")) throw expected(cat("',' or '", closer, '\''));
      item();
    }
  }

  void parameter() {
    const Value value = definition("a parameter or '}'");
    kernel_.params.push_back({value, shared_map()});
    defined_.add(value.name);
    next_line();
  }

  Text value_name(Text what) { return take(peek().starts_with('%') && is_value_name(peek().substr(1)), what); }

  Value definition(Text what) {
    const Symbol name = kernel_.symbols.intern(value_name(what).substr(1));
    expect(":");
    return {name, type(false)};
  }

  Symbol use() {
    const Text name = value_name(kValue);
    const auto symbol = kernel_.symbols.find(name.substr(1));
    if (!symbol || !defined_.has(*symbol)) throw malformed(cat(quote(name), " is not defined"), name);
    return *symbol;
  }

  void within(std::size_t limit, std::size_t depth, Text what) const {
    if (depth > limit) throw malformed(over_limit(cat("the nesting of ", what), limit).what(), peek());
  }

  Region region(std::size_t depth) {
    within(kLimits.region_depth, depth, "regions");
    expect("region");
    Region region{cat(take(peek().starts_with('@') && is_word(peek().substr(1)), "a label such as @entry").substr(1))};
    line("{");
    while (!accept("}")) region.ops.push_back(op(depth));
    next_line();
    return region;
  }

  // Read a list into one of the kernel's pools.
  Run pooled(auto& pool, const auto& item, Text closer) {
    const auto first = static_cast<std::uint32_t>(pool.size());
    listed([&] { pool.push_back(item()); }, closer);
    return {first, static_cast<std::uint32_t>(pool.size()) - first};
  }

  Op op(std::size_t depth) {
    const Run results =
        peek().starts_with('%') ? pooled(kernel_.result_pool, [&] { return definition(kValue); }, "=") : Run{};
    const Text name = take(is_word(peek()), results.size ? "an op" : "an op or '}'");
    const Row* row = op_named(name);
    if (!row) throw malformed(refusal("unknown_op", {{"found", quote(name)}}).what(), name);
    expect("(");
    const Run operands = pooled(kernel_.operand_pool, [&] { return use(); }, ")");
    Op op{.row = row, .attrs = shared_map(), .operands = operands, .results = results, .position = kernel_.op_count++};
    if (accept("@loc")) op.loc = &kernel_.location_pool.emplace_back(string());
    next_line();
    if (row->handler == Handler::loop) {
      for (const Text variable : loop_variables(op).value_or(std::vector<Text>{}))
        defined_.add(kernel_.symbols.intern(variable));
    }
    while (peek() == "region") op.regions.push_back(region(depth + 1));
    for (const Value& result : kernel_.results(op)) defined_.add(result.name);
    return op;
  }

  const Type* scalar(Text what) {
    // Most values have the type of the one before, which saves the search.
    if (!last_scalar_ || peek() != last_scalar_->name) last_scalar_ = kernel_.types.scalar(peek());
    take(last_scalar_ != nullptr, what);
    return last_scalar_;
  }

  const Type* type(bool pointee) {
    const Text start = peek();
    const auto closed = [&](const auto& make) {
      expect(">");
      try {
        return make();
      } catch (const Refusal& problem) {
        throw malformed(problem.what(), start);
      }
    };
    Types& types = kernel_.types;
    if (accept("vec")) {
      expect("<");
      const auto cross = peek().rfind('x');
      const Type* elem = cross == Text::npos ? nullptr : types.scalar(peek().substr(0, cross));
      const Text lanes = take(elem && is_digits(peek().substr(cross + 1), 9), "lanes such as f32x4").substr(cross + 1);
      return closed([&] { return types.vector(elem, *to_number(lanes)); });
    }
    if (!pointee && accept("ptr")) {
      expect("<");
      const Type* target = type(true);
      expect(",");
      const Text space = take(is_word(peek()), "an address space");
      return closed([&] { return types.pointer(target, space); });
    }
    if (!pointee && accept("smem")) {
      expect("<");
      const Type* elem = scalar("a scalar type");
      expect(",");
      expect("[");
      std::vector<std::size_t> lengths;
      for (const Text length : split(peek(), 'x')) {
        if (!is_digits(length, 9)) throw expected("a shape such as 16x32");
        lengths.push_back(*to_number(length));
      }
      take();
      expect("]");
      return closed([&] { return types.tile(elem, lengths); });
    }
    return scalar("a type");
  }

  // An optional map. Maps with the same text are one object, which lets the verifier check them once.
  const Attribute* shared_map() {
    if (peek() != "{") return &kernel_.attribute_pool.front();
    const Text text = balanced(rest_of_line());
    const Attribute*& known = maps_[text];
    if (known) {
      resume(text.data() + text.size());
    } else {
      known = &kernel_.attribute_pool.emplace_back(map(0));
    }
    return known;
  }

  Attribute map(std::size_t depth) {
    Attribute entries;
    std::unordered_set<Text> keys;
    expect("{");
    const auto entry = [&] {
      const Text key = take(is_word(peek()), "an attribute's name");
      if (!keys.insert(key).second) throw malformed(cat(quote(key), " is given twice"), key);
      expect("=");
      entries.items.emplace_back(attribute(depth + 1)).name = key;
    };
    listed(entry, "}");
    std::ranges::sort(entries.items, {}, &Attribute::name);
    return entries;
  }

  Attribute attribute(std::size_t depth) {
    within(kLimits.attribute_depth, depth, "an attribute");
    if (peek() == "{") return map(depth);
    const char tag =
        take(peek().size() == 1 && Text("bfils").find(peek()) != Text::npos, "an attribute value such as i:7")[0];
    expect(":");
    if (tag == 'i') return integer();
    if (tag == 'f') return {.kind = Kind::real, .real = real()};
    if (tag == 's') return {.kind = Kind::string, .text = string()};
    if (tag == 'b')
      return {.kind = Kind::boolean,
              .magnitude = take(peek() == "true" || peek() == "false", "true or false") == "true"};
    Attribute list{.kind = Kind::list};
    expect("[");
    listed([&] { list.items.push_back(attribute(depth + 1)); }, "]");
    return list;
  }

  Attribute integer() {
    const bool negative = peek().starts_with('-');
    const Text text = peek().substr(negative);
    const auto magnitude = to_number<std::uint64_t>(text);
    const std::uint64_t value = magnitude.value_or(0);
    take(magnitude && is_digits(text, 20) && (!negative || value <= std::uint64_t{1} << 63),
         "an integer of at most 64 bits");
    return {.kind = Kind::integer, .negative = negative && value, .magnitude = value};
  }

  double real() {
    const Text text = take(is_float(peek()), "a float");
    if (text == "nan" && accept("(")) {
      const auto bits = peek().size() == 18 && peek().starts_with("0x") ? to_number<std::uint64_t>(peek().substr(2), 16)
                                                                        : std::nullopt;
      take(bits.has_value(), "a double's bits such as 0x7FF8000000000001");
      expect(")");
      return std::bit_cast<double>(*bits);
    }
    if (text == "nan") return std::numeric_limits<double>::quiet_NaN();
    double value = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc{}) return value;
    throw malformed(cat(quote(text), " is beyond a double's range"), text);
  }

  std::string string() {
    auto text = unescaped(peek());
    take(text.has_value(), R"(a closed string, whose escapes are \\ \" \n and \t)");
    return std::move(*text);
  }

  Kernel& kernel_;
  SymbolSet defined_;
  std::unordered_map<Text, const Attribute*> maps_;
  const Type* last_scalar_ = nullptr;
};

}  // namespace

void parse(Text text, Kernel& kernel) {
  if (text.size() > kLimits.text_bytes) throw over_limit("the size of the text in bytes", kLimits.text_bytes);
  Reader(text, kernel).kernel();
}

const Type* parse_type(Text text, Kernel& kernel) {
  if (is_word(text) && !kernel.types.scalar(text)) throw refusal("bad_type", {{"found", quote(text)}});
  return Reader(text, kernel).lone_type();
}

}  // namespace rocke
