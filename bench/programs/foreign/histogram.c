/* Counts random keys in bins that are dealt among the ranks. In each round a rank
   sends the others their keys, counts its own meanwhile, and then polls for the
   rest. It checks the totals, and prints the seconds that it took. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUNDS = 150, KEYS = 1 << 16, BINS = 1 << 16, MIXES = 8 };

/* Scrambles a counter into a key, at about the cost of a real hash. */
static uint32_t key_of(uint64_t x) {
  for (int i = 0; i < MIXES; i++) x = (x ^ x >> 29) * 0x9E3779B97F4A7C15u + 1;
  return (uint32_t)(x >> 32);
}

static uint32_t bins[BINS];

/* Returns the sum of the keys. */
static int64_t count(const uint32_t *keys, int n) {
  int64_t sum = 0;
  for (int i = 0; i < n; i++) {
    bins[keys[i] % BINS]++;
    sum += keys[i];
  }
  return sum;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  double start = MPI_Wtime();
  int rank, ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  uint32_t (*out)[KEYS] = calloc(ranks, sizeof *out), (*in)[KEYS] = calloc(ranks, sizeof *in);
  if (!out || !in) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Request sends[ranks], receives[ranks];
  int64_t uncounted = 0;

  for (uint64_t round = 0; round < ROUNDS; round++) {
    int lengths[ranks];
    for (int peer = 0; peer < ranks; peer++) lengths[peer] = 0;
    for (int i = 0; i < KEYS; i++) {
      uint32_t key = key_of((round * ranks + rank) * KEYS + i);
      int owner = (int)((uint64_t)key * ranks >> 32);
      out[owner][lengths[owner]++] = key;
      uncounted += key;
    }
    for (int step = 1; step < ranks; step++) {
      int peer = (rank + step) % ranks;
      MPI_Irecv(in[peer], KEYS, MPI_UINT32_T, peer, 0, MPI_COMM_WORLD, &receives[step - 1]);
      MPI_Isend(out[peer], lengths[peer], MPI_UINT32_T, peer, 0, MPI_COMM_WORLD, &sends[step - 1]);
    }
    uncounted -= count(out[rank], lengths[rank]);
    for (int step = 1; step < ranks; step++) {
      MPI_Status status;
      int done = 0, length;
      while (!done) MPI_Test(&receives[step - 1], &done, &status);
      MPI_Get_count(&status, MPI_UINT32_T, &length);
      uncounted -= count(in[status.MPI_SOURCE], length);
    }
    for (int done = 0; !done;) MPI_Testall(ranks - 1, sends, &done, MPI_STATUSES_IGNORE);
  }

  int64_t misses[2] = {uncounted, (int64_t)ROUNDS * KEYS};
  for (int i = 0; i < BINS; i++) misses[1] -= bins[i];
  MPI_Allreduce(MPI_IN_PLACE, misses, 2, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  if (misses[0] != 0 || misses[1] != 0) {
    fprintf(stderr, "keys were lost or changed\n");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  if (rank == 0) printf("%.6f\n", MPI_Wtime() - start);
  free(out);
  free(in);
  return MPI_Finalize();
}
