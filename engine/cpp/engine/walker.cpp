#include "engine/walker.hpp"

#include "engine/literals.hpp"

namespace rocke {

Walker::Walker(Kernel& kernel, Destination to, bool strict, std::vector<Absence>& absences)
    : kernel_(kernel),
      to_(to),
      locations_(kernel.attrs.is_true("debug_info")),
      strict_(strict),
      absences_(absences),
      checked_(verify(kernel, true)),
      spellings_(kernel.symbols.size()),
      templates_(checked_.distinct.size()) {
  fresh("entry");
  pieces_.back().reserve(64 * static_cast<std::size_t>(kernel.op_count));
}

std::string Walker::lower() {
  Strings attributes, parameters;
  for (const Resolved& attribute : checked_.attributes) {
    const Facts facts = attribute.facts(kernel_.types, to_);
    attributes.push_back(facts.render(facts.check(to_.language == Language::hip ? facts.row.hip : facts.row.llvm)));
  }
  for (const Param& param : kernel_.params) {
    const std::string name = cat(value_prefix(to_.language), fresh(param.value.name));
    bind(param.value.name, name);
    parameters.push_back(parameter(name, checked_.parameters[parameters.size()]));
  }
  if (checked_.tile_count) {
    for (const Block& block : place_tiles(kernel_, *to_.target)) declare_tiles(block);
  }
  const std::span<const Op> ops = kernel_.body.ops;
  region(ops.first(ops.size() - (!ops.empty() && ops.back().row->name == "cf.return")));

  auto [text, tail] = module(join(parameters, ", "), join(attributes, " "));
  std::size_t size = text.size() + tail.size();
  for (const std::string& piece : pieces_) size += piece.size();
  text.reserve(size);
  for (const std::string& piece : pieces_) text += piece;
  text += tail;
  return std::move(text);
}

void Walker::declare_tiles(const Block& block) {
  std::vector<Text> bases;
  for (const Tile& tile : block.tiles) bases.push_back(fresh(tile.value.name));
  declare_block(bases[0], block.size);
  for (std::size_t index = 0; index < bases.size(); ++index) {
    const Tile& tile = block.tiles[index];
    tiles_[tile.op] = declare_tile(bases[index], *tile.value.type, bases[0], tile.offset - block.offset);
  }
}

Text Walker::fresh(Symbol name) {
  Symbols& symbols = kernel_.symbols;
  if (const Text text = symbols.name(name); is_digit(text[0]) || text.find('.') != Text::npos) {
    std::string identifier = cat(is_digit(text[0]) ? "v" : "", text);
    std::ranges::replace(identifier, '.', '_');
    name = symbols.intern_copy(identifier);
  }
  const auto uses = [&](Symbol symbol) -> std::uint32_t& {
    if (symbol >= uses_.size()) uses_.resize(symbols.size());
    return uses_[symbol];
  };
  Symbol unique = name;
  while (uses(unique)) unique = symbols.intern_copy(cat(symbols.name(name), '_', ++uses(name)));
  uses(unique) = 1;
  return symbols.name(unique);
}

Strings Walker::operand_texts(const Op& op) const {
  Strings texts;
  for (const Symbol name : kernel_.operands(op)) texts.push_back(cat(spellings_[name].prefix, spellings_[name].rest));
  return texts;
}

void Walker::write(Text text) {
  if (!location_) {
    pieces_.back() += text;
    return;
  }
  for (const Text line : split(text, '\n')) {
    if (!line.empty()) pieces_.back() += with_location(line);
  }
}

Strings Walker::region(std::span<const Op> ops) {
  const auto outer = location_;
  for (const Op& op : ops) {
    if (locations_) {
      const Text place = op.loc ? Text(*op.loc) : "";
      const auto colon = place.rfind(':');
      const Text line = colon == Text::npos ? "" : place.substr(colon + 1);
      location_ =
          is_digits(line, 9) && line[0] != '0' ? std::optional(Location{place.substr(0, colon), line}) : std::nullopt;
    }
    try {
      op.row->handler == Handler::none ? fill(op) : handle(op);
    } catch (Refusal& error) {
      if (error.position < 0) error.position = op.position;
      throw;
    }
  }
  location_ = outer;
  return !ops.empty() && ops.back().row->handler == Handler::yield ? operand_texts(ops.back()) : Strings{};
}

void Walker::fill(const Op& op) {
  const Template& form = template_of(resolved(op));
  const auto operands = kernel_.operands(op);
  const auto results = kernel_.results(op);
  const Text base = results.size() == 1 ? fresh(results[0].name) : form.named ? fresh(resolved(op).row->hint) : "";

  std::string located;
  std::string& out = location_ ? located : pieces_.back();
  for (std::size_t index = 0; index < form.holes.size(); ++index) {
    out += form.texts[index];
    if (const std::size_t hole = form.holes[index]; hole >= Template::kOperands) {
      const Spelling& spelling = spellings_[operands[hole - Template::kOperands]];
      (out += spelling.prefix) += spelling.rest;
    } else {
      out += hole == Template::kBase ? base : hole == Template::kIndent ? Text(indent_) : Text(kernel_.name);
    }
  }
  out += form.texts.back();
  if (location_) write(located);

  if (results.size() == 1) {
    spellings_[results[0].name] = {value_prefix(to_.language), base};
  } else {
    for (std::size_t index = 0; index < results.size(); ++index) {
      bind(results[index].name, temporary_name(to_.language, base, cat(index)));
    }
  }
  if (!form.last_label.empty()) block_ = cat(base, form.last_label);
}

const Template& Walker::template_of(const Resolved& resolved) {
  auto& known = templates_[resolved.index];
  if (known) return *known;
  has_check_word_ |= resolved.row->has("check_word");
  has_named_barriers_ |= resolved.row->has("named_barriers");
  const Facts facts = resolved.facts(kernel_.types, to_);
  if (const auto found = absence(facts)) {
    if (!std::ranges::count(absences_, *found)) absences_.push_back(*found);
    if (strict_) throw facts.refusal(*facts.first(facts.row.exists));
  }
  return known.emplace(compile_template(facts));
}

void Walker::handle(const Op& op) {
  const auto results = kernel_.results(op);
  Strings texts;
  if (op.row->handler == Handler::constant) {
    texts.push_back(constant(*results[0].type, constant_bits(*results[0].type, constant_value(op))));
  } else if (op.row->handler == Handler::tile) {
    texts.push_back(tiles_[&op]);
  } else if (op.row->handler != Handler::yield) {
    texts = op.row->handler == Handler::loop ? loop(op) : branch(op);
  }
  for (std::size_t index = 0; index < results.size(); ++index) bind(results[index].name, std::move(texts[index]));
}

std::string Walker::constant(const Type& type, std::uint64_t bits) {
  std::string text = literal(type, bits);
  if (type.name == "i32" || type.name == "i64") integers_[text] = to_signed(bits, type.dtype->bits);
  return text;
}

Strings Walker::loop(const Op& op) {
  const TypeList& types = resolved(op).operands;
  for (const Type* type : std::span(types).subspan(3)) {
    if (type->shape != Shape::pointer && type->shape != Shape::tile) continue;
    throw refusal("not_lowered", {{"method", "scf_for_iter"},
                                  {"what", cat("a carried ", type->declared->name)},
                                  {"fix", "carry an offset instead"}});
  }
  std::vector<Symbol> names;
  const std::vector<Text> variables = *loop_variables(op);
  for (const Text name : variables) names.push_back(*kernel_.symbols.find(name));
  const Strings texts = operand_texts(op);
  const bool known = integers_.contains(texts[0]) && integers_.contains(texts[1]) && integers_.contains(texts[2]);
  if (!(op.attrs->is_true("unroll") && known && integers_[texts[2]] > 0)) {
    Strings bases, results;
    for (const Symbol name : names) {
      bases.emplace_back(fresh(name));
      bind(name, results.emplace_back(cat(value_prefix(to_.language), bases.back())));
    }
    rolled_loop(op, bases);
    return {results.begin() + 1, results.end()};
  }

  // Unsigned, because the distance between two i64 may not fit one.
  const std::uint64_t first = integers_[texts[0]], end = integers_[texts[1]], stride = integers_[texts[2]];
  const std::uint64_t trips = integers_[texts[0]] < integers_[texts[1]] ? (end - first - 1) / stride + 1 : 0;
  std::size_t size = 0;
  walk(op, [&](const Op&) { ++size; });
  unrolled_ops_ += std::min<std::uint64_t>(trips, kLimits.unrolled_ops + 1) * size;
  if (unrolled_ops_ > kLimits.unrolled_ops)
    throw over_limit("the number of ops that unrolling makes", kLimits.unrolled_ops);
  Strings carried(texts.begin() + 3, texts.end());
  for (std::uint64_t trip = 0; trip < trips; ++trip) {
    const Attribute index = Attribute::integer(static_cast<std::int64_t>(first + trip * stride));
    bind(names[0], constant(*types[0], constant_bits(*types[0], index)));
    for (std::size_t each = 0; each < carried.size(); ++each) bind(names[each + 1], carried[each]);
    carried = region(op.regions[0].ops);
  }
  return carried;
}

}  // namespace rocke
