// Print the LLVM IR of a kernel that doubles the first n floats of x.
#include <rocke/ir.h>
#include <stdio.h>

int main(void) {
  rocke_kernel_t* b;
  rocke_kernel_new("double", &b);
  rocke_value_t x = rocke_b_param(b, "x", "ptr<f32,global>", NULL, 0);
  rocke_value_t n = rocke_b_param(b, "n", "i32", NULL, 0);
  rocke_value_t block = rocke_b_block_id_x(b);
  rocke_value_t first = rocke_b_mul(b, block, rocke_b_const_i32(b, 256));
  rocke_value_t i = rocke_b_add(b, first, rocke_b_thread_id_x(b));
  rocke_b_scf_if(b, rocke_b_cmp_lt(b, i, n));
  rocke_attr_t align = rocke_attr_int("align", 4);
  rocke_value_t value = rocke_b_global_load_with(b, x, i, "f32", &align, 1);
  rocke_b_global_store_with(b, x, i, rocke_b_fmul(b, value, rocke_b_const_f32(b, 2.0)), &align, 1);
  rocke_b_end_region(b);

  char* text;
  rocke_status_t status = rocke_lower_llvm(b, "gfx942", "llvm22", &text);
  if (status == ROCKE_OK) {
    fputs(text, stdout);
  } else {
    char message[ROCKE_ERR_MSG_CAP];
    rocke_last_error(message, sizeof message);
    fprintf(stderr, "%s\n", message);
  }
  rocke_text_free(text);
  rocke_kernel_free(b);
  return status;
}
