/*
 * What each field of a selector does to a count. The loop retires one branch a round, and a chain
 * of multiplications keeps two of them from ever being close together.
 */
#include "arch/x86/cpu/cpuid.h"
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/pmu/intel/intel.h"
#include "arch/x86/pmu/registers/selector_fields.h"
#include "tests/pmucheck.h"

#define ROUNDS 192
/* After a cache miss some rounds retire in a burst, and a host adds a few events at the ends. */
#define MARGIN (ROUNDS / 4)
#define NEXT_TO_NONE BETWEEN(0, MARGIN)
#define ONE_A_ROUND AROUND(ROUNDS, MARGIN)
/* A round takes at least four cycles, and one of them has the branch. */
#define OTHER_CYCLES AT_LEAST(3 * ROUNDS)

static FINDING(cmask_wrong, "cmask-wrong", "a counter mask sets another threshold than it says",
	       .remedy = "avoid events with cmask on that counter, such as stall cycles",
	       .vague = true, .about = PART_ACCURACY);
static FINDING(invert_ignored, "invert-ignored",
	       "the selector's invert bit does not turn the comparison round",
	       .remedy = "count without inv, and take the result from the cycles");
static FINDING(edge_ignored, "edge-ignored",
	       "the selector's edge bit does not count the starts of a condition",
	       .remedy = "avoid events with edge, such as the number of stalls or machine clears");
static FINDING(pin_changes_count, "pin-changes-count",
	       "the selector's pin control bit changes the count",
	       .remedy = "leave bit 19, perf's pc, clear");
static FINDING(counts_in_no_ring, "counts-in-no-ring", "a counter that is set for no ring counts",
	       .remedy = "stop a counter by its enable bit, not by clearing its ring bits",
	       .vague = true, .about = PART_ACCURACY);
static FINDING(
	guest_only_ignored, "guest-only-ignored",
	"a counter for guests only counts outside a guest",
	.remedy = "do not trust perf's :G modifier; start the counter on each entry instead");
static FINDING(high_event_ignored, "high-event-ignored",
	       "bits 11:8 of an event's number are ignored",
	       .remedy = "avoid events above 0xff: they count as the event of their low byte");

static void configure(struct counter *counter, enum event event, u64 fields)
{
	u64 code = to_evtsel(counter->pmu)->codes[event] | fields;

	pmu_configure(counter, (struct counting){ EVENT_RAW, RING_BOTH, false, code });
}

static bool gives(struct counter *counter, u64 fields, struct range range)
{
	configure(counter, EVENT_BRANCHES, fields);
	return EVER(in_range((s64)measure_once(counter, counter->pmu->loop, ROUNDS), range));
}

static bool expect_count(struct counter *counter, const char *what, struct range range)
{
	for_each_attempt(EVERY_TIME)
		expect_within(counter, measure_once(counter, counter->pmu->loop, ROUNDS), range,
			      "selector %#x = %#llx, %s: %u rounds counted",
			      counter->control_register, counter->control, what, ROUNDS);
	return attempts_held();
}

static bool expect_branches(struct counter *counter, u64 fields, const char *what,
			    struct range range)
{
	configure(counter, EVENT_BRANCHES, fields);
	return expect_count(counter, what, range);
}

/* Judge each general counter that counts branches without any such field. */
static void on_each_counter(struct pmu *pmu, void (*judge)(struct counter *counter))
{
	skip_unless(as_evtsel(pmu), "this PMU does not descend from the P6's");
	if_nothing_judged("no counter counts branches: see count.branches");
	for_each_counter(counter, pmu, pmu_counters_for(pmu, EVENT_BRANCHES) & GENERAL_COUNTERS) {
		if (gives(counter, 0, ONE_A_ROUND))
			judge(counter);
		pmu_reset(pmu);
	}
}

static void judge_masks(struct counter *counter)
{
	for (unsigned int mask = 1; mask <= largest_counter_mask(); mask *= 2) {
		TEXT(what, MAX_LINE);

		text_add(&what, "bit %u, cycles with at least %u branch%s",
			 (unsigned int)__builtin_ctzll(EVTSEL_CMASK(mask)), mask,
			 mask > 1 ? "es" : "");
		if (!expect_branches(counter, EVTSEL_CMASK(mask), what.start,
				     mask > 1 ? NEXT_TO_NONE : ONE_A_ROUND))
			return;
	}
}

CHECK(masks, "field.cmask", "each bit of the counter mask raises the threshold",
      .why = "Events such as 'cycles with at least 4 micro-ops' are wrong, but look plausible, if "
	     "the threshold is off by one or has lost a bit.",
      .source = "Intel SDM vol. 3, 18.2.1.1", .finding = &cmask_wrong, .needs = NEEDS_PMU)
{
	on_each_counter(pmu, judge_masks);
}

/* Invert and edge act on the mask's comparison. */
static bool has_working_mask(struct counter *counter)
{
	if_nothing_judged("the counter mask does not work: see field.cmask");
	return gives(counter, EVTSEL_CMASK(1), ONE_A_ROUND) &&
	       gives(counter, EVTSEL_CMASK(2), NEXT_TO_NONE);
}

static void judge_invert(struct counter *counter)
{
	if (has_working_mask(counter))
		expect_branches(counter, EVTSEL_CMASK(1) | EVTSEL_INVERT,
				"bit 23, cycles without a branch", OTHER_CYCLES);
}

CHECK(invert, "field.invert", "the invert bit counts the cycles below the counter mask",
      .why = "Stall cycles are counted so, and so were Intel's precise cycles until Skylake.",
      .source = "Intel SDM vol. 3, 18.2.1.1", .finding = &invert_ignored, .needs = NEEDS_PMU)
{
	on_each_counter(pmu, judge_invert);
}

static void judge_edge(struct counter *counter)
{
	const u64 edge = EVTSEL_CMASK(1) | EVTSEL_EDGE;

	if (!has_working_mask(counter) ||
	    !expect_branches(counter, edge, "bit 18, starts of cycles with a branch", ONE_A_ROUND))
		return;
	if (counter->events & BIT(EVENT_CYCLES)) {
		configure(counter, EVENT_CYCLES, edge);
		if (!expect_count(counter, "bit 18, starts of unhalted cycles", NEXT_TO_NONE))
			return;
	}
	/* Only Intel's events, such as RS_EVENTS.EMPTY_END, show that the edge is found last. */
	if (as_intel(counter->pmu))
		expect_branches(counter, edge | EVTSEL_INVERT,
				"bits 18 and 23, starts of cycles without a branch", ONE_A_ROUND);
}

CHECK(edge, "field.edge", "the edge bit counts how often a condition begins",
      .why = "It tells many short stalls from one long one.",
      .source = "Intel SDM vol. 3, 18.2.1.1", .finding = &edge_ignored, .needs = NEEDS_PMU)
{
	on_each_counter(pmu, judge_edge);
}

static void judge_no_ring(struct counter *counter)
{
	struct pmu *pmu = counter->pmu;

	pmu_configure(counter, (struct counting){ .event = EVENT_BRANCHES, .rings = RING_BOTH });
	counter->control &= ~(EVTSEL_USR | EVTSEL_OS);
	msr_write(counter->control_register,
		  counter->control | (to_evtsel(pmu)->global_control ? EVTSEL_EN : 0));
	pmu->used.ring_filter = true;
	if (expect_count(counter, "bits 16 and 17 clear", NEXT_TO_NONE))
		expect_within(counter, measure_in(counter, pmu->loop, RING_USER, ROUNDS),
			      NEXT_TO_NONE, "selector %#x = %#llx: %u rounds in user mode counted",
			      counter->control_register, counter->control, ROUNDS);
}

CHECK(no_ring, "field.no-ring", "a counter with both ring bits clear counts nothing",
      .why = "A hypervisor turns the two bits into the host's exclusions, and none may mean all.",
      .source = "Intel SDM vol. 3, 18.2.1.1", .finding = &counts_in_no_ring, .needs = NEEDS_PMU)
{
	on_each_counter(pmu, judge_no_ring);
}

static void judge_pin(struct counter *counter)
{
	if_nothing_judged("the selectors have no pin control bit");
	if (!msr_try_write(counter->control_register, counter->control | EVTSEL_PIN | EVTSEL_EN))
		return;
	counter->control |= EVTSEL_PIN;
	expect_count(counter, "bit 19", ONE_A_ROUND);
}

CHECK(pin, "field.pin", "the pin control bit, where it is accepted, leaves the count alone",
      .why = "It only chooses what a pin of the package signals.",
      .source = "Intel SDM vol. 3, 18.2.1.1; Xen 8bf68dca65", .finding = &pin_changes_count,
      .needs = NEEDS_PMU)
{
	skip_unless(as_intel(pmu), "the bit is known only on Intel's architectural PMU");
	on_each_counter(pmu, judge_pin);
}

static void judge_guest_only(struct counter *counter)
{
	expect_branches(counter, EVTSEL_GUEST_ONLY, "bit 40, branches of guests", NEXT_TO_NONE);
}

CHECK(guest_only, "field.guest-only", "AMD's guest-only bit keeps a counter still outside a guest",
      .why = "perf kvm relies on it to keep the host out of a guest's profile.",
      .source = "Linux arch/x86/events/amd/core.c, amd_pmu_disable_virt()",
      .finding = &guest_only_ignored, .needs = NEEDS_PMU)
{
	skip_unless(cpu_has(FEATURE_AMD_CORE_COUNTERS), "this is not AMD's core extension");
	skip_unless(!pmu->host_shared, "KVM drops the bit");
	on_each_counter(pmu, judge_guest_only);
}

/* 0xc2 is branches, and 0x1c2 is ex_ret_ucode_ops, of which the loop has none. */
static void judge_high_event(struct counter *counter)
{
	configure(counter, EVENT_BRANCHES, EVTSEL_HIGH_EVENT(1));
	for_each_attempt(EVERY_TIME)
		expect_within(
			counter, measure_net(counter, counter->pmu->loop, RING_KERNEL, ROUNDS),
			AROUND(0, MARGIN),
			"selector %#x = %#llx, bit 32, microcoded operations: %u rounds counted",
			counter->control_register, counter->control, ROUNDS);
}

CHECK(high_event, "field.high-event", "bits 11:8 of an AMD event's number choose another event",
      .why = "They lie in the selector's upper half, and a hypervisor that drops them counts an "
	     "unrelated event.",
      .source = "Linux tools/perf/pmu-events/arch/x86/amdzen4/core.json",
      .finding = &high_event_ignored, .needs = NEEDS_PMU)
{
	skip_unless(cpu_has(FEATURE_AMD_PERFMON_V2), "the event 0x1c2 is known only from Zen 4 on");
	on_each_counter(pmu, judge_high_event);
}
