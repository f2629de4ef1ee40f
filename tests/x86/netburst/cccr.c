/* What each field of each CCCR does to a count. */
#include "arch/x86/cpu/identify.h"
#include "arch/x86/cpu/instructions.h"
#include "tests/x86/netburst/trials.h"

/* Fewer than the events of one run. */
#define NEAR_WRAP 4
#define SELECT_BITS 3

static FINDING(filter_wrong, "p4-filter-wrong",
	       "a CCCR's compare, complement, threshold or edge field does not filter as it should",
	       .remedy = "filter that event on another counter, or count it unfiltered",
	       .vague = true, .about = PART_ACCURACY, .many_tries = true,
	       .follows = "count-unsteady");

static FINDING(start_wrong, "p4-start-wrong",
	       "a counter does not run or overflow just when its CCCR says so",
	       .remedy = "empty the ESCR to stop that counter, and neither cascade nor force it",
	       .vague = true, .about = PART_COUNTING, .many_tries = true,
	       .follows = "count-unsteady");

static struct range unfiltered(const struct counter *counter)
{
	return event_is_time(counter->counting.event) ? EVERY_CYCLE : EVERY_ROUND;
}

/*
 * No cycle has more events than this. Three uops retire in one, so two of the workload's branches
 * cannot. There are two floating-point ports, and no source says that cycles arrive one by one.
 */
static unsigned int peak(const struct counter *counter)
{
	enum event event = counter->counting.event;

	return event == EVENT_BRANCHES || event == EVENT_CONDITIONAL_BRANCHES ? 1 : 2;
}

static struct range filtered(const struct counter *counter, u64 cccr)
{
	unsigned int threshold = CCCR_THRESHOLD_OF(cccr);
	bool complement = cccr & CCCR_COMPLEMENT, edge = cccr & CCCR_EDGE;

	if (!(cccr & CCCR_COMPARE) || !(threshold || complement || edge))
		return unfiltered(counter);
	if (threshold >= peak(counter))
		return complement && !edge ? EVERY_CYCLE : NEXT_TO_NOTHING;
	if (threshold || event_is_time(counter->counting.event))
		return ANY_COUNT;
	return edge ? EVERY_ROUND : EVERY_CYCLE;
}

/* A bit of the threshold shows only if it is the one that is set, or if none is. */
static void program_filters(struct trial *trial)
{
	static const u8 thresholds[] = { 0, 0, 0, 1, 2, 4, 8, 15 };

	for_each_counter(counter, trial->pmu, trial->set) {
		u64 random = next_pattern(&trial->pattern);
		u64 filter = (random & (CCCR_COMPLEMENT | CCCR_EDGE)) |
			     (FIELD(random, 4, 3) ? CCCR_COMPARE : 0) |
			     CCCR_THRESHOLD(thresholds[random % ARRAY_SIZE(thresholds)]);

		msr_write(counter->control_register, counter->control | filter | CCCR_ENABLE);
		trial->outcomes[counter->index].gain = filtered(counter, filter);
	}
}

P4_CHECK(filters, "p4.filters", "compare, complement, threshold and edge act on every counter",
	 .why = "The NMI watchdogs of Linux and Xen count cycles as those with at most 15 events, "
		"and Linux counts bus transactions by their edges.",
	 .source = "Intel SDM vol. 3, 18.15.3 and 18.15.5.2", .finding = &filter_wrong,
	 .needs = NEEDS_PMU)
{
	struct trial trial = trial_of_all_counters(pmu, program_filters);

	expect_outcomes(&trial, STEADY_TRIES);
}

enum mode {
	DISABLED,
	NO_THREAD_ACTIVE,
	EMPTY_ESCR,
	CASCADED,
	CASCADED_EXTENDED,
	/* The rest run by themselves. */
	ENABLED,
	FORCED,
	WRAPPING,
	NUMBER_OF_MODES
};

struct starts {
	struct trial trial;
	bool has_threads;
	enum mode modes[NETBURST_COUNTERS];
	/* By the mode, the counter that starts each, if it is in the trial. */
	const struct counter *sources[CASCADED_EXTENDED + 1][NETBURST_COUNTERS];
};

static enum mode choose_mode(struct starts *starts, const struct counter *counter)
{
	/* Twice the share for WRAPPING, which the cascades wait for. */
	enum mode mode = (u32)next_pattern(&starts->trial.pattern) % (NUMBER_OF_MODES + 1);

	if (mode == CASCADED_EXTENDED && !starts->sources[mode][counter->index])
		mode = CASCADED;
	if ((mode == CASCADED && !starts->sources[mode][counter->index]) ||
	    (mode == NO_THREAD_ACTIVE && !starts->has_threads))
		return DISABLED;
	return MIN(mode, WRAPPING);
}

/* No source says what FORCE_OVF does to the count or to a cascade, and a wrap may set no flag. */
static struct outcome outcome_of(const struct starts *starts, const struct counter *counter)
{
	enum mode mode = starts->modes[counter->index];

	if (mode == FORCED)
		return (struct outcome){ BETWEEN(0, counter->mask), FLAG_SET, NULL };
	if (mode >= ENABLED)
		return (struct outcome){ unfiltered(counter),
					 mode == WRAPPING ? FLAG_EITHER : FLAG_CLEAR, NULL };

	const struct counter *source = starts->sources[mode][counter->index];

	if (source && starts->modes[source->index] == WRAPPING)
		return (struct outcome){ unfiltered(counter), FLAG_CLEAR, source };
	if (source && starts->modes[source->index] == FORCED)
		return (struct outcome){ ANY_COUNT, FLAG_CLEAR, NULL };
	return (struct outcome){ NEXT_TO_NOTHING, FLAG_CLEAR, NULL };
}

/* The same with a select one bit away, if that leads to an ESCR with no event. Else disabled. */
static u64 with_empty_escr(struct trial *trial, const struct counter *counter, u64 cccr)
{
	u64 other = cccr ^ CCCR_SELECT(BIT((u32)next_pattern(&trial->pattern) % SELECT_BITS));
	u32 escr = netburst_escr(counter, CCCR_SELECT_OF(other));

	return escr && !ESCR_EVENT_OF(msr_read(escr)) ? other : counter->control;
}

static void program_starts(struct trial *trial)
{
	static const u32 bits[NUMBER_OF_MODES] = {
		[NO_THREAD_ACTIVE] = CCCR_ENABLE, [EMPTY_ESCR] = CCCR_ENABLE,
		[CASCADED] = CCCR_CASCADE,	  [CASCADED_EXTENDED] = CCCR_EXTENDED_CASCADE,
		[ENABLED] = CCCR_ENABLE,	  [FORCED] = CCCR_ENABLE | CCCR_FORCE_OVF,
		[WRAPPING] = CCCR_ENABLE,
	};
	struct starts *starts = container_of(trial, struct starts, trial);

	for_each_counter(counter, trial->pmu, trial->set) {
		enum mode before = starts->modes[counter->index],
			  mode = choose_mode(starts, counter);
		u64 cccr = counter->control | bits[mode];

		if (mode == NO_THREAD_ACTIVE)
			cccr &= ~CCCR_ANY_THREAD_ACTIVE;
		if (mode == EMPTY_ESCR)
			cccr = with_empty_escr(trial, counter, cccr);
		if (mode == WRAPPING || before >= FORCED)
			pmu_write(counter, mode == WRAPPING ? -NEAR_WRAP : 0);
		msr_write(counter->control_register, cccr);
		starts->modes[counter->index] = mode;
	}
	for_each_counter(counter, trial->pmu, trial->set)
		trial->outcomes[counter->index] = outcome_of(starts, counter);
}

/* Without Hyper-Threading the field is reserved, and firmware may have turned that off. */
static bool has_active_thread_field(const struct counter *counter)
{
	u64 cccr = counter->control & ~CCCR_ANY_THREAD_ACTIVE;

	return cpu_has_threads() && msr_try_write(counter->control_register, cccr) &&
	       msr_read(counter->control_register) == cccr;
}

P4_CHECK(
	starting, "p4.starts", "each counter runs, listens and overflows just as its CCCR says",
	.why = "A stopped counter that follows its partner's flag counts for a task that has left, "
	       "and one that overflows at every event floods the CPU with NMIs.",
	.source = "Intel SDM vol. 3, 18.15.3, 18.15.5.6 and 18.16.2", .finding = &start_wrong,
	.needs = NEEDS_PMU)
{
	struct starts starts = { .trial = trial_of_all_counters(pmu, program_starts) };
	counter_set set = starts.trial.set;

	starts.has_threads = has_active_thread_field(first_or_skip(pmu, set));
	for (const struct cascade *pair = p4_cascades; pair < p4_cascades + P4_CASCADES; pair++)
		if (p4_can_cascade(pair, set))
			starts.sources[pair->extended ? CASCADED_EXTENDED : CASCADED]
				      [pair->second] = &pmu->counters[pair->first];
	expect_outcomes(&starts.trial, STEADY_TRIES);
}
