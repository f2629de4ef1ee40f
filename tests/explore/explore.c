#include "tests/explore/explore.h"

#include "kernel/check/host_share.h"
#include "kernel/explore/script/syntax.h"
#include "kernel/log.h"

FINDING(script_fails, "script-fails", "a sequence of steps gives a result that is ruled out",
	.why = "The steps that the log lists are what is left of a random script after everything "
	       "was taken out that the failure does not need.",
	.remedy = "run the script again with the options under 'reproduce', and put its steps in "
		  "your report",
	.vague = true, .about = ANY_PART);

void explore_target(struct target *target, struct pmu *pmu)
{
	target_init(target, pmu, concurrent_counters(pmu));
	pmu_reset(pmu);
}

void fail_with_find(const struct target *target, const struct find *find)
{
	TEXT(headline, MAX_LINE);
	TEXT(options_text, MAX_REPRODUCE);
	struct counter *counter = violation_counter(target, &find->violation);

	add_headline(&headline, target, find);
	if (counter)
		counter->counting.event = find->violation.event;
	fail(&script_fails, counter, "%s", headline.start);
	text_add(&options_text, "script=");
	add_script(&options_text, &find->script);
	if (!this_cpu()->evidence->reproduce[0] && options_text.length + 1 < options_text.size)
		reproduce_with("%s", options_text.start);
}

void expect_signs_of_life(const struct tallies *tallies)
{
	if_nothing_judged("no step read anything that a dead PMU would not have given");
	if (tallies->signs_of_life)
		expectation_held();
}

bool tells_the_story(bool has_one)
{
	static atomic_uint teller = MAX_CPUS;
	unsigned int number = this_cpu()->number, lowest = teller;

	while (has_one && number < lowest &&
	       !atomic_compare_exchange_weak(&teller, &lowest, number))
		continue;
	smp_sync();
	lowest = teller;
	smp_sync();
	if (lowest == number)
		teller = MAX_CPUS;
	return lowest == number;
}

static atomic_flag printing = ATOMIC_FLAG_INIT;
static const char *printing_for;

static void print_line(const char *line)
{
	log_line("# %s: cpu %u: %s", printing_for, this_cpu()->number, line);
}

void print_story(const char *check, const char *headline, const struct target *target,
		 const struct find *find, bool failed)
{
	while (atomic_flag_test_and_set(&printing))
		arch_pause();
	printing_for = check;
	print_line(headline);
	narrate(target, find, failed, print_line);
	if (failed) {
		struct text *line = log_begin();

		text_add(line, "# %s: cpu %u:   script=", check, this_cpu()->number);
		add_script(line, &find->script);
		log_end();
	}
	atomic_flag_clear(&printing);
}
