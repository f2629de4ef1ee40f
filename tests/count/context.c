/* Counts that follow a task, as an operating system keeps them. */
#include "kernel/check/host_share.h"
#include "tests/pmucheck.h"

#define MOVES 4
#define SLICE_ROUNDS 256
#define OTHER_WORK_ROUNDS 3000
/* The way into and out of a workload in user mode. */
#define MOST_EDGE_EVENTS 64
#define MOST_VIRTUAL_EVENTS (MAX_COUNTERS + 2)
#define RUNS 3
/* Even a wrong count must stay one that any counter can be given, with room to add to it. */
#define RESTORABLE LOW_BITS(30)

static FINDING(context_lost, "context-lost", "a count does not survive being saved and restored",
	       .remedy = "do not multiplex: ask for no more events than there are counters, and "
			 "pin the task",
	       .vague = true, .about = ANY_PART);

static FINDING(
	stale_counter, "stale-counter", "the driver starts a task on a counter's old value",
	.why = "On a Niagara 2, one command's loads came to 19005, 19005 and then 272827. The "
	       "third run began on a strand whose counter had never been stopped or reloaded.",
	.remedy = "load the counter at each switch to the task, and stop it at each switch away",
	.source = "perfmon2-devel, on pfmon 3.6 with Linux 2.6.27");

/* A task counts its user-mode loads, or its instructions where no counter has loads. */
static struct counter *configure_for_task(struct pmu *pmu)
{
	enum event event = pmu_counters_for(pmu, EVENT_LOADS) ? EVENT_LOADS : EVENT_INSTRUCTIONS;
	struct counter *counter = first_or_skip(pmu, pmu_counters_for(pmu, event));

	pmu_configure(counter, (struct counting){ .event = event, .rings = RING_USER });
	return counter;
}

static void run_as_user(struct counter *counter, unsigned long rounds)
{
	pmu_run(counter->pmu, counter->bit, counter->pmu->loop, RING_USER, rounds);
}

/* Restore the task's count, run one slice and save the count again. */
static u64 run_slice(struct counter *counter, u64 saved)
{
	pmu_write(counter, saved);
	run_as_user(counter, SLICE_ROUNDS);
	return pmu_read(counter);
}

/* What a slice adds, measured without any write. */
static u64 slice_events(struct counter *counter)
{
	u64 before = pmu_read(counter);

	run_as_user(counter, SLICE_ROUNDS);
	return (pmu_read(counter) - before) & counter->mask;
}

/* Where the count of a slice is not exact, two of them may differ by as much. */
static struct range same_count(const struct counter *counter, u64 expected)
{
	struct range range = measure_expected(counter, counter->pmu->loop, RING_USER, SLICE_ROUNDS);

	return AROUND(expected, (range.most - range.least) / 2);
}

/* Every CPU has a task, and hands it on to the next CPU after each slice. */
CHECK(migrate, "context.migrate", "a task that moves from CPU to CPU counts the same on each",
      .why = "An operating system lends each task the counters by saving and restoring them. If a "
	     "restore does not take, the task inherits the counts of whatever ran before it.",
      .source = "perfmon2-devel, on pfmon 3.6 with Linux 2.6.27", .finding = &context_lost,
      .needs = NEEDS_PMU)
{
	struct counter *counter = configure_for_task(pmu);
	struct cpu *next = smp_next(this_cpu()->number + 1);
	u64 saved = 0, slice = 0;

	for (unsigned int move = 0; move < MOVES && !smp_sum(move && !attempts_held()); move++) {
		run_as_user(counter, OTHER_WORK_ROUNDS);
		for_each_attempt(EVERY_TIME) {
			slice = slice_events(counter);
			if (expect_within(counter, slice, AT_LEAST(SLICE_ROUNDS),
					  "a slice counted"))
				expect_within(counter, run_slice(counter, saved),
					      same_count(counter, saved + slice),
					      "restored %llu and ran a slice of %llu %s: saw",
					      saved, slice, event_names[counter->counting.event]);
		}
		saved = smp_exchange(next ? next : smp_next(0), saved + slice) & RESTORABLE;
	}
}

struct virtual_event {
	enum event event;
	struct counter *counter; /* while it is scheduled */
	u64 count;
	unsigned int slices;
};

/* Two more than there are counters, taking turns among the events that can be counted. */
static unsigned int make_virtual_events(struct pmu *pmu, struct virtual_event *events)
{
	unsigned int wanted = counter_count(pmu->usable) + 2, made = 0;

	for (unsigned int i = 0; made < wanted && i < wanted * EVENT_RAW; i++) {
		enum event event = i % EVENT_RAW;

		if (workload_is_countable(pmu->loop, event) && pmu_counters_for(pmu, event))
			events[made++] = (struct virtual_event){ .event = event };
	}
	return made;
}

static struct counter *schedule(struct pmu *pmu, enum event event, counter_set spare)
{
	for_each_counter(counter, pmu, spare)
		if (pmu_configure(counter, (struct counting){ .event = event, .rings = RING_USER }))
			return counter;
	return NULL;
}

static void expect_slice(const struct virtual_event *event)
{
	const struct counter *counter = event->counter;
	struct range range = measure_expected(counter, counter->pmu->loop, RING_USER, SLICE_ROUNDS);

	range.most += MOST_EDGE_EVENTS;
	expect_within(counter, pmu_read(counter) - event->count, range,
		      "%s: restored %llu, and %u rounds added", event_names[event->event],
		      event->count, SLICE_ROUNDS);
}

/* Give counters to as many events as fit, from `first` on, and run them for one slice. */
static void run_rotation(struct pmu *pmu, counter_set set, struct virtual_event *events,
			 unsigned int total, unsigned int first)
{
	counter_set taken = 0;

	pmu_reset(pmu);
	for (unsigned int i = 0; i < total; i++) {
		struct virtual_event *event = &events[(first + i) % total];

		event->counter = schedule(pmu, event->event, set & ~taken);
		taken |= event->counter ? event->counter->bit : 0;
	}
	if (!taken)
		return;
	for_each_attempt(EVERY_TIME) {
		for (unsigned int i = 0; i < total; i++)
			if (events[i].counter)
				pmu_write(events[i].counter, events[i].count);
		pmu_run(pmu, taken, pmu->loop, RING_USER, SLICE_ROUNDS);
		for (unsigned int i = 0; i < total; i++)
			if (events[i].counter)
				expect_slice(&events[i]);
	}
	for (struct virtual_event *event = events; event < events + total; event++) {
		if (!event->counter)
			continue;
		event->count = pmu_read(event->counter) & RESTORABLE;
		event->slices++;
	}
}

CHECK(rotate, "context.rotate", "more events than counters take turns, and each keeps its count",
      .why = "Profilers multiplex: an event comes back on another counter, which has meanwhile "
	     "counted something else.",
      .source = "Linux perf_event_open(2), PERF_FORMAT_TOTAL_TIME_RUNNING",
      .finding = &context_lost, .needs = NEEDS_PMU)
{
	struct virtual_event events[MOST_VIRTUAL_EVENTS];
	unsigned int total = make_virtual_events(pmu, events);
	counter_set set = concurrent_counters(pmu);

	for (unsigned int first = 0; first < total; first++)
		run_rotation(pmu, set, events, total, first);
	for (unsigned int i = 0; i < total; i++)
		expect(NULL, events[i].slices, "event %u of %u (%s) never had a turn", i + 1, total,
		       event_names[events[i].event]);
}

/* The driver of the report: it neither loads the counter for the task nor stops it afterwards. */
static u64 run_historically(struct counter *counter)
{
	struct pmu *pmu = counter->pmu;

	pmu_start(pmu, counter->bit);
	arch_run_user(pmu->loop->plain, SLICE_ROUNDS);

	u64 count = pmu_read(counter);

	arch_run_user(pmu->loop->plain, OTHER_WORK_ROUNDS);
	return count;
}

static u64 run_correctly(struct counter *counter)
{
	run_as_user(counter, OTHER_WORK_ROUNDS);
	return SPREAD(run_slice(counter, 0)).typical;
}

/* Run the task on the first CPU, on the second, and on the first again. All CPUs call this. */
static const u64 *run_three_times(struct counter *counter, u64 (*run)(struct counter *counter),
				  const char *driver)
{
	static u64 counts[RUNS];
	struct cpu *first = smp_next(0), *second = smp_next(first->number + 1);
	struct cpu *hosts[RUNS] = { first, second ? second : first, first };

	for (unsigned int i = 0; i < RUNS; i++) {
		smp_sync();
		if (this_cpu() == hosts[i])
			counts[i] = run(counter);
	}
	pmu_stop(counter->pmu, counter->bit);
	for (unsigned int i = 0; this_cpu() == first && i < RUNS; i++)
		note(NULL, "%s driver, run %u on %s cpu %u: %llu %s", driver, i + 1,
		     i && hosts[i] == first ? "used" : "fresh", hosts[i]->number, counts[i],
		     event_names[counter->counting.event]);
	return counts;
}

REPLAY(stale, "stale-counter", "a driver that leaves out the reload when a task starts",
       .why = "The same command counted 19005 loads twice and then 272827, because the third run "
	      "began on a strand whose counter still held an old value.",
       .source = "perfmon2-devel, on pfmon 3.6 with Linux 2.6.27", .finding = &context_lost,
       .needs = NEEDS_PMU)
{
	struct counter *counter = configure_for_task(pmu);

	pmu_write(counter, 0);

	const u64 *counts = run_three_times(counter, run_historically, "historical");

	if (smp_is_first() && counts[RUNS - 1] > 2 * counts[0])
		reproduced(&stale_counter, NULL, "the count grew on the used CPU");
	not_reproduced("the count did not grow on the used CPU");
	counts = run_three_times(counter, run_correctly, "corrected");
	for (unsigned int i = 1; smp_is_first() && i < RUNS; i++)
		expect_within(counter, counts[i], same_count(counter, counts[0]),
			      "with the corrected driver, run %u counted", i + 1);
}
