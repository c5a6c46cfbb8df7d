// Preloaded into clang or ld.lld, this holds the program at the door of `main`, loaded and initialised, and serves
// requests from there. For a small kernel, getting that far costs more than all the rest. An lld that exports its
// interface for use as a library is called through that; any other program runs its real `main` in a fork.
//
// A request is a folder and then the words of a command, each ended by NUL, and one more NUL. The answer is whatever
// the program prints, then NUL, a status and a newline, as from llvm_server.py.
//
// It is C so that it loads no C++ library ahead of the one that the program was built for.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int Main(int, char**, char**);
typedef int Start(Main*, int, char**, void*, void*, void*, void*);

typedef struct {
  char** words;
  size_t count;
} Arguments;  // llvm::ArrayRef<const char*>

enum { kMostWords = 1024, kCannotRun = 126 };

static Main* real_main;

// A mangled name spells out the signature, so an lld with another interface is not found, and is forked.
static bool (*lld_link)(Arguments, void* out, void* errors, bool exit_early, bool disable_output);
static void (*lld_forget)(void);
static void* (*llvm_errors)(void);

static bool find_lld(void) {
  *(void**)&lld_link = dlsym(RTLD_DEFAULT, "_ZN3lld3elf4linkEN4llvm8ArrayRefIPKcEERNS1_11raw_ostreamES7_bb");
  *(void**)&lld_forget = dlsym(RTLD_DEFAULT, "_ZN3lld19CommonLinkerContext7destroyEv");
  *(void**)&llvm_errors = dlsym(RTLD_DEFAULT, "_ZN4llvm4errsEv");
  return lld_link && lld_forget && llvm_errors;
}

static void answer(int status) { dprintf(STDOUT_FILENO, "%c%d\n", 0, status); }

// The number of words, or 0 at the end of the input. The buffers of earlier requests are reused.
static int read_request(char** words, size_t* sizes) {
  for (int count = 0; count < kMostWords; ++count) {
    const ssize_t length = getdelim(&words[count], &sizes[count], 0, stdin);
    if (length <= 1) return length == 1 ? count : 0;
  }
  return 0;
}

// A link that fails ends the server, as it would end ld.lld, so that nothing of it reaches the next.
static int link_here(int count, char** words) {
  if (!lld_link((Arguments){words, (size_t)count}, llvm_errors(), llvm_errors(), false, false)) _exit(1);
  lld_forget();
  return 0;
}

// The exit code, or minus the signal.
static int run_in_a_fork(int count, char** words) {
  const pid_t child = fork();
  if (child == 0) {
    if (!freopen("/dev/null", "r", stdin)) _exit(kCannotRun);
    words[count] = NULL;
    exit(real_main(count, words, environ));
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) return kCannotRun;
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

static int serve(int argc, char** argv, char** environment) {
  static char* words[kMostWords];
  static size_t sizes[kMostWords];
  (void)argc, (void)argv, (void)environment;
  unsetenv("LD_PRELOAD");  // a program that this one starts must not become a server
  int (*const run)(int, char**) = find_lld() ? link_here : run_in_a_fork;
  answer(0);
  for (int count; (count = read_request(words, sizes));)
    answer(chdir(words[0]) ? kCannotRun : run(count - 1, words + 1));
  _exit(0);
}

int __libc_start_main(Main* entry, int argc, char** argv, void* init, void* fini, void* loader_fini, void* stack) {
  Start* start;
  *(void**)&start = dlsym(RTLD_NEXT, "__libc_start_main");
  real_main = entry;
  return start(serve, argc, argv, init, fini, loader_fini, stack);
}
