// The executor's whole interface. A front end, in Python, makes a Program and words the findings.
#pragma once

#include "emulator/contract.hpp"

namespace rocke::emulator {

// An operation's name, the registers that it writes, the registers that it reads, and its constant fields.
using Statement = std::tuple<std::string, std::vector<u32>, std::vector<u32>, std::vector<u64>>;

struct Hook;
struct Instruction;

// A register of the emulator, `row` in names, has 32 bits in each lane of a wave. The first ones hold the arguments,
// and the next the constants.
class Program {
 public:
  // A constant gives one value for all lanes, or one for each. `vector_bits` limits the host's instructions.
  Program(u32 wave_size, u32 rows, u32 arguments, std::vector<std::vector<u32>> constants,
          std::vector<Statement> statements, u32 vector_bits, std::vector<Probe> probes);
  Program(const Program&) = delete;
  ~Program();

  const u32 wave_size;
  const u32 rows;
  const u32 arguments;
  const std::vector<std::vector<u32>> constants;
  const std::vector<Statement> statements;
  const std::vector<Probe> probes;
  std::vector<Instruction> code;  // points into `statements`
  std::vector<Hook> hooks;        // one for each instruction, if there are probes
  u32 sampled = 0;                // the probes that have banks
  bool has_flags = false;         // atomics or volatile accesses, through which waves may wait for one another
  bool has_barriers = false;
  bool synchronizes = false;  // it has a barrier, a fence or an async copy
};

// What a launch asks of the device while it runs. Any of these may throw, to abandon the launch.
class Host {
 public:
  // The extent in whose territory the address lies. It takes the next number.
  virtual Extent find(u64 address) = 0;
  // Sets the `written` flags of the bytes that the host has written.
  virtual void refresh(u32 extent) = 0;
  virtual bool goes_on(const Finding& finding) = 0;
  // Called now and then.
  virtual void poll() = 0;

 protected:
  ~Host() = default;
};

Outcome launch(const Program& program, const Request& request, Host& host);

}  // namespace rocke::emulator
