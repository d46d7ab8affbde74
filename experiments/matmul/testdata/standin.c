// A stand-in for the CUDA driver and cuBLAS, in host memory. It is strict where
// the real ones are: a context is current on one thread, sizes are in bytes,
// matrices are column-major, and a product is there only after a synchronize.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, NOT_INITIALIZED = 3, INVALID_DEVICE = 101, INVALID_CONTEXT = 201 };
enum { BLAS_NOT_INITIALIZED = 1, BLAS_INVALID_VALUE = 7 };
enum { CARD = 5, BLOCKS = 8 };

static int initialized, contexts, handles, products;
static __thread void *current;
static struct { float *data; size_t bytes; } blocks[BLOCKS];
static struct { float *to, *from; size_t bytes; } pending;
static char failing[64];
static int failing_code, calls_to_spare;

// standInFail makes a function return code, after it has succeeded spare times.
void standInFail(const char *function, int code, int spare) {
  snprintf(failing, sizeof failing, "%s", function);
  failing_code = code, calls_to_spare = spare, products = 0;
}

int standInProducts(void) { return products; }

// standInHeld counts the contexts, handles and blocks that are not released.
int standInHeld(void) {
  int held = contexts + handles;
  for (int i = 0; i < BLOCKS; i++) held += blocks[i].data != NULL;
  return held;
}

#define ENTER if (!strcmp(failing, __func__) && calls_to_spare-- <= 0) return failing_code
#define NEED(condition, code) if (!(condition)) return code
#define IN_CONTEXT (contexts > 0 && current == &contexts)

// Addresses use the high bits, so that a binding that cuts them short is caught.
static uint64_t address_of(int block) { return (uint64_t)(block + 1) << 40; }

static float *find(uint64_t address, size_t bytes) {
  for (int i = 0; i < BLOCKS; i++)
    if (address == address_of(i) && bytes <= blocks[i].bytes) return blocks[i].data;
  return NULL;
}

int cuInit(unsigned flags) {
  ENTER;
  NEED(flags == 0, INVALID_VALUE);
  initialized = 1;
  return 0;
}

int cuGetErrorName(int code, const char **name) {
  *name = code == 2 ? "CUDA_ERROR_OUT_OF_MEMORY" : code == 100 ? "CUDA_ERROR_NO_DEVICE" : NULL;
  return *name ? 0 : INVALID_VALUE;
}

int cuDeviceGet(int *device, int ordinal) {
  ENTER;
  NEED(initialized, NOT_INITIALIZED);
  NEED(ordinal == 0, INVALID_DEVICE);
  *device = CARD;
  return 0;
}

int cuDeviceGetName(char *name, int length, int device) {
  ENTER;
  NEED(device == CARD, INVALID_DEVICE);
  snprintf(name, length, "Stand-in GPU");
  return 0;
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
  ENTER;
  NEED(device == CARD, INVALID_DEVICE);
  contexts++;
  *context = &contexts;
  return 0;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  NEED(device == CARD && contexts > 0, INVALID_CONTEXT);
  contexts--;
  current = NULL;
  return 0;
}

int cuCtxSetCurrent(void *context) {
  ENTER;
  current = context;
  return 0;
}

int cuCtxSynchronize(void) {
  NEED(IN_CONTEXT, INVALID_CONTEXT);
  if (pending.from) memcpy(pending.to, pending.from, pending.bytes);
  free(pending.from);
  pending.from = NULL;
  ENTER;
  return 0;
}

int cuMemAlloc_v2(uint64_t *address, size_t bytes) {
  ENTER;
  NEED(IN_CONTEXT, INVALID_CONTEXT);
  for (int i = 0; i < BLOCKS; i++) {
    if (blocks[i].data) continue;
    blocks[i].data = memset(malloc(bytes), 0xff, bytes), blocks[i].bytes = bytes;
    *address = address_of(i);
    return 0;
  }
  return 2;
}

int cuMemFree_v2(uint64_t address) {
  NEED(IN_CONTEXT, INVALID_CONTEXT);
  NEED(find(address, 0), INVALID_VALUE);
  int i = (address >> 40) - 1;
  free(blocks[i].data);
  blocks[i].data = NULL;
  ENTER;
  return 0;
}

int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t bytes) {
  ENTER;
  NEED(IN_CONTEXT, INVALID_CONTEXT);
  NEED(find(to, bytes), INVALID_VALUE);
  memcpy(find(to, bytes), from, bytes);
  return 0;
}

int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t bytes) {
  ENTER;
  NEED(IN_CONTEXT, INVALID_CONTEXT);
  NEED(find(from, bytes), INVALID_VALUE);
  memcpy(to, find(from, bytes), bytes);
  return 0;
}

int cublasCreate_v2(void **handle) {
  ENTER;
  NEED(IN_CONTEXT, BLAS_NOT_INITIALIZED);
  handles++;
  *handle = &handles;
  return 0;
}

int cublasDestroy_v2(void *handle) {
  NEED(IN_CONTEXT && handle == &handles && handles > 0, BLAS_NOT_INITIALIZED);
  handles--;
  return 0;
}

int cublasSgemm_v2(void *handle, int transa, int transb, int m, int n, int k, const float *alpha,
                   uint64_t a_address, int lda, uint64_t b_address, int ldb, const float *beta,
                   uint64_t c_address, int ldc) {
  ENTER;
  NEED(IN_CONTEXT && handle == &handles && handles > 0, BLAS_NOT_INITIALIZED);
  NEED(transa == 0 && transb == 0 && lda >= m && ldb >= k && ldc >= m, BLAS_INVALID_VALUE);
  size_t bytes = sizeof(float) * ldc * n;
  float *a = find(a_address, sizeof(float) * lda * k), *b = find(b_address, sizeof(float) * ldb * n);
  float *c = find(c_address, bytes);
  NEED(a && b && c && !pending.from, BLAS_INVALID_VALUE);
  float *out = calloc(1, bytes);
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++) {
      float sum = 0;
      for (int l = 0; l < k; l++) sum += a[i + l * lda] * b[l + j * ldb];
      out[i + j * ldc] = *alpha * sum + (*beta == 0 ? 0 : *beta * c[i + j * ldc]);
    }
  pending.to = c, pending.from = out, pending.bytes = bytes;
  products++;
  return 0;
}
