/* A PMI on each of many vectors. */
#include "arch/x86/cpu/apic.h"
#include "arch/x86/cpu/descriptors.h"
#include "arch/x86/cpu/trap.h"
#include "kernel/pmu/overflow_timeout.h"
#include "tests/x86/steady/steady.h"

#define STEP_ROUNDS 4
/* So many other counters run while LVTPC is written. */
#define COMPANY 2
/* From here to the kernel's own, but for 0x80 to 0x9f: no slip in one bit makes an exception's. */
#define LOWEST_VECTOR 0x60
#define ONE_HIGH_BIT(vector) ((vector) >> 5 == 4)

static FINDING(vector_wrong, "vector-wrong", "a PMI does not always arrive on the vector in LVTPC",
	       .remedy = "deliver the PMI as an NMI", .vague = true, .about = PART_PMI);

struct delivery {
	struct counter *counter;
	counter_set company;
	u32 vector;
};

/* The first of the low vectors that arrives, or 0. Taking one holds the others back again. */
static unsigned int take_vector(struct pmu *pmu, bool due)
{
	struct x86_cpu *self = this_x86_cpu();
	struct overflow_timeout timeout = overflow_timeout_after(0);

	self->low_vector = 0;
	apic_write(APIC_TPR, 0);
	interrupts_on();
	do
		pmu->loop->plain(STEP_ROUNDS);
	while (due && !self->low_vector && overflow_timeout_left(&timeout, STEP_ROUNDS));
	if (!apic_watchdog_on)
		interrupts_off();
	apic_write(APIC_TPR, TASK_PRIORITY);
	return self->low_vector;
}

static void aim(void *context)
{
	const struct delivery *delivery = context;

	apic_write(APIC_LVTPC, APIC_FIXED | delivery->vector);
}

static unsigned int deliver(struct delivery *delivery, bool busy)
{
	struct counter *counter = delivery->counter;
	struct pmu *pmu = counter->pmu;

	/* Some hosts refuse what an exit leaves of the least period (x86_pmu_hw_config()). */
	pmu_preset(counter, pmu->min_period * (pmu->host_shared ? 4 : 1));
	if (busy) {
		pmu_start(pmu, delivery->company);
		call_in_nmi(aim, delivery);
	} else {
		aim(delivery);
	}
	pmu_start(pmu, counter->bit);

	unsigned int seen = take_vector(pmu, true);

	pmu_stop(pmu, counter->bit | delivery->company);
	arch_pmi_mask();
	return seen;
}

static u32 next_vector(u64 *pattern)
{
	u32 vector;

	do
		vector = (u8)next_pattern(pattern);
	while (vector < LOWEST_VECTOR || vector >= WAKE_VECTOR || ONE_HIGH_BIT(vector));
	return vector;
}

CHECK(vectors, "steady.vectors", "a PMI arrives on whichever vector LVTPC holds",
      .why = "Each system has a vector of its own for the PMI. One that arrives on another runs a "
	     "device's handler, and the counter is never reloaded.",
      .source = "Intel SDM vol. 3, 10.5.1", .finding = &vector_wrong, .needs = NEEDS_PMI)
{
	counter_set set = counters_or_skip(pmu);
	struct counter *counter = first_or_skip(pmu, seen_to_interrupt(pmu, set & -set));
	struct delivery delivery = { .counter = counter };
	u64 pattern = FIRST_PATTERN;
	unsigned int misses = 0;

	skip_unless(!(pmu->in_use & ~pmu->usable), "firmware's counters may interrupt");
	skip_unless(EVER(!take_vector(pmu, false)), "a device that firmware left on interrupts");
	pmu_claim(counter);
	measure_once(counter, pmu->loop, STEP_ROUNDS);
	skip_unless(MOSTLY(stands_still(counter)), "%s does not stop: see count.stays-stopped",
		    counter->name);
	raise_a_flag(pmu, set & ~counter->bit);
	for_each_counter(other, pmu, set & ~counter->bit)
		if (counter_count(delivery.company) < COMPANY)
			delivery.company |=
				pmu_configure_reference(pmu, other->bit, RING_USER, false);
	pmu_configure_reference(pmu, counter->bit, RING_BOTH, true);
	for (unsigned int tries = 0; needs_another_try(tries++, 3 * STEADY_TRIES / 2, misses);) {
		delivery.vector = next_vector(&pattern);

		unsigned int seen = deliver(&delivery, tries % 2);

		nmi_progress();
		if (seen == delivery.vector)
			continue;
		/* A device's interrupt may have come first. */
		if (take_vector(pmu, seen) == delivery.vector)
			continue;
		if (++misses == STEADY_MISSES) {
			fail(NULL, NULL,
			     "%u of %u PMIs went astray: with vector %#x in LVTPC, %s %#x", misses,
			     tries, delivery.vector, seen ? "it came on" : "none came: saw", seen);
			return;
		}
	}
	expectation_held();
}
