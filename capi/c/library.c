/* The C side of libmpi_abi: the way into Go, and the functions that need not take it.
 * The generator writes every function that this file does not define. */
#define _GNU_SOURCE
#include <dirent.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "mpi.h"
#include "reduce.h"

/* The words of a frame that come before its arguments; see frame.go. */
enum { FUNCTION, RESULT, CALLER, HANDLER, SUBJECT, CODE };

void parley_serve(uintptr_t frame);
void parley_share_signals(void);

/* What keeps a call from going straight to Go. */
static enum {
	NOTHING,
	TRAPS, /* of floating-point exceptions, as with gfortran -ffpe-trap; Go counts on infinities and NaNs */
	FORK,  /* which leaves Go's other threads behind, so that a call may hang or disturb the parent */
} obstacle;

static void note_fork(void) { obstacle = FORK; }

static __attribute__((cold, noinline)) void serve_with_care(intptr_t *frame)
{
	if (obstacle == FORK) {
		fflush(NULL);
		fputs("parley: the child of a fork cannot call MPI unless it calls exec first\n", stderr);
		_exit(1);
	}
	fenv_t program;
	feholdexcept(&program);
	parley_serve((uintptr_t)frame);
	fesetenv(&program);
}

/* Every kind of handler takes a pointer to a handle first. One that changes the code changes the result. */
static __attribute__((cold, noinline)) void call_handler(intptr_t *frame)
{
	MPI_Comm subject = (MPI_Comm)frame[SUBJECT];
	int code = (int)frame[CODE];
	((MPI_Comm_errhandler_function *)frame[HANDLER])(&subject, &code);
	if (frame[RESULT] != MPI_SUCCESS && code != frame[CODE])
		frame[RESULT] = code;
}

static inline int cross(intptr_t *frame)
{
	if (obstacle)
		serve_with_care(frame);
	else
		parley_serve((uintptr_t)frame);
	if (frame[HANDLER])
		call_handler(frame);
	return (int)frame[RESULT];
}

#include "crossings.h"

/* Present if the Fortran library is; see fortran/flush.f90. */
__attribute__((weak)) void parley_fortran_flush(int descriptor);

static void *flush_units(void *unused)
{
	DIR *files = opendir("/proc/self/fd");
	for (struct dirent *file; files && (file = readdir(files));)
		if (atoi(file->d_name) > STDERR_FILENO)
			parley_fortran_flush(atoi(file->d_name));
	if (files)
		closedir(files);
	parley_fortran_flush(-1);
	return unused;
}

/* A call from inside a WRITE statement holds that unit's lock, so the wait for Fortran is bounded. */
static void flush(void)
{
	fflush(NULL);
	pthread_t thread;
	if (parley_fortran_flush && pthread_create(&thread, NULL, flush_units, NULL) == 0 &&
		pthread_timedjoin_np(thread, NULL, &(struct timespec){.tv_sec = time(NULL) + 3}) != 0)
		pthread_detach(thread);
}

static int affords(size_t bytes)
{
	if (bytes < 1 << 26)
		return 1;
	void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

/* What Go has answered ahead, to spare a crossing; see answers.go. */
enum { ANSWERED = 8192 };
typedef _Atomic int by_handle[ANSWERED]; /* one more than the answer, or 0 */
static struct {
	MPI_Win settled_win;
	intptr_t settled_rank;
	by_handle ranks, sizes, type_sizes;
} answers;

static inline int recall(by_handle known, const void *handle, int *answer)
{
	int entry = (uintptr_t)handle < ANSWERED && answer ? known[(uintptr_t)handle] : 0;
	if (entry > 0)
		*answer = entry - 1;
	return entry > 0;
}

/* What Go needs of C; see host.go. */
void *const parley_services[] = {flush, affords, reduce, &environ, &answers};

static pthread_t main_thread;
static int started;

enum { UNBUFFERED = 1 }; /* the size of such a stream's buffer */

/* Adapts to what the program has set up since the library was loaded. */
static void prepare(void)
{
	if (!obstacle && fegetexcept() > 0)
		obstacle = TRAPS;
	parley_share_signals();
	/* A launcher's pipe would hold back whole lines, and lose them when another rank ends the job. */
	struct stat out;
	if (fstat(STDOUT_FILENO, &out) == 0 && (S_ISFIFO(out.st_mode) || S_ISSOCK(out.st_mode)) && __fbufsize(stdout) != UNBUFFERED) {
		setvbuf(stdout, NULL, _IOLBF, 0);
		fflush(stdout);
	}
}

static int initialized(int code)
{
	if (code == MPI_SUCCESS) {
		main_thread = pthread_self();
		started = 1;
	}
	return code;
}

int PMPI_Init(int *argc, char ***argv)
{
	prepare();
	return initialized(go_Init(argc, argv));
}

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
	prepare();
	return initialized(go_Init_thread(argc, argv, required, provided));
}

/* Destructors ask these two, even in the child of a fork, where there is nothing to finalize. */
int PMPI_Initialized(int *flag)
{
	if (obstacle != FORK)
		return go_Initialized(flag);
	*flag = started;
	return MPI_SUCCESS;
}

int PMPI_Finalized(int *flag)
{
	if (obstacle != FORK)
		return go_Finalized(flag);
	*flag = started;
	return MPI_SUCCESS;
}

int PMPI_Is_thread_main(int *flag)
{
	*flag = started && pthread_equal(main_thread, pthread_self());
	return MPI_SUCCESS;
}

int PMPI_Comm_rank(MPI_Comm comm, int *rank) { return recall(answers.ranks, comm, rank) ? MPI_SUCCESS : go_Comm_rank(comm, rank); }
int PMPI_Comm_size(MPI_Comm comm, int *size) { return recall(answers.sizes, comm, size) ? MPI_SUCCESS : go_Comm_size(comm, size); }

int PMPI_Type_size(MPI_Datatype datatype, int *size)
{
	return recall(answers.type_sizes, datatype, size) ? MPI_SUCCESS : go_Type_size(datatype, size);
}

/* Does a flush that is only a memory barrier, and returns whether it is one. */
static inline int flushed(int rank, MPI_Win win)
{
	if (!win || answers.settled_win != win || answers.settled_rank != rank)
		return 0;
	answers.settled_win = NULL;
	atomic_thread_fence(memory_order_seq_cst);
	return 1;
}

int PMPI_Win_flush(int rank, MPI_Win win) { return flushed(rank, win) ? MPI_SUCCESS : go_Win_flush(rank, win); }
int PMPI_Win_flush_local(int rank, MPI_Win win) { return flushed(rank, win) ? MPI_SUCCESS : go_Win_flush_local(rank, win); }

static time_t epoch; /* keeps times small, so that a double has their nanoseconds */

static __attribute__((constructor)) void load(void)
{
	pthread_atfork(NULL, NULL, note_fork);
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	epoch = now.tv_sec;
}

double PMPI_Wtime(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)(now.tv_sec - epoch) + 1e-9 * (double)now.tv_nsec;
}

double PMPI_Wtick(void)
{
	struct timespec tick;
	clock_getres(CLOCK_MONOTONIC, &tick);
	return (double)tick.tv_sec + 1e-9 * (double)tick.tv_nsec;
}

int PMPI_Get_address(const void *location, MPI_Aint *address)
{
	*address = (MPI_Aint)location;
	return MPI_SUCCESS;
}

MPI_Aint PMPI_Aint_add(MPI_Aint base, MPI_Aint disp) { return (MPI_Aint)((uintptr_t)base + (uintptr_t)disp); }
MPI_Aint PMPI_Aint_diff(MPI_Aint addr1, MPI_Aint addr2) { return (MPI_Aint)((uintptr_t)addr1 - (uintptr_t)addr2); }

/* Only a tool that replaces it has a use for the level. */
int PMPI_Pcontrol(int level, ...)
{
	(void)level;
	return MPI_SUCCESS;
}

#include "entries.h"
