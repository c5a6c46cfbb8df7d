// hipCUB, rocPRIM and rocThrust, through ROCm's own headers.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/sequence.h>

#include <hipcub/block/block_scan.hpp>
#include <hipcub/warp/warp_scan.hpp>
#include <rocprim/device/device_scan.hpp>

#include "check.h"

__global__ void scan_block(long* x) {
  using Scan = hipcub::BlockScan<long, 128>;
  __shared__ Scan::TempStorage storage;
  Scan(storage).InclusiveSum(x[threadIdx.x], x[threadIdx.x]);
}

// These call the stand-in for AMD's device library.
__global__ void call_library(long* x) {
  const int voters = __syncthreads_count(threadIdx.x < 100);
  x[threadIdx.x] = voters + __all(voters) + lroundf(1000 * erfinvf(erff(voters / 200.f)));
}

__global__ void scan_maximum(long* x) {
  using Scan = hipcub::WarpScan<int, 32>;
  __shared__ Scan::TempStorage storage;
  int greatest;
  Scan(storage).InclusiveScan(int(threadIdx.x % 20), greatest, hipcub::Max());
  x[threadIdx.x] = greatest;
}

int main() {
  constexpr long kCount = 10000;
  thrust::device_vector<long> x(kCount), sums(kCount);
  thrust::sequence(x.begin(), x.end(), 1);
  EXPECT(thrust::reduce(x.begin(), x.end()) == kCount * (kCount + 1) / 2);

  // Its workgroups pass their sums on through atomics of 128 bits, in inline assembly.
  size_t size;
  OK(rocprim::inclusive_scan(nullptr, size, x.data().get(), sums.data().get(), kCount));
  char* storage = on_device<char>(size);
  OK(rocprim::inclusive_scan(storage, size, x.data().get(), sums.data().get(), kCount));
  EXPECT(sums.back() == kCount * (kCount + 1) / 2);
  OK(hipFree(storage));

  scan_block<<<1, 128>>>(x.data().get());
  EXPECT(x[127] == 128 * 129 / 2);
  call_library<<<1, 128>>>(x.data().get());
  EXPECT(x[127] == 100 + 1 + 500);
  scan_maximum<<<1, 32>>>(x.data().get());
  EXPECT(x[7] == 7 && x[31] == 19);
}
