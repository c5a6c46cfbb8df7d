#include "engine/refusal.hpp"

namespace rocke {
namespace {

const std::string* argument(const Arguments& arguments, Text name) {
  const auto found = std::ranges::find(arguments, name, &Arguments::value_type::first);
  return found == arguments.end() ? nullptr : &found->second;
}

std::string filled(Text text, const Arguments& arguments) {
  std::string message;
  Text rest = text;
  for (auto open = rest.find('{'); open != Text::npos; open = rest.find('{')) {
    const auto close = rest.find('}', open);
    const std::string* value = argument(arguments, rest.substr(open + 1, close - open - 1));
    if (!value) throw std::logic_error(cat("the refusal '", text, "' lacks an argument"));
    message += cat(rest.substr(0, open), *value);
    rest.remove_prefix(close + 1);
  }
  return cat(message, rest);
}

}  // namespace

Refusal refusal(Text name, const Arguments& arguments) {
  const RefusalRow& row = *find(kRefusals, name);
  const std::string* exactly = argument(arguments, "exactly");
  Refusal made(row.status, filled(exactly ? Text(*exactly) : row.text, arguments));
  if (const std::string* advice = argument(arguments, "advice")) made.advice = *advice;
  return made;
}

Refusal misfit(Text method, Text subject, Text found, Text needed, Text fix, Text error) {
  return refusal(error, {{"method", cat(method)},
                         {"subject", cat(subject)},
                         {"found", cat(found)},
                         {"needed", cat(needed)},
                         {"fix", fix.empty() ? "" : cat("; ", fix)}});
}

Refusal over_limit(Text what, std::size_t limit) {
  return refusal("over_limit", {{"what", cat(what)}, {"limit", cat(limit)}});
}

std::string shown(Text text) {
  std::string out;
  for (const unsigned char byte : text.substr(0, kLimits.shown_length)) {
    out += byte >= ' ' && byte <= '~' ? std::string(1, static_cast<char>(byte)) : cat("\\x", digits(byte, 16, 2));
  }
  return text.size() > kLimits.shown_length ? out + "..." : out;
}

std::string quote(Text text) { return cat('\'', shown(text), '\''); }

}  // namespace rocke
