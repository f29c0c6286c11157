/* All that Parley asks of the site's MPI. Any thread may call these functions,
 * but site_open and site_close must have the same one. */

#include <stdbool.h>
#include <stdint.h>

enum {
	SITE_PARCEL = 63 << 10, /* bytes, at most; with its envelope, under a common eager limit */
	SITE_INBOXES = 16,      /* receives that are posted for parcels */
	SITE_TRANSFERS = 128,   /* other requests, which the caller numbers */
	SITE_REPORT = 64 << 10, /* bytes of an abort's report, at most */
};

enum site_transfer { SITE_SEND, SITE_SEND_CONFIRMED, SITE_SEND_BULK, SITE_RECEIVE_BULK, SITE_SEND_REPORT, SITE_SUM };
enum site_alarm { SITE_NEWS, SITE_REPORTED, SITE_STOPPED };

struct site_news {
	char *parcel; /* or NULL; the caller's until its next poll for one */
	int source, length;
	int count; /* of transfers that have ended */
	int ended[SITE_TRANSFERS];
};

/* Words that the caller stores atomically, for the watcher. */
struct site_flags {
	uint32_t armed;   /* news is to be told at once */
	uint32_t pending; /* there is work that MPI does not show */
	uint32_t running; /* there is a network to watch */
	uint32_t stopped;
};

extern struct site_flags site_flags;

/* Returns the library's account of itself. It may precede site_open. */
const char *site_version(void);

/* Initializes MPI. Returns NULL, or why it cannot be used. */
const char *site_open(int *rank, int *size);
void site_close(void);
void site_abort(int status);

/* Does for the finalized library what C's exit would. */
void site_unload(void);

/* Starts a transfer. Returns true if it has ended already; else a poll will
 * tell, and until then the memory is MPI's. */
bool site_start(int id, enum site_transfer what, void *memory, int count, int peer);

/* Lets MPI progress, and tells of transfers, and of the next parcel if asked. */
void site_poll(bool parcel, struct site_news *news);

/* Sleeps, and keeps MPI going if nobody polls, until there is cause for alarm.
 * On rank 0, a report from another rank is one. */
enum site_alarm site_watch(char **report, int *length);
