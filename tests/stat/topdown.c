#include "kernel/pmu/stat/topdown.h"

#include "kernel/diagnose/chain.h"
#include "tests/pmucheck.h"

/* Long enough that starting and stopping the counters are lost in it. */
#define ROUNDS (2UL * MEASURE_ROUNDS)
/*
 * The parts are counted at different stages of the pipeline, and no vendor says how well they
 * agree. A dead event, or one of double weight, is off by far more in some workload.
 */
#define MARGIN_PERCENT 12

static FINDING(topdown_sum, "topdown-sum", "the top-down parts do not add up to the slots",
	       .remedy =
		       "do not trust top-down analysis on this machine; `pmucheck stat --topdown` "
		       "shows each part, for a report to the CPU's makers",
	       .vague = true, .about = PART_ACCURACY, .follows = "metrics-wrong");

static void expect_parts_add_up(const s64 *figures, const struct workload *workload)
{
	s64 slots = figures[TOPDOWN_SLOTS], sum = 0;

	if (!expect_within(NULL, slots, AT_LEAST((s64)ROUNDS), "slots:"))
		return;
	/* Where one part is only the rest, dead events add up. The margin is for fusion. */
	expect_within(NULL, figures[TOPDOWN_RETIRING],
		      AT_LEAST(MAX(workload_events(workload, EVENT_INSTRUCTIONS, ROUNDS).least / 4,
				   (s64)ROUNDS)),
		      "retiring slots:");
	/* Some parts are differences of events. One that is negative hides an excess of the rest.
	 */
	for (enum topdown_figure part = TOPDOWN_RETIRING; part < TOPDOWN_FIGURES; part++)
		sum += MAX(figures[part], 0);
	expect_within(NULL, 100 * (sum - slots) / slots, AROUND(0, MARGIN_PERCENT),
		      "of %lld slots, %lld retiring, %lld bad speculation, %lld front end and %lld "
		      "back end; off by a percentage of",
		      slots, figures[TOPDOWN_RETIRING], figures[TOPDOWN_BAD_SPECULATION],
		      figures[TOPDOWN_FRONTEND_BOUND], figures[TOPDOWN_BACKEND_BOUND]);
}

CHECK(topdown, "count.topdown", "the parts of top-down level 1 add up to the slots",
      .why = "Top-down analysis says where a program's time goes by sharing out the issue slots. "
	     "If the shares do not make a whole, every conclusion drawn from them is wrong.",
      .source = "Linux arch/x86/events/intel/core.c, icl_get_metrics_event_value(); "
		"tools/perf/pmu-events, the metrics of level 1",
      .finding = &topdown_sum, .needs = NEEDS_PMU)
{
	const struct workload *mispredicting = pmu_workload(pmu, EVENT_BRANCH_MISSES);
	const struct workload *workloads[] = { pmu->loop, mispredicting };
	s64 figures[TOPDOWN_FIGURES];

	skip_unless(!arch_is_guest(), "a guest's CPU model does not promise the host's events");
	skip_unless(chain_holds(first_or_skip(pmu, pmu->usable)),
		    "the counters do not hold a value, which is for pmu.alive to judge");
	for (size_t i = 0; i < ARRAY_SIZE(workloads) && workloads[i]; i++) {
		struct job job = { workloads[i]->plain, RING_KERNEL, ROUNDS };

		for_each_attempt(AT_LEAST_ONCE) {
			const char *why_not = arch_topdown(pmu, pmu->usable, &job, figures);

			if (why_not)
				if_nothing_judged("%s", why_not);
			else
				expect_parts_add_up(figures, workloads[i]);
		}
	}
}
