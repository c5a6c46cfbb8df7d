// Loads each file as a module, by its name and from memory, and launches `add` with listed and with packed arguments.
#include <fstream>
#include <iterator>
#include <vector>

#include "check.h"

void use(hipModule_t module) {
  hipFunction_t add;
  EXPECT(hipModuleGetFunction(&add, module, "absent") == hipErrorNotFound);
  OK(hipModuleGetFunction(&add, module, "add"));
  void* bias;
  size_t size;
  OK(hipModuleGetGlobal(&bias, &size, module, "bias"));
  EXPECT(size == 4 && fetch((int*)bias) == 100);
  OK(hipMemsetD32(bias, 1000, 1));

  struct {
    char small;
    long* x;
    int by;
  } packed = {1, on_device<long>(2), 20};
  OK(hipMemset(packed.x, 0, 16));
  size = sizeof packed;
  void* listed[] = {&packed.small, &packed.x, &packed.by};
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
  OK(hipModuleLaunchKernel(add, 1, 1, 1, 2, 1, 1, 0, nullptr, listed, nullptr));
  OK(hipModuleLaunchKernel(add, 1, 1, 1, 2, 1, 1, 0, nullptr, nullptr, extra));
  EXPECT(fetch(packed.x + 1) == 2042);
  OK(hipFree(packed.x));
  OK(hipModuleUnload(module));
}

int main(int count, char** files) {
  hipModule_t module;
  EXPECT(hipModuleLoad(&module, "absent.hsaco") == hipErrorFileNotFound);
  EXPECT(hipModuleLoadData(&module, "no code object, but some words of text") == hipErrorInvalidImage);
  for (int index = 1; index < count; ++index) {
    OK(hipModuleLoad(&module, files[index]));
    use(module);
    std::ifstream file(files[index], std::ios::binary);
    OK(hipModuleLoadData(&module, std::vector<char>(std::istreambuf_iterator<char>(file), {}).data()));
    use(module);
  }
  std::printf("checked %d modules\n", count - 1);
}
