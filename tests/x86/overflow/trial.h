/* One short overflow of a counter, in a given state of the PMU, and what came of it. */
#ifndef TESTS_X86_OVERFLOW_TRIAL_H
#define TESTS_X86_OVERFLOW_TRIAL_H

#include "tests/x86/steady/steady.h"

/* A trial's lateness goes up in these steps, and no further than that. */
#define LATENESS_STEP 25
#define MOST_LATENESS 16000

/* What can go wrong. A foreign NMI can fake those from FIRST_STRAY on. */
enum mishap {
	NO_MISHAP,
	NO_WRAP,
	WRONG_FLAGS,
	NO_NMI,
	EARLY_NMI,
	LATE_NMI,
	FIRST_STRAY,
	EXTRA_NMI = FIRST_STRAY,
	WRONG_MASK,
	NUMBER_OF_MISHAPS
};

/* What another counter does meanwhile. It never interrupts. */
enum company {
	ALONE,
	IN_COMPANY,    /* it runs */
	BESIDE_A_FLAG, /* and has overflowed */
};

extern const char *const company_names[];

struct overflow_trial {
	struct counter *counter;
	counter_set others; /* from which its companion is chosen */
	enum place place;
	enum company company;
	bool interrupt, unmasked;

	/*
	 * Of the latest try: the branches that ran after the counter had been read as wrapped, and
	 * before its NMI. So it is less than the skid, whatever the event.
	 */
	unsigned int lateness;
	u64 flags_expected, flags_seen;

	/* Private. */
	struct counter *companion;
	u64 period;
	unsigned long rounds;
	unsigned int too_late;
	u64 pattern;
	volatile bool to_launch, arrived, masked;
	volatile unsigned int extra;
};

/* The places in which an overflow can be brought about here: those below the one returned. */
enum place overflow_trial_places(void);
/* Is Intel's PMI known to come straight from the hardware, so that its lateness has a bound? */
bool lateness_is_bounded(const struct pmu *pmu);

/* Reset the PMU, set it up and claim the NMI. */
void overflow_trial_begin(struct overflow_trial *trial);
enum mishap overflow_trial_run(struct overflow_trial *trial);
void overflow_trial_end(void);

#endif
