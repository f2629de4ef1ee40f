/*
 * How long a CPU may take before it counts as hung. On a faulty PMU a check can sit out thousands
 * of timeouts, so a CPU that calls nmi_progress() meanwhile earns more time.
 */
#ifndef KERNEL_CHECK_PATIENCE_H
#define KERNEL_CHECK_PATIENCE_H

#include "kernel/lib/clock.h"

/* Each adds a second. */
#define MOST_EXTENSIONS 600

struct patience {
	u64 deadline;

	/* Private. */
	u64 next_look;
	unsigned int progress, extensions;
};

/* Call it often. `progress` gives a number that changes while the awaited CPUs get somewhere. */
static inline bool patience_is_over(struct patience *patience, unsigned int (*progress)(void))
{
	if (!patience->next_look)
		patience->next_look = clock_deadline(SECONDS);
	if (clock_passed(patience->next_look)) {
		unsigned int before = patience->progress;

		patience->next_look = clock_deadline(SECONDS);
		patience->progress = progress();
		if (patience->progress != before && patience->extensions++ < MOST_EXTENSIONS)
			patience->deadline += clock_span(SECONDS);
	}
	return clock_passed(patience->deadline);
}

#endif
