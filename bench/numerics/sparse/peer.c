// STREAM's triad in C, as a check on the one that ours times in Go.
// It prints its best rate, counting 24 bytes an element, as STREAM does.
#include <omp.h>
#include <stdio.h>

enum { LENGTH = 20000000, ROUNDS = 15 };

double a[LENGTH], b[LENGTH], c[LENGTH];

int main(void) {
#pragma omp parallel for
  for (long i = 0; i < LENGTH; i++) a[i] = b[i] = c[i] = 1;
  double best = 1e9;
  for (int round = 0; round < ROUNDS; round++) {
    double start = omp_get_wtime();
#pragma omp parallel for
    for (long i = 0; i < LENGTH; i++) a[i] = b[i] + 3 * c[i];
    double seconds = omp_get_wtime() - start;
    if (seconds < best) best = seconds;
  }
  printf("The triad in C, threads %d: %.1f GB/s\n", omp_get_max_threads(), 24e-9 * LENGTH / best);
  return a[LENGTH - 1] != 4;
}
