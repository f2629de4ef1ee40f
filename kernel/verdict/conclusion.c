/* The lines about the causes of a run, and the options that show the first again. */
#include "kernel/arch.h"
#include "kernel/diagnose/link_findings.h"
#include "kernel/log.h"
#include "kernel/options.h"
#include "kernel/selection.h"
#include "kernel/verdict.h"
#include "kernel/verdict/failures.h"

#define MOST_CAUSES 32
/* Rounds enough to meet a fault that stays away for a while. */
#define REPEATS_IF_INTERMITTENT 100
#define REPEATS_OF_MANY_TRIES 4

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
		if (failures_include(check))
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

void conclusion_print(void)
{
	unsigned int found;
	const struct cause *causes = failures_causes(&found);

	if (!found)
		return;
	summary.software_at_fault = software_at_fault(causes);
	for (unsigned int i = 0; i < MIN(found, MOST_CAUSES); i++)
		print_cause(i ? "also" : "cause", &causes[i]);
	print_reproduce(causes);
}
