/* Sampling on all CPUs for a time, with a table of NMIs like that of /proc/interrupts. */
#ifndef TESTS_SAMPLING_SOAK_RUN_H
#define TESTS_SAMPLING_SOAK_RUN_H

#include "kernel/diagnose/stall.h"
#include "kernel/pmu/sampling/sampler.h"

/* Late NMIs are rare: one for so many overflows, or one at each pause, is no fault. */
#define SOAK_STRAY_SHARE 200

struct soak {
	struct counter *counter; /* NULL on a CPU that only keeps step with the others */
	struct counting counting;
	u64 period;
	const struct handler *handler;
	u64 duration;

	/* Results. */
	u64 hits, empty;	/* NMIs that found an overflow, and that found none */
	u64 late;		/* hits past the skid limit, in a soak that did not stall */
	bool extra_nmis;	/* the empty ones are more than foreign and late ones explain */
	u64 rounds, unfinished; /* of the workload; and the events of the last period */
	struct diagnosis stall; /* without a finding if the NMIs never stopped */
};

/* A sampler for the soak's counter, which must be configured. */
struct sampler soak_sampler(const struct soak *soak);
/* Every CPU that is still in the check must call this. Ends early once all have stalled. */
void soak_run(struct soak *soak);

/* The first usable counter that counts cycles, or else any that the loop can drive, or NULL. */
struct counter *soak_default_counter(struct pmu *pmu);
enum event soak_default_event(const struct counter *counter);

/* expect() that the soak took NMIs from start to end. */
bool expect_soak(const struct soak *soak);

#endif
