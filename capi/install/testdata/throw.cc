// Turns MPI's errors into exceptions.
#include <iostream>
#include <mpi.h>
#include <stdexcept>
#include <vector>

static void raise(MPI_Comm *, int *code, ...)
{
	int kind;
	MPI_Error_class(*code, &kind);
	throw std::runtime_error(kind == MPI_ERR_RANK ? "ok" : "the wrong class");
}

int main()
{
	MPI_Init(nullptr, nullptr);
	int rank, size;
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	MPI_Errhandler handler;
	MPI_Comm_create_errhandler(raise, &handler);
	MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
	std::vector<double> data(10);
	try {
		MPI_Send(data.data(), 10, MPI_DOUBLE, size, 0, MPI_COMM_WORLD);
	} catch (const std::runtime_error &e) {
		if (rank == 0)
			std::cout << e.what() << '\n';
	}
	return MPI_Finalize();
}
