/* The peers' side of the comparison: FFTW, or with -DMKL or -DDISTRIBUTED, MKL or FFTW-MPI.
 * ours/main.go is the same program for Parley, and describes the arguments and the output. */
#include <complex.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

struct problem {
	ptrdiff_t rows, cols;
	int in_place, transposed;
	ptrdiff_t in_start, in_len, out_start, out_len; /* this rank's elements */
	double complex *in, *out;
};

static void allocate(struct problem *p, ptrdiff_t n)
{
	size_t page = 4096, bytes = (n * sizeof *p->in / page + 1) * page;
	p->in = aligned_alloc(page, bytes);
	p->out = p->in_place ? p->in : aligned_alloc(page, bytes);
	if (!p->in || !p->out)
		abort();
}

#if defined DISTRIBUTED
#include <fftw3-mpi.h>
static fftw_plan plan;
static int rank;

static void prepare(struct problem *p, const char *wisdom)
{
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	fftw_mpi_init();
	fftw_import_wisdom_from_filename(wisdom);
	if (p->rows == 1) {
		allocate(p, fftw_mpi_local_size_1d(p->cols, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_MEASURE, &p->in_len, &p->in_start, &p->out_len, &p->out_start));
		plan = fftw_mpi_plan_dft_1d(p->cols, p->in, p->out, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_MEASURE);
	} else {
		ptrdiff_t rows, row, cols, col;
		allocate(p, fftw_mpi_local_size_2d_transposed(p->rows, p->cols, MPI_COMM_WORLD, &rows, &row, &cols, &col));
		p->in_start = p->out_start = row * p->cols, p->in_len = p->out_len = rows * p->cols;
		if (p->transposed)
			p->out_start = col * p->rows, p->out_len = cols * p->rows;
		plan = fftw_mpi_plan_dft_2d(p->rows, p->cols, p->in, p->out, MPI_COMM_WORLD, FFTW_FORWARD, FFTW_MEASURE | (p->transposed ? FFTW_MPI_TRANSPOSED_OUT : 0));
	}
	fftw_mpi_gather_wisdom(MPI_COMM_WORLD);
	if (rank == 0)
		fftw_export_wisdom_to_filename(wisdom);
}
#define transform(p) fftw_execute(plan)
#define combine(x, n, op) MPI_Allreduce(MPI_IN_PLACE, x, n, MPI_DOUBLE, op, MPI_COMM_WORLD)
#define finish() MPI_Finalize()

#else
static const int rank = 0;
#define combine(x, n, op)
#define finish()

#if defined MKL
#include <mkl_dfti.h>
static DFTI_DESCRIPTOR_HANDLE plan;

static void prepare(struct problem *p, const char *wisdom)
{
	MKL_LONG shape[] = {p->rows, p->cols};
	allocate(p, p->in_len);
	if (p->rows == 1)
		DftiCreateDescriptor(&plan, DFTI_DOUBLE, DFTI_COMPLEX, 1, shape[1]);
	else
		DftiCreateDescriptor(&plan, DFTI_DOUBLE, DFTI_COMPLEX, 2, shape);
	DftiSetValue(plan, DFTI_PLACEMENT, p->in_place ? DFTI_INPLACE : DFTI_NOT_INPLACE);
	DftiCommitDescriptor(plan);
}
#define transform(p) DftiComputeForward(plan, p.in, p.out)

#else
#include <fftw3.h>
static fftw_plan plan;

static void prepare(struct problem *p, const char *wisdom)
{
	allocate(p, p->in_len);
	fftw_import_wisdom_from_filename(wisdom);
	plan = fftw_plan_dft_2d(p->rows, p->cols, p->in, p->out, FFTW_FORWARD, FFTW_MEASURE);
	fftw_export_wisdom_to_filename(wisdom);
}
#define transform(p) fftw_execute(plan)
#endif
#endif

static double noise(uint64_t i)
{
	i = (i + 1) * 0x9e3779b97f4a7c15;
	i = (i ^ i >> 32) * 0x9e3779b97f4a7c15;
	return (double)(i >> 11) / (1ull << 53) - 0.5;
}

static double now(void)
{
	struct timespec t;
	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec + 1e-9 * t.tv_nsec;
}

int main(int argc, char **argv)
{
	if (argc != 8)
		return 2;
	struct problem p = {atol(argv[1]), atol(argv[2]), atoi(argv[3]), atoi(argv[4])};
	int batches = atoi(argv[5]), repeats = atoi(argv[6]);
	p.in_len = p.out_len = p.rows * p.cols;
	prepare(&p, argv[7]);

	for (ptrdiff_t i = 0; i < p.in_len; i++)
		p.in[i] = CMPLX(noise(2 * (p.in_start + i)), noise(2 * (p.in_start + i) + 1));
	transform(p);
	double complex sum = 0;
	for (ptrdiff_t i = 0; i < p.out_len; i++)
		sum += p.out[i] * noise(p.out_start + i);
	combine(&sum, 2, MPI_SUM);

	double best = 1e9;
	for (int b = 0; b < batches; b++) {
		double start = now();
		for (int r = 0; r < repeats; r++)
			transform(p);
		double each = (now() - start) / repeats;
		combine(&each, 1, MPI_MAX);
		best = each < best ? each : best;
	}
	if (rank == 0)
		printf("%g %.17g %.17g\n", best, creal(sum), cimag(sum));
	finish();
}
