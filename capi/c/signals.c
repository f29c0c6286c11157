/* Go's runtime installs its signal handlers when the library is loaded, and a program may then
 * replace them: every gfortran program does, for its backtraces. Both sets are needed, since
 * Parley turns some faults into errors. This file is linked after the runtime, so that its
 * constructor sees Go's handlers. */
#define _GNU_SOURCE
#include <signal.h>
#include <stddef.h>

static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE};
static struct sigaction of_go[NSIG], of_program[NSIG];

extern __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[]; /* this library's code */

static __attribute__((constructor)) void note_handlers(void)
{
	for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
		sigaction(faults[i], NULL, &of_go[faults[i]]);
}

/* Gives a fault to the owner of the code that made it. */
static void dispatch(int number, siginfo_t *info, void *context)
{
#ifdef __x86_64__
	const char *pc = (const char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#else
	const char *pc = (const char *)((ucontext_t *)context)->uc_mcontext.pc;
#endif
	const struct sigaction *owner = __ehdr_start <= pc && pc < __etext ? &of_go[number] : &of_program[number];
	if (owner->sa_flags & SA_RESETHAND)
		sigaction(number, &of_go[number], NULL);
	if (owner->sa_flags & SA_SIGINFO)
		owner->sa_sigaction(number, info, context);
	else
		owner->sa_handler(number);
}

/* Makes the program's handlers fit to interrupt Go, whose stacks have no room for them. */
void parley_share_signals(void)
{
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (sigaction(number, NULL, &action) || action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
			continue;
		if (of_go[number].sa_flags & SA_SIGINFO && action.sa_sigaction != of_go[number].sa_sigaction && action.sa_sigaction != dispatch) {
			of_program[number] = action;
			action = of_go[number];
			action.sa_sigaction = dispatch;
		} else if (action.sa_flags & SA_ONSTACK) {
			continue;
		}
		action.sa_flags |= SA_ONSTACK;
		sigaction(number, &action, NULL);
	}
}
