#include "engine/refusal.hpp"

namespace rocke {

Refusal refusal(Text name, const Arguments& arguments) {
  const RefusalRow& row = *find(kRefusals, name);
  std::string message;
  Text rest = row.text;
  for (auto open = rest.find('{'); open != Text::npos; open = rest.find('{')) {
    const auto close = rest.find('}', open);
    const auto argument =
        std::ranges::find(arguments, rest.substr(open + 1, close - open - 1), &Arguments::value_type::first);
    if (argument == arguments.end()) throw std::logic_error(cat("the refusal ", name, " lacks an argument"));
    message += cat(rest.substr(0, open), argument->second);
    rest.remove_prefix(close + 1);
  }
  return {row.status, cat(message, rest)};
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
