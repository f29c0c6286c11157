//go:build site

/* A Go program exits without running C's atexit handlers. MPICH says goodbye to
 * its launcher in one, without which the launcher kills the ranks that remain.
 * So the handlers of the MPI library, and of no other, run when it is finalized. */

#define _GNU_SOURCE

#include "shim.h"

#ifdef __linux__

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>

/* Runs the handlers of the object with this handle, as dlclose would. */
void __cxa_finalize(void *handle);

static bool contains(const struct dl_phdr_info *object, const void *address) {
	for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++)
		if (s->p_type == PT_LOAD && (uintptr_t)address - (object->dlpi_addr + s->p_vaddr) < s->p_memsz)
			return true;
	return false;
}

struct search {
	void *function;
	void **data, **end; /* of the object that has it */
};

static int find_data(struct dl_phdr_info *object, size_t size, void *argument) {
	(void)size;
	struct search *search = argument;
	if (!contains(object, search->function))
		return 0;
	for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++) {
		if (s->p_type == PT_LOAD && s->p_flags & PF_W) { /* the last of which has .data */
			search->data = (void **)((object->dlpi_addr + s->p_vaddr) & -sizeof(void *));
			search->end = search->data + s->p_filesz / sizeof(void *);
		}
	}
	return 1;
}

/* An object's handle is the address of a hidden word of its data, which points to
 * itself. Any other such word has no handlers. */
void site_unload(void) {
	struct search search = {.function = dlsym(RTLD_DEFAULT, "PMPI_Finalize")};
	if (search.function != NULL)
		dl_iterate_phdr(find_data, &search);
	for (void **word = search.data; word != search.end; word++)
		if (*word == word)
			__cxa_finalize(word);
}

#else

void site_unload(void) {}

#endif
