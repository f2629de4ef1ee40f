/* The failures of a run, kept until its end, and the lines about their causes. */
#include "kernel/arch.h"
#include "kernel/diagnose/cause.h"
#include "kernel/diagnose/experiments.h"
#include "kernel/diagnose/link_findings.h"
#include "kernel/lib/memory.h"
#include "kernel/lib/string.h"
#include "kernel/log.h"
#include "kernel/selection.h"
#include "kernel/smp.h"
#include "kernel/verdict.h"

#define MOST_CAUSES 32
/* Rounds enough to meet a fault that stays away for a while. */
#define REPEATS_IF_INTERMITTENT 100
#define REPEATS_OF_MANY_TRIES 4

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

static void add_cpus(struct text *text, const u32 *cpus)
{
	size_t start = text->length;

	for (unsigned int first = 0, end; first < MAX_CPUS; first = end + 1) {
		for (end = first; end < MAX_CPUS && cpus[end / 32] & BIT(end % 32);)
			end++;
		if (end > first)
			text_add(text, "%s%u", text->length > start ? "," : "", first);
		if (end > first + 1)
			text_add(text, "-%u", end - 1);
	}
}

/* Say what the failures have in common, and so leave out what is spread over many. */
static void add_scope(struct text *text, const struct cause *cause)
{
	const struct scope *scope = &cause->scope;

	text_add(text, " (%u check%s", cause->checks, cause->checks == 1 ? "" : "s");
	if (cause->repeater->check->needs) {
		text_add(text, "; cpu ");
		add_cpus(text, scope->cpus);
	}
	if (counter_count(scope->counters) == 1) {
		unsigned int index = __builtin_ctzll(scope->counters);

		text_add(text, "; %s %u", index < FIRST_FIXED ? "counter" : "fixed",
			 index % FIRST_FIXED);
	}
	if (counter_count(scope->events) == 1)
		text_add(text, "; %s", event_names[__builtin_ctz(scope->events)]);
	if (scope->ring_filters == BIT(RING_KERNEL) || scope->ring_filters == BIT(RING_USER))
		text_add(text, "; set for %s",
			 scope->ring_filters == BIT(RING_USER) ? "user mode" : "the kernel");
	text_add(text, "%s)", scope->intermittent ? "; comes and goes" : "");
}

/* A storm under the user's own handler or period says nothing against the machine. */
static bool software_at_fault(const struct cause *cause)
{
	return cause->finding->software ||
	       (cause->finding == &nmi_storm && cause->repeater->check->run_when == RUN_ON_SOAK &&
		!handler_is_reference(&options.handler));
}

static void print_cause(const char *label, const struct cause *cause)
{
	const struct finding *finding = cause->finding;
	const char *step = finding_remedy(finding, arch_is_guest());
	const char *referral = finding_referral(arch_is_guest());
	TEXT(text, 2 * MAX_LINE);
	TEXT(seen, 2 * MAX_LINE);
	TEXT(remedy, 3 * MAX_LINE);

	text_add(&text, "%s", finding->what);
	add_scope(&text, cause);
	if (cause->evidence->check)
		text_add(&seen, "%s: ", cause->evidence->check->name);
	text_add(&seen, "%s", cause->evidence->seen);
	text_add(&remedy, "%s", step);
	if (!finding->names_culprit && !software_at_fault(cause) && step != referral)
		text_add(&remedy, "; %s", referral);
	log_conclusion(label, finding->id, text.start, seen.start, remedy.start);
}

static bool has_failed(const struct check *check)
{
	for (unsigned int i = 0; i < count; i++)
		if (failures[i].check == check)
			return true;
	return false;
}

/* Is a link broken for good, though a check that is about it passed before any failure showed it?
 */
static bool broke_on_the_way(const struct cause *cause)
{
	const struct finding *finding = cause->finding;
	bool worked = false;

	if (!finding->is_link || finding->by_event || cause->scope.intermittent ||
	    cause->repeater->unconfirmed || cause->repeater->check->finding == finding)
		return false;
	for_each_registered(check, check) {
		if (has_failed(check))
			break;
		worked |= check->finding == finding && selection_was_judged(check);
	}
	return worked;
}

static void print_reproduce(const struct cause *cause)
{
	const struct failure *failure = cause->repeater;
	bool many_tries = failure->finding->many_tries;
	bool rare = many_tries ? failure->scope.intermittent : cause->scope.intermittent;
	unsigned int needed = many_tries ? REPEATS_OF_MANY_TRIES : REPEATS_IF_INTERMITTENT;
	unsigned int repeats = MAX(options.repeat, rare ? needed : 1);
	TEXT(text, MAX_REPRODUCE + 2 * MAX_LINE);

	/* What leads up to a hang or to such a break may be needed for it. */
	if ((cause->finding == &cpu_hangs || broke_on_the_way(cause)) && selection_size() > 1)
		text_add(&text, "%s", options.given.length ? options.given.start : "only=*");
	else
		selection_describe_alone(failure->check, failure->reproduce, &text);
	if (failure->check->run_when == RUN_BY_DEFAULT && !failure->reproduce && repeats > 1)
		text_add(&text, " repeat=%u", repeats);
	SUMMARY_SET(reproduce, "%s", text.start);
	log_line("# reproduce: %s", text.start);
}

void failures_print_causes(void)
{
	unsigned int found = find_causes(failures, count, causes);

	if (!found)
		return;
	summary.software_at_fault = software_at_fault(causes);
	for (unsigned int i = 0; i < MIN(found, MOST_CAUSES); i++)
		print_cause(i ? "also" : "cause", &causes[i]);
	print_reproduce(causes);
}
