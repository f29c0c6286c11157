/* Windows, as a C program sees them. */
#include "check.h"

static int raised, deleted;

static void note(MPI_Win *win, int *code, ...) { raised = *code; }

static int forget(MPI_Win win, int key, void *value, void *state)
{
	deleted = *(int *)value;
	return MPI_SUCCESS;
}

static void properties(void)
{
	int memory[4], key, found, *number, length;
	char text[MPI_MAX_OBJECT_NAME];
	void *base;
	MPI_Aint *bytes;
	MPI_Comm comm;
	MPI_Info hints;
	MPI_Win win;
	MPI_Info_create(&hints);
	MPI_Info_set(hints, "no_locks", "true");
	MPI_Comm_dup(WORLD, &comm);
	MPI_Win_create(memory, sizeof memory, sizeof(int), hints, comm, &win);
	MPI_Comm_free(&comm);
	MPI_Info_free(&hints);

	MPI_Win_get_attr(win, MPI_WIN_BASE, &base, &found);
	MPI_Win_get_attr(win, MPI_WIN_SIZE, &bytes, &found);
	MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &number, &found);
	CHECK(base == memory && *bytes == sizeof memory && *number == MPI_WIN_FLAVOR_CREATE);
	MPI_Win_get_info(win, &hints);
	MPI_Info_get(hints, "no_locks", 8, text, &found);
	CHECK(found && !strcmp(text, "true"));
	MPI_Win_set_name(win, "halo ");
	MPI_Win_get_name(win, text, &length);
	CHECK(!strcmp(text, "halo") && length == 4);

	MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, forget, &key, NULL);
	MPI_Win_set_attr(win, key, &size);
	MPI_Win_free(&win);
	CHECK(deleted == size && win == MPI_WIN_NULL);
}

static void errors(void)
{
	int x = 0, *memory;
	MPI_Datatype fresh;
	MPI_Errhandler handler;
	MPI_Request request;
	MPI_Win win;
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	CHECK(MPI_Win_create(&x, rank ? 4 : -1, 1, MPI_INFO_NULL, WORLD, &win) == (rank ? MPI_ERR_ARG : MPI_ERR_SIZE));
	CHECK(MPI_Win_create(NULL, 4, 1, MPI_INFO_NULL, WORLD, &win) == MPI_ERR_BASE);
	CHECK(MPI_Win_fence(0, MPI_WIN_NULL) == MPI_ERR_WIN);
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);

	MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &memory, &win);
	MPI_Win_create_errhandler(note, &handler);
	MPI_Win_set_errhandler(win, handler);
	MPI_Errhandler_free(&handler);
	MPI_Type_contiguous(1, MPI_INT, &fresh);
	CHECK(MPI_Put(&x, 1, MPI_INT, 0, 0, 1, MPI_INT, win) == MPI_ERR_RMA_SYNC && raised == MPI_ERR_RMA_SYNC);
	CHECK(MPI_Win_lock(1, 0, 0, win) == MPI_ERR_LOCKTYPE);
	CHECK(MPI_Win_fence(1, win) == MPI_ERR_ASSERT);
	MPI_Win_lock_all(0, win);
	CHECK(MPI_Put(&x, 1, MPI_INT, 0, 1, 1, MPI_INT, win) == MPI_ERR_RMA_RANGE);
	CHECK(MPI_Put(&x, 1, MPI_INT, 0, 0, 1, fresh, win) == MPI_ERR_TYPE);
	CHECK(MPI_Compare_and_swap(&x, &x, &x, fresh, 0, 0, win) == MPI_ERR_TYPE);
	CHECK(MPI_Get(&x, 1, MPI_INT, 0, 0, -1, MPI_INT, win) == MPI_ERR_COUNT);
	CHECK(MPI_Rget(&x, 1, MPI_INT, size, 0, 1, MPI_INT, win, &request) == MPI_ERR_RANK);
	CHECK(MPI_Accumulate(&x, 1, MPI_FLOAT, 0, 0, 1, MPI_FLOAT, MPI_BAND, win) == MPI_ERR_OP);
	MPI_Win_unlock_all(win);
	MPI_Win_free(&win);
}

/* Each rank puts a row into a column of its right neighbour's matrix, and reads it back. */
static void strided(void)
{
	double matrix[3][3] = {{0}}, row[3] = {rank, 1, 2}, back[3];
	MPI_Datatype column;
	MPI_Request request;
	MPI_Win win;
	int right = (rank + 1) % size;
	MPI_Type_vector(3, 1, 3, MPI_DOUBLE, &column);
	MPI_Type_commit(&column);
	MPI_Win_create(matrix, sizeof matrix, sizeof(double), MPI_INFO_NULL, WORLD, &win);
	MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
	MPI_Put_c(row, 3, MPI_DOUBLE, right, 1, 1, column, win);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
	CHECK(matrix[0][1] == (rank + size - 1) % size && matrix[2][1] == 2 && matrix[2][2] == 0);
	MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win);
	MPI_Rget(back, 3, MPI_DOUBLE, right, 1, 1, column, win, &request);
	MPI_Wait(&request, MPI_STATUS_IGNORE);
	CHECK(!memcmp(back, row, sizeof row));
	MPI_Win_unlock(right, win);
	MPI_Win_free(&win);
}

/* All ranks accumulate into attached memory of rank 0, with types that have gaps or that Go lacks. */
static void atomics(void)
{
	struct totals {
		long double sum;
		struct { long double value; int rank; } least;
		struct { short value; int rank; } greatest;
		long owner;
	} all = {.least = {99}, .owner = -1}, mine = {0x1p-60L + 1, {size - rank, rank}, {rank, rank}, rank}, old;
	long nobody = -1;
	MPI_Aint at[4];
	MPI_Win win;
	MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
	MPI_Win_attach(win, &all, sizeof all);
	MPI_Get_address(&all.sum, &at[0]);
	MPI_Get_address(&all.least, &at[1]);
	MPI_Get_address(&all.greatest, &at[2]);
	MPI_Get_address(&all.owner, &at[3]);
	MPI_Bcast(at, 4, MPI_AINT, 0, WORLD);
	MPI_Win_fence(0, win);
	MPI_Fetch_and_op(&mine.sum, &old.sum, MPI_LONG_DOUBLE, 0, at[0], MPI_SUM, win);
	MPI_Accumulate(&mine.least, 1, MPI_LONG_DOUBLE_INT, 0, at[1], 1, MPI_LONG_DOUBLE_INT, MPI_MINLOC, win);
	MPI_Fetch_and_op(&mine.greatest, &old.greatest, MPI_SHORT_INT, 0, at[2], MPI_MAXLOC, win);
	MPI_Compare_and_swap(&mine.owner, &nobody, &old.owner, MPI_LONG, 0, at[3], win);
	MPI_Win_fence(0, win);
	int winners = old.owner == nobody;
	MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, WORLD);
	CHECK(winners == 1);
	CHECK(rank || (all.sum == size * mine.sum && all.least.rank == size - 1 && all.greatest.rank == size - 1));
	MPI_Win_detach(win, &all);
	MPI_Win_free(&win);
}

/* The ranks take turns at a counter, which they poll. A flush that stays in C must be a valid one. */
static void flushes(void)
{
	long one = 1, seen, *counter;
	MPI_Win win;
	MPI_Win_allocate(sizeof one, sizeof one, MPI_INFO_NULL, WORLD, &counter, &win);
	MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
	*counter = 0;
	MPI_Barrier(WORLD);
	MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
	for (long turn = rank; turn < 3 * size; turn += size) {
		do {
			MPI_Fetch_and_op(NULL, &seen, MPI_LONG, 0, 0, MPI_NO_OP, win);
			CHECK(MPI_Win_flush(0, win) == MPI_SUCCESS);
		} while (seen != turn);
		MPI_Fetch_and_op(&one, &seen, MPI_LONG, 0, 0, MPI_SUM, win);
		CHECK(MPI_Win_flush(1, win) == MPI_ERR_RMA_SYNC);
		CHECK(MPI_Win_flush_local(0, win) == MPI_SUCCESS && seen == turn);
	}
	MPI_Fetch_and_op(NULL, &seen, MPI_LONG, 0, 0, MPI_NO_OP, win);
	MPI_Win_unlock(0, win);
	CHECK(MPI_Win_flush(0, win) == MPI_ERR_RMA_SYNC);
	MPI_Win_free(&win);
}

/* The parts of a shared window lie side by side. */
static void shared(void)
{
	int *mine, *first, unit, here, n;
	MPI_Aint bytes;
	MPI_Comm host;
	MPI_Win win;
	MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
	MPI_Comm_rank(host, &here);
	MPI_Comm_size(host, &n);
	MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, host, &mine, &win);
	MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
	*mine = 1 + here;
	MPI_Win_fence(0, win);
	CHECK(bytes == sizeof(int) && unit == sizeof(int) && first[n - 1] == n);
	MPI_Win_free(&win);
	MPI_Comm_free(&host);
}

int main(void)
{
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	properties();
	errors();
	strided();
	atomics();
	flushes();
	shared();
	return MPI_Finalize();
}
