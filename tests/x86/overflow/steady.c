/* Some hundred overflows of each counter, while another runs. */
#include "kernel/lib/clock.h"
#include "tests/x86/overflow/trial.h"

/* After a first miss, in whichever place. */
#define MOST_TRIES (CLOSER_LOOK * STEADY_TRIES / 2)
/* More than chance gives where no foreign NMI is seen in twice the time. */
#define STRAY_MISSES 6
#define WATCH_FACTOR 4

static FINDING(flag_unsteady, "flag-unsteady", "overflows do not always set just their own flag",
	       .remedy = "find overflows by each counter's sign", .vague = true,
	       .about = PART_OVERFLOW, .many_tries = true);
static FINDING(
	pmi_unsteady, "pmi-unsteady", "overflows do not always interrupt just as they should",
	.remedy = "let a timer look after the counters, and let the handler put up with NMIs "
		  "that have no cause",
	.vague = true, .about = PART_PMI, .many_tries = true);

static const char *const mishap_names[NUMBER_OF_MISHAPS] = {
	[NO_WRAP] = "lost the carry, and did not wrap",
	[WRONG_FLAGS] = "left the wrong flags in the status register",
	[NO_NMI] = "raised no NMI",
	[EARLY_NMI] = "raised an NMI before the wrap, and none after it",
	[LATE_NMI] = "raised an NMI later than the skid allows",
	[EXTRA_NMI] = "raised an NMI too many",
	[WRONG_MASK] = "left the wrong mask in LVTPC at the NMI",
};

/* A handler is in the kernel too, so its tries serve twice. steady.pmi also judges the flags. */
static const struct plan {
	unsigned int tries;
	enum company company;
} masked_plan[NUMBER_OF_PLACES] = {
	[IN_KERNEL] = { STEADY_TRIES / 4, BESIDE_A_FLAG },
	[IN_USER_MODE] = { STEADY_TRIES / 12, IN_COMPANY },
	[IN_NMI] = { STEADY_TRIES / 12, IN_COMPANY },
}, quiet_plan[NUMBER_OF_PLACES] = {
	[IN_KERNEL] = { STEADY_TRIES / 4, IN_COMPANY },
	[IN_USER_MODE] = { STEADY_TRIES / 8, IN_COMPANY },
	[IN_NMI] = { STEADY_TRIES / 4, BESIDE_A_FLAG },
}, pmi_plan[NUMBER_OF_PLACES] = {
	[IN_KERNEL] = { STEADY_TRIES / 4, IN_COMPANY },
	[IN_USER_MODE] = { STEADY_TRIES / 4, IN_COMPANY },
	[IN_NMI] = { 5 * STEADY_TRIES / 12, BESIDE_A_FLAG },
};

struct series {
	struct overflow_trial trial;
	bool foreign_nmis; /* have been seen */
	unsigned int tries, misses;
};

/* Foreign NMIs may be rare, so the watch is longer than the tries have taken. */
static bool foreign_nmis_explain(struct series *series, u64 start)
{
	overflow_trial_end();

	struct foreign_nmis foreign = foreign_nmis_in(WATCH_FACTOR * (clock_now() - start));

	series->foreign_nmis |= foreign.expected || this_cpu()->nmi.foreign;
	overflow_trial_begin(&series->trial);
	return series->foreign_nmis &&
	       series->misses <= STRAY_MISSES + foreign.expected + foreign.margin;
}

/* Returns what went wrong too often, if anything did. */
static enum mishap repeat_overflow(struct series *series, unsigned int tries)
{
	unsigned int counts[NUMBER_OF_MISHAPS] = { 0 };
	u64 start = clock_now();

	for (series->tries = 0; series->tries < tries && !nmi_storming();) {
		enum mishap mishap = overflow_trial_run(&series->trial);

		series->tries++;
		if (!mishap)
			continue;
		series->misses = ++counts[mishap];
		if (mishap >= FIRST_STRAY && series->foreign_nmis)
			continue;
		if (mishap < FIRST_STRAY ? series->misses >= STEADY_MISSES
					 : series->misses >= STRAY_MISSES &&
						   !foreign_nmis_explain(series, start))
			return mishap;
		tries = MOST_TRIES;
	}
	series->misses = counts[EXTRA_NMI];
	if (series->misses > STRAY_MISSES && !nmi_storming() &&
	    !foreign_nmis_explain(series, start))
		return EXTRA_NMI;
	return NO_MISHAP;
}

static bool expect_overflows(struct series *series, unsigned int tries)
{
	struct overflow_trial *trial = &series->trial;

	overflow_trial_begin(trial);

	enum mishap mishap = repeat_overflow(series, tries);

	overflow_trial_end();
	skip_unless(mishap || trial->interrupt || !series->foreign_nmis,
		    "foreign NMIs would hide one that nobody asked for");
	if (!mishap)
		return expectation_held();

	const struct finding *finding = mishap == WRONG_FLAGS ? &flag_unsteady : &pmi_unsteady;

	fail(finding, trial->counter,
	     "%u of %u overflows in %s %s, with the interrupt %s and LVTPC %s", series->misses,
	     series->tries, place_names[trial->place], mishap_names[mishap],
	     trial->interrupt ? "on" : "off", trial->unmasked ? "unmasked" : "masked");
	mark_if_rare(finding, series->misses, series->tries);
	if (mishap == WRONG_FLAGS)
		note(NULL, "  expected the flags %#llx, saw %#llx", trial->flags_expected,
		     trial->flags_seen);
	return false;
}

static void expect_all_overflows(struct pmu *pmu, bool interrupt, bool unmasked,
				 const struct plan plan[NUMBER_OF_PLACES])
{
	counter_set all = counters_or_skip(pmu), set = seen_to_interrupt(pmu, all);
	enum place places = overflow_trial_places();
	struct series series = { 0 };

	for_each_counter(counter, pmu, set & ~pmu->late) {
		for (enum place place = 0; place < places; place++) {
			series.trial = (struct overflow_trial){ counter,   all,
								place,	   plan[place].company,
								interrupt, .unmasked = unmasked };
			if (!expect_overflows(&series, plan[place].tries))
				break;
		}
	}
}

CHECK(flags, "steady.flags", "each overflow behind a masked LVTPC sets its flag, and raises no NMI",
      .why = "A flag that is lost once in a hundred overflows stops a profile within a second, and "
	     "passes every test that tries it a few times.",
      .source = "Intel SDM vol. 3, 10.5.1 and 18.2.2", .finding = &flag_unsteady,
      .needs = NEEDS_PMI)
{
	expect_all_overflows(pmu, true, false, masked_plan);
}

CHECK(quiet, "steady.quiet", "no overflow interrupts while its counter's interrupt is off",
      .why = "Each would be an NMI that no handler claims.", .source = "Intel SDM vol. 3, 18.2.1.1",
      .finding = &pmi_unsteady, .needs = NEEDS_PMI)
{
	expect_all_overflows(pmu, false, true, quiet_plan);
}

CHECK(pmi, "steady.pmi", "each of many overflows raises one NMI, in any ring and in a handler",
      .why = "A counter whose PMI is lost is never reloaded, so one loss in thousands is enough "
	     "for 'no more NMIs'.",
      .source = "Intel SDM vol. 3, 10.5.1 and 18.2.1.1", .finding = &pmi_unsteady,
      .needs = NEEDS_PMI)
{
	expect_all_overflows(pmu, true, true, pmi_plan);
}
