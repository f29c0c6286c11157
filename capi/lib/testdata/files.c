/* Files, as a C program sees them. It works in the current folder. */
#include "check.h"

#define SCRATCH (MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE)

static MPI_File blamed;

static void note(MPI_File *file, int *code, ...)
{
	blamed = *file;
	if (*code == MPI_ERR_FILE_EXISTS)
		*code = MPI_SUCCESS;
}

static int count_of(MPI_Status *status, MPI_Datatype type)
{
	int count;
	MPI_Get_count(status, type, &count);
	return count;
}

/* Errors return, until MPI_FILE_NULL has another handler to pass on. */
static void errors(void)
{
	int x = 0;
	MPI_Errhandler handler;
	MPI_File file;
	MPI_Request request;
	CHECK(MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_ERR_NO_SUCH_FILE && file == MPI_FILE_NULL);
	CHECK(MPI_File_open(WORLD, "errors", SCRATCH | 1 << 20, MPI_INFO_NULL, &file) == MPI_ERR_AMODE);
	CHECK(MPI_File_sync(MPI_FILE_NULL) == MPI_ERR_FILE);
	MPI_File_create_errhandler(note, &handler);
	MPI_File_set_errhandler(MPI_FILE_NULL, handler);
	MPI_Errhandler_free(&handler);
	CHECK(MPI_File_delete("absent", MPI_INFO_NULL) == MPI_ERR_NO_SUCH_FILE && blamed == MPI_FILE_NULL);

	MPI_File_open(WORLD, "errors", SCRATCH, MPI_INFO_NULL, &file);
	CHECK(MPI_File_open(WORLD, "errors", SCRATCH | MPI_MODE_EXCL, MPI_INFO_NULL, &blamed) == MPI_SUCCESS && blamed == MPI_FILE_NULL);
	CHECK(MPI_File_seek(file, 0, 0) == MPI_ERR_ARG && blamed == file);
	CHECK(MPI_File_iread(file, &x, -1, MPI_INT, &request) == MPI_ERR_COUNT);
	CHECK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, rank ? "native" : "foreign", MPI_INFO_NULL) != MPI_SUCCESS);
	CHECK(MPI_File_read_all_end(file, &x, MPI_STATUS_IGNORE) == MPI_ERR_IO);
	MPI_File_close(&file);
	MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
}

/* The ranks write interleaved numbers through views, and read them all in order. */
static void views(char *representation, int width)
{
	long mine[2] = {-rank, -size - rank}, all[2 * size + 1];
	char name[MPI_MAX_DATAREP_STRING];
	MPI_Aint extent;
	MPI_Comm comm;
	MPI_Datatype tile, etype;
	MPI_File file;
	MPI_Offset at;
	MPI_Request request;
	MPI_Status status;
	MPI_Type_create_subarray(1, &size, (int[]){1}, &rank, MPI_ORDER_C, MPI_LONG, &tile);
	MPI_Type_commit(&tile);
	MPI_Comm_dup(WORLD, &comm);
	MPI_File_open(comm, representation, SCRATCH, MPI_INFO_NULL, &file);
	MPI_Comm_free(&comm);
	MPI_File_set_view(file, 3, MPI_LONG, tile, representation, MPI_INFO_NULL);
	MPI_Type_free(&tile);
	MPI_File_get_view(file, &at, &etype, &tile, name);
	MPI_File_get_type_extent(file, tile, &extent);
	CHECK(at == 3 && etype == MPI_LONG && extent == size * width && !strcmp(name, representation));
	MPI_Type_free(&tile);

	MPI_File_write_all_begin(file, mine, 2, MPI_LONG);
	MPI_File_write_all_end(file, mine, &status);
	MPI_File_get_position(file, &at);
	CHECK(count_of(&status, MPI_LONG) == 2 && at == 2);
	MPI_File_set_view(file, 3, MPI_LONG, MPI_LONG, representation, MPI_INFO_NULL);
	MPI_File_iread_at_all_c(file, 0, all, 2 * size + 1, MPI_LONG, &request);
	MPI_Wait(&request, &status);
	MPI_File_get_size(file, &at);
	CHECK(count_of(&status, MPI_LONG) == 2 * size && at == 3 + 2 * size * width);
	for (int i = 0; i < 2 * size; i++)
		CHECK(all[i] == -i);
	MPI_File_close(&file);
}

/* The ranks append to a log in rank order, and then each takes one entry from it. */
static void shared(void)
{
	int entry = 1 << rank, mode;
	MPI_File file;
	MPI_Offset at;
	MPI_File_open(WORLD, "log", SCRATCH, MPI_INFO_NULL, &file);
	MPI_File_get_amode(file, &mode);
	MPI_File_write_ordered(file, &entry, 1, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_read_at(file, rank * sizeof entry, &entry, 1, MPI_INT, MPI_STATUS_IGNORE);
	MPI_File_get_position_shared(file, &at);
	CHECK(mode == SCRATCH && entry == 1 << rank && at == size * (int)sizeof entry);
	MPI_File_seek_shared(file, -at, MPI_SEEK_END);
	MPI_File_read_shared(file, &entry, 1, MPI_INT, MPI_STATUS_IGNORE);
	MPI_Allreduce(MPI_IN_PLACE, &entry, 1, MPI_INT, MPI_SUM, WORLD);
	CHECK(entry == (1 << size) - 1);
	MPI_File_close(&file);
}

/* A wait may do the work of its request, and in whatever order the requests come. */
static void nonblocking(void)
{
	int mine[4], got[4];
	MPI_File file;
	MPI_Request requests[4];
	MPI_File_open(WORLD, "nonblocking", SCRATCH, MPI_INFO_NULL, &file);
	for (int i = 0; i < 4; i++) {
		mine[i] = 4 * rank + i;
		MPI_File_iwrite_at_all(file, mine[i] * sizeof(int), &mine[i], 1, MPI_INT, &requests[(i + rank) % 4]);
	}
	MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
	MPI_File_iread_at(file, rank * sizeof got, got, 4, MPI_INT, requests);
	MPI_Wait(requests, MPI_STATUS_IGNORE);
	CHECK(!memcmp(got, mine, sizeof got));
	MPI_File_close(&file);
}

int main(void)
{
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
	errors();
	views("native", sizeof(long));
	views("external32", 4);
	shared();
	nonblocking();
	return MPI_Finalize();
}
