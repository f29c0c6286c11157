//go:build site

#define _XOPEN_SOURCE 700

#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "shim.h"

#ifdef PARLEY_MPI
#error "this mpi.h is Parley's own: the tag site needs the mpicc of the site's MPI"
#endif

enum { PARCEL_TAG, BULK_TAG, REPORT_TAG };

struct site_flags site_flags;

/* MPI has one instance in a process, and so has this. The lock is held round
 * every call, which is what MPI_THREAD_SERIALIZED asks for. */
static struct {
	pthread_mutex_t lock;
	MPI_Comm comm;
	atomic_bool polled; /* since the watcher last looked */

	/* Messages match receives in the order of posting, so taking the inboxes in
	 * turn keeps each sender's parcels in order. */
	char parcels[SITE_INBOXES][SITE_PARCEL];
	MPI_Request inboxes[SITE_INBOXES];
	int next, lent; /* inboxes; lent is -1 if the caller has none */
	int arrived;    /* in the next one */
	MPI_Status status;

	MPI_Request requests[SITE_TRANSFERS];
	int ids[SITE_TRANSFERS], active;
	int ended[SITE_TRANSFERS], count;

	char report[SITE_REPORT];
	MPI_Request reporting;
} site;

static uint32_t load(uint32_t *flag) { return atomic_load((_Atomic uint32_t *)flag); }

const char *site_version(void) {
	static char text[MPI_MAX_LIBRARY_VERSION_STRING];
	int length;
	MPI_Get_library_version(text, &length);
	return text;
}

/* Go needs its own handlers for these signals, and the others' handlers to run
 * on the signal stack. Libraries replace them to print backtraces and tidy up. */
enum { SIGNALS = 32 };
static const int go_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGURG, SIGPROF, SIGPIPE, SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static void repair_signals(const struct sigaction before[SIGNALS]) {
	for (int s = 1; s < SIGNALS; s++) {
		struct sigaction now;
		if (sigaction(s, NULL, &now) == 0 && now.sa_handler != before[s].sa_handler) {
			now.sa_flags |= SA_ONSTACK;
			sigaction(s, &now, NULL);
		}
	}
	for (size_t i = 0; i < sizeof go_signals / sizeof *go_signals; i++)
		sigaction(go_signals[i], &before[go_signals[i]], NULL);
}

static void post_inbox(int i) {
	MPI_Irecv(site.parcels[i], SITE_PARCEL, MPI_BYTE, MPI_ANY_SOURCE, PARCEL_TAG, site.comm, &site.inboxes[i]);
}

const char *site_open(int *rank, int *size) {
	int initialized, level;
	MPI_Initialized(&initialized);
	if (initialized)
		return "has already been initialized by another part of the program";

	struct sigaction before[SIGNALS] = {0};
	for (int s = 1; s < SIGNALS; s++)
		sigaction(s, NULL, &before[s]);
	MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
	repair_signals(before);
	if (level < MPI_THREAD_SERIALIZED)
		return "does not provide MPI_THREAD_SERIALIZED, which goroutines need";

	pthread_mutex_init(&site.lock, NULL);
	MPI_Comm_dup(MPI_COMM_WORLD, &site.comm);
	MPI_Comm_set_errhandler(site.comm, MPI_ERRORS_ARE_FATAL);
	MPI_Comm_rank(site.comm, rank);
	MPI_Comm_size(site.comm, size);
	for (int i = 0; i < SITE_INBOXES; i++)
		post_inbox(i);
	site.lent = -1;
	site.reporting = MPI_REQUEST_NULL;
	if (*rank == 0)
		MPI_Irecv(site.report, SITE_REPORT, MPI_BYTE, MPI_ANY_SOURCE, REPORT_TAG, site.comm, &site.reporting);
	return NULL;
}

static void withdraw(MPI_Request *receive) {
	if (*receive != MPI_REQUEST_NULL) {
		MPI_Cancel(receive);
		MPI_Wait(receive, MPI_STATUS_IGNORE);
	}
}

void site_close(void) {
	pthread_mutex_lock(&site.lock);
	for (int i = 0; i < SITE_INBOXES; i++)
		withdraw(&site.inboxes[i]);
	withdraw(&site.reporting);
	MPI_Comm_free(&site.comm);
	MPI_Finalize();
	pthread_mutex_unlock(&site.lock);
}

void site_abort(int status) {
	pthread_mutex_lock(&site.lock);
	MPI_Abort(MPI_COMM_WORLD, status);
}

bool site_start(int id, enum site_transfer what, void *memory, int count, int peer) {
	pthread_mutex_lock(&site.lock);
	MPI_Request *request = &site.requests[site.active];
	int ended = 0;
	switch (what) {
	case SITE_SEND:
		MPI_Isend(memory, count, MPI_BYTE, peer, PARCEL_TAG, site.comm, request);
		MPI_Test(request, &ended, MPI_STATUS_IGNORE);
		break;
	case SITE_SEND_CONFIRMED:
		MPI_Issend(memory, count, MPI_BYTE, peer, PARCEL_TAG, site.comm, request);
		break;
	case SITE_SEND_BULK:
		MPI_Isend(memory, count, MPI_BYTE, peer, BULK_TAG, site.comm, request);
		break;
	case SITE_RECEIVE_BULK:
		MPI_Irecv(memory, count, MPI_BYTE, peer, BULK_TAG, site.comm, request);
		break;
	case SITE_SEND_REPORT:
		MPI_Isend(memory, count, MPI_BYTE, peer, REPORT_TAG, site.comm, request);
		break;
	case SITE_SUM:
		MPI_Iallreduce(MPI_IN_PLACE, memory, count, MPI_UINT32_T, MPI_SUM, site.comm, request);
		break;
	}
	if (!ended)
		site.ids[site.active++] = id;
	pthread_mutex_unlock(&site.lock);
	return ended;
}

static void test_inbox(void) {
	if (!site.arrived)
		MPI_Test(&site.inboxes[site.next], &site.arrived, &site.status);
}

static void test_transfers(void) {
	static int indexes[SITE_TRANSFERS];
	static MPI_Status statuses[SITE_TRANSFERS]; /* GCC warns of MPICH's MPI_STATUSES_IGNORE */
	int count = 0, kept = 0;
	if (site.active > 0)
		MPI_Testsome(site.active, site.requests, &count, indexes, statuses);
	if (count <= 0)
		return;
	for (int i = 0; i < site.active; i++) {
		if (site.requests[i] == MPI_REQUEST_NULL) {
			site.ended[site.count++] = site.ids[i];
		} else {
			site.requests[kept] = site.requests[i];
			site.ids[kept++] = site.ids[i];
		}
	}
	site.active = kept;
}

void site_poll(bool parcel, struct site_news *news) {
	pthread_mutex_lock(&site.lock);
	atomic_store_explicit(&site.polled, true, memory_order_relaxed);
	news->parcel = NULL;
	if (parcel) {
		if (site.lent >= 0)
			post_inbox(site.lent);
		site.lent = -1;
		test_inbox();
	}
	if (parcel && site.arrived) {
		news->parcel = site.parcels[site.next];
		news->source = site.status.MPI_SOURCE;
		MPI_Get_count(&site.status, MPI_BYTE, &news->length);
		site.lent = site.next;
		site.next = (site.next + 1) % SITE_INBOXES;
		site.arrived = 0;
	}
	test_transfers();
	news->count = site.count;
	memcpy(news->ended, site.ended, site.count * sizeof *site.ended);
	site.count = 0;
	pthread_mutex_unlock(&site.lock);
}

static bool test_report(int *length) {
	int reported = 0;
	MPI_Status status;
	if (site.reporting != MPI_REQUEST_NULL)
		MPI_Test(&site.reporting, &reported, &status);
	if (reported)
		MPI_Get_count(&status, MPI_BYTE, length);
	return reported;
}

/* MPI has no wait that sleeps, so the watcher naps between polls: for a fraction
 * of the time that all has been quiet. It does so here because a nap in Go wakes
 * several of the runtime's threads. Times are in microseconds. */
enum { SHORTEST_NAP = 20, NEGLECT = 1000, LONGEST_NAP = 3000, NAP_FRACTION = 8 };

enum site_alarm site_watch(char **report, int *length) {
	*report = site.report;
	for (long quiet = 0, nap = 2 * SHORTEST_NAP; !load(&site_flags.stopped);) {
		nanosleep(&(struct timespec){.tv_nsec = nap * 1000}, NULL);
		quiet = atomic_exchange(&site.polled, false) ? 0 : quiet + nap;
		bool armed = load(&site_flags.armed), news = false, reported = false;
		if (pthread_mutex_trylock(&site.lock) == 0) {
			reported = test_report(length);
			if (load(&site_flags.running) && (armed || quiet >= NEGLECT)) {
				test_inbox();
				test_transfers();
				news = site.arrived || site.count > 0 || load(&site_flags.pending);
			}
			pthread_mutex_unlock(&site.lock);
		}
		if (reported || news)
			return reported ? SITE_REPORTED : SITE_NEWS;
		nap = (armed ? SHORTEST_NAP : NEGLECT) + quiet / NAP_FRACTION;
		if (nap > LONGEST_NAP)
			nap = LONGEST_NAP, quiet = LONGEST_NAP * NAP_FRACTION;
	}
	return SITE_STOPPED;
}
