/* Array sections, as module mpi_f08 passes them. A call that outlasts its return needs a datatype
 * that describes the section where it lies. Others may work on a copy. */

enum { MAX_RANK = 15 };

/* What gfortran passes for an assumed-rank argument, since version 8. */
struct descriptor {
	char *base;
	size_t offset, element;
	int version;
	signed char rank, type;
	short attribute;
	intptr_t span; /* the unit of the strides, in bytes */
	struct {
		intptr_t stride, lower, upper;
	} dim[];
};

static intptr_t extent_of(const struct descriptor *d, int k) { return d->dim[k].upper - d->dim[k].lower + 1; }
static intptr_t step_of(const struct descriptor *d, int k) { return d->dim[k].stride * d->span; }

/* It is 0 for an assumed-size array, which is contiguous. */
static size_t bytes_of(const struct descriptor *d)
{
	size_t bytes = d->element;
	for (int k = 0; k < d->rank; k++)
		bytes *= extent_of(d, k) > 0 ? extent_of(d, k) : 0;
	return bytes;
}

/* Returns how many of the first dimensions have no gaps, and the bytes that they span. */
static int dense_dimensions(const struct descriptor *d, intptr_t *width)
{
	int k = 0;
	for (*width = d->element; k < d->rank && (extent_of(d, k) == 1 || step_of(d, k) == *width); k++)
		*width *= extent_of(d, k);
	return k;
}

static bool contiguous(const struct descriptor *d)
{
	intptr_t width;
	return dense_dimensions(d, &width) == d->rank || bytes_of(d) == 0;
}

/* Copies n pieces, each a step after the last. With a constant width, a piece takes an instruction or two. */
static inline void copy_pieces(char *to, intptr_t to_step, const char *from, intptr_t from_step, intptr_t n, size_t width)
{
	for (; n > 0; n--, to += to_step, from += from_step)
		memcpy(to, from, width);
}

static void copy_strided(char *to, intptr_t to_step, const char *from, intptr_t from_step, intptr_t n, size_t width)
{
	switch (width) {
	case 4: copy_pieces(to, to_step, from, from_step, n, 4); break;
	case 8: copy_pieces(to, to_step, from, from_step, n, 8); break;
	case 16: copy_pieces(to, to_step, from, from_step, n, 16); break;
	default: copy_pieces(to, to_step, from, from_step, n, width);
	}
}

/* Copies the dimensions up to k of a section with gaps to or from a run of bytes, and returns the run's end. */
static char *copy_section(const struct descriptor *d, int k, char *section, char *run, bool back)
{
	intptr_t width, n = extent_of(d, k), step = step_of(d, k);
	if (k > dense_dimensions(d, &width)) {
		for (intptr_t i = 0; i < n; i++)
			run = copy_section(d, k - 1, section + i * step, run, back);
		return run;
	}
	if (back)
		copy_strided(section, step, run, width, n, width);
	else
		copy_strided(run, width, section, step, n, width);
	return run + n * width;
}

/* Returns the elements side by side, until scatter. */
static void *gather(const struct descriptor *d)
{
	if (contiguous(d))
		return d->base;
	char *copy = allocate(bytes_of(d));
	copy_section(d, d->rank - 1, d->base, copy, false);
	return copy;
}

static void scatter(const struct descriptor *d, void *copy, bool written)
{
	if (copy == d->base)
		return;
	if (written)
		copy_section(d, d->rank - 1, d->base, copy, true);
	free(copy);
}

/* Returns a datatype for the first count items of a section, where an element is a whole
 * number of items. The dense dimensions make a piece, and each other one repeats what is below it.
 * Written in the mixed radix of those lengths, count has a digit for each, and that many whole
 * slices make one block. Most counts have a single block, which then needs no struct. */
static MPI_Datatype describe(const struct descriptor *d, MPI_Count count, MPI_Datatype item, MPI_Aint size)
{
	intptr_t width;
	int dense = dense_dimensions(d, &width), top = d->rank - dense;
	MPI_Datatype slices[MAX_RANK + 1] = {item}, blocks[MAX_RANK + 1] = {0}, all;
	MPI_Count items[MAX_RANK + 1] = {1}, steps[MAX_RANK + 1] = {size}, ones[MAX_RANK + 1] = {0}, starts[MAX_RANK + 1] = {0}, start = 0;
	for (int k = 0; k < top; k++) {
		MPI_Count n = k ? extent_of(d, dense + k - 1) : width / size;
		if (slices[k + 1] = slices[k], n > 1)
			PMPI_Type_create_hvector_c(n, 1, steps[k], slices[k], &slices[k + 1]);
		items[k + 1] = items[k] * n;
		steps[k + 1] = step_of(d, dense + k);
	}
	int n = 0;
	for (int k = top; k >= 0; count %= items[k--])
		if (count >= items[k]) {
			PMPI_Type_create_hvector_c(count / items[k], 1, steps[k], slices[k], &blocks[n]);
			ones[n] = 1, starts[n++] = start;
			start += count / items[k] * steps[k];
		}
	if (n == 1)
		all = blocks[--n];
	else
		PMPI_Type_create_struct_c(n, ones, starts, blocks, &all);
	PMPI_Type_commit(&all);
	while (n)
		PMPI_Type_free(&blocks[--n]);
	for (int k = top; k > 0; k--)
		if (slices[k] != slices[k - 1])
			PMPI_Type_free(&slices[k]);
	return all;
}

/* Unlike the functions of MPI, it raises no error. */
bool parley_fortran_is_datatype(uintptr_t handle);

/* Returns the datatype of describe, or MPI_DATATYPE_NULL if there can be none. */
static MPI_Datatype try_to_describe(const struct descriptor *d, MPI_Count count, MPI_Datatype item)
{
	MPI_Aint lb, size, first, length;
	if (!parley_fortran_is_datatype((uintptr_t)item) ||
		PMPI_Type_get_extent(item, &lb, &size) || PMPI_Type_get_true_extent(item, &first, &length) ||
		size <= 0 || d->element % size || first < 0 || first + length > size || (size_t)count > bytes_of(d) / size)
		return MPI_DATATYPE_NULL;
	return describe(d, count, item, size);
}

enum { KEPT = 16, SHAPE_WORDS = 4 + 2 * MAX_RANK };

struct cache {
	struct kept {
		intptr_t shape[SHAPE_WORDS];
		MPI_Datatype datatype;
		uint64_t used;
	} kept[KEPT];
	uint64_t uses;
	struct cache *next; /* among the spare ones */
};

/* A thread that exits cannot free datatypes, since MPI may have ended or be in use by another.
 * So it leaves its cache to the next thread that needs one. */
static struct cache *spare_caches;
static pthread_mutex_t spare_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t cache_key;

static void leave_cache(void *own)
{
	struct cache *cache = own;
	pthread_mutex_lock(&spare_lock);
	cache->next = spare_caches, spare_caches = cache;
	pthread_mutex_unlock(&spare_lock);
}

static __attribute__((constructor)) void make_cache_key(void) { pthread_key_create(&cache_key, leave_cache); }

static struct cache *own_cache(void)
{
	struct cache *cache = pthread_getspecific(cache_key);
	if (cache)
		return cache;
	pthread_mutex_lock(&spare_lock);
	if ((cache = spare_caches))
		spare_caches = cache->next;
	pthread_mutex_unlock(&spare_lock);
	if (!cache)
		cache = memset(allocate(sizeof *cache), 0, sizeof *cache);
	pthread_setspecific(cache_key, cache);
	return cache;
}

/* A loop passes the same few shapes again and again, and a datatype takes microseconds to make.
 * So each thread keeps those that it has used last, which include those of the call in hand.
 * The item must be predefined, since other handles are used again. */
static MPI_Datatype remembered(const struct descriptor *d, MPI_Count count, MPI_Datatype item)
{
	struct cache *cache = own_cache();
	struct kept *kept = cache->kept;
	intptr_t shape[SHAPE_WORDS] = {count, (intptr_t)item, d->element, d->rank};
	for (int k = 0; k < d->rank; k++)
		shape[4 + 2 * k] = extent_of(d, k), shape[5 + 2 * k] = step_of(d, k);
	int oldest = 0;
	for (int i = 0; i < KEPT; i++) {
		if (kept[i].shape[0] == count && !memcmp(kept[i].shape, shape, sizeof shape)) {
			kept[i].used = ++cache->uses;
			return kept[i].datatype;
		}
		if (kept[i].used < kept[oldest].used)
			oldest = i;
	}
	MPI_Datatype datatype = try_to_describe(d, count, item);
	if (datatype != MPI_DATATYPE_NULL) {
		if (kept[oldest].datatype)
			PMPI_Type_free(&kept[oldest].datatype);
		memcpy(kept[oldest].shape, shape, sizeof shape);
		kept[oldest].datatype = datatype, kept[oldest].used = ++cache->uses;
	}
	return datatype;
}

/* The arguments for C that stand for a section, a count and a datatype. */
struct view {
	void *base;
	MPI_Count count;
	MPI_Datatype datatype;
	enum { AS_IT_LIES, OWN_DATATYPE, COPIED, REFUSED } how;
};

enum { WORTH_DESCRIBING = 32 << 10 }; /* below so many bytes, a copy is as quick */

static struct view view_with_gaps(const struct descriptor *d, MPI_Count count, MPI_Datatype item, bool lasting)
{
	if (lasting || bytes_of(d) >= WORTH_DESCRIBING) {
		bool predefined = (uintptr_t)item < FIRST_HANDLE;
		MPI_Datatype datatype = (predefined ? remembered : try_to_describe)(d, count, item);
		if (datatype != MPI_DATATYPE_NULL)
			return (struct view){d->base, 1, datatype, predefined ? AS_IT_LIES : OWN_DATATYPE};
		if (!parley_fortran_is_datatype((uintptr_t)item)) /* the call refuses it, or ignores the buffer */
			return (struct view){d->base, count, item, AS_IT_LIES};
	}
	return lasting ? (struct view){.how = REFUSED} : (struct view){gather(d), count, item, COPIED};
}

static inline struct view view(const struct descriptor *d, MPI_Count count, MPI_Datatype item, bool lasting)
{
	return count <= 0 || contiguous(d) ? (struct view){choice(d->base), count, item, AS_IT_LIES} : view_with_gaps(d, count, item, lasting);
}

static inline void drop_view(const struct descriptor *d, struct view *v, bool written)
{
	if (v->how == OWN_DATATYPE)
		PMPI_Type_free(&v->datatype);
	else if (v->how == COPIED)
		scatter(d, v->base, written);
}

/* Returns a new error code, whose text names the call. */
static int section_error(const char *call)
{
	char text[MPI_MAX_ERROR_STRING];
	int code = MPI_ERR_BUFFER;
	snprintf(text, sizeof text, "%s cannot use this array section, which is not contiguous; pass a copy, or describe it with a datatype", call);
	if (PMPI_Add_error_code(MPI_ERR_BUFFER, &code) == MPI_SUCCESS)
		PMPI_Add_error_string(code, text);
	return code;
}

/* Raises the error for a section on a communicator, window or file, and is its code. */
#define REFUSE(kind, subject, call) \
	({ \
		static int refusal; \
		refusal = refusal ? refusal : section_error(call); \
		PMPI_##kind##_call_errhandler(subject, refusal); \
		refusal; \
	})
