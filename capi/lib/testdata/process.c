/* What a C program may do with its process, though Go's runtime shares it. The argument names a case. */
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static volatile sig_atomic_t caught;

static void spacious(int number)
{
	volatile char room[100000];
	for (size_t i = 0; i < sizeof room; i += 64)
		room[i] = 0x5a;
	caught = number;
}

/* Gives Go's collector work, for which it preempts its threads. */
static void churn(void)
{
	for (int i = 0; i < 20000; i++) {
		MPI_Comm comm;
		MPI_Comm_dup(MPI_COMM_SELF, &comm);
		MPI_Comm_free(&comm);
	}
}

static void handlers(void)
{
	signal(SIGURG, spacious);
	churn();
	CHECK(!caught);
	kill(getpid(), SIGURG);
	while (!caught)
		usleep(1000);
	CHECK(signal(SIGURG, SIG_DFL) == spacious);

	signal(SIGALRM, spacious);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
	while (caught != SIGALRM)
		churn();
	signal(SIGALRM, SIG_IGN);
}

/* No thread of Go's may take a signal that the program blocks. */
static void awaited(void)
{
	sigset_t set;
	int number;
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	kill(getpid(), SIGUSR1);
	usleep(20000);
	CHECK(sigwait(&set, &number) == 0 && number == SIGUSR1);
}

static void children(void)
{
	int status, flag;
	CHECK(system("true") == 0);
	if (fork() == 0)
		exit(MPI_Finalized(&flag) || !flag);
	CHECK(wait(&status) > 0 && status == 0);
	MPI_Barrier(WORLD);
}

static void forked(void)
{
	int status;
	if (fork() == 0)
		exit(MPI_Barrier(WORLD));
	wait(&status);
	MPI_Abort(WORLD, status != 0);
}

static void crash(void)
{
	if (rank == 0)
		puts("a line of a rank that goes on");
	MPI_Barrier(WORLD);
	if (rank == 1)
		*(volatile int *)8 = 0;
	for (;;)
		pause();
}

static void stray(void)
{
#line 1000
	MPI_Sendrecv((void *)0x10000, 1, MPI_INT, 0, 0, &size, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

static void alone(void)
{
#line 2000
	MPI_Recv(&size, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void *send_late(void *unused)
{
	usleep(500000);
	MPI_Send(NULL, 0, MPI_INT, rank, 0, WORLD);
	return unused;
}

/* That is ten times as long as a strict job needs to end a deadlock. */
static void rescued(void)
{
	pthread_t thread;
	pthread_create(&thread, NULL, send_late, NULL);
	MPI_Recv(NULL, 0, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	int provided, found = 0;
	if (!strcmp(argv[1], "setting"))
		setenv("PARLEY_DEADLOCK_TIMEOUT", "soon", 1);
	if (!strcmp(argv[1], "early"))
		MPI_Buffer_flush();
	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
	MPI_Comm_rank(WORLD, &rank);
	MPI_Comm_size(WORLD, &size);
#define CASE(name) if (!strcmp(argv[1], #name)) name(), found = 1;
	CASE(handlers) CASE(awaited) CASE(children) CASE(forked) CASE(crash) CASE(stray) CASE(alone) CASE(rescued)
	CHECK(found);
	return MPI_Finalize();
}
