#include "c_api/boundary.hpp"

namespace rocke {
namespace {

// Made ahead of need. Copying an exception allocates nothing.
const Refusal kOutOfMemory(ROCKE_ERR_OOM, "out of memory");

thread_local std::optional<Refusal> last_error;

Refusal in_flight() {
  try {
    throw;
  } catch (const Refusal& refused) {
    return refused;
  } catch (const std::bad_alloc&) {
    return kOutOfMemory;
  } catch (const std::exception& bug) {
    return {ROCKE_ERR_NOTIMPL, cat("internal error: ", bug.what())};
  }
}

}  // namespace

const Refusal& record_failure() noexcept {
  try {
    return last_error.emplace(in_flight());
  } catch (...) {
    return last_error.emplace(kOutOfMemory);
  }
}

}  // namespace rocke

size_t rocke_last_error(char* buffer, size_t capacity) {
  const rocke::Text message = rocke::last_error ? rocke::last_error->what() : "";
  if (buffer && capacity) buffer[message.copy(buffer, capacity - 1)] = '\0';
  return message.size();
}
