/* The end of a run: whether it may pass, and what explains it if not. */
#ifndef KERNEL_VERDICT_H
#define KERNEL_VERDICT_H

#include "kernel/check/check.h"

/* On each CPU, before the first check: see whether a counter counts. */
void verdict_try_counting(struct cpu *cpu);
/* Then, on the CPU that prints: select the checks that tell why a CPU could not pass. */
void verdict_select_checks(void);
/* On that CPU, with each result. */
void verdict_take_result(const struct check *check, enum status status);
/* On each CPU, after the last check. */
void verdict_experiment(struct cpu *cpu);
/* On the CPU that prints, while the others rest. */
_Noreturn void verdict_deliver(void);

/* Keep what every CPU has blamed in this check, or with NULL in the experiments. */
void failures_collect(const struct check *check);
/* On each CPU: make the experiments that the failures call for. */
void failures_experiment(struct pmu *pmu);
/* The check whose failure a cause rests on, and which has yet to be run again. Or NULL. */
const struct check *failures_next_retrial(void);
/* After such a run: hold what every CPU has blamed against the first. */
void failures_compare(const struct check *check);

#endif
