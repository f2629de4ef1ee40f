#include "kernel/diagnose/chain.h"

#include "kernel/arch.h"
#include "kernel/check/evidence.h"
#include "kernel/diagnose/cause.h"
#include "kernel/diagnose/link_findings.h"
#include "kernel/lib/string.h"
#include "kernel/pmu/measure.h"
#include "kernel/pmu/nmi.h"
#include "kernel/pmu/one_shot.h"

/* Long enough to tell a starved counter from a dead one. */
#define LONG_RUN (32UL * MEASURE_ROUNDS)
#define PATTERN 0x1234a5a5

bool chain_holds(struct counter *counter)
{
	pmu_reset(counter->pmu);
	pmu_claim(counter);
	pmu_write(counter, PATTERN);
	if (pmu_read(counter) != PATTERN)
		return false;
	pmu_write(counter, 0);
	return !pmu_read(counter);
}

static bool counts_within(struct counter *counter, unsigned long most_rounds)
{
	pmu_reset(counter->pmu);
	if (!pmu_configure_reference(counter->pmu, counter->bit, RING_BOTH, false))
		return false;
	for (unsigned long rounds = YIELD_ROUNDS; rounds <= most_rounds; rounds *= 8) {
		u64 before = pmu_read(counter);

		pmu_run(counter->pmu, counter->bit, counter->pmu->loop, RING_KERNEL, rounds);
		if (pmu_read(counter) != before)
			return true;
	}
	return false;
}

bool chain_counts(struct counter *counter)
{
	return counts_within(counter, LONG_RUN);
}

bool chain_any_counts(struct pmu *pmu)
{
	for_each_counter(counter, pmu, pmu->usable)
		if (chain_counts(counter))
			return true;
	return false;
}

static bool ever_counts(struct counter *counter)
{
	return EVER(counts_within(counter, YIELD_ROUNDS)) || chain_counts(counter);
}

static bool stops(struct counter *counter)
{
	counts_within(counter, YIELD_ROUNDS);

	u64 stopped_at = pmu_read(counter);

	counter->pmu->loop->plain(YIELD_ROUNDS);
	return pmu_read(counter) == stopped_at;
}

/* What is wrong at once, each time, is not firmware's doing. */
static bool takes_setup(struct counter *counter)
{
	pmu_claim(counter);
	return counter->pmu->ops->still_configured(counter);
}

static bool sees_half(struct counter *counter)
{
	const struct workload *loop = counter->pmu->loop;
	struct range range = measure_expected(counter, loop, RING_KERNEL, LONG_RUN);

	return (s64)measure_once(counter, loop, LONG_RUN) >= range.least / 2;
}

/* A long run, in which the share is steady, is too dear to repeat often. */
static bool sees_its_share(struct counter *counter)
{
	for (unsigned int i = 0; i < LEAST_RIGHT; i++)
		if (sees_half(counter))
			return true;
	return false;
}

static bool counts_right(struct counter *counter)
{
	return EVER(measure_is_right(counter));
}

static bool has_top_bit(struct counter *counter)
{
	pmu_write(counter, counter->mask);
	return pmu_read_signed(counter) < 0;
}

static bool is_flagged(struct counter *counter)
{
	return counter->pmu->ops->flags(counter->pmu) & counter->bit;
}

static bool flag_clears(struct counter *counter)
{
	pmu_acknowledge(counter->pmu, counter->bit);
	return !is_flagged(counter);
}

static bool wraps(struct counter *counter)
{
	pmu_claim_for_flag(counter);
	run_past_wrap(counter);
	return pmu_read_signed(counter) > 0;
}

/* Just after wraps(). */
static bool gets_its_flag(struct counter *counter)
{
	return is_flagged(counter) || EVER(wraps(counter) && is_flagged(counter));
}

static bool interrupts_on_overflow(struct counter *counter)
{
	return interrupts_each_time(counter) || mostly_interrupts_at_once(counter);
}

static bool tried(struct text *links, const char *link, bool works)
{
	text_add(links, "%s%s: %s", links->length ? ", " : "", link, yes_no(works));
	return works;
}

/* For a link that is worth a word only when it is broken. */
static bool broken(struct text *links, const char *link, bool works)
{
	return !works && !tried(links, link, false);
}

static bool setup_is_broken(struct counter *counter, struct text *links)
{
	return broken(links, "takes its setup", EVER(takes_setup(counter)));
}

/*
 * The finding for the first broken link, or NULL. A link is broken only if it fails again and
 * again: a rare fault can strike any step once. A wrong count does not break the chain. Each step
 * leaves the counter set for the next.
 */
static const struct finding *follow(struct counter *counter, bool interrupts, struct text *links,
				    bool *miscounts)
{
	struct pmu *pmu = counter->pmu;

	if (!tried(links, "counts", ever_counts(counter))) {
		if (!chain_any_counts(pmu))
			return &dead_pmu;
		/* Where nothing holds, there are no registers. */
		return chain_holds(counter) && setup_is_broken(counter, links) ? &control_bit_wrong
									       : &dead_counter;
	}
	if (broken(links, "stops", EVER(stops(counter))))
		return &stop_lost;
	if (broken(links, "holds a value", EVER(chain_holds(counter))))
		return &write_lost;
	if (setup_is_broken(counter, links))
		return &control_bit_wrong;

	bool share = sees_its_share(counter);

	if (broken(links, "keeps its setup", pmu->ops->still_configured(counter)))
		return &fw_tampers;
	if (broken(links, "sees its share", share))
		return &starved;
	*miscounts = broken(links, "counts right", counts_right(counter));
	if (broken(links, "has its top bit", EVER(has_top_bit(counter))))
		return &narrow_counter;
	if (!tried(links, "wraps", EVER(wraps(counter))))
		return &saturates;
	if (pmu->ops->flags && !tried(links, "flag", gets_its_flag(counter)))
		return &no_flag;
	if (pmu->ops->flags && broken(links, "flag clears", EVER(flag_clears(counter))))
		return &flag_stuck;
	if (!interrupts)
		return NULL;
	if (arch_has_nmi() && !tried(links, "self-sent NMI", nmi_self_arrives()))
		return &no_nmi;
	if (tried(links, "overflow NMI", interrupts_on_overflow(counter)))
		return NULL;
	for (const struct link *link = arch_links; link->name; link++)
		if (broken(links, link->name, link->works(counter)))
			return link->finding;
	return nmi_pmi_has_worked() ? &pmi_dies : &no_pmi;
}

static bool replaces(const struct finding *link, const struct finding *finding,
		     const struct check *check, const struct usage *used)
{
	if (!link || link == finding->refines || (finding->certain && !link->spoils_evidence))
		return false;
	return link->breaks <= PART_COUNTING || finding->is_link ||
	       finding_explains(link, finding, check, used);
}

struct broken_links {
	const struct finding *first;
	bool miscounts;
};

/* What a failure on this counter should be called. */
static const struct finding *culprit(struct broken_links links, const struct finding *finding,
				     const struct check *check, const struct usage *used)
{
	if (finding == links.first || (finding == &miscount && links.miscounts))
		return finding;
	if (replaces(links.first, finding, check, used))
		return links.first;
	return links.miscounts && replaces(&miscount, finding, check, used) ? &miscount : finding;
}

static bool is_whole_cpu(const struct finding *link)
{
	return link == &dead_pmu || link == &no_nmi;
}

/* Does the chain speak against the finding? It counts on one counter, in both rings. */
static bool is_in_doubt(const struct finding *finding, struct broken_links links,
			const struct usage *used)
{
	if (finding == &miscount)
		return !links.miscounts && (used->together || used->ring_filter);
	return finding == &dead_counter || finding == &no_pmi || finding == &pmi_dies;
}

/* Blame a finding for what some counters of an earlier blame did. */
static void blame_again(const struct blame *old, const struct finding *finding,
			counter_set counters, bool unconfirmed)
{
	struct blame *blame = evidence_blame(finding);

	if (!blame)
		return;
	blame->unconfirmed = unconfirmed && (blame->unconfirmed || !blame->line);
	if (!blame->line)
		blame->line = old->line;
	blame->counters |= counters;
	blame->events |= old->events;
	blame->ring_filters |= old->ring_filters;
	blame->intermittent |= old->intermittent;
	if (finding == old->finding)
		blame->about = old->about;
}

void chain_find_causes(struct cpu *cpu, const struct check *check)
{
	struct pmu *pmu = cpu->pmu;
	const struct usage used = pmu->used;
	struct broken_links links[MAX_COUNTERS];
	struct blame blames[MAX_BLAME];
	counter_set followed = 0;
	const struct counter *latest = NULL;

	memcpy(blames, cpu->evidence->blame, sizeof(blames));
	memset(cpu->evidence->blame, 0, sizeof(blames));
	for (const struct blame *blame = blames; blame < blames + MAX_BLAME && blame->finding;
	     blame++) {
		counter_set left = blame->counters;

		for_each_counter(counter, pmu, left & pmu_drivable(pmu)) {
			struct broken_links *its = &links[counter->index];
			TEXT(text, MAX_LINE);

			/* What is broken in the whole CPU need not be found again. */
			if (!(followed & counter->bit) && latest &&
			    is_whole_cpu(links[latest->index].first)) {
				*its = links[latest->index];
			} else if (!(followed & counter->bit)) {
				its->miscounts = false;
				its->first = follow(counter, check_needs(check, NEEDS_PMI), &text,
						    &its->miscounts);
				if (!latest || its->first != links[latest->index].first)
					note(counter, "%s", text.start);
				latest = counter;
			}
			followed |= counter->bit;

			const struct finding *finding = culprit(*its, blame->finding, check, &used);

			blame_again(blame, finding, counter->bit,
				    !its->first && (blame->unconfirmed ||
						    is_in_doubt(finding, *its, &used)));
			left &= ~counter->bit;
		}
		if (left || !blame->counters)
			blame_again(blame, blame->finding, left, blame->unconfirmed);
	}
	pmu->used = used;
}
