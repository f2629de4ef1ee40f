#include "kernel/explore/watch.h"
#include "kernel/lib/clock.h"
#include "kernel/log.h"
#include "tests/explore/explore.h"

#define WATCH_CHECK "watch.counters"
/* Far below the rate at which a host throttles a guest's perf events. */
#define OVERFLOW_PERIOD (10 * MILLISECONDS)
#define SECONDS_PER_LINE 10
#define MOST_REPORTS 3

static FINDING(state_lost, "state-lost", "counters that were armed and working lost their state",
	       .why = "A live migration or a suspend must save and restore every register of the "
		      "PMU. KVM on Arm lost the enable bits from Linux 6.7 to 6.14.",
	       .source = "Linux f2aeb7bbd574",
	       .remedy = "compare the time with that of the migration or the suspend, and report "
			 "the registers shown to the hypervisor's maintainers",
	       .certain = true);

static FINDING(watch_in_vain, "watch-in-vain",
	       "the counters failed before there was anything to watch",
	       .remedy = "run the default checks, which say what is wrong with them", .vague = true,
	       .about = ANY_PART);

/* Then set the counters up again, so that a later mishap is seen too. */
static void report(struct watch *watch, const struct target *target,
		   const struct violation *violation, unsigned int second, bool worked)
{
	struct counter *counter = violation_counter(target, violation);
	TEXT(what, MAX_LINE);

	text_add(&what, "in second %u: ", second);
	add_violation(&what, target, violation);
	log_line("# " WATCH_CHECK ": cpu %u: %s%s%s", this_cpu()->number,
		 counter ? counter->name : "", counter ? ": " : "", what.start);
	fail(worked ? &state_lost : &watch_in_vain, counter, "%s", what.start);
	if (counter)
		target->pmu->ops->dump(counter);
	watch_end(watch);
	watch_begin(watch, target);
}

CHECK(watched, WATCH_CHECK, "armed counters keep their state for as long as watch= says",
      .why = "Migrate or suspend the machine meanwhile. Every counter must go on from its value, "
	     "keep its set-up and still interrupt.",
      .source = "docs/explorer.md", .finding = &state_lost, .needs = NEEDS_PMU,
      .run_when = RUN_ON_WATCH)
{
	unsigned int seconds = options.watch ? options.watch : DEFAULT_WATCH_SECONDS, reports = 0;
	struct watch watch = { .passes = 0 };
	struct target target;
	bool works_at_all = true;

	explore_target(&target, pmu);
	target.avoids_known_bugs = true;
	skip_unless(watch_begin(&watch, &target),
		    "no free counter has an event that a workload is known to cause");

	unsigned int armed = counter_count(watch.model.counters);

	if (smp_is_first())
		log_line("# " WATCH_CHECK
			 ": %u counters are armed for %u s; migrate or suspend now",
			 armed, seconds);
	for (unsigned int second = 1; second <= seconds; second++) {
		u64 end = clock_deadline(1 * SECONDS), overflow_due = clock_now();

		watch_resume(&watch);

		while (!clock_passed(end) && reports < MOST_REPORTS && !nmi_storming()) {
			/* Every counter overflows at the start, to show that it can. */
			bool proven = watch.overflows >= armed;
			bool overflow = !proven || clock_passed(overflow_due);
			const struct violation *violation = watch_pass(&watch, overflow);

			if (overflow)
				overflow_due = clock_deadline(OVERFLOW_PERIOD);
			if (!violation)
				continue;
			works_at_all &= proven;
			report(&watch, &target, violation, second, works_at_all);
			reports++;
		}
		if (!smp_sum(reports < MOST_REPORTS && !nmi_storming()))
			break;
		if (smp_is_first() && (second % SECONDS_PER_LINE == 0 || second == seconds))
			log_line("# " WATCH_CHECK
				 ": %u s: %llu passes and %llu overflows on cpu %u",
				 second, watch.passes, watch.overflows, this_cpu()->number);
	}
	watch_end(&watch);
	expect_signs_of_life(&(struct tallies){ .signs_of_life = watch.signs_of_life });
}
