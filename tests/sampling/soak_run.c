#include "tests/sampling/soak_run.h"

#include "kernel/arch.h"
#include "kernel/check/evidence.h"
#include "kernel/check/expect_pmu.h"
#include "kernel/diagnose/stall_probe.h"
#include "kernel/lib/string.h"
#include "kernel/log.h"
#include "kernel/pmu/nmi.h"
#include "kernel/pmu/one_shot.h"
#include "kernel/smp.h"

#define LEAST_ROWS 5
#define LONGEST_ROW SECONDS
/* Of a line of the table. So many counts of 12 digits, after a week, make 80 characters. */
#define COLUMNS 4

static atomic_uint sampling; /* how many CPUs still take NMIs */
static const volatile struct sampler *samplers[MAX_CPUS];
static u64 start; /* by the clock of the first CPU */

static bool fits_one_line(void)
{
	unsigned int cpus = 0;

	for_each_cpu(cpu)
		cpus++;
	return cpus <= COLUMNS;
}

static void add_cpu_list(struct text *line)
{
	const char *separator = " ";

	for_each_cpu(cpu) {
		bool follows = cpu->number && smp_next(cpu->number - 1) != cpu;
		const struct cpu *next = smp_next(cpu->number + 1);

		if (!follows)
			text_add(line, "%s%u", separator, cpu->number);
		else if (!next || next->number != cpu->number + 1)
			text_add(line, "-%u", cpu->number);
		separator = ",";
	}
}

static void print_columns(void)
{
	struct text *line = log_begin();

	if (fits_one_line()) {
		text_add(line, "# soak: %14s", "");
		for_each_cpu(cpu) {
			TEXT(name, sizeof("CPU0000"));

			text_add(&name, "CPU%u", cpu->number);
			text_add(line, " %10s", name.start);
		}
	} else {
		text_add(line, "# soak: CPUS");
		add_cpu_list(line);
	}
	log_end();
}

static void print_heading(const struct soak *soak)
{
	struct text *line = log_begin();

	text_add(line, "# soak: event=");
	if (soak->counting.event == EVENT_RAW)
		text_add(line, "r%llx", soak->counting.raw);
	else
		text_add(line, "%s", event_names[soak->counting.event]);
	text_add(line, " period=%llu", soak->period);
	if (soak->counter)
		text_add(line, " counter=%s%u", soak->counter->index < FIRST_FIXED ? "" : "fixed",
			 soak->counter->index % FIRST_FIXED);
	text_add(line, " handler=");
	handler_describe(soak->handler, line);
	log_end();

	print_columns();
}

static u64 nmis_of(const struct cpu *cpu)
{
	return samplers[cpu->number] ? samplers[cpu->number]->nmis : 0;
}

static void print_row(void)
{
	u64 elapsed = (clock_now() - start) / clock_span(MILLISECONDS * 10) * 10;
	bool one_line = fits_one_line();

	for (struct cpu *cpu = smp_next(0); cpu;) {
		struct text *line = log_begin();
		bool first = cpu == smp_next(0);
		TEXT(label, sizeof("CPU0000"));

		text_add(&label, "CPU%u", cpu->number);
		text_add(line, "# soak: %4llu.%03llus", elapsed / 1000, elapsed % 1000);
		text_add(line, one_line ? " %s:" : " %7s:", one_line ? "NMI" : label.start);
		for (unsigned int n = 0; cpu && n < COLUMNS; n++, cpu = smp_next(cpu->number + 1))
			text_add(line, " %10llu", nmis_of(cpu));
		if (first)
			SUMMARY_SET(activity, "%s", line->start + strlen("# "));
		log_end();
	}
	summary_show();
}

static void print_skids(void)
{
	struct text *line = log_begin();

	text_add(line, "# skid:");
	for (unsigned int bucket = 0; bucket < SKID_BUCKETS; bucket++) {
		u64 total = 0;

		for_each_cpu(cpu)
			total += samplers[cpu->number] ? samplers[cpu->number]->skids[bucket] : 0;
		if (total)
			text_add(line, " %llu-%llu:%llu", BIT(bucket) / 2, BIT(bucket) - 1, total);
	}
	log_end();
}

/* Do a stretch of work. False, with the sampler stopped, if the NMIs have stopped. */
static bool keep_sampling(struct soak *soak, struct sampler *sampler,
			  bool (*work)(struct sampler *sampler))
{
	if (work(sampler))
		return true;
	if (nmi_storming())
		sampler_stop(sampler);
	else
		soak->stall = stall_probe(sampler);
	sampling--;
	return false;
}

struct sampler soak_sampler(const struct soak *soak)
{
	return (struct sampler){
		.pmu = this_cpu()->pmu,
		.counters = soak->counter ? soak->counter->bit : 0,
		.period = soak->period,
		.handler = soak->handler,
		.workload = pmu_workload(this_cpu()->pmu, soak->counting.event),
		.in_user_mode = soak->counting.rings == RING_USER,
	};
}

static u64 late_hits(const struct sampler *sampler)
{
	u64 late = 0;

	for (unsigned int bucket = 0; bucket < SKID_BUCKETS; bucket++)
		late += BIT(bucket) > sampler->pmu->skid_limit ? sampler->skids[bucket] : 0;
	return late;
}

void soak_run(struct soak *soak)
{
	struct cpu *cpu = this_cpu();
	bool prints = smp_is_first();
	bool running = soak->counter && pmu_configure(soak->counter, soak->counting);
	struct sampler sampler = soak_sampler(soak);
	unsigned int pauses = 1;

	samplers[cpu->number] = &sampler;
	sampling += running;
	if (prints)
		print_heading(soak);

	/* CPUs that take turns divide the time, and each prints the rows of its own turn. */
	bool turns = smp_takes_turns(), prints_rows = prints || turns;
	u64 share = turns ? soak->duration / smp_sum(1) : soak->duration;

	smp_sync();

	u64 now = clock_now(), end = now + clock_span(share);

	if (prints)
		start = now;

	u64 row_span = clock_span(MIN(soak->duration / LEAST_ROWS, LONGEST_ROW));
	u64 next_row = now + row_span;

	if (running)
		sampler_start(&sampler);
	while (!clock_passed(end) && (running || (prints && sampling && !turns))) {
		if (prints_rows && sampling && clock_passed(next_row)) {
			if (running)
				sampler_pause(&sampler);
			print_row();
			pauses++;
			next_row = MAX(next_row + row_span, clock_now() + row_span / 2);
			if (running)
				sampler_resume(&sampler);
		}
		if (running)
			running = keep_sampling(soak, &sampler, sampler_work);
		else
			arch_pause();
	}
	/* With a long period, the wait for a lost NMI may not have run out. */
	if (running && keep_sampling(soak, &sampler, sampler_settle)) {
		sampler_stop(&sampler);
		sampling--;
		soak->unfinished = soak->period + pmu_read_signed(soak->counter);
	}
	soak->empty = sampler.empty;
	soak->rounds = sampler.rounds;
	soak->hits = sampler_hits(&sampler);
	soak->late = running ? late_hits(&sampler) : 0;

	smp_sync();
	if (prints) {
		print_row();
		print_skids();
	}
	smp_sync();
	samplers[cpu->number] = NULL;
	/* No CPU samples any more, so what comes now is foreign. */
	if (running && !soak->stall.finding)
		soak->extra_nmis =
			sampler_has_extra_nmis(&sampler, pauses + soak->hits / SOAK_STRAY_SHARE);
	smp_sync();
}

struct counter *soak_default_counter(struct pmu *pmu)
{
	counter_set cycles = pmu_counters_for(pmu, EVENT_CYCLES);

	return pmu_first(pmu, pmu_prefer_prompt(pmu, cycles ? cycles : pmu_drivable(pmu)));
}

enum event soak_default_event(const struct counter *counter)
{
	return counter->events & BIT(EVENT_CYCLES) ? EVENT_CYCLES : counter->reference_event;
}

/* Without one overflow a soak proves nothing, unless that is because the counter is broken. */
static void explain_silence(const struct soak *soak)
{
	struct counter *counter = soak->counter;
	enum event event = soak->counting.event;
	const struct workload *workload = pmu_workload(counter->pmu, event);
	u64 least = workload ? workload_events(workload, event, soak->rounds).least : 0;

	if (soak->unfinished < least / 2)
		fail(&miscount, counter, "the soak caused at least %llu %s, and it counted %llu",
		     least, event_names[event], soak->unfinished);
	else if (!soak->unfinished && counter->reference_event != EVENT_RAW &&
		 !seen_to_count(counter->pmu, counter->bit))
		fail(&dead_counter, counter,
		     "it counted nothing in the soak, and does not count %s either",
		     event_names[counter->reference_event]);
	if_nothing_judged("the event did not occur %llu times during the soak", soak->period);
}

/* With a long period, foreign NMIs can find each overflow before the wait for its own runs out. */
static bool lived_on_foreign_nmis(const struct soak *soak)
{
	struct counter *counter = soak->counter;

	return soak->late && counter->bit & pmu_drivable(counter->pmu) &&
	       !mostly_interrupts_at_once(counter) && !interrupts_each_time(counter);
}

bool expect_soak(const struct soak *soak)
{
	if (!soak->counter || nmi_storming())
		return false;
	if (!soak->hits && !soak->stall.finding) {
		explain_silence(soak);
		return false;
	}
	if (lived_on_foreign_nmis(soak))
		return fail(soak->late == soak->hits ? &no_pmi : &pmi_dies, soak->counter,
			    "%llu of %llu NMIs came too late to be its own, and an overflow now "
			    "raises none",
			    soak->late, soak->hits);
	return expect_else(soak->stall.finding, soak->stall.handler_at_fault ? NULL : soak->counter,
			   !soak->stall.finding, "expected NMIs until the end of the soak");
}
