/* Rank 0 polls for two late messages: without a pause, and then with sleeps. */
#include <mpi.h>
#include <unistd.h>

static void await(int tag, int pause)
{
	int x, done = 0;
	MPI_Request request;
	MPI_Irecv(&x, 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &request);
	for (int polls = 0; !done; polls++) {
		MPI_Test(&request, &done, MPI_STATUS_IGNORE);
		if (polls == 1000 / (pause + 1) + 20)
			MPI_Send(&polls, 1, MPI_INT, 1, tag, MPI_COMM_WORLD);
		if (pause)
			usleep(pause);
	}
}

int main(void)
{
	int rank, x;
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int tag = 0; tag < 2; tag++)
		if (rank == 0) {
			await(tag, 1000 * tag);
		} else {
			MPI_Recv(&x, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
			MPI_Send(&x, 1, MPI_INT, 0, tag, MPI_COMM_WORLD);
		}
	return MPI_Finalize();
}
