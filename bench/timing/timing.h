/* Times batches of an operation on all ranks, and prints them as bench/compare reads them. */
#include <fcntl.h>
#include <mpi.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

#define WORLD MPI_COMM_WORLD

static int rank, size;
static atomic_long *page;

static void check(int ok, const char *what) {
  if (ok) return;
  fprintf(stderr, "rank %d: wrong data in %s\n", rank, what);
  MPI_Abort(WORLD, 1);
}

/* The file holds 4096 zero bytes, and serves core_distance. */
static void start_timing(const char *page_file) {
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, open(page_file, O_RDWR), 0);
  check(page != MAP_FAILED, "the page file");
}

/* The seconds that the slowest rank takes. */
static double batch(void (*op)(int), int n, long calls) {
  MPI_Barrier(WORLD);
  double start = MPI_Wtime(), slowest;
  for (long i = 0; i < calls; i++) op(n);
  double mine = MPI_Wtime() - start;
  MPI_Allreduce(&mine, &slowest, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  return slowest;
}

/* One-way nanoseconds of a bare flag between two ranks. A virtual machine's host moves its
 * cores onto one die or apart from second to second, which changes every figure severalfold. */
static double core_distance(void) {
  enum { WARMUP = 100, TRIPS = 300 };
  static long k;
  if (size != 2) return 0;
  atomic_long *ping = page, *pong = page + 32;
  double start = 0;
  MPI_Barrier(WORLD);
  for (int i = 0; i < WARMUP + TRIPS; i++) {
    if (i == WARMUP) start = MPI_Wtime();
    k++;
    if (rank == 0) atomic_store(ping, k);
    while (atomic_load(rank == 0 ? pong : ping) != k) {}
    if (rank == 1) atomic_store(pong, k);
  }
  return (MPI_Wtime() - start) / TRIPS / 2 * 1e9;
}

/* Times op(n) in batches of at least so many seconds; one call counts as per_call operations.
 * A line has the case, ranks, bytes, nanoseconds, and the core distance before and after. */
static void time_batches(const char *name, void (*op)(int), int n, int per_call, int batches, double least) {
  long calls = 1;
  for (int long_enough = 0; long_enough < 3;)
    if (batch(op, n, calls) > least) long_enough++;
    else long_enough = 0, calls *= 2;
  double seconds[batches], distance[batches + 1];
  distance[0] = core_distance();
  for (int i = 0; i < batches; i++) {
    seconds[i] = batch(op, n, calls) / calls / per_call;
    distance[i + 1] = core_distance();
  }
  for (int i = 0; rank == 0 && i < batches; i++)
    printf("%s %d %d %.1f %.0f %.0f\n", name, size, 8 * n, seconds[i] * 1e9, distance[i], distance[i + 1]);
  fflush(stdout);
}
