/*
 * From all the failures of a run to its causes. The reasoning needs no hardware.
 *
 * A finding says which part of the PMU it breaks, and a failure which parts its check relied on.
 * The most basic finding is a cause. It explains the failures that relied on its part, on the CPUs,
 * counters and events where it was seen. The most basic finding of the rest is the next cause.
 * A link that fails in a check but works when tried alone is a symptom, which any cause explains.
 * A finding that does not come again when its check does was met by luck: its name gives way to
 * that of a vague finding, which says only what was seen.
 */
#ifndef KERNEL_DIAGNOSE_CAUSE_H
#define KERNEL_DIAGNOSE_CAUSE_H

#include "kernel/check/check.h"
#include "kernel/diagnose/scope.h"

#define MAX_FAILURES 384

/* One finding of one check, over all CPUs. */
struct failure {
	const struct check *check; /* NULL for what a later experiment found */
	const struct finding *finding;
	struct scope scope;
	struct usage used;
	char seen[MAX_LINE];
	const char *reproduce; /* optional: the check's own options for it */
	enum part about;       /* for a vague finding */
	bool unconfirmed;      /* on every CPU: see struct blame */
	bool retried, lucky;   /* its check has run again, and did not fail in the same way */
	bool explained;
};

struct cause {
	const struct finding *finding;
	struct scope scope;
	const struct failure *evidence; /* that shows it best */
	const struct failure *repeater; /* the one to run again */
	unsigned int checks;		/* how many it explains */
};

/* Would this finding make a check that did these things fail with that one? */
bool finding_explains(const struct finding *basic, const struct finding *other,
		      const struct check *check, const struct usage *used);

/* `causes` has room for one a failure. Returns their number; the first explains the most. */
unsigned int find_causes(struct failure *failures, unsigned int count, struct cause *causes);

#endif
