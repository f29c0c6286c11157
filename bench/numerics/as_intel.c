// Link this into a program, with -rdynamic, to give it the paths that MKL has tuned for Intel's processors.
// MKL asks for this function, and calls it, before it takes them.
static int yes(void) { return 1; }
int (*mkl_serv_get_cpu_true(void))(void) { return yes; }
