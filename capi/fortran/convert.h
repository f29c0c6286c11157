/* Arguments that differ between Fortran and C: sentinels, handles, strings and indices. */

#define HANDLE(kind, integer) ((MPI_##kind)(intptr_t)(integer))

enum { FIRST_HANDLE = 4096 }; /* handles and keys below it are predefined; see handle.go */

static void *allocate(size_t bytes)
{
	void *memory = malloc(bytes);
	if (!memory) {
		fprintf(stderr, "parley: no memory for a copy of a Fortran argument of %zu bytes\n", bytes);
		PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
	}
	return memory;
}

/* Returns a choice buffer as C has it. */
static inline void *choice(void *p)
{
	return p == parley_in_place_ ? MPI_IN_PLACE : p == parley_bottom_ ? MPI_BOTTOM : p == parley_buffer_automatic_ ? MPI_BUFFER_AUTOMATIC : p;
}

/* Returns statuses, weights or error codes as C has them. */
static inline void *array(void *p)
{
	if (p == parley_status_ignore_ || p == parley_statuses_ignore_ || p == parley_errcodes_ignore_)
		return NULL;
	return p == parley_unweighted_ ? MPI_UNWEIGHTED : p == parley_weights_empty_ ? MPI_WEIGHTS_EMPTY : p;
}

/* An array of INTEGERs as handles or addresses. A short one needs no allocation. */
struct words {
	intptr_t *at, few[64];
	int n;
};

static void widen(struct words *w, const int *integers, int n)
{
	w->n = n;
	w->at = n <= (int)(sizeof w->few / sizeof *w->few) ? w->few : allocate(n * sizeof *w->at);
	for (int i = 0; i < n; i++)
		w->at[i] = integers[i];
}

static void narrow(struct words *w, int *integers, bool written)
{
	for (int i = 0; written && i < w->n; i++)
		integers[i] = (int)w->at[i];
	if (w->at != w->few)
		free(w->at);
}

/* These two give the lengths of arrays that no argument states. */

static int peer_count(MPI_Comm comm)
{
	int inter = 0, n = 0;
	if (PMPI_Comm_test_inter(comm, &inter) == MPI_SUCCESS)
		(inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &n);
	return n;
}

static int neighbor_count(MPI_Comm comm, bool outgoing)
{
	int topology = MPI_UNDEFINED, in = 0, out = 0, rank, weighted;
	PMPI_Topo_test(comm, &topology);
	switch (topology) {
	case MPI_CART:
		PMPI_Cartdim_get(comm, &in);
		return 2 * in;
	case MPI_GRAPH:
		PMPI_Comm_rank(comm, &rank);
		PMPI_Graph_neighbors_count(comm, rank, &in);
		return in;
	case MPI_DIST_GRAPH:
		PMPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted);
	}
	return outgoing ? out : in;
}

static void count_from_one(int *indices, int n)
{
	for (int i = 0; i < n; i++)
		indices[i] += indices[i] >= 0;
}

/* Returns a C string without the blanks at the end, and perhaps those at the start. */
static char *trim(const char *s, size_t n, bool start)
{
	while (n && s[n - 1] == ' ')
		n--;
	while (start && n && *s == ' ')
		s++, n--;
	char *copy = memcpy(allocate(n + 1), s, n);
	copy[n] = 0;
	return copy;
}

/* Room for a string that C may write. It has no terminator until then. */
struct text {
	char *at;
	size_t room;
};

static struct text reserve(int characters)
{
	/* No string is longer than this one, whatever room a program claims. */
	size_t room = 1 + (characters < 0 || characters > MPI_MAX_LIBRARY_VERSION_STRING ? MPI_MAX_LIBRARY_VERSION_STRING : characters);
	return (struct text){memset(allocate(room), ' ', room), room};
}

/* Assigns t to s, if C has written it, and frees t. */
static void pad(char *s, size_t n, struct text t)
{
	size_t length = strnlen(t.at, t.room);
	if (length < t.room)
		memcpy(memset(s, ' ', n), t.at, length < n ? length : n);
	free(t.at);
}
