/* What the library adds to package mpi, as a C program sees it. The argument names a case. */
#include <pthread.h>
#include <setjmp.h>
#include <unistd.h>

#include "check.h"

static jmp_buf escape;

static void jump(MPI_Comm *comm, int *code, ...)
{
	CHECK(*comm == WORLD);
	longjmp(escape, *code);
}

static void errors(void)
{
	int x = 0, length, class, code;
	char text[MPI_MAX_ERROR_STRING];
	MPI_Datatype fresh;
	MPI_Request request;
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	MPI_Type_contiguous(1, MPI_INT, &fresh);
	CHECK(MPI_Send(&x, -1, MPI_INT, 0, 0, WORLD) == MPI_ERR_COUNT);
	CHECK(MPI_Send(&x, 1, fresh, 0, 0, WORLD) == MPI_ERR_TYPE);
	CHECK(MPI_Send(NULL, 1, MPI_INT, 0, 0, WORLD) == MPI_ERR_BUFFER);
	CHECK(MPI_Send(&x, 1, MPI_INT, 0, 0, (MPI_Comm)&x) == MPI_ERR_COMM);
	CHECK(MPI_Comm_rank(WORLD, NULL) == MPI_ERR_ARG);
	CHECK(MPI_Comm_join(0, NULL) == MPI_ERR_UNSUPPORTED_OPERATION);
	CHECK(MPI_Isend(&x, 1, MPI_INT, size, 0, WORLD, &request) == MPI_ERR_RANK && request == MPI_REQUEST_NULL);
	MPI_Error_string(MPI_ERR_RANK, text, &length);
	CHECK(strstr(text, "MPI_Isend on rank") == text);
	CHECK(MPI_Allreduce(MPI_IN_PLACE, &x, rank ? 1 : -1, MPI_INT, MPI_SUM, WORLD) != MPI_SUCCESS);

	MPI_Add_error_class(&class);
	MPI_Add_error_code(class, &code);
	MPI_Error_class(code, &x);
	CHECK(x == class && class > MPI_ERR_LASTCODE);

	MPI_Errhandler handler;
	MPI_Comm_create_errhandler(jump, &handler);
	MPI_Comm_set_errhandler(WORLD, handler);
	MPI_Errhandler_free(&handler);
	if (setjmp(escape) != MPI_ERR_ROOT) {
		MPI_Bcast(&x, 1, MPI_INT, size, WORLD);
		CHECK(!"the handler jumps");
	}
}

static void requests(void)
{
	int in[3][2], out[3] = {1, 2, 3}, count, flag;
	MPI_Request r[3] = {MPI_REQUEST_NULL};
	MPI_Status s[3];
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	for (int ignore = 0; ignore < 2; ignore++) {
		for (int i = 0; i < 3; i++)
			MPI_Irecv(in[i], 2, MPI_INT, rank, i, WORLD, &r[i]);
		MPI_Cancel(&r[0]);
		MPI_Send(out, 1, MPI_INT, rank, 1, WORLD);
		MPI_Send(out, 3, MPI_INT, rank, 2, WORLD);
		do
			MPI_Request_get_status(r[1], &flag, &s[1]);
		while (!flag);
		CHECK(MPI_Waitall(3, r, ignore ? MPI_STATUSES_IGNORE : s) == MPI_ERR_IN_STATUS);
		MPI_Test_cancelled(&s[0], &flag);
		MPI_Get_count(&s[1], MPI_INT, &count);
		CHECK(flag && count == 1 && s[1].MPI_ERROR == MPI_SUCCESS && s[2].MPI_ERROR == MPI_ERR_TRUNCATE);
		CHECK(r[0] == MPI_REQUEST_NULL && r[2] == MPI_REQUEST_NULL);
	}
	MPI_Irecv(in, 1, MPI_INT, rank, 0, WORLD, r);
	MPI_Send(out, 2, MPI_INT, rank, 0, WORLD);
	CHECK(MPI_Waitall(1, r, MPI_STATUSES_IGNORE) == MPI_ERR_IN_STATUS && r[0] == MPI_REQUEST_NULL);
}

static void collectives(void)
{
	int counts[size], displs[size], all[size];
	for (int i = 0; i < size; i++)
		counts[i] = 1, displs[i] = -i;
	MPI_Allgatherv(&rank, 1, MPI_INT, &all[size - 1], counts, displs, MPI_INT, WORLD);
	CHECK(all[0] == size - 1 && all[size - 1] == 0);

	long double sum = rank ? 0x1p-60L : 1;
	MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG_DOUBLE, MPI_SUM, WORLD);
	CHECK(sum == 1 + (size - 1) * 0x1p-60L);

	struct {
		long double value;
		int index;
	} best[2] = {{rank, rank}, {-rank, rank}};
	MPI_Allreduce(MPI_IN_PLACE, best, 2, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, WORLD);
	CHECK(best[0].index == size - 1 && best[1].index == 0);
}

static _Thread_local int in_call;

static void add(void *in, void *inout, int *count, MPI_Datatype *type)
{
	int bytes;
	MPI_Type_size(*type, &bytes);
	CHECK(in_call && bytes == sizeof(int) && *count == 1);
	*(int *)inout += *(int *)in;
}

/* A nonblocking reduction has time to run in the background, and must not call add there,
 * even while this thread sleeps in its wait. */
static void callbacks(void)
{
	MPI_Op op;
	MPI_Request request;
	MPI_Op_create(add, 1, &op);
	for (int late = 0; late < size; late++) {
		int sum = 1;
		usleep(rank == late ? 20000 : 0);
		in_call = 1;
		MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, WORLD, &request);
		in_call = 0;
		usleep(rank == (late + 1) % size ? 50000 : 0);
		in_call = 1;
		MPI_Wait(&request, MPI_STATUS_IGNORE);
		CHECK(sum == size);
	}
}

static void *shift(void *tag)
{
	for (int i = 0, got; i < 300; i++) {
		MPI_Request r[2];
		MPI_Irecv(&got, 1, MPI_INT, (rank + 1) % size, *(int *)tag, WORLD, &r[0]);
		MPI_Isend(&i, 1, MPI_INT, (rank + size - 1) % size, *(int *)tag, WORLD, &r[1]);
		MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
		CHECK(got == i);
	}
	return NULL;
}

static void threads(void)
{
	pthread_t t[4];
	int tags[] = {0, 1, 2, 3};
	for (int i = 0; i < 4; i++)
		pthread_create(&t[i], NULL, shift, &tags[i]);
	for (int i = 0; i < 4; i++)
		pthread_join(t[i], NULL);
}

static void types(void)
{
	int x = 0;
	MPI_Sendrecv(&rank, 1, MPI_INT, rank, 0, &x, 1, MPI_FLOAT, rank, 0, WORLD, MPI_STATUS_IGNORE);
	CHECK(x == rank);
	for (int again = 0; again < 2; again++) {
		CHECK(MPI_Type_size(MPI_DOUBLE_INT, &x) == MPI_SUCCESS && x == sizeof(double) + sizeof(int));
		CHECK(MPI_Type_size(MPI_REAL2, &x) == MPI_SUCCESS && x == MPI_UNDEFINED);
	}
}

/* Handles are used again, and must not bring along what was said of their last objects. */
static void answers(void)
{
	MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
	for (int n = 1; n <= size; n++) {
		int x;
		MPI_Comm comm, freed_comm;
		MPI_Datatype type, freed_type;
		MPI_Comm_split(WORLD, rank >= n, -rank, &comm);
		MPI_Type_contiguous(n - 1, MPI_CHAR, &type);
		for (int again = 0; again < 2; again++) {
			CHECK(MPI_Comm_size(comm, &x) == MPI_SUCCESS && x == (rank < n ? n : size - n));
			CHECK(MPI_Comm_rank(comm, &x) == MPI_SUCCESS && x == (rank < n ? n : size) - 1 - rank);
			CHECK(MPI_Type_size(type, &x) == MPI_SUCCESS && x == n - 1);
		}
		freed_comm = comm, freed_type = type;
		MPI_Comm_free(&comm);
		MPI_Type_free(&type);
		CHECK(MPI_Comm_size(freed_comm, &x) == MPI_ERR_COMM && MPI_Comm_rank(freed_comm, &x) == MPI_ERR_COMM);
		CHECK(MPI_Type_size(freed_type, &x) == MPI_ERR_TYPE);
	}
}

static void fatal(void)
{
	printf("still in the buffer");
	MPI_Send(&rank, 1, MPI_INT, 0, -5, WORLD);
}

static void deadlock(void)
{
#line 1000
	MPI_Recv(&rank, 1, MPI_INT, (rank + 1) % size, 0, WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
	int provided, found = 0;
	MPI_Init_thread(&argc, &argv, strcmp(argv[1], "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
#define CASE(name) if (!strcmp(argv[1], #name)) name(), found = 1;
	CASE(errors) CASE(requests) CASE(collectives) CASE(callbacks) CASE(threads) CASE(types) CASE(answers) CASE(fatal) CASE(deadlock)
	CHECK(found);
	return MPI_Finalize();
}
