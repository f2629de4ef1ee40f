/* How late each counter's PMI comes, against rr's bounds and against the other counters. */
#include "arch/x86/cpu/cpuid.h"
#include "arch/x86/pmu/evtsel.h"
#include "tests/x86/overflow/trial.h"

/*
 * rr stops a program so many branches ahead of its target, also in a guest, and fails if the PMI
 * comes later. That is its most for Intel, and it must serve tighter loops than the trial's.
 */
#define INTEL_SKID 125
/* A first look, which sees a PMI that is late one time in four. */
#define FIRST_TRIES 16
#define CONTEST_TRIES 192
/* One try in so many is often, and one in so many of those is next to never. */
#define OFTEN 8
#define NEXT_TO_NEVER 16
/* Far later is so many times as late. */
#define FAR_LATER 4

static FINDING(pmi_late, "pmi-late", "a PMI comes far later than it should",
	       .remedy = "sample on a counter that the evidence does not name, or use precise "
			 "sampling",
	       .follows = "huge-skid", .vague = true, .about = PART_TIMING, .many_tries = true);

/* The first leaves the least between the overflow and the wait, so it shows the most lateness. */
static const struct state {
	enum place place;
	enum company company;
} states[] = {
	{ IN_KERNEL, ALONE },
	{ IN_KERNEL, BESIDE_A_FLAG },
	{ IN_USER_MODE, ALONE },
	{ IN_NMI, ALONE },
};

struct contender {
	struct overflow_trial trial;
	unsigned int tries, lost;
	u16 lateness[CONTEST_TRIES];
};

/* The big cores that rr supports, but for those of hybrid parts (compute_cpu_microarch()). */
static bool has_intel_skid(const struct pmu *pmu)
{
	static const u8 models[] = { 0x1a, 0x1e, 0x2e, 0x25, 0x2c, 0x2f, 0x2a, 0x2d,
				     0x3a, 0x3e, 0x3c, 0x3f, 0x45, 0x46, 0x3d, 0x47,
				     0x4f, 0x56, 0x4e, 0x55, 0x5e, 0x7e, 0x6a, 0x8c,
				     0x8d, 0x8e, 0x9e, 0xa5, 0xa6, 0xa7, 0x8f, 0xcf };

	return lateness_is_bounded(pmu) && intel_model_among(models, ARRAY_SIZE(models));
}

static struct contender contender_for(struct counter *counter, counter_set set,
				      const struct state *state)
{
	return (struct contender){ .trial = { counter, set, state->place, state->company,
					      .interrupt = true, .unmasked = true } };
}

static bool seldom_comes(const struct contender *contender)
{
	return contender->lost > STEADY_MISSES + contender->tries / 2;
}

/* An NMI that never comes is for steady.pmi to report. False if they seldom come. */
static bool add_tries(struct contender *contender, unsigned int tries)
{
	overflow_trial_begin(&contender->trial);
	for (; tries && !seldom_comes(contender); tries--) {
		overflow_trial_run(&contender->trial);
		contender->lateness[contender->tries++] =
			contender->trial.arrived ? contender->trial.lateness : 0;
		contender->lost += !contender->trial.arrived;
	}
	overflow_trial_end();
	return !seldom_comes(contender);
}

static unsigned int as_late_as(const struct contender *contender, unsigned int branches)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < contender->tries; i++)
		count += contender->lateness[i] >= branches;
	return count;
}

/*
 * In a random order, so that whatever a host or firmware does meanwhile meets all alike. It ends
 * early if the first one is seldom late, or if NMIs are lost.
 */
static bool hold_contest(struct contender *contenders, unsigned int count)
{
	u64 pattern = FIRST_PATTERN;

	for (unsigned int pass = 1; pass <= CONTEST_TRIES; pass++) {
		unsigned int first = (u32)next_pattern(&pattern) % count;

		for (unsigned int i = 0; i < count; i++)
			if (!add_tries(&contenders[(first + i) % count], 1))
				return false;
		if (nmi_storming() || (pass % (2 * FIRST_TRIES) == 0 &&
				       as_late_as(contenders, INTEL_SKID) * 2 * OFTEN < pass))
			return false;
	}
	return true;
}

/* Were the two alike, then whatever their distribution, the odds would be a million to one. */
static unsigned int far_later_at(const struct contender *suspect, const struct contender *other)
{
	for (unsigned int branches = MOST_LATENESS; branches >= INTEL_SKID; branches /= 2) {
		unsigned int late = as_late_as(suspect, branches);

		if (late * OFTEN >= CONTEST_TRIES &&
		    as_late_as(other, branches / FAR_LATER) * NEXT_TO_NEVER <= late)
			return branches;
	}
	return 0;
}

static void report(const struct contender *suspect, unsigned int branches)
{
	const struct overflow_trial *trial = &suspect->trial;

	fail(NULL, trial->counter,
	     "%u of %u overflows in %s, %s, raised their NMI over %u branches after the wrap",
	     as_late_as(suspect, branches), suspect->tries, place_names[trial->place],
	     company_names[trial->company], branches);
}

/* rr allows 10000 branches on Zen, and says that rare PMIs come later still. */
static bool expect_within_bounds(const struct contender *suspect)
{
	if (as_late_as(suspect, MOST_LATENESS) * 2 > suspect->tries &&
	    cpu_signature().vendor == VENDOR_AMD)
		report(suspect, MOST_LATENESS);
	else if (as_late_as(suspect, INTEL_SKID) * OFTEN >= suspect->tries &&
		 has_intel_skid(suspect->trial.counter->pmu))
		report(suspect, INTEL_SKID);
	else
		return true;
	return false;
}

static bool expect_as_prompt(const struct contender *suspect, const struct contender *other)
{
	unsigned int branches = far_later_at(suspect, other);

	if (!branches)
		return true;
	report(suspect, branches);
	note(NULL, "  in turns with those, %u of %s's in %s, %s, took over %u",
	     as_late_as(other, branches / FAR_LATER), other->trial.counter->name,
	     place_names[other->trial.place], company_names[other->trial.company],
	     branches / FAR_LATER);
	return false;
}

/* Its rivals are itself in the first state, and a counter on the same clock in the same state. */
static bool expect_prompt(struct counter *counter, counter_set set, const struct state *state)
{
	struct counter *peer = pmu_first(counter->pmu, set & ~counter->bit);
	struct contender contenders[3] = { contender_for(counter, set, state) };
	unsigned int count = 1;

	if (!add_tries(contenders, FIRST_TRIES))
		return false;
	if (!as_late_as(contenders, INTEL_SKID))
		return expectation_held();
	contenders->tries = contenders->lost = 0;
	if (peer)
		contenders[count++] = contender_for(peer, set, state);
	if (state != states)
		contenders[count++] = contender_for(counter, set, states);
	if (!hold_contest(contenders, count))
		return expectation_held();
	if (!expect_within_bounds(contenders))
		return false;
	for (unsigned int i = 1; i < count; i++)
		if (!expect_as_prompt(contenders, &contenders[i]))
			return false;
	return expectation_held();
}

CHECK(skid, "steady.skid", "no counter's PMI comes far later than the others', in any state",
      .why = "Profiles from two counters would blame different code, and a debugger that runs a "
	     "program to its n-th branch would overshoot.",
      .source = "rr src/PerfCounters.cc, pmu_configs", .finding = &pmi_late, .needs = NEEDS_PMI)
{
	skip_unless(as_evtsel(pmu), "this PMU's counters are too unlike to compare");

	/* A counter on a slow clock takes longer, by a time that no source gives. */
	counter_set set =
		seen_to_interrupt(pmu, counters_or_skip(pmu) & ~pmu->late & ~pmu->sticky_flags);
	enum place places = overflow_trial_places();

	if_nothing_judged("most overflows raise no NMI: see steady.pmi");
	for_each_counter(counter, pmu, set)
		for (size_t i = 0; i < ARRAY_SIZE(states); i++)
			if (states[i].place < places && !expect_prompt(counter, set, &states[i]))
				break;
}
