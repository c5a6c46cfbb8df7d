// A correct program, which checks each part of the runtime API that it calls.
#include <hip/hip_cooperative_groups.h>

#include <cstring>
#include <mutex>
#include <numeric>
#include <thread>
#include <vector>

#include "check.h"

__constant__ int factors[4];
__device__ int total = 5;
__managed__ int shared_count = 7;

struct Span {
  char tag;
  int* data;
  int count;
};

__global__ void set(int* x, int value) { x[blockIdx.x * blockDim.x + threadIdx.x] = value; }
__global__ void add(int* x, const int* y) { x[threadIdx.x] += y[threadIdx.x]; }
__global__ void count(int* x) { atomicAdd(x, 1); }
__global__ void wave_size(int* x) { *x = warpSize; }
__global__ __launch_bounds__(64) void bounded() {}
static __global__ void use_variables() { total += factors[2] * shared_count++; }

template <class T>
__global__ void reverse(Span span, T offset) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = span.data[threadIdx.x];
  __syncthreads();
  span.data[threadIdx.x] = staged[span.count - 1 - threadIdx.x] + offset + span.tag;
}

__global__ void rotate(int* x, int* y) {
  const auto grid = cooperative_groups::this_grid();
  x[grid.thread_rank()] = grid.thread_rank();
  grid.sync();
  y[grid.thread_rank()] = x[(grid.thread_rank() + 128) % grid.size()];
}

void devices() {
  int number, lanes, *x = on_device(1);
  hipDeviceProp_t properties;
  OK(hipGetDeviceCount(&number));
  OK(hipGetDeviceProperties(&properties, number - 1));
  OK(hipDeviceGetAttribute(&lanes, hipDeviceAttributeWarpSize, 0));
  wave_size<<<1, 1>>>(x);
  EXPECT(lanes == properties.warpSize && lanes == fetch(x) && properties.maxThreadsDim[2] == 1024);
  OK(hipDeviceGetAttribute(&number, hipDeviceAttributeClockInstructionRate, 0));
  EXPECT(number > 0 && number == properties.clockInstructionRate);
  OK(hipDeviceGetAttribute(&number, hipDeviceAttributeNumberOfXccs, 0));
  EXPECT(number == 1);
  OK(hipDeviceGetAttribute(&number, hipDeviceAttributeMaxAvailableVgprsPerThread, 0));
  EXPECT(number == (lanes == 64 ? 512 : 256));
  std::printf("%s has waves of %d\n", properties.gcnArchName, lanes);
  OK(hipFree(x));
}

void errors() {
  void* pointer;
  EXPECT(hipSetDevice(1) == 101 && hipPeekAtLastError() == 101 && hipGetLastError() == 101);
  OK(hipGetLastError());
  EXPECT(hipMalloc(&pointer, 1ull << 50) == 2 && !pointer);
  EXPECT(hipMemcpy(nullptr, &pointer, 1, hipMemcpyHostToDevice) == 1);
  EXPECT(hipMemcpy(&pointer, &pointer, 1, hipMemcpyKind(77)) == 21);
  EXPECT(hipEventSynchronize(nullptr) == 400);
  bounded<<<1, 2048>>>();
  EXPECT(!std::strcmp(hipGetErrorName(hipGetLastError()), "hipErrorInvalidConfiguration"));
  OK(hipFree(nullptr));
}

void copies() {
  std::vector<int> numbers(128), back(128);
  std::iota(numbers.begin(), numbers.end(), 0);
  int* x = on_device(128);
  OK(hipMemcpyHtoD(x, numbers.data(), 512));
  reverse<<<1, 128, 512>>>(Span{1, x, 128}, 10.0);
  OK(hipMemsetD16(x + 1, 0x0102, 2));
  OK(hipMemcpy(back.data(), x, 512, hipMemcpyDefault));
  EXPECT(back[0] == 138 && back[1] == 0x01020102 && back[127] == 11);

  int* rows;
  size_t pitch;
  OK(hipMallocPitch((void**)&rows, &pitch, 16, 8));
  OK(hipMemcpy2D(rows, pitch, numbers.data(), 64, 16, 8, hipMemcpyHostToDevice));
  OK(hipMemset2D(rows + 1, pitch, 0, 4, 8));
  OK(hipMemcpy2D(back.data(), 16, rows, pitch, 16, 8, hipMemcpyDeviceToHost));
  EXPECT(back[4] == 16 && back[5] == 0 && back[31] == 115);

  hipMemcpy3DParms copy = {};
  OK(hipMalloc3D(&copy.srcPtr, make_hipExtent(8, 3, 4)));
  OK(hipMemset3D(copy.srcPtr, 1, make_hipExtent(8, 3, 4)));
  OK(hipMemsetD32((char*)copy.srcPtr.ptr + copy.srcPtr.pitch * (3 * 2 + 1) + 4, 99, 1));
  copy.srcPos = make_hipPos(4, 1, 1);
  copy.dstPtr = make_hipPitchedPtr(back.data(), 4, 4, 2);
  copy.extent = make_hipExtent(4, 2, 2);
  copy.kind = hipMemcpyDeviceToHost;
  OK(hipMemcpy3D(&copy));
  EXPECT(back[1] == 0x01010101 && back[2] == 99);

  hip_Memcpy2D flat = {};
  flat.srcMemoryType = hipMemoryTypeDevice, flat.srcDevice = rows, flat.srcPitch = pitch, flat.srcY = 2;
  flat.dstMemoryType = hipMemoryTypeHost, flat.dstHost = back.data(), flat.dstPitch = 4;
  flat.WidthInBytes = 4, flat.Height = 2;
  OK(hipMemcpyParam2D(&flat));
  EXPECT(back[0] == 32 && back[1] == 48);
  for (void* each : {(void*)x, (void*)rows, copy.srcPtr.ptr}) OK(hipFree(each));
}

void host_memory() {
  int *managed, *pinned, *mapped, mine[2] = {100, 200};
  OK(hipMallocManaged(&managed, 8));
  OK(hipHostMalloc(&pinned, 8));
  OK(hipHostRegister(mine, sizeof mine, hipHostRegisterMapped));
  OK(hipHostGetDevicePointer((void**)&mapped, mine, 0));
  managed[0] = 1, managed[1] = 2, pinned[0] = 10, pinned[1] = 20;
  add<<<1, 2>>>(managed, pinned);
  add<<<1, 2>>>(mapped, managed);
  OK(hipDeviceSynchronize());
  EXPECT(managed[1] == 22 && mine[0] == 111 && mine[1] == 222);
  hipPointerAttribute_t attributes;
  OK(hipPointerGetAttributes(&attributes, pinned + 1));
  EXPECT(attributes.type == hipMemoryTypeHost && attributes.hostPointer == pinned + 1);
  OK(hipHostUnregister(mine));
  OK(hipHostFree(pinned));
  OK(hipFree(managed));
}

void symbols() {
  int value = 3, *address;
  OK(hipMemcpyToSymbol(HIP_SYMBOL(factors), &value, 4, 8));
  shared_count += 1;
  use_variables<<<1, 1>>>();
  OK(hipGetSymbolAddress((void**)&address, HIP_SYMBOL(total)));
  count<<<1, 2>>>(address);
  OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(total), 4));
  EXPECT(value == 31 && shared_count == 9);
}

// Each way to order two streams, and what needs no order.
void streams() {
  hipStream_t one, other, blocking;
  hipEvent_t start, done;
  OK(hipStreamCreateWithFlags(&one, hipStreamNonBlocking));
  OK(hipStreamCreateWithFlags(&other, hipStreamNonBlocking));
  OK(hipStreamCreate(&blocking));
  OK(hipEventCreate(&start));
  OK(hipEventCreate(&done));
  int *x = on_device(192), calls = 0;
  OK(hipEventRecord(start, one));
  set<<<1, 64, 0, one>>>(x, 1);
  set<<<2, 64, 0, other>>>(x + 64, 2);
  OK(hipEventRecord(done, other));
  OK(hipStreamWaitEvent(one, done, 0));
  add<<<1, 64, 0, one>>>(x, x + 128);
  add<<<1, 64, 0, other>>>(x + 64, x + 128);
  OK(hipStreamSynchronize(one));
  count<<<1, 1, 0, other>>>(x);
  count<<<1, 1, 0, one>>>(x);
  OK(hipLaunchHostFunc(one, [](void* calls) { ++*(int*)calls; }, &calls));
  OK(hipDeviceSynchronize());
  add<<<1, 1, 0, blocking>>>(x, x + 64);
  add<<<1, 1>>>(x, x + 64);
  add<<<1, 1, 0, blocking>>>(x, x + 64);
  float milliseconds;
  OK(hipEventElapsedTime(&milliseconds, start, done));
  EXPECT(fetch(x) == 17 && calls == 1 && milliseconds > 0);
  OK(hipFreeAsync(x, one));
  OK(hipStreamDestroy(one));
}

// The function waits for a lock that is held until more work has been queued behind it.
void host_function() {
  static std::mutex lock;
  int *pinned, *x = on_device(1);
  OK(hipHostMalloc(&pinned, 4));
  lock.lock();
  OK(hipLaunchHostFunc(nullptr, [](void* pinned) { std::lock_guard held(lock); *(int*)pinned = 40; }, pinned));
  OK(hipMemcpyAsync(x, pinned, 4, hipMemcpyHostToDevice));
  count<<<1, 2>>>(x);
  EXPECT(hipStreamQuery(nullptr) == hipErrorNotReady);
  lock.unlock();
  EXPECT(fetch(x) == 42);
  OK(hipFree(x));
  OK(hipHostFree(pinned));
}

void graphs() {
  hipStream_t origin, side;
  hipEvent_t fork, join;
  hipGraph_t graph;
  hipGraphExec_t executable;
  OK(hipStreamCreate(&origin));
  OK(hipStreamCreate(&side));
  OK(hipEventCreate(&fork));
  OK(hipEventCreate(&join));
  int *x = on_device(2), *y;
  OK(hipMemset(x, 0, 8));
  OK(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
  OK(hipMallocAsync((void**)&y, 4, origin));
  OK(hipEventRecord(fork, origin));
  OK(hipStreamWaitEvent(side, fork, 0));
  set<<<1, 1, 0, side>>>(y, 10);
  count<<<1, 1, 0, origin>>>(x);
  OK(hipEventRecord(join, side));
  OK(hipStreamWaitEvent(origin, join, 0));
  add<<<1, 1, 0, origin>>>(x, y);
  OK(hipFreeAsync(y, origin));
  OK(hipStreamEndCapture(origin, &graph));
  EXPECT(fetch(x) == 0);
  OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  OK(hipGraphDestroy(graph));
  OK(hipGraphLaunch(executable, origin));
  OK(hipGraphLaunch(executable, origin));
  EXPECT(fetch(x) == 22);

  hipGraphNode_t fill, launch;
  hipMemsetParams filling = {x, 4, 1, 0, 40, 2};
  void* arguments[] = {&x};
  hipKernelNodeParams launching = {dim3(2), nullptr, (void*)count, dim3(1), arguments, 0};
  OK(hipGraphCreate(&graph, 0));
  OK(hipGraphAddKernelNode(&launch, graph, nullptr, 0, &launching));
  OK(hipGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling));
  OK(hipGraphAddDependencies(graph, &fill, &launch, 1));
  OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
  OK(hipGraphLaunch(executable, origin));
  EXPECT(fetch(x) == 42);

  hipGraphNode_t from[2], to[2];
  size_t found = 2;
  OK(hipGraphGetEdges(graph, from, to, &found));
  EXPECT(found == 1 && from[0] == fill && to[0] == launch && !to[1]);
  OK(hipGraphNodeGetDependencies(launch, to, &found));
  OK(hipGraphNodeGetDependentNodes(fill, from, &found));
  EXPECT(to[0] == fill && from[0] == launch);
  OK(hipGraphRemoveDependencies(graph, &fill, &launch, 1));
  OK(hipGraphGetRootNodes(graph, nullptr, &found));
  EXPECT(found == 2 && hipGraphRemoveDependencies(graph, &fill, &launch, 1) == hipErrorInvalidValue);

  OK(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
  EXPECT(hipStreamSynchronize(origin) == 900 && hipStreamEndCapture(origin, &graph) == 901);
  OK(hipFree(x));
}

void cooperation() {
  int per_unit, units, *x = on_device(384), *y = on_device(384);
  void* arguments[] = {&x, &y};
  OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, rotate, 128, 0));
  OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
  EXPECT(hipLaunchCooperativeKernel((void*)rotate, per_unit * units + 1, 128, arguments, 0, nullptr) == 720);
  OK(hipLaunchCooperativeKernel((void*)rotate, 3, 128, arguments, 0, nullptr));
  EXPECT(fetch(y) == 128 && fetch(y + 383) == 127);
  OK(hipFree(x));
  OK(hipFree(y));
}

void block_sizes() {
  int blocks, size, plain_blocks, plain_size;
  OK(hipOccupancyMaxPotentialBlockSize(&plain_blocks, &plain_size, rotate, 4096));
  OK(hipOccupancyMaxPotentialBlockSizeVariableSMem(&blocks, &size, rotate, [](int) { return 4096; }));
  EXPECT(blocks == plain_blocks && size == plain_size);
  const auto fits_only_small_blocks = [](int threads) { return threads > 128 ? 1 << 20 : 1 << 15; };
  OK(hipOccupancyMaxPotentialBlockSizeVariableSMem(&blocks, &size, rotate, fits_only_small_blocks));
  EXPECT(blocks > 0 && size == 128);
}

void threads() {
  std::vector<std::thread> all;
  for (int number = 0; number < 4; ++number) {
    all.emplace_back([number] {
      for (int trip = 0; trip < 20; ++trip) {
        int* x = on_device(1);
        set<<<1, 1, 0, hipStreamPerThread>>>(x, number + trip);
        OK(hipGetLastError());
        EXPECT(fetch(x) == number + trip);
        OK(hipFree(x));
      }
    });
  }
  for (std::thread& each : all) each.join();
}

void driver_forms() {
  hipFunction_t function;
  int most;
  OK(hipGetFuncBySymbol(&function, (const void*)bounded));
  OK(hipFuncGetAttribute(&most, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
  EXPECT(most == 64);
  const char* name;
  OK(hipDrvGetErrorName(hipErrorNotReady, &name));
  EXPECT(!std::strcmp(name, "hipErrorNotReady") && hipDrvGetErrorName(hipError_t(1000), &name) == hipErrorInvalidValue);
  const hipChannelFormatDesc channels = hipCreateChannelDesc<ushort2>();
  EXPECT(channels.y == 16 && channels.z == 0 && channels.f == hipChannelFormatKindUnsigned);
}

void large_allocation() {
  const size_t count = 4ull << 30;
  int* x = on_device(count);
  set<<<1, 64>>>(x + count - 64, 5);
  EXPECT(fetch(x + count - 1) == 5);
  OK(hipFree(x));
}

int main() {
  for (auto part : {devices, errors, copies, host_memory, symbols, streams, graphs, cooperation, threads}) part();
  block_sizes();
  driver_forms();
  host_function();
  large_allocation();
}
