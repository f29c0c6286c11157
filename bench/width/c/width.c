/* The operations that yardstick.c leaves out, with its arguments and output.
 *
 *   width PAGE-FILE STRETCH [CASE-PREFIX,...]        on two or more ranks
 *
 * Each case is run once on fresh data and checked, and then timed. A library sits out
 * the cases that it gets wrong, and the program then fails at its end.
 */
#include <stdlib.h>
#include <string.h>

#include "../../timing/timing.h"

#define D MPI_DOUBLE
#define IGNORE MPI_STATUS_IGNORE
#define EACH(r) for (int r = 0; r < size; r++)
#define OP(name, ...) static void name(int n) { (void)n; __VA_ARGS__; }
#define WAITED(name, call, ...) OP(name, MPI_Request r; call(__VA_ARGS__, WORLD, &r); MPI_Wait(&r, IGNORE))

enum { LONG = 625000, MANY = 3001, MAX_RANKS = 64 };

static double *out, *in;
static char *packed;
static int previous, next, counts[MAX_RANKS], displs[MAX_RANKS], places[MAX_RANKS], wrong;
static int *run_lengths, *run_starts, runs, indexes[MANY];
static MPI_Datatype layout, doubles[MAX_RANKS];
static MPI_Request requests[MANY], kept[2];
static MPI_Comm ring, half, inter;
static MPI_Group everyone, parity;
static MPI_Op adding;

/* What in[i] must hold after a case. Rank r starts with value(r, i) in out[i], and its negative in in[i]. */

static double value(int r, long i) { return (r + 1) * 1e7 + i; }
static double sum(int ranks, long i) { return (value(0, i) + value(ranks - 1, i)) * ranks / 2; }
static int share(int n, int r) { return n - n * (r % 3) / 3; }
static int in_struct(long i) { return i % 5 == 0 || i % 5 == 2 || i % 5 == 3; }
static int in_nested(long i) { return i % 16 < 8 && i % 16 % 3 < 2; }
static int in_indexed(long i) { return (unsigned)(i * i * 2654435761u) >> 31; }

#define WANT(name, where, what) static double name(long n, long i) { (void)n; return where ? what : -value(rank, i); }
WANT(nothing, 0, 0)
WANT(passed, i < n, value(previous, i))
WANT(replaced, i < n, -value(previous, i))
WANT(broadcast, i < size * n && i / n != rank, value(i / n, i % n))
WANT(gathered, i < size * n, value(i / n, i % n))
WANT(gathered_v, i < size * n && i % n < share(n, i / n), value(i / n, i % n))
WANT(gathered_here, i < size * n, -value(i / n, i))
WANT(dealt, i < size * n, value(i / n, rank * n + i % n))
WANT(dealt_v, i < size * n && i % n < share(n, rank), value(i / n, rank * n + i % n))
WANT(dealt_here, i < size * n, -value(i / n, rank * n + i % n))
WANT(summed, i < n, sum(size, i))
WANT(greatest_here, i < n, -value(0, i))
WANT(added, i < n, 0)
WANT(scanned, i < n, sum(rank + 1, i))
WANT(scanned_before, i < n && rank > 0, sum(rank, i))
WANT(summed_block, i < n, sum(size, rank * n + i))
WANT(summed_v, i < share(n, rank), sum(size, places[rank] + i))
WANT(adjacent, i < 2 * n, value(i < n ? previous : next, i % n))
WANT(facing, i < 2 * n, (i < n ? value(previous, n + i) : value(next, i - n)))
WANT(remote_greatest, i < n, value(size - 1 - (size - 1 - rank + 1) % 2, i))
WANT(structs, i < n / 5 * 5 && in_struct(i), value(previous, i))
WANT(nests, i < n / 16 * 16 && in_nested(i), value(previous, i))
WANT(indices, i < n && in_indexed(i), value(previous, i))
WANT(own_structs, i < n / 5 * 5 && in_struct(i), value(rank, i))
WANT(own_nests, i < n / 16 * 16 && in_nested(i), value(rank, i))
WANT(own_indices, i < n && in_indexed(i), value(rank, i))
WANT(own, i < n, value(rank, i))

/* Messages go to the next rank of a ring. */

#define POSTED(name, ...) OP(name, MPI_Request r; MPI_Irecv(in, n, D, previous, 0, WORLD, &r); __VA_ARGS__; MPI_Wait(&r, IGNORE))
#define SENT(name, ...) OP(name, MPI_Request r; MPI_Isend(out, n, D, next, 0, WORLD, &r); __VA_ARGS__; MPI_Wait(&r, IGNORE))

POSTED(standard, MPI_Send(out, n, D, next, 0, WORLD))
POSTED(ssend, MPI_Ssend(out, n, D, next, 0, WORLD))
POSTED(bsend, MPI_Bsend(out, n, D, next, 0, WORLD))
POSTED(rsend, MPI_Barrier(WORLD); MPI_Rsend(out, n, D, next, 0, WORLD))
POSTED(cancel, MPI_Cancel(&r))
SENT(wildcard, MPI_Recv(in, n, D, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE))
SENT(probe, MPI_Probe(previous, 0, WORLD, IGNORE); MPI_Recv(in, n, D, previous, 0, WORLD, IGNORE))
SENT(iprobe, for (int found = 0; !found;) MPI_Iprobe(previous, 0, WORLD, &found, IGNORE); MPI_Recv(in, n, D, previous, 0, WORLD, IGNORE))
SENT(mprobe, MPI_Message m; MPI_Mprobe(previous, 0, WORLD, &m, IGNORE); MPI_Mrecv(in, n, D, &m, IGNORE))
OP(replace, MPI_Sendrecv_replace(in, n, D, next, 0, previous, 0, WORLD, IGNORE))
WAITED(isendrecv, MPI_Isendrecv, out, n, D, next, 0, in, n, D, previous, 0)
OP(keep_pair, MPI_Recv_init(in, n, D, previous, 0, WORLD, &kept[0]); MPI_Send_init(out, n, D, next, 0, WORLD, &kept[1]))
OP(start_pair, MPI_Startall(2, kept); MPI_Waitall(2, kept, MPI_STATUSES_IGNORE))

static void post_many(int n) {
  for (int i = 0; i < n; i++) MPI_Irecv(in + i, 1, D, previous, i, WORLD, &requests[i]);
  for (int i = 0; i < n; i++) MPI_Send(out + i, 1, D, next, i, WORLD);
}

OP(waitany, post_many(n); for (int i = 0, which; i < n; i++) MPI_Waitany(n, requests, &which, IGNORE))
OP(waitsome, post_many(n); for (int i = 0, k; i < n; i += k) MPI_Waitsome(n, requests, &k, indexes, MPI_STATUSES_IGNORE))
OP(testall, post_many(n); for (int done = 0; !done;) MPI_Testall(n, requests, &done, MPI_STATUSES_IGNORE))

static void early(int n) {
  for (int i = 0; i < n; i++) MPI_Isend(out + i, 1, D, next, i, WORLD, &requests[i]);
  MPI_Barrier(WORLD);
  for (int i = 0; i < n; i++) MPI_Recv(in + i, 1, D, previous, i, WORLD, IGNORE);
  MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
}

/* The root takes turns, so that one call cannot hide behind the next. */

OP(gather, EACH(root) MPI_Gather(out, n, D, in, n, D, root, WORLD))
OP(gatherv, EACH(root) MPI_Gatherv(out, counts[rank], D, in, counts, displs, D, root, WORLD))
OP(scatter, EACH(root) MPI_Scatter(out, n, D, in + root * n, n, D, root, WORLD))
OP(scatterv, EACH(root) MPI_Scatterv(out, counts, displs, D, in + root * n, counts[rank], D, root, WORLD))
OP(reduce, EACH(root) MPI_Reduce(out, in, n, D, MPI_SUM, root, WORLD))
OP(ibcast, MPI_Request r; EACH(root) MPI_Ibcast(root == rank ? out : in + root * n, n, D, root, WORLD, &r), MPI_Wait(&r, IGNORE))
OP(igather, MPI_Request r; EACH(root) MPI_Igather(out, n, D, in, n, D, root, WORLD, &r), MPI_Wait(&r, IGNORE))
OP(ireduce, MPI_Request r; EACH(root) MPI_Ireduce(out, in, n, D, MPI_SUM, root, WORLD, &r), MPI_Wait(&r, IGNORE))

static void alltoallw(int n) {
  int bytes[size], mine[size];
  EACH(r) bytes[r] = 8 * r * n, mine[r] = counts[rank];
  MPI_Alltoallw(out, counts, bytes, doubles, in, mine, bytes, doubles, WORLD);
}

OP(allgather, MPI_Allgather(out, n, D, in, n, D, WORLD))
OP(allgatherv, MPI_Allgatherv(out, counts[rank], D, in, counts, displs, D, WORLD))
OP(alltoall, MPI_Alltoall(out, n, D, in, n, D, WORLD))
OP(scan, MPI_Scan(out, in, n, D, MPI_SUM, WORLD))
OP(exscan, MPI_Exscan(out, rank ? in : (double *)packed, n, D, MPI_SUM, WORLD))
OP(reduce_scatter, MPI_Reduce_scatter(out, in, counts, D, MPI_SUM, WORLD))
OP(reduce_block, MPI_Reduce_scatter_block(out, in, n, D, MPI_SUM, WORLD))
OP(allreduce_here, MPI_Allreduce(MPI_IN_PLACE, in, n, D, MPI_MAX, WORLD))
OP(allgather_here, MPI_Allgather(MPI_IN_PLACE, n, D, in, n, D, WORLD))
OP(alltoall_here, MPI_Alltoall(MPI_IN_PLACE, n, D, in, n, D, WORLD))
OP(neighbor_allgather, MPI_Neighbor_allgather(out, n, D, in, n, D, ring))
OP(neighbor_alltoall, MPI_Neighbor_alltoall(out, n, D, in, n, D, ring))
OP(ibarrier, MPI_Request r; MPI_Ibarrier(WORLD, &r); MPI_Wait(&r, IGNORE))
WAITED(iallgather, MPI_Iallgather, out, n, D, in, n, D)
WAITED(ialltoall, MPI_Ialltoall, out, n, D, in, n, D)
WAITED(iscan, MPI_Iscan, out, in, n, D, MPI_SUM)
OP(keep_allreduce, MPI_Allreduce_init(out, in, n, D, MPI_SUM, WORLD, MPI_INFO_NULL, &kept[0]))
OP(keep_alltoall, MPI_Alltoall_init(out, n, D, in, n, D, WORLD, MPI_INFO_NULL, &kept[0]))
OP(start_one, MPI_Start(kept); MPI_Wait(kept, IGNORE))
OP(user, MPI_Allreduce(out, in, n, D, adding, WORLD))
OP(reduce_local, MPI_Reduce_local(out, in, n, D, MPI_SUM))
OP(inter_allreduce, MPI_Allreduce(out, in, n, D, MPI_MAX, inter))

static void add(void *a, void *b, int *n, MPI_Datatype *type) {
  (void)type;
  for (int i = 0; i < *n; i++) ((double *)b)[i] += ((double *)a)[i];
}

/* Each layout selects from the first n doubles. */

static void commit(MPI_Datatype inner) {
  MPI_Type_commit(&layout);
  if (inner != D) MPI_Type_free(&inner);
}

static void make_struct(int n) {
  MPI_Datatype fields, cell;
  MPI_Type_create_struct(2, (int[]){2, 2}, (MPI_Aint[]){0, 16}, (MPI_Datatype[]){MPI_INT, D}, &fields);
  MPI_Type_create_resized(fields, 0, 40, &cell);
  MPI_Type_contiguous(n / 5, cell, &layout);
  MPI_Type_free(&fields);
  commit(cell);
}

OP(make_nested, MPI_Datatype row; MPI_Type_vector(3, 2, 3, D, &row); MPI_Type_vector(n / 16, 1, 2, row, &layout); commit(row))
OP(make_indexed, MPI_Type_indexed(runs, run_lengths, run_starts, D, &layout); commit(D))
OP(make_plain, MPI_Type_contiguous(n, D, &layout); commit(D))

static void measure_and_free(int doubles) {
  int bytes;
  MPI_Type_size(layout, &bytes);
  MPI_Type_free(&layout);
  wrong |= bytes != 8 * doubles;
}

static int selected; /* by the runs */

OP(create_struct, make_struct(n); measure_and_free(n / 5 * 3))
OP(create_nested, make_nested(n); measure_and_free(n / 16 * 6))
OP(create_indexed, make_indexed(n); measure_and_free(selected))
OP(exchange, MPI_Sendrecv(out, 1, layout, next, 0, in, 1, layout, previous, 0, WORLD, IGNORE))
OP(pack, int end = 0, at = 0; MPI_Pack(out, 1, layout, packed, 8 * n, &end, WORLD); MPI_Unpack(packed, end, &at, in, 1, layout, WORLD))
OP(external, MPI_Aint end = 0, at = 0; MPI_Pack_external("external32", out, 1, layout, packed, 8 * n, &end);
   MPI_Unpack_external("external32", packed, end, &at, in, 1, layout))

/* A constructor's case checks the size of what it has made, and frees it. */

#define MAKES(name, ranks, ...) OP(name, MPI_Comm c; int got; __VA_ARGS__; MPI_Comm_size(c, &got); wrong |= got != (ranks); MPI_Comm_free(&c))
#define ALIKE ((size + 1 - rank % 2) / 2) /* ranks of this one's parity */

static void graph_of_ring(MPI_Comm *c) {
  int index[size], edges[2 * size];
  EACH(r) index[r] = 2 * r + 2, edges[2 * r] = (r + size - 1) % size, edges[2 * r + 1] = (r + 1) % size;
  MPI_Graph_create(WORLD, size, index, edges, 0, c);
}

MAKES(comm_dup, size, MPI_Comm_dup(WORLD, &c))
MAKES(idup, size, MPI_Request r; MPI_Comm_idup(WORLD, &c, &r); MPI_Wait(&r, IGNORE))
MAKES(create, ALIKE, MPI_Comm_create(WORLD, parity, &c))
MAKES(create_group, size, MPI_Comm_create_group(WORLD, everyone, 0, &c))
MAKES(split_type, size, MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &c))
MAKES(cart, size, MPI_Cart_create(WORLD, 2, (int[]){size, 1}, (int[]){1, 0}, 0, &c))
MAKES(cart_sub, size, MPI_Cart_sub(ring, (int[]){1}, &c))
MAKES(graph, size, graph_of_ring(&c))
MAKES(adjacent_graph, size, MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &size, 1, &next, &size, MPI_INFO_NULL, 0, &c))
MAKES(dist_graph, size, MPI_Dist_graph_create(WORLD, 1, &rank, (int[]){1}, &next, &size, MPI_INFO_NULL, 0, &c))
MAKES(intercomm, ALIKE, MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &c))
MAKES(merge, size, MPI_Intercomm_merge(inter, rank % 2, &c))

static void groups(int n) {
  MPI_Group two, rest, both;
  MPI_Group_incl(everyone, 2, (int[]){next, rank}, &two);
  MPI_Group_difference(everyone, parity, &rest);
  MPI_Group_union(two, rest, &both);
  MPI_Group_translate_ranks(everyone, 1, &rank, both, &n);
  wrong |= n != 1;
  MPI_Group_free(&two), MPI_Group_free(&rest), MPI_Group_free(&both);
}

/* The lengths that a case is given, in doubles, and what one call of it counts as. */
enum kind { ONCE, BLOCKS, ROOTS, REQUESTS, SPANS };

static const struct test {
  const char *name;
  enum kind kind;
  void (*op)(int);
  double (*want)(long n, long i);
  void (*prepare)(int);
} tests[] = {
    {"send", BLOCKS, standard, passed},
    {"send-sync", BLOCKS, ssend, passed},
    {"send-buffered", BLOCKS, bsend, passed},
    {"send-ready", BLOCKS, rsend, passed},
    {"send-replace", BLOCKS, replace, replaced},
    {"send-persistent", BLOCKS, start_pair, passed, keep_pair},
    {"send-isendrecv", BLOCKS, isendrecv, passed},
    {"recv-wildcard", BLOCKS, wildcard, passed},
    {"recv-probe", BLOCKS, probe, passed},
    {"recv-iprobe", BLOCKS, iprobe, passed},
    {"recv-mprobe", BLOCKS, mprobe, passed},
    {"recv-cancel", ONCE, cancel, nothing},
    {"many-waitany", REQUESTS, waitany, passed},
    {"many-waitsome", REQUESTS, waitsome, passed},
    {"many-testall", REQUESTS, testall, passed},
    {"many-early", REQUESTS, early, passed},
    {"gather", ROOTS, gather, gathered},
    {"gatherv", ROOTS, gatherv, gathered_v},
    {"scatter", ROOTS, scatter, dealt},
    {"scatterv", ROOTS, scatterv, dealt_v},
    {"allgather", BLOCKS, allgather, gathered},
    {"allgatherv", BLOCKS, allgatherv, gathered_v},
    {"alltoall", BLOCKS, alltoall, dealt},
    {"alltoallw", BLOCKS, alltoallw, dealt_v},
    {"reduce", ROOTS, reduce, summed},
    {"reduce-scatter", BLOCKS, reduce_scatter, summed_v},
    {"reduce-block", BLOCKS, reduce_block, summed_block},
    {"reduce-user", BLOCKS, user, summed},
    {"reduce-local", BLOCKS, reduce_local, added},
    {"scan", BLOCKS, scan, scanned},
    {"exscan", BLOCKS, exscan, scanned_before},
    {"inplace-allreduce", BLOCKS, allreduce_here, greatest_here},
    {"inplace-allgather", BLOCKS, allgather_here, gathered_here},
    {"inplace-alltoall", BLOCKS, alltoall_here, dealt_here},
    {"neighbor-allgather", BLOCKS, neighbor_allgather, adjacent},
    {"neighbor-alltoall", BLOCKS, neighbor_alltoall, facing},
    {"ibarrier", ONCE, ibarrier, nothing},
    {"ibcast", ROOTS, ibcast, broadcast},
    {"igather", ROOTS, igather, gathered},
    {"ireduce", ROOTS, ireduce, summed},
    {"iallgather", BLOCKS, iallgather, gathered},
    {"ialltoall", BLOCKS, ialltoall, dealt},
    {"iscan", BLOCKS, iscan, scanned},
    {"init-allreduce", BLOCKS, start_one, summed, keep_allreduce},
    {"init-alltoall", BLOCKS, start_one, dealt, keep_alltoall},
    {"inter-allreduce", BLOCKS, inter_allreduce, remote_greatest},
    {"struct-create", SPANS, create_struct, nothing},
    {"struct-send", SPANS, exchange, structs, make_struct},
    {"struct-pack", SPANS, pack, own_structs, make_struct},
    {"nested-create", SPANS, create_nested, nothing},
    {"nested-send", SPANS, exchange, nests, make_nested},
    {"nested-pack", SPANS, pack, own_nests, make_nested},
    {"indexed-create", SPANS, create_indexed, nothing},
    {"indexed-send", SPANS, exchange, indices, make_indexed},
    {"indexed-pack", SPANS, pack, own_indices, make_indexed},
    {"plain-external", SPANS, external, own, make_plain},
    {"groups", ONCE, groups, nothing},
    {"comm-dup", ONCE, comm_dup, nothing},
    {"comm-idup", ONCE, idup, nothing},
    {"comm-create", ONCE, create, nothing},
    {"comm-group", ONCE, create_group, nothing},
    {"comm-shared", ONCE, split_type, nothing},
    {"comm-cart", ONCE, cart, nothing},
    {"comm-cartsub", ONCE, cart_sub, nothing},
    {"comm-graph", ONCE, graph, nothing},
    {"comm-adjacent", ONCE, adjacent_graph, nothing},
    {"comm-distgraph", ONCE, dist_graph, nothing},
    {"comm-inter", ONCE, intercomm, nothing},
    {"comm-merge", ONCE, merge, nothing},
    {"struct-external", SPANS, external, own_structs, make_struct}, /* last, since it ends MPICH */
};

/* Sets the counts and the runs that go with a length. */
static void divide(const struct test *t, int n) {
  EACH(r) counts[r] = share(n, r), displs[r] = r * n, places[r] = r ? places[r - 1] + counts[r - 1] : 0;
  runs = selected = 0;
  for (int i = 0; t->kind == SPANS && i < n; i++) {
    if (!in_indexed(i)) continue;
    if (i == 0 || !in_indexed(i - 1)) run_starts[runs] = i, run_lengths[runs++] = 0;
    run_lengths[runs - 1]++, selected++;
  }
}

/* Reports whether the answer was right. */
static int measure(const struct test *t, int n) {
  long span = (t->kind == SPANS ? 1 : size) * (long)n + 8;
  divide(t, n);
  if (t->prepare) t->prepare(n);
  for (long i = 0; i < span; i++) out[i] = value(rank, i), in[i] = -out[i];
  wrong = 0;
  t->op(n);
  for (long i = 0; i < span; i++) wrong |= in[i] != t->want(n, i) || out[i] != value(rank, i);
  MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_MAX, WORLD);
  if (!wrong) time_batches(t->name, t->op, n, t->kind == ROOTS ? size : t->kind == REQUESTS ? n : 1, 3, 1e-3);
  else if (rank == 0) fprintf(stderr, "wrong data in %s of %d bytes\n", t->name, 8 * n);
  for (int i = 0; i < 2; i++)
    if (kept[i] != MPI_REQUEST_NULL) MPI_Request_free(&kept[i]);
  if (layout != MPI_DATATYPE_NULL) MPI_Type_free(&layout);
  return !wrong;
}

static int wanted(const char *name, const char *prefixes) {
  size_t n = strcspn(prefixes, ",");
  return !strncmp(name, prefixes, n) || (prefixes[n] && wanted(name, prefixes + n + 1));
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  start_timing(argv[1]);
  check(2 <= size && size <= MAX_RANKS, "the number of ranks");
  double stretch = atof(argv[2]);
  int longest = LONG * stretch + 4 * MAX_RANKS, right = 1;
  out = calloc(longest, 8), in = calloc(longest, 8), packed = calloc(longest, 8);
  run_starts = calloc(longest, sizeof(int)), run_lengths = calloc(longest, sizeof(int));
  MPI_Buffer_attach(malloc(32 * longest), 32 * longest);
  previous = (rank + size - 1) % size, next = (rank + 1) % size;
  kept[0] = kept[1] = MPI_REQUEST_NULL, layout = MPI_DATATYPE_NULL;
  EACH(r) doubles[r] = D;
  MPI_Op_create(add, 1, &adding);
  MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring);
  MPI_Comm_split(WORLD, rank % 2, rank, &half);
  MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &inter);
  MPI_Comm_group(WORLD, &everyone);
  MPI_Comm_group(half, &parity);

  int block[] = {1, 1251 * stretch, (int)(LONG * stretch) / size | 1, -1};
  const int *lengths[] = {
      [ONCE] = (int[]){0, -1}, [BLOCKS] = block, [ROOTS] = block,
      [REQUESTS] = (int[]){31, MANY, -1}, [SPANS] = (int[]){83, 12501, LONG * stretch, -1},
  };
  for (const struct test *t = tests; t < tests + sizeof tests / sizeof *t; t++)
    for (const int *n = lengths[t->kind]; *n >= 0 && wanted(t->name, argc > 3 ? argv[3] : ""); n++) right &= measure(t, *n);
  MPI_Finalize();
  return !right;
}
