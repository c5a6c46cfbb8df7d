// The entry points that need no answer from the emulator: a thread's own state, and what clang's start-up code calls.
#include "hip_host/connection.hpp"

using namespace rocke::hip_host;

namespace {

struct Configuration {
  dim3 grid, block;
  size_t lds = 0;
  hipStream_t stream = nullptr;
};

// The arguments of one `<<<>>>` may launch another.
constexpr int kDeepestLaunch = 16;
thread_local Configuration configurations[kDeepestLaunch];
thread_local int depth = 0;

constexpr struct {
  hipError_t error;
  const char* text;
} kErrorTexts[] = {
    {hipSuccess, "no error"},
    {hipErrorInvalidValue, "invalid argument"},
    {hipErrorOutOfMemory, "out of memory"},
    {hipErrorInvalidConfiguration, "invalid configuration argument"},
    {hipErrorInvalidPitchValue, "invalid pitch argument"},
    {hipErrorInvalidSymbol, "invalid device symbol"},
    {hipErrorInvalidDeviceFunction, "invalid device function"},
    {hipErrorInvalidDevice, "invalid device ordinal"},
    {hipErrorInvalidHandle, "invalid resource handle"},
    {hipErrorNotReady, "device not ready"},
    {hipErrorNotSupported, "operation not supported"},
};

hipError_t describe(hipError_t error, const char* (*words_for)(hipError_t), const char** words) {
  if (!words || (error != hipErrorUnknown && name_of(error) == name_of(hipErrorUnknown))) return hipErrorInvalidValue;
  *words = words_for(error);
  return hipSuccess;
}

}  // namespace

hipError_t& rocke::hip_host::last_error() {
  thread_local hipError_t error = hipSuccess;
  return error;
}

ROCKE_ENTRY hipError_t hipPeekAtLastError() { return last_error(); }

ROCKE_ENTRY hipError_t hipGetLastError() {
  const hipError_t error = last_error();
  last_error() = hipSuccess;
  return error;
}

ROCKE_ENTRY hipError_t hipExtGetLastError() { return hipGetLastError(); }

ROCKE_ENTRY const char* hipGetErrorName(hipError_t error) { return name_of(error); }

ROCKE_ENTRY const char* hipGetErrorString(hipError_t error) {
  for (const auto& known : kErrorTexts) {
    if (known.error == error) return known.text;
  }
  return name_of(error);
}

ROCKE_ENTRY hipError_t hipDrvGetErrorName(hipError_t error, const char** name) {
  return describe(error, hipGetErrorName, name);
}

ROCKE_ENTRY hipError_t hipDrvGetErrorString(hipError_t error, const char** text) {
  return describe(error, hipGetErrorString, text);
}

ROCKE_ENTRY hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t lds, hipStream_t stream) {
  if (depth == kDeepestLaunch) return forward<hipError_t>("<<<>>> nested so deeply");
  configurations[depth++] = {grid, block, lds, stream};
  return hipSuccess;
}

ROCKE_ENTRY hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* lds, hipStream_t* stream) {
  const Configuration top = depth ? configurations[--depth] : Configuration{dim3(0), dim3(0)};
  *grid = top.grid;
  *block = top.block;
  *lds = top.lds;
  *stream = top.stream;
  return hipSuccess;
}

// The wrapper's address serves as the handle of its binary.
ROCKE_ENTRY const void* __hipRegisterFatBinary(const void* wrapper) { return wrapper; }

ROCKE_ENTRY void __hipUnregisterFatBinary(const void* binary) { tell(Call(__func__, binary)); }

ROCKE_ENTRY void __hipRegisterFunction(const void* binary, const void* handle, const char*, const char* name) {
  tell(Call(__func__, binary, handle, name));
}

ROCKE_ENTRY void __hipRegisterVar(const void* binary, const void* handle, const char*, const char* name) {
  tell(Call(__func__, binary, handle, name));
}

ROCKE_ENTRY void __hipRegisterManagedVar(const void* binary, void** pointer, const void* first_value, const char* name,
                                         size_t size) {
  ask(Call(__func__, binary, pointer, first_value, name, size));
}

// Every call that could use one of these stops the program.
ROCKE_ENTRY void __hipRegisterTexture() {}
ROCKE_ENTRY void __hipRegisterSurface() {}
