/* The built-in operations on the datatypes that Go cannot compute with. */

/* Scratch memory in Go is aligned to 8 only. */
#define LOOSE(name, type) typedef type name __attribute__((aligned(8)))
LOOSE(extended, long double);
LOOSE(extended_complex, long double _Complex);
LOOSE(quad, _Float128);
LOOSE(quad_complex, _Complex _Float128);
LOOSE(wide, __int128);

typedef struct {
	extended value;
	int index, padding[3];
} extended_pair;

#define APPLY(type, which, result) \
	if (op == which) { \
		for (size_t i = 0; i < count; i++) { \
			type a = ((const type *)in)[i], b = ((type *)inout)[i]; \
			((type *)inout)[i] = result; \
		} \
		return 1; \
	}
#define ARITHMETIC(type) APPLY(type, MPI_SUM, a + b) APPLY(type, MPI_PROD, a * b)
#define ORDER(type) APPLY(type, MPI_MIN, a < b || a != a ? a : b) APPLY(type, MPI_MAX, a > b || a != a ? a : b)

/* Sets inout[i] = in[i] op inout[i], and returns whether op is defined on the datatype. */
static int reduce(MPI_Op op, MPI_Datatype datatype, const void *in, void *inout, size_t count)
{
	if (datatype == MPI_LONG_DOUBLE) {
		ARITHMETIC(extended) ORDER(extended)
	} else if (datatype == MPI_C_LONG_DOUBLE_COMPLEX || datatype == MPI_CXX_LONG_DOUBLE_COMPLEX) {
		ARITHMETIC(extended_complex)
	} else if (datatype == MPI_REAL16) {
		ARITHMETIC(quad) ORDER(quad)
	} else if (datatype == MPI_COMPLEX32) {
		ARITHMETIC(quad_complex)
	} else if (datatype == MPI_INTEGER16) {
		ARITHMETIC(wide) ORDER(wide)
		APPLY(wide, MPI_BAND, a & b) APPLY(wide, MPI_BOR, a | b) APPLY(wide, MPI_BXOR, a ^ b)
	} else if (datatype == MPI_LOGICAL16) {
		APPLY(wide, MPI_LAND, a && b) APPLY(wide, MPI_LOR, a || b) APPLY(wide, MPI_LXOR, !a != !b)
	} else if (datatype == MPI_LONG_DOUBLE_INT && (op == MPI_MINLOC || op == MPI_MAXLOC)) {
		const extended_pair *a = in;
		for (extended_pair *b = inout; count--; a++, b++)
			if (a->value == b->value ? a->index < b->index : (a->value < b->value) == (op == MPI_MINLOC))
				b->value = a->value, b->index = a->index;
		return 1;
	}
	return 0;
}
