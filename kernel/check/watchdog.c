#include "kernel/check/watchdog.h"

#include "kernel/arch.h"
#include "kernel/check/patience.h"
#include "kernel/pmu/nmi.h"

static void *landing[5];
static struct patience patience;

bool watchdog_run(void (*function)(const void *argument), const void *argument)
{
	if (__builtin_setjmp(landing))
		return false;
	arch_watchdog(true);
	function(argument);
	arch_watchdog(false);
	return true;
}

void watchdog_feed(u64 moment)
{
	/* A tick may come at any time, so the deadline must never be cleared on the way. */
	patience.deadline = moment;
	patience.last_look = 0;
	patience.progress = patience.extensions = 0;
}

static unsigned int own_progress(void)
{
	return this_cpu()->nmi.progress;
}

void watchdog_tick(void)
{
	if (!patience_is_over(&patience, own_progress))
		return;
	arch_watchdog(false);
	nmi_release();
	this_cpu()->hung = true;
	__builtin_longjmp(landing, 1);
}
