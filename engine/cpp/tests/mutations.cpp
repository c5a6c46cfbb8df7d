// Feed mutated serialized IR to the parser, the verifier, the writer and both lowerings, under the sanitizers.
// The arguments are folders of sound kernels. ROCKE_MUTATIONS is the number of cases, which are the same on every run.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

#include "tests/support.hpp"

namespace {

using Words = std::vector<std::string>;

const Words kArchs = {"gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201", "gfx1250"};
const Words kFlavors = {"llvm20", "llvm22", "llvm23", "llvm24"};
// Beside the seeds' own words, those at the edges.
constexpr char kEdges[] = R"(i:0 i:-1 i:65 i:2147483648 i:-9223372036854775808 i:9223372036854775807
i:18446744073709551615 f:nan f:-inf f:5e-324 f:1e308 f:1e999 s:"" s:"%" s:"{a}" s:"$9" l:[] l:[i:1,{}] {} b:true b:false
i1 i4 u8 i64 f64 fp4e2m1 fp6e2m3 e8m0 vec<i1x1> vec<i1x3> vec<f32x1024> vec<f32x0> vec<f64x3> vec<fp6e2m3x5>
ptr<i4,lds> ptr<i1,global> ptr<vec<f16x3>,private> ptr<f32,constant> smem<i1,[3]> smem<f64,[268435456]>
smem<fp4e2m1,[3x1]>)";

Words split(const std::string& text) {
  Words words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word.substr(0, word.size() - word.ends_with(',')));
  return words;
}

// Words of one family can stand for each other without upsetting the parser, so such a mutation goes deep.
char family(const std::string& word) {
  if (word[0] == '%') return 'v';
  if (word.size() > 1 && word[1] == ':') return 'a';
  if (word.find('.') != std::string::npos) return 'o';
  return word.size() < 8 && word.find_first_of("123468") != std::string::npos ? 't' : word.ends_with('>') ? 't' : '?';
}

class Mutator {
 public:
  // The distributions of <random> differ between libraries, and its engines do not.
  std::size_t below(std::size_t count) { return random_() % count; }
  const std::string& pick(const Words& words) { return words[below(words.size())]; }

  void mutate(std::string& text) {
    const std::size_t place = below(text.size());
    const std::size_t start = text.rfind('\n', place) + 1;
    const std::string line = text.substr(start, text.find('\n', start) + 1 - start);
    switch (below(16)) {
      case 0:
        text[place] = static_cast<char>(1 + below(255));
        return;
      case 1:
        text.resize(place + 1);
        return;
      case 2:
        text.erase(start, line.size());
        return;
      case 3:
        text.insert(text.rfind('\n', below(text.size())) + 1, line);
        return;
    }
    const Words own = split(text);
    if (own.empty() || own[0].empty()) return;
    const std::string& old = similar(own, "vaaattto"[below(8)]);
    const std::string& fresh = similar(below(2) && family(old) != 'v' ? edges_ : own, family(old));
    // Replacing it everywhere keeps the types of a value and its uses in step.
    const bool everywhere = !below(3);
    for (auto at = text.find(old, everywhere ? 0 : below(text.rfind(old) + 1)); at != std::string::npos;
         at = everywhere ? text.find(old, at + fresh.size()) : std::string::npos) {
      text.replace(at, old.size(), fresh);
    }
  }

 private:
  const std::string& similar(const Words& words, char wanted) {
    for (int attempt = 0; attempt < 100; ++attempt) {
      if (const std::string& word = pick(words); !word.empty() && family(word) == wanted) return word;
    }
    return words[0];
  }

  std::mt19937_64 random_{6};
  const Words edges_ = split(kEdges);
};

// Whether the call went through. If not, that was a refusal, and no bug.
bool accepted(rocke_status_t status) {
  expect(status == ROCKE_OK || (status != ROCKE_ERR_OOM && !last_error().starts_with("internal error")));
  return status == ROCKE_OK;
}

enum Reached { kUnparsed, kUnsound, kUnlowered, kLowered };

Reached feed(const std::string& text, const std::string& arch, const std::string& flavor) {
  rocke_kernel_t* parsed;
  if (!accepted(rocke_ir_parse(text.c_str(), &parsed))) return kUnparsed;
  const Kernel kernel(parsed);
  const bool sound = accepted(rocke_verify(parsed));
  char* out;
  if (accepted(rocke_ir_serialize(parsed, &out))) {
    const std::string written = taken(out);
    rocke_kernel_t* again;
    expect(rocke_ir_parse(written.c_str(), &again) == ROCKE_OK && serialized(Kernel(again)) == written);
  }
  const bool llvm = accepted(rocke_lower_llvm(parsed, arch.c_str(), flavor.c_str(), &out)) && !taken(out).empty();
  const bool hip = accepted(rocke_lower_hip(parsed, arch.c_str(), &out)) && !taken(out).empty();
  expect(sound || !(llvm || hip));
  return llvm || hip ? kLowered : sound ? kUnlowered : kUnsound;
}

}  // namespace

int main(int count, char** arguments) {
  Words seeds;
  for (int index = 1; index < count; ++index) {
    for (const auto& entry : std::filesystem::directory_iterator(arguments[index])) {
      seeds.push_back((std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str());
    }
  }
  std::ranges::sort(seeds);
  for (const std::string& seed : seeds) expect(feed(seed, "gfx950", "llvm22") >= kUnlowered);

  const char* const wanted = std::getenv("ROCKE_MUTATIONS");
  const long cases = wanted ? std::atol(wanted) : 3000;
  long reached[kLowered + 1] = {};
  Mutator mutator;
  for (long index = 0; index < cases; ++index) {
    std::string text = mutator.pick(seeds);
    for (auto times = 1 + mutator.below(2); times-- && !text.empty();) mutator.mutate(text);
    std::ofstream("last-mutation.ir") << text;  // what a crash leaves behind
    const std::string& arch = mutator.pick(kArchs);
    ++reached[feed(text, arch, mutator.pick(kFlavors))];
  }
  std::printf("%zu seeds; %ld cases did not parse, %ld did not verify, %ld did not lower, %ld lowered\n", seeds.size(),
              reached[kUnparsed], reached[kUnsound], reached[kUnlowered], reached[kLowered]);
  expect(std::min({reached[kUnparsed], reached[kUnsound], reached[kLowered]}) > cases / 20);
}
