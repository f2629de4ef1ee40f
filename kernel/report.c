#include "kernel/report.h"

#include "kernel/arch.h"
#include "kernel/diagnose/link_findings.h"
#include "kernel/lib/string.h"
#include "kernel/log.h"
#include "kernel/selection.h"
#include "kernel/smp.h"
#include "kernel/verdict.h"

/* Lines of evidence for one check, unless verbose: a serial line takes 87 us a byte. */
#define LINES_WHEN_WELL 4
#define LINES_WHEN_NOT 40
#define MOST_VARIANTS 8 /* of a line that differs from CPU to CPU */
#define MAX_FINDINGS 16

/* Each line stands behind the byte that says whether it has been printed. */
static char *next_line(char *line)
{
	return line + strlen(line + 1) + 2;
}

static char *lines_end(struct cpu *cpu)
{
	return cpu->evidence->lines + cpu->evidence->length;
}

/* Mark the CPU's copy of this text as printed. False if it has none left. */
static bool take_line(struct cpu *cpu, const char *text)
{
	for (char *line = cpu->evidence->lines; line < lines_end(cpu); line = next_line(line)) {
		if (!line[0] && strcmp(line + 1, text) == 0) {
			line[0] = true;
			return true;
		}
	}
	return false;
}

/* Take this text from every CPU that has it, and append their numbers, as in 0-3,8. */
static void add_cpus_saying(struct text *out, const char *text)
{
	size_t start = out->length;
	unsigned int run = 0;

	for (unsigned int number = 0; number <= smp_listed(); number++) {
		struct cpu *cpu = number < smp_listed() ? smp_cpu(number) : NULL;

		if (cpu && !cpu->hung && take_line(cpu, text)) {
			if (!run++)
				text_add(out, "%s%u", out->length > start ? "," : "", number);
		} else {
			if (run > 1)
				text_add(out, "-%u", number - 1);
			run = 0;
		}
	}
}

void report_header(void)
{
	bool pmu_missing = false;

	for_each_cpu(cpu) {
		pmu_missing |= !cpu->pmu;
		for (char *line = cpu->evidence->lines; line < lines_end(cpu);
		     line = next_line(line)) {
			if (line[0])
				continue;

			struct token rest = token_of(line + 1), topic = token_split(&rest, ':');
			struct text *out = log_begin();

			text_add(out, "# %.*s ", TOKEN_ARGS(topic));
			add_cpus_saying(out, line + 1);
			if (token_is(topic, "cpu") || token_is(topic, "pmu"))
				summary_add(&summary.identity, out->start + strlen("# "),
					    rest.start + strlen(" "));
			text_add(out, ":%s", rest.start);
			log_end();
		}
	}
	if (pmu_missing)
		log_finding(&no_pmu);
}

static void print_line(const struct check *check, const char *text)
{
	struct text *out = log_begin();

	text_add(out, "# %s: cpu ", check->name);
	add_cpus_saying(out, text);
	text_add(out, ": %s", text);
	log_end();
}

/*
 * Print the first line of each CPU with this status, then the second of each, and so on, while
 * the budget lasts. Returns how many lines are left out.
 */
static unsigned int print_lines(const struct check *check, enum status status, unsigned int *budget)
{
	unsigned int left_out = 0;

	for (bool more = true; more;) {
		unsigned int variants = options.verbose ? ~0U : MOST_VARIANTS;

		more = false;
		for_each_cpu(cpu) {
			char *line = cpu->evidence->lines + cpu->evidence->reported;

			if (cpu->evidence->status != status || line == lines_end(cpu))
				continue;
			more = true;
			cpu->evidence->reported = next_line(line) - cpu->evidence->lines;
			if (line[0])
				continue;
			if (*budget && variants) {
				--*budget;
				variants--;
				print_line(check, line + 1);
			} else {
				left_out++;
			}
		}
	}
	return left_out;
}

static void print_evidence(const struct check *check, bool well)
{
	unsigned int budget = options.verbose ? ~0U : well ? LINES_WHEN_WELL : LINES_WHEN_NOT;
	unsigned int left_out = 0;

	for (enum status status = NUMBER_OF_STATUSES; status--;)
		left_out += print_lines(check, status, &budget);
	for_each_cpu(cpu)
		left_out += cpu->evidence->lines_lost;
	if (left_out)
		log_line("# %s: %u more lines%s", check->name, left_out,
			 options.verbose ? " did not fit" : "; the option verbose prints them");
}

static void print_findings(void)
{
	const struct finding *printed[MAX_FINDINGS] = { NULL };

	for_each_cpu(cpu) {
		for (unsigned int i = 0; i < MAX_BLAME; i++) {
			const struct finding *finding = cpu->evidence->blame[i].finding;
			unsigned int at = 0;

			while (at < MAX_FINDINGS && printed[at] && printed[at] != finding)
				at++;
			if (finding && at < MAX_FINDINGS && !printed[at])
				log_finding(printed[at] = finding);
		}
	}
}

static bool print_new_hangs(const struct check *check)
{
	bool any = false;

	for (unsigned int number = 0; number < smp_listed(); number++) {
		struct cpu *cpu = smp_cpu(number);

		if (cpu && cpu->hung && !cpu->hang_reported) {
			log_line("# %s: cpu %u: hung", check->name, number);
			cpu->hang_reported = any = true;
		}
	}
	if (any)
		log_finding(&cpu_hangs);
	return any;
}

struct outcome {
	enum status status;
	bool reproduced, risky;
	const char *skipped_because;
	const struct finding *known;
};

static struct outcome merge(void)
{
	struct outcome outcome = { .skipped_because = "no counter here can do this" };

	if (!smp_next(0))
		outcome.skipped_because = "none of the chosen CPUs is running";
	for_each_cpu(cpu) {
		const struct evidence *evidence = cpu->evidence;

		outcome.status = MAX(outcome.status, evidence->status);
		outcome.reproduced |= evidence->reproduced;
		if (evidence->skipped_because[0])
			outcome.skipped_because = evidence->skipped_because;
		outcome.risky |= evidence->risky;
		if (evidence->known)
			outcome.known = evidence->known;
	}
	return outcome;
}

void report_check(const struct check *check)
{
	struct outcome outcome = merge();
	bool replay = check->run_when == RUN_ON_REPLAY;
	TEXT(directive, 160);

	failures_collect(check);
	print_evidence(check, outcome.status <= STATUS_PASSED && !replay);
	print_findings();
	if (replay && outcome.reproduced) {
		summary_add(&summary.replays, check_id(check), "");
		log_line("# replay: %s reproduced", check_id(check));
	} else if (replay) {
		log_line("# replay: %s not reproduced: %s", check_id(check),
			 outcome.skipped_because);
		if (outcome.status == STATUS_PASSED)
			outcome.status = STATUS_SKIPPED;
	}

	if (print_new_hangs(check)) {
		outcome.status = STATUS_FAILED;
		text_add(&directive, " # TIMEOUT");
	} else if (outcome.status == STATUS_SKIPPED) {
		text_add(&directive, " # SKIP %s", outcome.skipped_because);
	} else if (outcome.status == STATUS_KNOWN && outcome.known) {
		text_add(&directive, " # XFAIL %s", outcome.known->id);
	}
	if (outcome.status == STATUS_FAILED)
		summary_add(&summary.failures, check->name, "");
	else if (outcome.status == STATUS_KNOWN)
		summary_add(&summary.known, check->name, "");
	else if (outcome.risky)
		summary_add(&summary.risky, check->name, outcome.skipped_because);
	verdict_take_result(check, outcome.status);
	log_result(outcome.status, check->name, directive.start);
}
