// What needs the runtime's help on a GPU. With an argument, an assert fails.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#include "check.h"

enum Color { kRed, kGreen };

__global__ void talk(int most) {
  const int t = threadIdx.x;
  char name[] = "lane ?";
  name[5] = '0' + t % 10;
  if (t % 33 == 0) {
    printf("%d.%d: %s %5.2f%% %*d %c %lld %d %p, and a format that is longer than one packet\n", blockIdx.x, t, name,
           t / 4.f, 4, -t, 'x', 1ll << 40, kGreen, (char*)16);
  }
  assert(t % 128 < most);
}

__global__ void pass_on(int* x) {
  auto grid = cooperative_groups::this_grid();
  const int t = grid.thread_rank();
  for (int round = 0; round < 3; ++round) {
    const int next = round ? x[(t + 64) % grid.size()] : t;
    grid.sync();
    x[t] = next + grid.is_valid();
    grid.sync();
  }
}

int main(int count, char**) {
  talk<<<2, 70>>>(count > 1 ? 69 : 70);
  int *x, found[192];
  void* arguments[] = {&x};
  OK(hipMalloc(&x, sizeof found));
  OK(hipLaunchCooperativeKernel((const void*)pass_on, 3, 64, arguments, 0, nullptr));
  OK(hipMemcpy(found, x, sizeof found, hipMemcpyDeviceToHost));
  for (int t = 0; t < 192; ++t) EXPECT(found[t] == (t + 128) % 192 + 3);
  OK(hipFree(x));
}
