#include "kernel/verdict/failures.h"

#include "kernel/console/summary.h"
#include "kernel/diagnose/experiments.h"
#include "kernel/diagnose/link_findings.h"
#include "kernel/lib/memory.h"
#include "kernel/lib/string.h"
#include "kernel/smp.h"

/* Taken from free memory at the first failure. */
static struct failure *failures;
static struct cause *causes;
static unsigned int count;

/* NULL if there is no room. */
static struct failure *failure_of(const struct check *check, const struct finding *finding)
{
	if (!failures) {
		failures =
			memory_reserve(MAX_FAILURES * sizeof(*failures), _Alignof(struct failure));
		causes = memory_reserve(MAX_FAILURES * sizeof(*causes), _Alignof(struct cause));
	}
	for (unsigned int i = count; i-- && failures[i].check == check;)
		if (failures[i].finding == finding)
			return &failures[i];
	if (count == MAX_FAILURES)
		return NULL;
	failures[count] = (struct failure){ check, finding, .about = finding->about };
	return &failures[count++];
}

static void add_to_scope(struct scope *whole, const struct cpu *cpu, const struct blame *blame)
{
	struct scope scope = { .counters = blame->counters,
			       .events = blame->events,
			       .ring_filters = blame->ring_filters,
			       .intermittent = blame->intermittent };

	scope.cpus[cpu->number / 32] = BIT(cpu->number % 32);
	scope_merge(whole, &scope);
}

static void collect(const struct check *check, const struct cpu *cpu, const struct blame *blame)
{
	struct failure *failure = failure_of(check, blame->finding);
	const char *options_given = cpu->hung ? "" : cpu->evidence->reproduce;

	if (!failure)
		return;
	failure->unconfirmed = blame->unconfirmed && (failure->unconfirmed || !failure->seen[0]);
	if (blame->about)
		failure->about = blame->about;
	add_to_scope(&failure->scope, cpu, blame);
	if (cpu->pmu)
		usage_merge(&failure->used, &cpu->pmu->used);
	if (!failure->seen[0]) {
		struct text seen = text_in(failure->seen, sizeof(failure->seen));
		const char *line = blame->line;

		while (*line == ' ')
			line++;
		text_add(&seen, "cpu %u: %s", cpu->number, line);
		if (check)
			summary_add(&summary.failures, check->name, seen.start);
	}
	if (!failure->reproduce && options_given[0])
		failure->reproduce =
			memcpy(allocate(MAX_REPRODUCE, 1), options_given, strlen(options_given));
}

void failures_collect(const struct check *check)
{
	for (unsigned int number = 0; number < smp_listed(); number++) {
		struct cpu *cpu = smp_cpu(number);

		if (cpu && cpu->hung && !cpu->hang_reported && check)
			collect(check, cpu, &(struct blame){ &cpu_hangs, .line = "hung" });
		for (unsigned int i = 0; cpu && !cpu->hung && i < MAX_BLAME; i++)
			if (cpu->evidence->blame[i].line)
				collect(check, cpu, &cpu->evidence->blame[i]);
	}
}

void failures_experiment(struct pmu *pmu)
{
	bool stood_still = false, miscounted = false, several = false, intermittent = false;

	for (const struct failure *failure = failures; failure < failures + count; failure++) {
		const struct finding *finding = failure->finding;

		stood_still |=
			finding == &dead_pmu || finding == &dead_counter || finding == &starved;
		intermittent |= failure->scope.intermittent && !finding->many_tries;
		miscounted |= finding == &miscount || finding == &dead_counter;
		several |= finding != failures->finding;
	}
	/* A guest's count is also short if its counters stood still for a part of the run. */
	if (stood_still || intermittent || (miscounted && pmu->host_shared))
		experiment_on_steadiness(pmu, intermittent);
	/* On hardware, one finding has already said all that there is to say. */
	if (miscounted && (several || pmu->host_shared) &&
	    this_cpu()->evidence->status != STATUS_FAILED)
		experiment_on_events(pmu);
}

/* Many tries leave nothing to luck. A script has been run again already, but the chain has not. */
static bool needs_retrial(const struct failure *failure)
{
	return failure->check && !failure->retried && failure->check->run_when == RUN_BY_DEFAULT &&
	       !(failure->reproduce && failure->finding->vague) && !failure->finding->many_tries;
}

const struct check *failures_next_retrial(void)
{
	unsigned int found = find_causes(failures, count, causes);

	for (unsigned int i = 0; i < count; i++)
		if (failures[i].finding == &cpu_hangs)
			return NULL;
	for (const struct cause *cause = causes; cause < causes + found; cause++) {
		if (needs_retrial(cause->evidence))
			return cause->evidence->check;
		if (needs_retrial(cause->repeater))
			return cause->repeater->check;
	}
	return NULL;
}

void failures_compare(const struct check *check)
{
	for (struct failure *failure = failures; failure < failures + count; failure++) {
		struct scope again = { 0 };
		bool came = false;

		if (failure->check != check)
			continue;
		for_each_cpu(cpu) {
			for (unsigned int i = 0; i < MAX_BLAME; i++) {
				const struct blame *blame = &cpu->evidence->blame[i];

				if (blame->finding != failure->finding || !blame->line)
					continue;
				add_to_scope(&again, cpu, blame);
				came = true;
			}
		}
		failure->retried = true;
		/* These two kinds are singled out by their evidence, wherever they strike. */
		if (failure->finding->certain || failure->finding->list)
			failure->lucky |= !came;
		else
			failure->lucky |= !scope_same_place(&again, &failure->scope);
		failure->scope.intermittent |= !came;
	}
}

bool failures_include(const struct check *check)
{
	for (unsigned int i = 0; i < count; i++)
		if (failures[i].check == check)
			return true;
	return false;
}

const struct cause *failures_causes(unsigned int *found)
{
	*found = find_causes(failures, count, causes);
	return causes;
}
