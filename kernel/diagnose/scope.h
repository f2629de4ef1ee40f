/* Where something was seen. An empty set says nothing. */
#ifndef KERNEL_DIAGNOSE_SCOPE_H
#define KERNEL_DIAGNOSE_SCOPE_H

#include "kernel/pmu/pmu.h"

struct scope {
	u32 cpus[MAX_CPUS / 32];
	counter_set counters;
	event_set events;
	u8 ring_filters;
	bool intermittent;
};

void scope_merge(struct scope *scope, const struct scope *other);
bool cpus_within(const struct scope *inner, const struct scope *outer);
bool cpus_meet(const struct scope *one, const struct scope *other);
/* The same CPUs and counters. */
bool scope_same_place(const struct scope *scope, const struct scope *other);

#endif
