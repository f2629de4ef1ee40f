#include "kernel/diagnose/scope.h"

void scope_merge(struct scope *scope, const struct scope *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(scope->cpus); i++)
		scope->cpus[i] |= other->cpus[i];
	scope->counters |= other->counters;
	scope->events |= other->events;
	scope->ring_filters |= other->ring_filters;
	scope->intermittent |= other->intermittent;
}

bool cpus_within(const struct scope *inner, const struct scope *outer)
{
	for (size_t i = 0; i < ARRAY_SIZE(inner->cpus); i++)
		if (inner->cpus[i] & ~outer->cpus[i])
			return false;
	return true;
}

bool cpus_meet(const struct scope *one, const struct scope *other)
{
	for (size_t i = 0; i < ARRAY_SIZE(one->cpus); i++)
		if (one->cpus[i] & other->cpus[i])
			return true;
	return false;
}

bool scope_same_place(const struct scope *scope, const struct scope *other)
{
	return scope->counters == other->counters && cpus_within(scope, other) &&
	       cpus_within(other, scope);
}
