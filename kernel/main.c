/* The run, from the options to the verdict. After start-up every CPU follows the same path. */
#include "kernel/arch.h"
#include "kernel/boot.h"
#include "kernel/catalogue.h"
#include "kernel/check/nearest.h"
#include "kernel/check/watchdog.h"
#include "kernel/diagnose/chain.h"
#include "kernel/diagnose/link_findings.h"
#include "kernel/lib/clock.h"
#include "kernel/lib/memory.h"
#include "kernel/lib/string.h"
#include "kernel/log.h"
#include "kernel/pmu/nmi.h"
#include "kernel/pmu/repeat.h"
#include "kernel/preflight.h"
#include "kernel/report.h"
#include "kernel/selection.h"
#include "kernel/smp.h"
#include "kernel/verdict.h"

/* A rare fault can fail dozens of checks by luck. */
#define MOST_RETRIALS 16

static void run_if_it_applies(const struct check *check, struct pmu *pmu)
{
	skip_unless(pmu || !check_needs(check, NEEDS_PMU), "no PMU");
	skip_unless(arch_has_nmi() || !check_needs(check, NEEDS_NMI),
		    "this CPU has no interrupt controller");
	if (pmu && check_needs(check, NEEDS_PMI))
		skip_unless(pmu->interrupts, arch_has_nmi()
						     ? "this PMU has no overflow interrupt"
						     : "this CPU has no interrupt controller");
	check->run(pmu);
}

/* Leave the CPU as the next check expects it, and fail this one for any mishap on the way. */
static void clean_up(struct cpu *cpu)
{
	nmi_release();
	if (cpu->pmu)
		pmu_reset(cpu->pmu);
	if (cpu->faults.count)
		fail(&register_faults, NULL, "%s of register %#x faulted (value %#llx)",
		     cpu->faults.instruction, cpu->faults.reg, cpu->faults.value);
	cpu->faults.count = 0;
	if (nmi_storming()) {
		/* Whatever else failed, it was with the counters stopped and NMIs blocked. */
		memset(cpu->evidence->blame, 0, sizeof(cpu->evidence->blame));
		fail(&nmi_storm, NULL, "cut off after %u NMIs in a row", NMI_STORM);
		nmi_end_storm();
	}
	nmi_progress();
}

static void run_once(const void *argument)
{
	const struct check *check = argument;
	struct cpu *cpu = this_cpu();

	if (!options_choose_cpu(&options, cpu->number))
		return;

	bool failed_before = cpu->evidence->status == STATUS_FAILED;

	SKIPPABLE(run_if_it_applies(check, cpu->pmu));
	clean_up(cpu);
	if (cpu->evidence->status == STATUS_FAILED && !failed_before && cpu->pmu) {
		chain_find_causes(cpu, check);
		clean_up(cpu);
	}
}

/* The last CPU has hung in this check. The later ones are reported as skipped. */
static _Noreturn void give_up(const struct check *hung_in)
{
	bool reached = false;

	for_each_registered(check, check) {
		reached |= check == hung_in;
		if (reached && selection_has(check))
			report_check(check);
	}
	verdict_deliver();
}

/* False if this CPU, which was the last, has hung. */
static bool run_watched(const struct check *check)
{
	if (smp_is_alone() && smp_is_reporter())
		return watchdog_run(run_once, check);
	run_once(check);
	return true;
}

static void run_check(const struct check *check, struct cpu *cpu)
{
	evidence_clear(cpu->evidence, check->finding);
	if (cpu->pmu)
		cpu->pmu->used = (struct usage){ 0 };
	for (unsigned int round = 0; round < options.repeat; round++) {
		/* The notes of uneventful rounds would crowd out a later failure's. */
		if (cpu->evidence->status <= STATUS_PASSED)
			cpu->evidence->length = 0;
		if (!run_watched(check))
			give_up(check);
		smp_finish();
	}
	nearest_consider(check);
	if (smp_is_reporter())
		report_check(check);
	smp_finish();
}

/* Unprinted. Does it fail in the same way each time? */
static void retry(const struct check *check, struct cpu *cpu)
{
	for (unsigned int round = 0; round < LEAST_RIGHT; round++) {
		evidence_clear(cpu->evidence, check->finding);
		if (cpu->pmu)
			cpu->pmu->used = (struct usage){ 0 };
		if (!run_watched(check))
			verdict_deliver();
		smp_finish();
		if (smp_is_reporter())
			failures_compare(check);
		smp_finish();
	}
}

/* With one check there is no other name to give, and no shorter way to see it again. */
static void retry_causes(struct cpu *cpu)
{
	static const struct check *check;

	for (unsigned int i = 0; i < MOST_RETRIALS && selection_size() > 1; i++) {
		if (smp_is_reporter())
			check = failures_next_retrial();
		smp_finish();
		if (!check)
			return;
		retry(check, cpu);
	}
}

static void probe(struct cpu *cpu, const char *identity)
{
	TEXT(why_not, MAX_LINE);

	header_line("cpu", "%s, SMT %s", identity, smp_sibling(cpu) ? "on" : "off");
	cpu->pmu = arch_pmu_probe(&why_not);
	if (cpu->pmu) {
		pmu_complete(cpu->pmu, options.takeover);
		header_line("pmu", "%s", cpu->pmu->description);
		if (cpu->pmu->preflight)
			preflight(cpu->pmu);
	} else {
		header_line("pmu", "none: %s", why_not.start);
	}
	verdict_try_counting(cpu);
}

/* `join` returns when all the CPUs that will take part have started. */
static _Noreturn void run(void (*join)(void))
{
	struct cpu *cpu = this_cpu();
	struct evidence evidence;
	TEXT(identity, MAX_LINE);

	cpu->evidence = &evidence;
	evidence_clear(cpu->evidence, NULL);
	arch_identify(cpu, &identity);
	join();
	if (options_choose_cpu(&options, cpu->number))
		probe(cpu, identity.start);
	smp_finish();
	if (smp_is_reporter()) {
		report_header();
		verdict_select_checks();
		log_plan(selection_size());
	}
	smp_finish();

	for_each_registered(check, check)
		if (selection_has(check))
			run_check(check, cpu);
	verdict_experiment(cpu);
	smp_finish();
	if (smp_is_reporter())
		failures_collect(NULL);
	retry_causes(cpu);
	if (smp_is_reporter())
		verdict_deliver();
	arch_park();
}

/* Even after a bad option, so that the complaint reaches the console that the user watches. */
static bool select_consoles(struct text *error)
{
	for (unsigned int i = 0; i < options.console.length; i++) {
		struct token value = options.console.tokens[i];
		TEXT(reason, MAX_LINE);

		if (!arch_console_select(value, &reason)) {
			if (!error->length)
				text_add(error, "bad option 'console=%.*s': %s", TOKEN_ARGS(value),
					 reason.start);
			return false;
		}
	}
	return true;
}

void kernel_main(const struct boot_info *boot)
{
	static char error_buffer[2 * MAX_COMMAND_LINE], boot_buffer[MAX_COMMAND_LINE + MAX_LINE];
	struct text error = text_in(error_buffer, sizeof(error_buffer));
	struct text booted = text_in(boot_buffer, sizeof(boot_buffer));

	memory_init(boot->free_start, boot->free_end);

	bool valid = options_parse(&options, boot->command_line, &error);

	valid &= select_consoles(&error);
	log_open();
	text_add(&booted, "%s kernel, loaded by %s, options: %.*s", arch_name, boot->loader,
		 TOKEN_ARGS(options.given));
	SUMMARY_SET(boot, "%s", booted.start);
	summary_show();
	log_line("# boot: %s", booted.start);
	log_line("# integrity: crc32");
	if (!valid || !selection_validate(&error))
		log_bad_option(error.start);
	if (options.list) {
		catalogue_print();
		log_plan(0);
		log_verdict(VERDICT_UNTESTED);
	}

	TEXT(clock, MAX_LINE);

	clock_init(&clock);
	log_line("# clock: %s", clock.start);
	this_cpu()->id = arch_boot_cpu_init();
	run(smp_start);
}

void kernel_secondary(cpu_id id)
{
	smp_enrol(id);
	run(smp_report_ready);
}
