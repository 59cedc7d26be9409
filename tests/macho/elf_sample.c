// A library with one pointer of each kind that the loader fixes up, and the runtime's version note.
#include <stdint.h>
#include <stdlib.h>

static char local[16];
char own[16];

void* pointers[200] = {[0 ... 197] = local + 3, own + 5, (void*)abort};

__attribute__((section(".note.objc4"), used, aligned(4))) static const struct {
  uint32_t name_size, size, type;
  char name[8];
  uint32_t source_version[2], platform, cpu_subtype;
} note = {6, 16, 1, "objc4", {0, 951 << 8}, 2, 2};
