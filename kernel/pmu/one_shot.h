/* One overflow on each of some counters, taken as an NMI. */
#ifndef KERNEL_PMU_ONE_SHOT_H
#define KERNEL_PMU_ONE_SHOT_H

#include "kernel/pmu/pmu.h"

/* The events from the start to the overflow. */
#define ONE_SHOT_PERIOD 1000

struct one_shot {
	struct pmu *pmu;
	counter_set counters;	  /* configured, with their reference events, to interrupt */
	bool in_user_mode;	  /* where the workload runs */
	bool linger;		  /* afterwards, wait for NMIs that come late or twice */
	bool impatient;		  /* give up soon after the wrap */
	unsigned long head_start; /* optional: rounds to run first; the preset then stops nothing */
	const struct workload *workload; /* optional: pmu->loop */
	u64 distance;			 /* optional: ONE_SHOT_PERIOD */
	/* Optional: called by the NMI that finds the first overflow, before it stops anything. */
	void (*on_overflow)(struct one_shot *shot);

	/* Results. */
	volatile counter_set seen;   /* the counters that an NMI found overflowed */
	volatile unsigned int empty; /* NMIs that found nothing: late, doubled or foreign */
	s64 skid;		     /* how far past the wrap the first counter was */
	bool missed;		     /* in one_shot_strays() */
	bool masked;		     /* the first overflow's NMI found the PMI masked */
};

/* False unless every counter's overflow was seen by an NMI. Leaves the counters stopped. */
bool one_shot_run(struct one_shot *shot);

/* Run it, lingering, and return the NMIs that found nothing. After a miss it does nothing. */
unsigned int one_shot_strays(struct one_shot *shot);

/* Reset the PMU and prepare a one-shot overflow of this counter alone. */
struct one_shot one_shot_on(struct counter *counter, enum ring rings);

/* Does an NMI come, however late, for more overflows in a row than foreign NMIs could find? */
bool interrupts_each_time(struct counter *counter);
/* After a miss, short waits tell a PMI that is lost now and then from one that is dead. */
bool mostly_interrupts_at_once(struct counter *counter);

/* Does an overflow stay silent for longer than any skid, and interrupt when the counter is read? */
bool overflow_waits_for_read(struct counter *counter);

/*
 * By what factor a check that samples must stretch its periods and its work, for this counter's
 * typical skid to stay small beside them. A skid beyond the PMU's limit earns nothing.
 */
unsigned int skid_stretch(struct counter *counter);

/* Overflow a configured counter in the kernel, without waiting for an NMI. */
void run_past_wrap(struct counter *counter);

#endif
