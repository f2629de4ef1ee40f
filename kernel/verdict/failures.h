/* The failures of a run, kept until its end, and their causes. */
#ifndef KERNEL_VERDICT_FAILURES_H
#define KERNEL_VERDICT_FAILURES_H

#include "kernel/diagnose/cause.h"
#include "kernel/verdict.h"

bool failures_include(const struct check *check);
const struct cause *failures_causes(unsigned int *found);

/* The lines about those. */
void conclusion_print(void);

#endif
