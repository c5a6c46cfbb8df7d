# Builds a project's HIP code with `rocke hipcc`, and runs its tests under `rocke run`:
#
#   cmake -B build --toolchain "$(rocke hipcc --print-cmake-toolchain)"

# From site-packages/rocke/toolchain/cmake, this is the environment that holds the file.
set(_rocke_scripts "${CMAKE_CURRENT_LIST_DIR}/../../../../../../bin")
find_program(ROCKE_COMMAND rocke HINTS "${_rocke_scripts}" REQUIRED)
get_filename_component(_rocke_scripts "${ROCKE_COMMAND}" DIRECTORY)

if(CMAKE_HIP_ARCHITECTURES)
  set(_rocke_targets ${CMAKE_HIP_ARCHITECTURES})
elseif(GPU_TARGETS OR AMDGPU_TARGETS)
  set(_rocke_targets ${GPU_TARGETS} ${AMDGPU_TARGETS})
elseif(DEFINED ENV{ROCKE_ARCH})
  set(_rocke_targets "$ENV{ROCKE_ARCH}")
else()
  set(_rocke_targets gfx942)
endif()
set(CMAKE_HIP_ARCHITECTURES ${_rocke_targets} CACHE STRING "The targets of the HIP language")
set(GPU_TARGETS ${_rocke_targets} CACHE STRING "The targets of hip::device")
list(GET _rocke_targets 0 _rocke_first)
set(ROCKE_ARCH "${_rocke_first}" CACHE STRING "The target that the tests run on")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ROCKE_COMMAND)

# CMake puts an emulator before a test's command only in a build for another system.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR "${CMAKE_HOST_SYSTEM_PROCESSOR}")
set(CMAKE_CROSSCOMPILING_EMULATOR "${ROCKE_COMMAND}" run "--arch=${ROCKE_ARCH}" --)

# CMake refuses a compiler for the HIP language that has "hipcc" in its name.
set(CMAKE_HIP_COMPILER "${_rocke_scripts}/rocke-hip-clang")
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER "${CMAKE_HIP_COMPILER}")
endif()
set(CMAKE_HIP_COMPILER_ROCM_ROOT "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_HIP_PLATFORM amd)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(hip_DIR "${CMAKE_CURRENT_LIST_DIR}/lib/cmake/hip" CACHE PATH "")
set(HIP_DIR "${hip_DIR}" CACHE PATH "")
