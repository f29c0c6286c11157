/* libmpifort_abi: the Fortran procedures, over libmpi_abi. They follow gfortran's conventions:
 * arguments go by reference, an absent one is null, the lengths of strings come last, and
 * .TRUE. is 1. A handle is the low half of C's, so user operations and error handlers need
 * no adapter. The generator writes every procedure that this file does not define. */
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mpi.h"
#include "sentinels.h"

#include "convert.h"
#include "section.h"

#define ALIAS(name, target) extern __typeof__(target) name __attribute__((alias(#target)))

/* Attributes; see attribute.go. */

void parley_fortran_keyval(int keyval, int bytes);

enum { INTEGER_KEY = 1 << 30 };

static int integer_key(int keyval) { return keyval < FIRST_HANDLE ? keyval : keyval | INTEGER_KEY; }

/* C gets most predefined attributes by reference. */
static MPI_Aint attribute(int keyval, void *value)
{
	if (keyval >= FIRST_HANDLE || keyval == MPI_WIN_BASE)
		return (MPI_Aint)value;
	return keyval == MPI_WIN_SIZE ? *(MPI_Aint *)value : *(int *)value;
}

/* The predefined callbacks, which a program may also call. */

#define UNUSED __attribute__((unused))
#define COPY(name, type, keep) \
	void name(UNUSED int *old, UNUSED int *keyval, UNUSED type *state, type *in, type *out, int *flag, int *ierror) \
	{ \
		if ((*flag = keep)) \
			*out = *in; \
		*ierror = MPI_SUCCESS; \
	}
COPY(mpi_dup_fn_, int, 1)
COPY(mpi_null_copy_fn_, int, 0)
COPY(mpi_comm_dup_fn_, MPI_Aint, 1)
COPY(mpi_comm_null_copy_fn_, MPI_Aint, 0)

void mpi_null_delete_fn_(UNUSED int *old, UNUSED int *keyval, UNUSED void *value, UNUSED void *state, int *ierror)
{
	*ierror = MPI_SUCCESS;
}

void mpi_conversion_fn_null_(void) {}

ALIAS(mpi_type_dup_fn_, mpi_comm_dup_fn_);
ALIAS(mpi_win_dup_fn_, mpi_comm_dup_fn_);
ALIAS(mpi_type_null_copy_fn_, mpi_comm_null_copy_fn_);
ALIAS(mpi_win_null_copy_fn_, mpi_comm_null_copy_fn_);
ALIAS(mpi_comm_null_delete_fn_, mpi_null_delete_fn_);
ALIAS(mpi_type_null_delete_fn_, mpi_null_delete_fn_);
ALIAS(mpi_win_null_delete_fn_, mpi_null_delete_fn_);
ALIAS(mpi_conversion_fn_null_c_, mpi_conversion_fn_null_);

/* The state of a generalized request. The last callback frees it. */
struct general {
	void (*query)(MPI_Aint *state, MPI_Status *status, int *ierror);
	void (*free)(MPI_Aint *state, int *ierror);
	void (*cancel)(MPI_Aint *state, int *complete, int *ierror);
	MPI_Aint state, *variable;
};

static struct general *general(void *query, void *free, void *cancel, MPI_Aint *state)
{
	struct general *g = allocate(sizeof *g);
	*g = (struct general){query, free, cancel, *state, state};
	return g;
}

/* A callback gets a copy of the state, since the program's variable may be gone. One that
 * changes it counts on that variable, which other MPIs pass, and so the change goes there too. */
#define CALL(callback, ...) \
	({ \
		struct general *g = state; \
		MPI_Aint copy = g->state; \
		int code = MPI_SUCCESS; \
		g->callback(&copy, ##__VA_ARGS__, &code); \
		if (copy != g->state) \
			g->state = *g->variable = copy; \
		code; \
	})

static int call_query_fn(void *state, MPI_Status *status) { return CALL(query, status); }
static int call_cancel_fn(void *state, int complete) { return CALL(cancel, &complete); }

static int call_free_fn(void *state)
{
	int result = CALL(free);
	free(state);
	return result;
}

/* The procedures that C has no function for. */

static void succeed(int *ierror)
{
	if (ierror)
		*ierror = MPI_SUCCESS;
}

/* It is enough that the caller's compiler cannot see this. */
static void own_f_sync_reg(UNUSED void *buf) {}

static void own_status_f2f08(const MPI_Status *from, MPI_Status *to, int *ierror)
{
	*to = *from;
	succeed(ierror);
}

static void own_status_f082f(const MPI_Status *from, MPI_Status *to, int *ierror) { own_status_f2f08(from, to, ierror); }

static void own_sizeof(const struct descriptor *x, int *size, int *ierror)
{
	*size = (int)x->element;
	succeed(ierror);
}

#include "procedures.h"
