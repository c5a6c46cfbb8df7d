// Twin of rocke/core/ir_serialize/tokens.py: serialized IR as lines of tokens.
#pragma once

#include <array>

#include "engine/refusal.hpp"

namespace rocke {

inline bool is_word_letter(char letter) {
  static constexpr auto kTable = [] {
    std::array<bool, 256> table{};
    for (char each = 0; each < 127; ++each)
      table[each] = is_name_letter(each) || each == '.' || each == '+' || each == '-';
    return table;
  }();
  return kTable[static_cast<unsigned char>(letter)];
}

inline bool is_word(Text token) { return !token.empty() && std::ranges::all_of(token, is_word_letter); }

class Tokens {
 public:
  explicit Tokens(Text text) : rest_(text.starts_with(kByteOrderMark) ? text.substr(3) : text) { next_line(); }

  // Go on to the next line that says something. The current one must be used up.
  void next_line() {
    if (!token_.empty()) throw expected("the end of the line");
    while (has_more_) {
      const auto end = rest_.find('\n');
      has_more_ = end != Text::npos;
      line_ = rest_.substr(0, end);
      rest_.remove_prefix(line_.size() + has_more_);
      ++number_;
      resume(line_.data());
      if (!token_.empty() && token_[0] != '#') return;
    }
    at_end_ = true;
    resume(line_end());
  }

  bool at_end() const { return at_end_; }
  Text peek() const { return token_; }
  Text rest_of_line() const { return {token_.data(), line_end()}; }

  Text take() {
    const Text taken = token_;
    resume(taken.data() + taken.size());
    return taken;
  }

  Text take(bool fits, Text what) {
    if (!fits) throw expected(what);
    return take();
  }

  bool accept(Text token) {
    if (token_ != token) return false;
    take();
    return true;
  }

  void expect(Text token) {
    if (!accept(token)) throw expected(cat('\'', token, '\''));
  }

  // Make the token at or after `from`, within the line, the current one.
  void resume(const char* from) {
    const char* const end = line_end();
    while (from != end && is_blank(*from)) ++from;
    const char* to = from + (from != end);
    if (from == end) {
    } else if (is_word_letter(*from) || *from == '%' || *from == '@') {
      while (to != end && is_word_letter(*to)) ++to;
    } else if (*from == '"') {
      while (to != end && *to != '"') to += *to == '\\' && to + 1 != end ? 2 : 1;
      to += to != end;
    } else {
      while (to != end && is_continuation(*to)) ++to;
    }
    token_ = {from, to};
  }

  Refusal expected(Text what) const {
    const std::string found = token_.empty() ? cat("the end of the ", at_end_ ? "text" : "line") : quote(token_);
    return refusal("syntax",
                   {{"line", cat(number_)}, {"column", column(token_)}, {"expected", cat(what)}, {"found", found}});
  }

  Refusal malformed(Text problem, Text token) const {
    return refusal("malformed", {{"line", cat(number_)}, {"column", column(token)}, {"problem", cat(problem)}});
  }

 private:
  static constexpr Text kByteOrderMark = "\xEF\xBB\xBF";

  static bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }
  static bool is_continuation(char byte) { return (byte & 0xC0) == 0x80; }

  const char* line_end() const { return line_.data() + line_.size(); }

  // In characters, as an editor counts them.
  std::string column(Text token) const {
    Text before(line_.data(), token.data());
    while (token.empty() && !before.empty() && is_blank(before.back())) before.remove_suffix(1);
    return cat(before.size() - std::ranges::count_if(before, is_continuation) + 1);
  }

  Text rest_, line_, token_;
  std::size_t number_ = 0;
  bool has_more_ = true, at_end_ = false;
};

}  // namespace rocke
