/* What each mask bit of the retirement events does to a count, in each of their four ESCRs. */
#include "arch/x86/cpu/instructions.h"
#include "tests/x86/netburst/trials.h"

/* SDM vol. 3, tables 19-29 and 19-30. Only instr_retired has a bit for tagged and one for not. */
#define NOT_BOGUS BIT(0)
#define BOGUS BIT(1)
#define INSTR_NOT_BOGUS (BIT(0) | BIT(1))
#define INSTR_BOGUS (BIT(2) | BIT(3))
#define NOT_TAKEN_PREDICTED BIT(0)
#define NOT_TAKEN_MISPREDICTED BIT(1)
#define TAKEN_PREDICTED BIT(2)
#define TAKEN_MISPREDICTED BIT(3)

/* No workload here has more uops in a round, and no wrong path more than the 126 in flight. */
#define MOST_IN_A_ROUND 256
/* One setting in so many has no ring. */
#define RINGLESS_SHARE 8

static FINDING(mask_wrong, "p4-mask-wrong",
	       "a bit of an ESCR does not select the events that it should",
	       .remedy = "count that event through the twin of the ESCR that the evidence names",
	       .vague = true, .about = PART_ACCURACY, .many_tries = true,
	       .follows = "count-unsteady");

enum load {
	ALL_TAKEN,
	HALF_TAKEN,
	RANDOM_BRANCHES,
	NUMBER_OF_LOADS
};

enum amount {
	UNKNOWN,
	NONE,
	SOME, /* expected in a quarter of the rounds or more, but the predictor decides */
	ONE_A_ROUND,
	SEVERAL_A_ROUND,
};

static const struct selection {
	enum netburst_row row;
	u16 mask;
	enum amount amounts[NUMBER_OF_LOADS];
} selections[] = {
	{ P4_INSTR_RETIRED, 0, { NONE, NONE, NONE } },
	{ P4_INSTR_RETIRED,
	  INSTR_NOT_BOGUS,
	  { SEVERAL_A_ROUND, SEVERAL_A_ROUND, SEVERAL_A_ROUND } },
	{ P4_INSTR_RETIRED, INSTR_BOGUS, { [RANDOM_BRANCHES] = SOME } },
	{ P4_UOPS_RETIRED, 0, { NONE, NONE, NONE } },
	{ P4_UOPS_RETIRED, NOT_BOGUS, { SEVERAL_A_ROUND, SEVERAL_A_ROUND, SEVERAL_A_ROUND } },
	{ P4_UOPS_RETIRED, BOGUS, { [RANDOM_BRANCHES] = SOME } },
	{ P4_MISPRED_BRANCH_RETIRED, NOT_BOGUS, { NONE, NONE, SOME } },
	{ P4_BRANCH_RETIRED, 0, { NONE, NONE, NONE } },
	{ P4_BRANCH_RETIRED, NOT_TAKEN_PREDICTED, { NONE, ONE_A_ROUND, SOME } },
	{ P4_BRANCH_RETIRED, NOT_TAKEN_MISPREDICTED, { NONE, NONE, SOME } },
	{ P4_BRANCH_RETIRED, TAKEN_PREDICTED, { ONE_A_ROUND, ONE_A_ROUND, ONE_A_ROUND } },
	{ P4_BRANCH_RETIRED, TAKEN_MISPREDICTED, { NONE, NONE, SOME } },
};

static struct range range_of(enum amount amount)
{
	switch (amount) {
	case NONE:
		return NEXT_TO_NOTHING;
	case SOME:
		return BETWEEN(TRIAL_ROUNDS / 16, MOST_IN_A_ROUND * TRIAL_ROUNDS);
	case ONE_A_ROUND:
		return BETWEEN(TRIAL_ROUNDS / 2, 3 * TRIAL_ROUNDS);
	case SEVERAL_A_ROUND:
		return BETWEEN(4 * TRIAL_ROUNDS, MOST_IN_A_ROUND * TRIAL_ROUNDS);
	default:
		return ANY_COUNT;
	}
}

static const struct selection *choose(struct trial *trial, const struct counter *counter,
				      enum load load)
{
	for (;;) {
		const struct selection *selection =
			&selections[(u32)next_pattern(&trial->pattern) % ARRAY_SIZE(selections)];

		if (selection->amounts[load] &&
		    netburst_events[selection->row].cccr_select == CCCR_SELECT_OF(counter->control))
			return selection;
	}
}

static void program_masks(struct trial *trial)
{
	struct pmu *pmu = trial->pmu;
	const struct workload *const workloads[] = { &workload_sparse, pmu->loop,
						     arch_workload(EVENT_BRANCH_MISSES) };
	enum load load = (u32)next_pattern(&trial->pattern) % NUMBER_OF_LOADS;

	trial->workload = workloads[load];
	for_each_counter(counter, pmu, trial->set) {
		const struct selection *selection = choose(trial, counter, load);
		struct netburst_event event = netburst_events[selection->row];
		bool has_ring = next_pattern(&trial->pattern) % RINGLESS_SHARE;

		event.mask = selection->mask;
		msr_write(as_netburst(pmu)->escr[counter->index].address,
			  netburst_setup_for(pmu, &event, has_ring ? RING_USER : 0).escr);
		trial->outcomes[counter->index].gain =
			range_of(has_ring ? selection->amounts[load] : NONE);
	}
	if (trial->stopped)
		pmu_start(pmu, trial->set);
}

P4_CHECK(masks, "p4.masks", "each mask bit of the retirement events selects what the manual says",
	 .why = "The driver's events use several bits at once, so one that acts as its neighbour "
		"would show only to a user who counts taken branches, or a wrong path.",
	 .source = "Intel SDM vol. 3, 18.15.1 and table 19-29", .finding = &mask_wrong,
	 .needs = NEEDS_PMU)
{
	static const enum netburst_row rows[] = { P4_INSTR_RETIRED, P4_BRANCH_RETIRED };
	static const counter_set sides[] = { ~ODD_SIDE, ODD_SIDE };
	struct trial trial = { pmu, .program = program_masks };
	counter_set set = counters_or_skip(pmu);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		for (size_t side = 0; side < ARRAY_SIZE(sides); side++) {
			const struct netburst_event *event = &netburst_events[rows[i]];
			struct counter *counter =
				pmu_first(pmu, netburst_counters_for(pmu, event) & sides[side] &
						       set & ~trial.set);

			if (counter &&
			    netburst_program(counter, netburst_setup_for(pmu, event, RING_USER)))
				trial.set |= counter->bit;
		}
	first_or_skip(pmu, trial.set);
	expect_outcomes(&trial, 2 * STEADY_TRIES);
}
