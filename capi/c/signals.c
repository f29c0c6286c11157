/* Lets the program use signals as if Go's runtime were not there.
 *
 * - A goroutine's stack has no room for a handler, so each handler gets SA_ONSTACK.
 * - Go needs a few signals, and programs catch those too: gfortran for its backtraces, PETSc
 *   for its messages. Each such signal then goes to whichever of the two it is meant for.
 * - Go's threads block the others, which so reach the program's threads only.
 *
 * This file is linked after the runtime, so that its plain constructor runs after Go's. */
#define _GNU_SOURCE
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

int __sigaction(int, const struct sigaction *, struct sigaction *); /* glibc's own */

static const int shared[] = {SIGSEGV, SIGBUS, SIGFPE, SIGURG};
static struct sigaction of_go[NSIG], of_program[NSIG];
static sigset_t mask_of_program;

extern __attribute__((visibility("hidden"))) const char __ehdr_start[], __etext[]; /* this library's code */

/* Go would give the handlers of this thread a stack of 32 KiB. */
static void provide_stack(void)
{
	stack_t stack;
	if (sigaltstack(NULL, &stack) || !(stack.ss_flags & SS_DISABLE))
		return;
	stack = (stack_t){.ss_size = 8 << 20};
	stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (stack.ss_sp != MAP_FAILED)
		sigaltstack(&stack, NULL);
}

/* All of Go's threads take the mask of the one that loads the library. */
static __attribute__((constructor(101))) void before_go(void)
{
	sigset_t blocked;
	sigfillset(&blocked);
	sigdelset(&blocked, SIGPIPE);
	sigdelset(&blocked, SIGABRT);
	pthread_sigmask(SIG_BLOCK, &blocked, &mask_of_program);
	provide_stack();
}

static __attribute__((constructor)) void after_go(void)
{
	for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
		__sigaction(shared[i], NULL, &of_go[shared[i]]);
	pthread_sigmask(SIG_SETMASK, &mask_of_program, NULL);
}

/* Go preempts its threads with SIGURG, and a fault belongs to the code that made it. */
static int for_go(int number, const siginfo_t *info, const ucontext_t *context)
{
	if (number == SIGURG)
		return info->si_code == SI_TKILL && info->si_pid == getpid();
#ifdef __x86_64__
	const char *pc = (const char *)context->uc_mcontext.gregs[REG_RIP];
#else
	const char *pc = (const char *)context->uc_mcontext.pc;
#endif
	return __ehdr_start <= pc && pc < __etext;
}

static void dispatch(int number, siginfo_t *info, void *context)
{
	const struct sigaction *owner = for_go(number, info, context) ? &of_go[number] : &of_program[number];
	if (owner == &of_program[number]) { /* which may jump out, and must not find every signal blocked */
		sigset_t mask;
		sigorset(&mask, &((ucontext_t *)context)->uc_sigmask, &owner->sa_mask);
		if (!(owner->sa_flags & SA_NODEFER))
			sigaddset(&mask, number);
		pthread_sigmask(SIG_SETMASK, &mask, NULL);
	}
	if (owner->sa_flags & SA_RESETHAND)
		__sigaction(number, &of_go[number], NULL);
	if (owner->sa_flags & SA_SIGINFO)
		owner->sa_sigaction(number, info, context);
	else
		owner->sa_handler(number);
}

static int handles(const struct sigaction *action) { return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN; }

/* Installs the program's action, in a form that is fit to interrupt Go. */
static int install(int number, struct sigaction action)
{
	if (!handles(&action) || action.sa_sigaction == dispatch)
		return __sigaction(number, &action, NULL);
	action.sa_flags |= SA_ONSTACK;
	if (of_go[number].sa_flags & SA_SIGINFO) {
		int restores = action.sa_sigaction == of_go[number].sa_sigaction;
		of_program[number] = action;
		action = of_go[number];
		if (!restores)
			action.sa_sigaction = dispatch;
	}
	return __sigaction(number, &action, NULL);
}

/* These three come before the C library's in a program that is linked with this one. */
int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction present;
	if (__sigaction(number, NULL, &present))
		return -1;
	if (present.sa_sigaction == dispatch)
		present = of_program[number];
	if (action && install(number, *action))
		return -1;
	if (old)
		*old = present;
	return 0;
}

static sighandler_t replace(int number, sighandler_t handler, int flags)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
	struct sigaction old;
	return sigaction(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

sighandler_t signal(int number, sighandler_t handler) { return replace(number, handler, SA_RESTART); }

/* The name of signal under -std=c99 and the like. */
sighandler_t __sysv_signal(int number, sighandler_t handler) { return replace(number, handler, SA_RESETHAND | SA_NODEFER); }

/* Adapts the handlers that have come another way, as they do when the library is opened with dlopen. */
void parley_share_signals(void)
{
	for (int number = 1; number < NSIG; number++) {
		struct sigaction action;
		if (__sigaction(number, NULL, &action) == 0 && handles(&action))
			install(number, action);
	}
}
