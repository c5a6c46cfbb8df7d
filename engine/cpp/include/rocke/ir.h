// Build, parse, verify, serialize and lower rocKE kernels from C99 or C++. docs/c-api.md is the manual.
//
// Strings end in NUL, and are copied. A type is a string as serialized IR writes it, such as "ptr<f32,global>".
// A kernel is for one thread at a time, and different kernels share nothing.
#ifndef ROCKE_IR_H
#define ROCKE_IR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if !defined(ROCKE_EXPORTS)
#define ROCKE_API
#elif defined(_WIN32)
#define ROCKE_API __declspec(dllexport)
#else
#define ROCKE_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

// ---- Failures

typedef enum rocke_status {
  ROCKE_OK = 0,
  ROCKE_ERR_VALUE = 1,        // ValueError in Python; also a null or foreign handle
  ROCKE_ERR_TYPE = 2,         // TypeError
  ROCKE_ERR_KEY = 3,          // KeyError
  ROCKE_ERR_OOM = 4,          // out of memory
  ROCKE_ERR_NOTIMPL = 5,      // NotImplementedError; also a bug in the engine
  ROCKE_ERR_ARCH_DOMAIN = 6,  // ArchDomainError
} rocke_status_t;

// Room for all but the messages that hold a list.
#define ROCKE_ERR_MSG_CAP 256

// The message of this thread's last failure. Like snprintf, it writes what fits and returns the whole length.
ROCKE_API size_t rocke_last_error(char* buffer, size_t capacity);

// ---- Kernels

typedef struct rocke_kernel rocke_kernel_t;

// On failure, these two and the three that give text leave NULL in their last argument.
ROCKE_API rocke_status_t rocke_kernel_new(const char* name, rocke_kernel_t** kernel);
// Checks form alone. A parsed kernel takes no building calls.
ROCKE_API rocke_status_t rocke_ir_parse(const char* text, rocke_kernel_t** kernel);
ROCKE_API void rocke_kernel_free(rocke_kernel_t* kernel);

// ROCKE_ERR_VALUE, with every error in its message, unless the kernel is sound. Lowering verifies too.
ROCKE_API rocke_status_t rocke_verify(rocke_kernel_t* kernel);

ROCKE_API rocke_status_t rocke_ir_serialize(rocke_kernel_t* kernel, char** text);
// A NULL flavor is ROCKE_LLVM_FLAVOR, else llvm22.
ROCKE_API rocke_status_t rocke_lower_llvm(rocke_kernel_t* kernel, const char* arch, const char* flavor, char** text);
ROCKE_API rocke_status_t rocke_lower_hip(rocke_kernel_t* kernel, const char* arch, char** text);
ROCKE_API void rocke_text_free(char* text);

// The ops that the target lacked and ROCKE_ARCH_DOMAIN=warn let through, one to a line. Good until the next lowering.
ROCKE_API const char* rocke_lower_warnings(const rocke_kernel_t* kernel);

ROCKE_API const char* rocke_engine_version(void);
// Digests of the tables and the sources that this library was built from.
ROCKE_API const char* rocke_build_id(void);
// Such as "arith.add"; NULL if no op has this code.
ROCKE_API const char* rocke_opcode_name(int opcode);

// ---- Attributes

enum {
  ROCKE_ATTR_BOOL = 1,
  ROCKE_ATTR_INT = 2,
  ROCKE_ATTR_UINT = 3,  // the bits of `integer`, read as unsigned
  ROCKE_ATTR_FLOAT = 4,
  ROCKE_ATTR_STRING = 5,
  ROCKE_ATTR_LIST = 6,
  ROCKE_ATTR_MAP = 7,
};

typedef struct rocke_attr {
  const char* name;  // not read within a list
  int kind;
  int64_t integer;
  double real;
  const char* string;
  const struct rocke_attr* items;
  size_t item_count;
} rocke_attr_t;

// These keep the pointers that they are given.
ROCKE_API rocke_attr_t rocke_attr_bool(const char* name, bool value);
ROCKE_API rocke_attr_t rocke_attr_int(const char* name, int64_t value);
ROCKE_API rocke_attr_t rocke_attr_float(const char* name, double value);
ROCKE_API rocke_attr_t rocke_attr_string(const char* name, const char* value);
ROCKE_API rocke_attr_t rocke_attr_list(const char* name, const rocke_attr_t* items, size_t item_count);
ROCKE_API rocke_attr_t rocke_attr_map(const char* name, const rocke_attr_t* items, size_t item_count);

// ---- Building
//
// A kernel remembers its first failed building call. Every later call on it does nothing and fails in the same way,
// so it is enough to look at the status of the last.

// All zeros is no value, which is what a failed call gives.
typedef struct rocke_value {
  uint32_t kernel, index;
} rocke_value_t;

// Leave at zero what an op does not need.
typedef struct rocke_op {
  int opcode;  // a rocke_opcode_t
  const rocke_value_t* operands;
  size_t operand_count;
  const rocke_attr_t* attrs;  // those that follow from the types are filled in
  size_t attr_count;
  const char* const* result_types;  // where the entry leaves them to the caller
  size_t result_type_count;
  const char* hint;  // what the results are named after
} rocke_op_t;

// Append any op, and give as many of its results as there is room for. If it has regions, later ops go to the first.
ROCKE_API rocke_status_t rocke_b_op(rocke_kernel_t* kernel, const rocke_op_t* op, rocke_value_t* results, size_t room);
// Go on to the `else` of an scf_if_else, or after an op's last region to the region around it.
ROCKE_API rocke_status_t rocke_b_end_region(rocke_kernel_t* kernel);
// Within a loop's body, 0 is the induction variable, and the carried values follow.
ROCKE_API rocke_value_t rocke_b_loop_variable(rocke_kernel_t* kernel, size_t index);

ROCKE_API rocke_value_t rocke_b_param(rocke_kernel_t* kernel, const char* name, const char* type,
                                      const rocke_attr_t* attrs, size_t attr_count);
// Such as max_workgroup_size. The verifier checks these.
ROCKE_API rocke_status_t rocke_b_kernel_attr(rocke_kernel_t* kernel, rocke_attr_t attr);
// The "file:line" of later ops, or "" for none. It reaches lowered text if the kernel's debug_info is true.
ROCKE_API rocke_status_t rocke_b_location(rocke_kernel_t* kernel, const char* location);

// The status of the first failed building call.
ROCKE_API rocke_status_t rocke_b_status(rocke_kernel_t* kernel);
// Forget it and go on: a refused call leaves the kernel as it was. ROCKE_ERR_OOM is never forgotten.
ROCKE_API rocke_status_t rocke_b_clear_status(rocke_kernel_t* kernel);

// rocke_opcode_t, and rocke_b_<method> for every op.
#include "rocke/ops.h"

#ifdef __cplusplus
}
#endif

#endif
