#include <mpi.h>

void read_integer_(MPI_Fint *comm, int *key, MPI_Aint *value)
{
	MPI_Aint *reference;
	int found;
	MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *key, &reference, &found);
	*value = found ? *reference : 0;
}

void set_pointer_(MPI_Fint *comm, int *key, MPI_Aint *value) { MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *key, (void *)*value); }

static int copy_negative(MPI_Comm comm, int key, void *state, void *value, void *copy, int *keep)
{
	*(void **)copy = value;
	*keep = *(int *)value < 0;
	return MPI_SUCCESS;
}

void make_key_(int *key) { MPI_Comm_create_keyval(copy_negative, MPI_COMM_NULL_DELETE_FN, key, 0); }
