// Times a LAPACK's dgetrf. It is the twin of the program in ours/.
//
//	peer LIBRARY ORDER SECONDS
//
// It prints the least time of one factorization, and the logarithm of the determinant's magnitude.
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

typedef void getrf(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);

static double now(void) {
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}

// The peer gets what Parley gives itself: huge pages, and a stride of an odd number of cache lines.
static double *matrix(size_t bytes) {
	const size_t huge = 2 << 20;
	bytes = (bytes + huge - 1) / huge * huge;
	double *a = aligned_alloc(huge, bytes);
	if (!a) abort();
	madvise(a, bytes, MADV_HUGEPAGE);
	return memset(a, 0, bytes);
}

int main(int argc, char **argv) {
	void *library = argc == 4 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
	getrf *factor = library ? (getrf *)dlsym(library, "dgetrf_") : NULL;
	if (!factor) {
		fprintf(stderr, "peer: %s\n", argc == 4 ? dlerror() : "want LIBRARY ORDER SECONDS");
		return 2;
	}
	const int n = atoi(argv[2]), stride = ((n + 7) / 8 | 1) * 8;
	const size_t bytes = sizeof(double) * n * stride;
	double *original = matrix(bytes), *a = matrix(bytes), best = INFINITY;
	int *pivots = calloc(n, sizeof *pivots), info = 0;
	uint64_t state = 1;
	for (size_t i = 0; i < (size_t)n; i++)
		for (size_t j = 0; j < (size_t)n; j++) {
			state = state * 6364136223846793005u + 1442695040888963407u;
			original[i + j * stride] = (state >> 11) * 0x1p-53 - 0.5;
		}

	double end = now() + atof(argv[3]);
	for (int count = 0; count < 3 || now() < end; count++) {
		memcpy(a, original, bytes);
		double start = now();
		factor(&n, &n, a, &stride, pivots, &info);
		best = fmin(best, now() - start);
	}
	double logarithm = 0;
	for (size_t i = 0; i < (size_t)n; i++) logarithm += log(fabs(a[i + i * stride]));
	printf("%.6e %.17g\n", best, logarithm);
	return info != 0;
}
