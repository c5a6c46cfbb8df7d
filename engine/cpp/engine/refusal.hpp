// Twin of rocke/core/refusal.py.
#pragma once

#include <initializer_list>
#include <stdexcept>

#include "engine/text.hpp"

namespace rocke {

struct Refusal : std::runtime_error {
  Refusal(int status, const std::string& message) : std::runtime_error(message), status(status) {}

  int status;          // rocke_status_t
  int position = -1;   // of the op at fault, counting through the kernel in order
  std::string advice;  // Python shows it as a note
};

using Arguments = std::vector<std::pair<Text, std::string>>;

Refusal refusal(Text name, const Arguments& arguments = {});
Refusal misfit(Text method, Text subject, Text found, Text needed, Text fix = "", Text error = "wrong_value");
Refusal over_limit(Text what, std::size_t limit);

// Users' text as it stands in a message: ASCII, on one line, and short.
std::string shown(Text text);
std::string quote(Text text);

// The entry with this name, or a refusal that lists the known ones.
template <typename Entry>
const Entry& choose(Text what, Text name, std::span<const Entry> table) {
  if (const Entry* entry = find(table, name)) return *entry;
  const std::string known = join(table, ", ", [](const Entry& entry) { return entry.name; });
  throw refusal("unknown_choice", {{"what", cat(what)}, {"found", quote(name)}, {"known", known}});
}

}  // namespace rocke
