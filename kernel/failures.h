/* The failures of a run, kept until its end. */
#ifndef KERNEL_FAILURES_H
#define KERNEL_FAILURES_H

#include "kernel/diagnose/cause.h"

/* Keep what every CPU has blamed in this check, or with NULL in the experiments. */
void failures_collect(const struct check *check);
/* On each CPU: make the experiments that the failures call for. */
void failures_experiment(struct pmu *pmu);
/* The check whose failure a cause rests on, and which has yet to be run again. Or NULL. */
const struct check *failures_next_retrial(void);
/* After such a run: hold what every CPU has blamed against the first. */
void failures_compare(const struct check *check);
bool failures_include(const struct check *check);
const struct cause *failures_causes(unsigned int *found);

#endif
