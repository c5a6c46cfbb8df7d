// One bug for each argument. A comment names a line that the report must show.
#include <sys/wait.h>
#include <unistd.h>

#include <string>

#include "check.h"

__device__ int table[4];

__global__ void set(int* x, int value) {
  x[threadIdx.x] = value;  // the store
}

__global__ void copy(int* to, const int* from) {
  to[threadIdx.x] = from[threadIdx.x];  // the load
}

__global__ void follow(int** table) { **table = 1; }
__global__ void say(int value) { printf("the kernel has %d\n", value); }

struct State {
  int value;
  char flag;
};

// It is no fault to pack a partly written struct, nor to publish it.
__global__ void publish(long* state) {
  State mine;
  long packed;
  mine.flag = 1;
  for (int byte = 0; byte < 8; ++byte) ((char*)&packed)[byte] = ((char*)&mine)[byte];
  state[1] = packed;
  __hip_atomic_store(state, packed, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT);
}

int main(int, char** arguments) {
  const std::string bug = arguments[1];
  int *x, *y = on_device(64), host[128] = {};
  OK(hipMalloc(&x, 256));  // the allocation
  hipStream_t one, other;
  OK(hipStreamCreate(&one));
  OK(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));

  if (bug == "past_the_end") set<<<1, 65>>>(x, 1);  // the launch
  if (bug.find("late") == 0) {
    for (int trip = 0; trip <= 64; ++trip) set<<<1, 1>>>(x + trip, 1);
    if (bug == "late_and_crash") std::abort();
  }
  if (bug == "host_pointer") set<<<1, 64>>>(host, 1);
  if (bug == "unwritten") copy<<<1, 64>>>(y, x);
  if (bug == "unwritten_copy") OK(hipMemcpy(host, x, 256, hipMemcpyDeviceToHost));
  if (bug == "long_copy") EXPECT(hipMemcpy(x + 1, host, 256, hipMemcpyHostToDevice) == hipErrorInvalidValue);
  if (bug == "long_fill") EXPECT(hipMemset(x, 0, 257) == hipErrorInvalidValue);
  if (bug == "long_symbol") EXPECT(hipMemcpyToSymbol(table, host, 20) == hipErrorInvalidValue);
  if (bug == "published") {
    publish<<<1, 1>>>((long*)x);
    copy<<<1, 1>>>(y, x);
  }
  if (bug == "unwritten_managed") {
    OK(hipMallocManaged(&x, 256));
    copy<<<1, 64>>>(y, x);
  }
  if (bug == "unwritten_twice_copied") {
    OK(hipMemcpy(y, x, 256, hipMemcpyDeviceToDevice));
    copy<<<1, 64>>>(x, y);
  }
  if (bug.find("freed") == 0) {
    OK(hipMemcpy(y, &x, sizeof x, hipMemcpyHostToDevice));
    OK(hipFree(x));  // the free
    if (bug == "freed_launch") set<<<1, 64>>>(x, 1);
    if (bug == "freed_in_table") follow<<<1, 1>>>((int**)y);
    if (bug == "freed_copy") EXPECT(hipMemcpy(host, x, 4, hipMemcpyDeviceToHost) == hipErrorInvalidValue);
    if (bug == "freed_again") EXPECT(hipFree(x) == hipErrorInvalidValue);
  }
  if (bug.find("streams") == 0) {
    hipEvent_t early;
    OK(hipEventCreate(&early));
    OK(hipEventRecord(early, one));
    set<<<1, 64, 0, one>>>(x, 1);
    OK(hipStreamWaitEvent(other, early, 0));
    if (bug == "streams_kernel") copy<<<1, 1, 0, other>>>(y, x + 63);
    if (bug == "streams_fill") OK(hipMemsetAsync(x, 0, 4, other));  // the fill
    if (bug == "streams_free") OK(hipFreeAsync(x, other));
    if (bug == "streams_allowed") set<<<1, 1, 0, other>>>(x, 1);  // rocke: allow(race) both store 1
  }
  if (bug == "branches") {
    hipGraph_t graph;
    hipGraphNode_t node;
    hipGraphExec_t executable;
    hipMemsetParams fill = {x, 4, 1, 0, 0, 2};
    OK(hipGraphCreate(&graph, 0));
    for (int twice = 0; twice < 2; ++twice) OK(hipGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    OK(hipGraphLaunch(executable, one));
  }
  if (bug == "child") {
    if (fork() == 0) set<<<1, 2>>>(on_device(1), 1);
    wait(nullptr);
  }
  if (bug == "not_modelled") {
    hipIpcMemHandle_t handle;
    (void)hipIpcGetMemHandle(&handle, x);
  }
  if (bug == "crash") *(volatile int*)x = 1;
  if (bug == "partly_written") {
    set<<<1, 63>>>(x, 1);
    EXPECT(fetch(x + 63) == 0x7B7B7B7B);
  }
  if (bug == "swapped") OK(hipMemcpy(x, host, 256, hipMemcpyDeviceToHost));  // the swapped copy
  if (bug == "destroyed_stream") {
    OK(hipStreamDestroy(one));
    set<<<1, 64, 0, one>>>(x, 1);  // the lost launch
  }
  if (bug == "exit_in_host_function") {
    alarm(60);
    OK(hipLaunchHostFunc(one, [](void*) { std::exit(7); }, nullptr));
    OK(hipStreamSynchronize(one));
  }
  if (bug == "print") {
    std::printf("before\n");
    say<<<1, 1>>>(7);
  }
  std::printf("the end\n");
}
