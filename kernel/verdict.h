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
/* For that: the lines about the causes (kernel/conclusion.c). */
void conclusion_print(void);

#endif
