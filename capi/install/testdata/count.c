/* A profiling tool: it counts calls, and rank 0 prints its counts at the end. */
#include <mpi.h>
#include <stdio.h>

static int barriers, allreduces;

int MPI_Barrier(MPI_Comm comm)
{
	barriers++;
	return PMPI_Barrier(comm);
}

int MPI_Allreduce(const void *send, void *receive, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
	allreduces++;
	return PMPI_Allreduce(send, receive, count, datatype, op, comm);
}

int MPI_Finalize(void)
{
	int rank;
	PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
	if (rank == 0)
		printf("barriers %d, allreduces %d\n", barriers, allreduces);
	return PMPI_Finalize();
}
