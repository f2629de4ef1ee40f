#include "kernel/smp.h"

#include "kernel/arch.h"
#include "kernel/check/patience.h"
#include "kernel/check/watchdog.h"
#include "kernel/lib/clock.h"
#include "kernel/lib/memory.h"
#include "kernel/lib/string.h"
#include "kernel/log.h"
#include "kernel/pmu/nmi.h"

/* Both grow with the number of CPUs, for hosts that run hundreds on a few cores. */
#define START_TIMEOUT (5 * SECONDS)
#define HANG_TIMEOUT (30 * SECONDS)
#define TIMEOUT_PER_CPU (250 * MILLISECONDS)
/* Far longer than it takes to wake a resting CPU. */
#define RENDEZVOUS_SPINS 1000000

static unsigned int listed = 1;
static cpu_id ids[MAX_CPUS];
static _Atomic(struct cpu *) cpus[MAX_CPUS];
/* Stands in cpus[] for a CPU that missed the start, so that it cannot join later. */
static struct cpu too_late;

/* Barriers are numbered from 1; 0 is the start. `closed` runs one ahead while one is closing. */
static atomic_uint open_barrier, closed = 1;
static atomic_bool all_finished, taking_turns;

static unsigned int number_of(cpu_id id)
{
	unsigned int number = 0;

	while (number < listed && ids[number] != id)
		number++;
	return number;
}

void smp_add_cpu(cpu_id id)
{
	if (number_of(id) < listed)
		return;
	if (listed == MAX_CPUS)
		panic("firmware lists more than %u CPUs, which is pmucheck's limit; use nosmp, "
		      "or turn some off",
		      MAX_CPUS);
	ids[listed++] = id;
}

unsigned int smp_listed(void)
{
	return listed;
}

cpu_id smp_id(unsigned int number)
{
	return ids[number];
}

struct cpu *smp_cpu(unsigned int number)
{
	struct cpu *cpu = cpus[number];

	return cpu == &too_late ? NULL : cpu;
}

/* NULL also if that CPU has hung. */
static struct cpu *live_cpu(unsigned int number)
{
	struct cpu *cpu = smp_cpu(number);

	return cpu && !cpu->hung ? cpu : NULL;
}

struct cpu *smp_next(unsigned int number)
{
	for (; number < listed; number++)
		if (live_cpu(number) && options_choose_cpu(&options, number))
			return cpus[number];
	return NULL;
}

struct cpu *smp_sibling(const struct cpu *cpu)
{
	for (unsigned int number = 0; number < listed; number++) {
		struct cpu *other = smp_cpu(number);

		if (other && other != cpu && other->core == cpu->core)
			return other;
	}
	return NULL;
}

bool smp_is_reporter(void)
{
	unsigned int number = 0;

	while (number < this_cpu()->number && !live_cpu(number))
		number++;
	return number == this_cpu()->number;
}

static void wake_others(void)
{
	for (unsigned int number = 0; number < listed; number++)
		if (live_cpu(number) && cpus[number] != this_cpu())
			arch_wake(cpus[number]);
}

static void start_chosen(void)
{
	static cpu_id chosen[MAX_CPUS];
	unsigned int count = 0;

	for (unsigned int number = 1; number < listed; number++)
		if (options_choose_cpu(&options, number))
			chosen[count++] = ids[number];
	if (!count)
		return;

	u8 *areas = memory_reserve((size_t)count * CPU_AREA_SIZE, CPU_AREA_SIZE);

	/* An architecture keeps state of its own behind struct cpu. */
	memset(areas, 0, (size_t)count * CPU_AREA_SIZE);
	arch_start_cpus(chosen, count, areas);
}

void smp_start(void)
{
	ids[0] = this_cpu()->id;
	cpus[0] = this_cpu();
	if (!options.nosmp)
		arch_find_cpus();
	if (options.cpus_given && options.highest_cpu >= listed) {
		TEXT(error, 80);

		text_add(&error, "cpus= names cpu %u; this machine has cpus 0-%u",
			 options.highest_cpu, listed - 1);
		log_bad_option(error.start);
	}
	start_chosen();

	u64 deadline = clock_deadline(START_TIMEOUT + listed * TIMEOUT_PER_CPU);

	for (unsigned int number = 1; number < listed; number++) {
		struct cpu *absent = NULL;

		while (options_choose_cpu(&options, number) && !cpus[number] &&
		       !clock_passed(deadline))
			arch_pause();
		atomic_compare_exchange_strong(&cpus[number], &absent, &too_late);
	}
	open_barrier = 1;
	wake_others();
}

void smp_enrol(cpu_id id)
{
	struct cpu *cpu = this_cpu();

	cpu->id = id;
	cpu->number = number_of(id);
	if (cpu->number == listed)
		arch_park();
}

void smp_report_ready(void)
{
	struct cpu *absent = NULL;

	if (!atomic_compare_exchange_strong(&cpus[this_cpu()->number], &absent, this_cpu()))
		arch_park();
	while (!open_barrier)
		arch_idle();
}

static bool all_arrived(unsigned int at)
{
	for (unsigned int number = listed; number--;)
		if (live_cpu(number) && cpus[number]->arrived != at)
			return false;
	return true;
}

/* Any CPU may close a barrier, so none is needed for the run to go on. The first one wins. */
static void close_barrier(unsigned int at)
{
	unsigned int open = at;
	bool finished = true;

	if (!atomic_compare_exchange_strong(&closed, &open, at + 1))
		return;
	for (unsigned int number = 0; number < listed; number++) {
		struct cpu *cpu = live_cpu(number);

		if (cpu && cpu->arrived != at)
			cpu->hung = true;
		else if (cpu)
			finished &= cpu->finished;
	}
	all_finished = finished;
	open_barrier = at + 1;
	wake_others();
}

/* The deadline for so many CPUs, one after the other, to reach a barrier. */
static u64 hang_deadline(unsigned int turns)
{
	return clock_deadline(turns * (HANG_TIMEOUT + listed * TIMEOUT_PER_CPU) +
			      options.soak_seconds * SECONDS);
}

/* The first CPU that has yet to reach this barrier, or NULL. */
static struct cpu *whose_turn(unsigned int at)
{
	for (unsigned int number = 0; number < listed; number++)
		if (live_cpu(number) && cpus[number]->arrived != at)
			return cpus[number];
	return NULL;
}

static void await_turn(void)
{
	u64 deadline = hang_deadline(this_cpu()->number);

	while (whose_turn(open_barrier) != this_cpu() && !clock_passed(deadline))
		arch_idle();
}

void smp_take_turns(void)
{
	taking_turns = true;
}

bool smp_takes_turns(void)
{
	return taking_turns;
}

static unsigned int progress_of_the_late(void)
{
	unsigned int sum = 0;

	for (unsigned int number = 0; number < listed; number++)
		if (live_cpu(number) && cpus[number]->arrived != open_barrier)
			sum += cpus[number]->nmi.progress;
	return sum;
}

/* Returns whether every CPU came to this barrier as finished. */
static bool barrier_wait(bool finished)
{
	struct cpu *cpu = this_cpu();
	unsigned int at = open_barrier;
	struct patience patience = { .deadline = hang_deadline(taking_turns ? listed : 1) };

	if (cpu->hung)
		arch_park();
	watchdog_feed(patience.deadline);
	cpu->finished = finished;
	cpu->arrived = at;
	if (all_arrived(at))
		close_barrier(at);

	struct cpu *next = taking_turns ? whose_turn(at) : NULL;

	if (next)
		arch_wake(next);
	while (open_barrier == at) {
		nmi_progress();
		arch_idle();
		if (patience_is_over(&patience, progress_of_the_late))
			close_barrier(at);
	}
	if (cpu->hung)
		arch_park();
	if (taking_turns)
		await_turn();
	return all_finished;
}

void smp_sync(void)
{
	barrier_wait(false);
}

/* Outside an exchange every offer is 0. The second barrier keeps it until all have read it. */
static u64 end_exchange(u64 result)
{
	smp_sync();
	this_cpu()->offer = 0;
	return result;
}

u64 smp_exchange(const struct cpu *from, u64 offer)
{
	this_cpu()->offer = offer;
	smp_sync();
	return end_exchange(from->offer);
}

u64 smp_sum(u64 offer)
{
	u64 sum = 0;

	this_cpu()->offer = offer;
	smp_sync();
	for_each_cpu(cpu)
		sum += cpu->offer;
	return end_exchange(sum);
}

void smp_start_together(const struct cpu *other)
{
	smp_sync();
	this_cpu()->awake_after = this_cpu()->arrived;
	for (unsigned int spin = 0;
	     spin < RENDEZVOUS_SPINS && other->awake_after != this_cpu()->arrived; spin++)
		arch_pause();
}

void smp_finish(void)
{
	while (!barrier_wait(true))
		continue;
}
