/* Array sections, as module mpi_f08 passes them. A blocking call works on a copy. A call
 * that outlasts its return needs a datatype that describes the section where it lies. */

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

static bool contiguous(const struct descriptor *d)
{
	intptr_t dense = d->element;
	for (int k = 0; k < d->rank; dense *= extent_of(d, k++))
		if (extent_of(d, k) != 1 && step_of(d, k) != dense)
			return bytes_of(d) == 0;
	return true;
}

/* Copies the first dimensions of a section to or from a run of bytes, and returns its end. */
static char *copy_section(const struct descriptor *d, int dimensions, char *section, char *run, bool back)
{
	size_t bytes = d->element;
	if (dimensions == 1 && step_of(d, 0) == (intptr_t)bytes)
		bytes *= extent_of(d, --dimensions);
	if (dimensions == 0) {
		memcpy(back ? section : run, back ? run : section, bytes);
		return run + bytes;
	}
	for (intptr_t i = 0, k = dimensions - 1; i < extent_of(d, k); i++)
		run = copy_section(d, k, section + i * step_of(d, k), run, back);
	return run;
}

/* Returns the elements side by side, until scatter. */
static void *gather(const struct descriptor *d)
{
	if (contiguous(d))
		return d->base;
	char *copy = allocate(bytes_of(d));
	copy_section(d, d->rank, d->base, copy, false);
	return copy;
}

static void scatter(const struct descriptor *d, void *copy, bool written)
{
	if (copy == d->base)
		return;
	if (written)
		copy_section(d, d->rank, d->base, copy, true);
	free(copy);
}

/* The arguments for C that stand for a section, a count and a datatype. */
struct view {
	void *base;
	MPI_Count count;
	MPI_Datatype datatype;
	bool made, refused;
};

/* Returns a datatype for the first count items of a section, where an element is a whole
 * number of items. Written in the mixed radix of the extents, count has a digit for each
 * dimension, and that many whole slices of it make one block. */
static MPI_Datatype describe(const struct descriptor *d, MPI_Count count, MPI_Datatype item, MPI_Aint size)
{
	MPI_Datatype slices[MAX_RANK + 1] = {item}, blocks[MAX_RANK + 1], all;
	MPI_Count items[MAX_RANK + 1] = {1}, steps[MAX_RANK + 1] = {size}, ones[MAX_RANK + 1], starts[MAX_RANK + 1], start = 0;
	for (int k = 0; k < d->rank; k++) {
		MPI_Count n = k ? extent_of(d, k - 1) : (MPI_Count)d->element / size;
		PMPI_Type_create_hvector_c(n, 1, steps[k], slices[k], &slices[k + 1]);
		items[k + 1] = items[k] * n;
		steps[k + 1] = step_of(d, k);
	}
	int n = 0;
	for (int k = d->rank; k >= 0; count %= items[k--])
		if (count >= items[k]) {
			PMPI_Type_create_hvector_c(count / items[k], 1, steps[k], slices[k], &blocks[n]);
			ones[n] = 1, starts[n++] = start;
			start += count / items[k] * steps[k];
		}
	PMPI_Type_create_struct_c(n, ones, starts, blocks, &all);
	PMPI_Type_commit(&all);
	while (n)
		PMPI_Type_free(&blocks[--n]);
	for (int k = 1; k <= d->rank; k++)
		PMPI_Type_free(&slices[k]);
	return all;
}

static struct view view(const struct descriptor *d, MPI_Count count, MPI_Datatype datatype)
{
	struct view v = {choice(d->base), count, datatype, false, false};
	if (count <= 0 || contiguous(d))
		return v;
	MPI_Aint lb, size, first, length;
	v.refused = PMPI_Type_get_extent(datatype, &lb, &size) || PMPI_Type_get_true_extent(datatype, &first, &length) ||
		size <= 0 || d->element % size || first < 0 || first + length > size || (size_t)count > bytes_of(d) / size;
	return v.refused ? v : (struct view){v.base, 1, describe(d, count, datatype, size), true, false};
}

static void drop_view(struct view *v)
{
	if (v->made)
		PMPI_Type_free(&v->datatype);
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
