// With -fgpu-rdc, clang leaves it to hipcc's link step to define the handle of a file's device code.
#pragma once

__asm__(".comm " __ROCKE_HANDLE ", 8, 8");
