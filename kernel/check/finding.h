/* A finding names the cause of a failure and says what to do about it. */
#ifndef KERNEL_CHECK_FINDING_H
#define KERNEL_CHECK_FINDING_H

#include "kernel/lib/registry.h"
#include "kernel/lib/types.h"

/* What the checks rely on, the most basic first. See kernel/diagnose/cause.h. */
enum part {
	PART_NONE,     /* a feature that only its own checks use */
	PART_PMU,      /* everything */
	PART_COUNTING, /* a counter holds a value, counts and stops */
	PART_ACCURACY, /* and its count is right */
	PART_SHARING,  /* several counters work at once */
	PART_RINGS,    /* the ring filter */
	PART_OVERFLOW, /* the wrap and the flag */
	PART_NMI,      /* the CPU takes NMIs */
	PART_PMI,      /* an overflow raises one */
	PART_TIMING,   /* once, and at the right moment */
	NUMBER_OF_PARTS,
	ANY_PART = NUMBER_OF_PARTS
};

struct finding {
	const char *id;
	const char *what;
	const char *why;    /* optional: the background */
	const char *source; /* optional */
	/* The next step. The other two are optional, and take its place where they apply. */
	const char *remedy, *on_hardware, *in_guest;
	/* The evidence singles this cause out, so only a link that spoils it takes its place. */
	bool certain;
	/* With this link broken, no check's readings mean what they seem to. */
	bool spoils_evidence;
	/* Optional: the broken link that this finding describes more exactly. */
	const struct finding *refines;

	/* For working out the cause of a run. All are optional. */
	enum part breaks;
	enum part about; /* for a vague one: where its fault lies, if it is no other's symptom */
	const char *follows;   /* the id of a finding that brings this one about */
	bool is_link;	       /* of the chain, which tries it on every counter that fails */
	bool by_event;	       /* it goes with the event, not with the counter */
	bool direct;	       /* no count that is merely wrong can look like it */
	bool vague;	       /* nearly any fault can */
	bool spoils_its_check; /* whatever else fails in the same check fails by it */
	bool many_tries;       /* its check tries so often that it meets even a rare fault again */
	bool software;	       /* a handler or a driver is at fault, not the machine */
	bool names_culprit;    /* the remedy says whose bug it is */

	/* Optional, for an erratum: prints its entry of the catalogue. */
	void (*list)(const struct finding *finding);
};

DECLARE_REGISTRY(finding);

/* Define `const struct finding NAME`. Put `static` in front where one file uses it. */
#define FINDING(name, finding_id, ...)                                         \
	const struct finding name = { .id = finding_id, .what = __VA_ARGS__ }; \
	REGISTER(finding, finding_id, name)

/* An architecture's own next step for a portable finding. Either text may be NULL. */
struct advice {
	const struct finding *finding;
	const char *on_hardware, *in_guest;
};

/* The last row has no finding, and says what to do about any defect of the machine. */
extern const struct advice arch_advice[];

/* The next step that fits the finding, the architecture and the kind of machine. */
const char *finding_remedy(const struct finding *finding, bool guest);
/* Whom to tell about a defect of the machine. */
const char *finding_referral(bool guest);

#endif
