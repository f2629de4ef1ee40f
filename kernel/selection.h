/* Which checks the options ask for. */
#ifndef KERNEL_SELECTION_H
#define KERNEL_SELECTION_H

#include "kernel/check/check.h"
#include "kernel/pmu/stat/workload.h"

/* False, with the reason, if a pattern matches nothing or no check is left. */
bool selection_validate(struct text *error);
bool selection_has(const struct check *check);
unsigned int selection_size(void);
/* Before the plan: run this check too, unless skip= names it. */
void selection_add(const char *name);

void selection_note_judged(const struct check *check);
bool selection_was_judged(const struct check *check);
/* A check that was asked for by its name or its option, and was skipped; or NULL. */
const struct check *selection_first_unjudged(void);
/* The options that run this check alone, as it ran here. It may have options of its own. */
void selection_describe_alone(const struct check *check, const char *own_options,
			      struct text *text);

/* A replay's name without its prefix; any other check's name. */
const char *check_id(const struct check *check);

/* Does workload= choose it, and for which ring? */
bool selection_has_workload(const struct stat_workload *workload, enum ring *ring);

#endif
