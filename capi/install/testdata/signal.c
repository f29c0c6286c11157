/* Has a handler that needs more stack than a goroutine has, and is interrupted in MPI calls. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static volatile sig_atomic_t ticks;

static void tick(int number)
{
	volatile char room[12000];
	for (size_t i = 0; i < sizeof room; i++)
		room[i] = (char)number;
	ticks++;
}

int main(void)
{
	int rank, done = 0;
	signal(SIGALRM, tick);
	MPI_Init(NULL, NULL);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
	while (!done) {
		done = ticks > 50;
		MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
	}
	if (rank == 0)
		puts("ok");
	return MPI_Finalize();
}
