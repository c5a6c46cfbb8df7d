#include "hip_host/connection.hpp"

#include <execinfo.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <numeric>
#include <optional>
#include <utility>

namespace rocke::hip_host {
namespace {

enum class Ask : Word {
  kReturn,
  kRetry,
  kRead,
  kWrite,
  kReadText,
  kGather,
  kPrint,
  kCallBack,
  kStart,
  kShare,
  kProtect,
  kExit
};

// The words of hipLaunchKernel, and the place among them of its array of arguments.
constexpr std::size_t kLaunchWords = 10, kArray = 7;

struct Request {
  Ask ask;
  Word operands[4];
};

// A graph's host function runs inside the call that reaches it, and may itself call the API.
pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
pthread_cond_t call_ended = PTHREAD_COND_INITIALIZER;
int emulator = -1;
Word era = 1;  // counts the calls that are no launch
const char* current_function = "";
thread_local bool is_in_host_function = false;

// All that was told is kept, for the emulator that a forked child starts.
Call* told = nullptr;
std::size_t told_count = 0, told_capacity = 0, told_sent = 0;

struct Locked {
  Locked() { pthread_mutex_lock(&lock); }
  ~Locked() { pthread_mutex_unlock(&lock); }
};

[[noreturn]] void leave(int status) {
  std::fflush(nullptr);
  _exit(status);
}

[[noreturn]] void fail(const char* problem) {
  std::fprintf(stderr, "rocke: %s: %s\n", current_function, problem);
  leave(1);
}

template <class Byte, class Transfer>
void transfer_all(Byte* bytes, std::size_t size, Transfer transfer) {
  while (size) {
    const ssize_t done = transfer(bytes, size);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0 && errno == EFAULT) fail("it was given host memory that is not mapped, or is too short");
    if (done <= 0) fail("the emulator's process has ended");
    bytes += done;
    size -= static_cast<std::size_t>(done);
  }
}

void put(const void* data, std::size_t size) {
  transfer_all(static_cast<const char*>(data), size,
               [](const char* bytes, std::size_t left) { return send(emulator, bytes, left, MSG_NOSIGNAL); });
}

void get(void* data, std::size_t size) {
  transfer_all(static_cast<char*>(data), size,
               [](char* bytes, std::size_t left) { return recv(emulator, bytes, left, 0); });
}

void put_word(Word word) { put(&word, sizeof word); }

void* reallocate(void* memory, std::size_t size) {
  void* moved = std::realloc(memory, std::max<std::size_t>(size, 1));
  if (!moved) fail("the host is out of memory");
  return moved;
}

void forget_in_child() {
  lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
  call_ended = PTHREAD_COND_INITIALIZER;
  if (emulator >= 0) close(emulator);
  emulator = -1;
  told_sent = 0;
  ++era;
}

void connect_to_emulator(const char* function) {
  current_function = function;
  const char* name = std::getenv("ROCKE_RUN_SOCKET");
  if (!name) fail("this program runs on the emulator; start it with `rocke run -- PROGRAM`");
  sockaddr_un address = {AF_UNIX, {}};
  std::strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);  // an abstract name starts with a zero
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + std::strlen(address.sun_path + 1));
  emulator = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  while (connect(emulator, reinterpret_cast<sockaddr*>(&address), length) != 0) {
    if (errno != EINTR) fail("the `rocke run` that started this process has ended");
  }
  pthread_atfork(nullptr, nullptr, forget_in_child);
}

// What is known of a kernel that hipLaunchKernel has launched.
struct Launched {
  Word kernel = 0;
  Word* sizes = nullptr;  // of its arguments, which are sent unasked from then on
  std::size_t count = 0, bytes = 0;
  // A launch like this one cannot fail, and the program cannot see it run. So it needs no answer, as on a GPU. That
  // holds until any other function is called.
  Word accepted[kLaunchWords] = {};
  Word accepted_in_era = 0;
};

Launched launched[61];
// Those that are under way must fit the socket's buffer, so that neither side ever waits to send.
constexpr std::size_t kMostUnanswered = 1 << 15;
std::size_t unanswered_bytes = 0;

Launched& place_for(Word kernel) { return launched[kernel % std::size(launched)]; }

// In one message, after `prefix`.
void put_arguments(const void* prefix, std::size_t prefix_size, const Launched& kernel, Word array) {
  const auto* addresses = reinterpret_cast<void* const*>(array);
  auto* bytes = static_cast<char*>(reallocate(nullptr, prefix_size + kernel.bytes));
  char* next = std::copy_n(static_cast<const char*>(prefix), prefix_size, bytes);
  for (std::size_t index = 0; index < kernel.count; ++index) {
    next = std::copy_n(static_cast<const char*>(addresses[index]), kernel.sizes[index], next);
  }
  put(bytes, prefix_size + kernel.bytes);
  std::free(bytes);
}

void gather(Word array, std::size_t count, Word kernel) {
  Launched& known = place_for(kernel);
  known = {kernel, static_cast<Word*>(reallocate(known.sizes, count * sizeof(Word))), count};
  get(known.sizes, count * sizeof(Word));
  known.bytes = std::accumulate(known.sizes, known.sizes + count, std::size_t{0});
  put_arguments(nullptr, 0, known, array);
}

bool is_launch(const Call& call) {
  return std::strcmp(call.name, "hipLaunchKernel") == 0 || std::strcmp(call.name, "hipLaunchKernel_spt") == 0;
}

Launched* known_kernel_of(const Call& call) {
  Launched& known = place_for(call.words[0]);
  return is_launch(call) && known.kernel && known.kernel == call.words[0] && call.words[kArray] ? &known : nullptr;
}

bool repeats(const Launched& known, const Call& call) {
  for (std::size_t index = 0; index < kLaunchWords; ++index) {
    if (index != kArray && known.accepted[index] != call.words[index]) return false;
  }
  return known.accepted_in_era == era;
}

void wait_at_exit() {
  static bool waits = false;
  if (std::exchange(waits, true)) return;
  std::atexit([] {
    // A forked child may have no emulator, and a host function that exits would wait for itself.
    if (emulator >= 0 && !is_in_host_function) ask(Call("hipDeviceSynchronize"));
  });
}

void put_call(Call& call) {
  const Launched* const known = known_kernel_of(call);
  call.attached = known ? known->bytes : 0;
  unanswered_bytes += sizeof call + call.attached;
  call.is_answered = !known || !repeats(*known, call) || unanswered_bytes > kMostUnanswered;
  if (call.is_answered) {
    unanswered_bytes = 0;
  } else {
    wait_at_exit();
  }
  if (known) return put_arguments(&call, sizeof call, *known, call.words[kArray]);
  put(&call, sizeof call);
}

void accept_repeats(const Call& call) {
  if (Launched* const known = known_kernel_of(call)) {
    std::copy_n(call.words, kLaunchWords, known->accepted);
    known->accepted_in_era = era;
  }
}

void print(std::FILE* stream, std::size_t size) {
  void* text = reallocate(nullptr, size);
  get(text, size);
  std::fwrite(text, 1, size, stream);
  std::free(text);
}

// Maps the file that comes with the next byte, and answers with its address, or with zero.
void share(std::size_t size) {
  char byte;
  iovec data = {&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
  msghdr message = {};
  message.msg_iov = &data;
  message.msg_iovlen = 1;
  message.msg_control = control;
  message.msg_controllen = sizeof control;
  transfer_all(&byte, 1, [&](char*, std::size_t) { return recvmsg(emulator, &message, MSG_CMSG_CLOEXEC); });
  if (!CMSG_FIRSTHDR(&message)) return put_word(0);
  int file;
  std::memcpy(&file, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof file);
  void* mapped = mmap(nullptr, size, PROT_NONE, MAP_SHARED | MAP_NORESERVE, file, 0);
  close(file);
  put_word(mapped == MAP_FAILED ? 0 : reinterpret_cast<std::uintptr_t>(mapped));
}

// A function of one parameter ignores the registers of the others.
void invoke(const Word* operands) {
  reinterpret_cast<void (*)(Word, Word, Word)>(operands[0])(operands[1], operands[2], operands[3]);
}

void call_back(const Word* operands) {
  invoke(operands);
  const Call returned("");
  put(&returned, sizeof returned);
}

void* run_host_function(void* request) {
  const Word* operands = static_cast<Request*>(request)->operands;
  is_in_host_function = true;
  invoke(operands);
  std::free(request);
  ask(Call("__hipHostFunctionReturned"));
  return nullptr;
}

// The thread that queued the function may hold a lock that it needs.
void start(const Request& request) {
  wait_at_exit();
  auto* kept = static_cast<Request*>(reallocate(nullptr, sizeof request));
  *kept = request;
  pthread_t thread;
  if (pthread_create(&thread, nullptr, run_host_function, kept) != 0) fail("the host cannot start a thread");
  pthread_detach(thread);
}

// Has no result if the call must wait for a host function, and then be made again.
std::optional<Word> serve(const Call& call) {
  while (true) {
    Request request;
    get(&request, sizeof request);
    const Word first = request.operands[0], size = request.operands[1];
    char* const address = reinterpret_cast<char*>(first);
    switch (request.ask) {
      case Ask::kReturn:
        if (request.operands[1]) accept_repeats(call);
        return first;
      case Ask::kRetry:
        return std::nullopt;
      case Ask::kRead:
        put(address, size);
        break;
      case Ask::kWrite:
        get(address, size);
        break;
      case Ask::kReadText:
        put_word(std::strlen(address));
        put(address, std::strlen(address));
        break;
      case Ask::kGather:
        gather(first, size, request.operands[2]);
        break;
      case Ask::kPrint:
        print(first == STDOUT_FILENO ? stdout : stderr, size);
        break;
      case Ask::kCallBack:
        call_back(request.operands);
        break;
      case Ask::kStart:
        start(request);
        break;
      case Ask::kShare:
        share(size);
        break;
      case Ask::kProtect:
        if (mprotect(address, size, static_cast<int>(request.operands[2])) != 0) fail("the host is out of mappings");
        break;
      case Ask::kExit:
        leave(static_cast<int>(first));
    }
  }
}

}  // namespace

Word ask(Call call) {
  const int saved_errno = errno;
  call.thread = static_cast<Word>(syscall(SYS_gettid));  // glibc 2.28, which the wheels are built for, has no gettid
  void* frames[std::extent_v<decltype(call.callers)> + 1] = {};
  backtrace(frames, static_cast<int>(std::size(frames)));
  std::copy(frames + 1, std::end(frames), call.callers);

  const Locked locked;
  const char* const outer_function = current_function;
  if (emulator < 0) connect_to_emulator(call.name);
  std::optional<Word> result;
  while (true) {
    current_function = call.name;
    put(told + told_sent, (told_count - told_sent) * sizeof(Call));
    told_sent = told_count;
    if (!is_launch(call)) ++era;
    put_call(call);
    if ((result = call.is_answered ? serve(call) : hipSuccess)) break;
    pthread_cond_wait(&call_ended, &lock);
  }
  pthread_cond_broadcast(&call_ended);
  current_function = outer_function;
  errno = saved_errno;
  return *result;
}

void tell(const Call& call) {
  const Locked locked;
  if (told_count == told_capacity) {
    told_capacity = 2 * told_capacity + 64;
    told = static_cast<Call*>(reallocate(told, told_capacity * sizeof(Call)));
  }
  told[told_count++] = call;
  for (Launched& known : launched) known.kernel = 0;  // another library may now have that address
}

}  // namespace rocke::hip_host
