/*
 * How long a CPU may take before it counts as hung. On a faulty PMU a check can sit out thousands
 * of timeouts, so a CPU that calls nmi_progress() meanwhile earns more time.
 */
#ifndef KERNEL_CHECK_PATIENCE_H
#define KERNEL_CHECK_PATIENCE_H

#include "kernel/lib/clock.h"

/* Each adds the time since the last look: about a second. */
#define MOST_EXTENSIONS 600

struct patience {
	u64 deadline;

	/* Private. */
	u64 last_look;
	unsigned int progress, extensions;
};

/* Call it often. `progress` gives a number that changes while the awaited CPUs get somewhere. */
static inline bool patience_is_over(struct patience *patience, unsigned int (*progress)(void))
{
	u64 now = clock_now(), since = now - patience->last_look;

	if (!patience->last_look) {
		patience->last_look = now;
	} else if (since >= clock_span(SECONDS)) {
		unsigned int before = patience->progress;

		patience->last_look = now;
		patience->progress = progress();
		if (patience->progress != before && patience->extensions++ < MOST_EXTENSIONS)
			patience->deadline += since;
	}
	return clock_passed(patience->deadline);
}

#endif
