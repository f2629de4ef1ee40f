#include "kernel/diagnose/cause.h"

#include "kernel/diagnose/rank.h"

/* So many unrelated findings on one counter are one fault that none of them names. */
#define TOO_MANY_NAMES 3

static FINDING(unexplained, "unexplained",
	       "several checks fail on one counter, and no known finding fits them all",
	       .remedy = "avoid that counter; the log has what each check saw");

static bool relies_on(enum part part, const struct check *check, const struct usage *used)
{
	bool pmi = used->interrupt || check_needs(check, NEEDS_PMI);
	bool nmi = pmi || check_needs(check, NEEDS_NMI);
	const bool relies[] = {
		[PART_PMU] = check_needs(check, NEEDS_PMU),
		[PART_COUNTING] = used->counters || pmi,
		[PART_ACCURACY] = used->counters,
		[PART_SHARING] = used->together,
		[PART_RINGS] = used->ring_filter,
		[PART_OVERFLOW] = used->overflow || pmi,
		[PART_NMI] = nmi,
		[PART_PMI] = pmi,
		[PART_TIMING] = used->overflow || nmi,
	};

	return relies[part];
}

/* With these parts broken the PMU still works, and only its figures are off. */
static bool only_distorts(enum part part)
{
	return part == PART_ACCURACY || part == PART_SHARING || part == PART_RINGS ||
	       part == PART_TIMING;
}

bool finding_explains(const struct finding *basic, const struct finding *other,
		      const struct check *check, const struct usage *used)
{
	if (other == basic || follows_from(other, basic) || follows_from(other, basic->refines))
		return true;
	/* Even a check that needs no PMU resets it. */
	if (basic->breaks == PART_PMU && other->spoils_its_check)
		return true;
	if (other->software || !check)
		return false;
	if (other->breaks && other->breaks < basic->breaks)
		return false;
	if (only_distorts(basic->breaks) && (other->direct || other->breaks >= PART_OVERFLOW))
		return false;
	return (other->is_link && other->breaks == basic->breaks) ||
	       relies_on(basic->breaks, check, used);
}

/* Only a link's scope is complete: the chain tries it wherever a check fails. */
static bool covers(const struct cause *cause, const struct failure *failure)
{
	const struct scope *broken = &cause->scope, *failed = &failure->scope;

	if (!cause->finding->is_link)
		return true;
	if (!cpus_within(failed, broken))
		return false;
	/* A raw code may stand for any event. */
	if (cause->finding->by_event && broken->events) {
		event_set events = failed->events ? failed->events : failure->used.events;

		return !events || events & (broken->events | BIT(EVENT_RAW));
	}
	/* A counter that is compared with a broken one seems to fail as well. */
	if (!broken->counters || cause->finding->breaks == PART_PMU)
		return true;
	if (!failed->counters || failure->used.together)
		return failure->used.counters & broken->counters || !failure->used.counters;
	return failed->counters & broken->counters;
}

static bool shares_check(const struct failure *failures, unsigned int count,
			 const struct finding *finding, const struct check *check)
{
	for (unsigned int i = 0; i < count; i++)
		if (failures[i].finding == finding && failures[i].check == check)
			return true;
	return false;
}

/*
 * A check that is about this finding shows it by itself. Another may need those before it, the more
 * so if it does not use the broken part, or is a script that found the PMU already broken.
 */
static unsigned int aptness(const struct cause *cause, const struct failure *failure)
{
	if (!failure || !failure->check)
		return 0;
	/* Any other check met a rare fault by luck. Beside an exact finding, this one did. */
	if (failure->finding->many_tries && failure->scope.intermittent && cause->evidence->check)
		return cause->finding->vague || cause->finding->many_tries || cause->evidence->lucky
			       ? UINT32_MAX
			       : 1;
	if (failure->lucky)
		return 1;

	const struct finding *finding = cause->finding, *about = failure->check->finding;
	unsigned int fit = 1 + !failure->finding->vague + (failure->finding == finding) +
			   2 * (about == finding) + (about == finding->refines);

	return 4 * fit + 2 * relies_on(finding->breaks, failure->check, &failure->used) +
	       (finding->is_link && !failure->reproduce);
}

/* One vague finding accounts for another about the same part, or about one that relies on it. */
static bool vaguely_explains(const struct failure *basic, const struct failure *other)
{
	if (other->about == ANY_PART || other->about == basic->about)
		return true;
	if (basic->about == ANY_PART || !other->check ||
	    (only_distorts(basic->about) && other->about >= PART_OVERFLOW))
		return false;
	return relies_on(basic->about, other->check, &other->used);
}

/* What is wrong with an interrupt, or with a register of its own, makes no plain count wrong. */
static bool can_miscount(const struct failure *basic)
{
	const struct finding *finding = basic->finding;

	if (finding->breaks)
		return finding->breaks < PART_OVERFLOW;
	return !finding->direct && !check_needs(basic->check, NEEDS_NMI) &&
	       !check_needs(basic->check, NEEDS_PMI);
}

/* Where a check happens to meet a rare fault says nothing. */
static bool is_symptom_of(const struct cause *cause, const struct failure *failure)
{
	const struct failure *basic = cause->evidence;
	bool rare = cause->scope.intermittent || basic->lucky;

	if (failure->lucky && (rare || cause->finding->vague ||
			       relies_on(cause->finding->breaks, failure->check, &failure->used)))
		return true;
	if (failure->unconfirmed ||
	    (failure->lucky && failure->finding->is_link && !failure->finding->certain))
		return rare || cpus_within(&failure->scope, &cause->scope);
	if (!failure->finding->vague)
		return false;
	if (!cause->finding->vague)
		return rare || (cpus_within(&failure->scope, &cause->scope) &&
				(failure->about != PART_ACCURACY || can_miscount(basic)));
	return vaguely_explains(basic, failure) &&
	       (rare || failure->scope.intermittent || cpus_meet(&failure->scope, &cause->scope));
}

static void attribute(struct failure *failures, unsigned int count, struct cause *cause)
{
	const struct finding *basic = cause->finding;
	const struct check *latest = NULL;

	for (struct failure *failure = failures; failure < failures + count; failure++)
		if (failure->finding == basic && !failure->explained)
			scope_merge(&cause->scope, &failure->scope);
	for (struct failure *failure = failures; failure < failures + count; failure++) {
		if (failure->explained)
			continue;

		bool follows = is_symptom_of(cause, failure);

		follows |=
			finding_explains(basic, failure->finding, failure->check, &failure->used) &&
			covers(cause, failure);
		follows |= (basic->spoils_its_check || basic->spoils_evidence) &&
			   shares_check(failures, count, basic, failure->check);
		if (!follows && failure->finding != basic)
			continue;
		failure->explained = true;
		cause->checks += failure->check && failure->check != latest;
		latest = failure->check;
		if (aptness(cause, failure) > aptness(cause, cause->repeater))
			cause->repeater = failure;
	}
	if (cause->evidence->check && cause->repeater && cause->repeater->finding == basic)
		cause->evidence = cause->repeater;
}

static bool is_unrelated_on(const struct cause *cause, counter_set counter)
{
	return !cause->finding->breaks && !cause->finding->direct && counter_count(counter) == 1 &&
	       cause->scope.counters == counter;
}

/* Checks that use one counter only use the first, so sharing that one says nothing. */
static unsigned int merge_misnamed(struct cause *causes, unsigned int count)
{
	for (struct cause *first = causes; first < causes + count; first++) {
		counter_set counter = first->scope.counters;
		unsigned int names = 0, kept = first - causes + 1;

		for (struct cause *other = first; other < causes + count; other++)
			names += is_unrelated_on(other, counter) &&
				 other->evidence->used.counters != counter;
		if (names < TOO_MANY_NAMES || !is_unrelated_on(first, counter))
			continue;
		for (struct cause *other = first + 1; other < causes + count; other++) {
			if (!is_unrelated_on(other, counter)) {
				causes[kept++] = *other;
				continue;
			}
			scope_merge(&first->scope, &other->scope);
			first->checks += other->checks;
		}
		first->finding = &unexplained;
		count = kept;
	}
	return count;
}

/* A fault that comes and goes shows on all its CPUs, and by chance in another way on some. */
static bool is_glimpse_of(const struct cause *glimpse, const struct cause *cause)
{
	const struct scope *part = &glimpse->scope, *whole = &cause->scope;

	return cause->finding->vague && !glimpse->finding->certain &&
	       counter_count(whole->counters) == 1 && part->counters == whole->counters &&
	       cpus_within(part, whole) && !cpus_within(whole, part);
}

static unsigned int merge_glimpses(struct cause *causes, unsigned int count)
{
	unsigned int kept = 0;

	for (struct cause *glimpse = causes; glimpse < causes + count; glimpse++)
		for (struct cause *cause = causes; cause < causes + count; cause++)
			if (cause->checks && is_glimpse_of(glimpse, cause)) {
				cause->checks += glimpse->checks;
				glimpse->checks = 0;
			}
	for (unsigned int i = 0; i < count; i++)
		if (causes[i].checks)
			causes[kept++] = causes[i];
	return kept;
}

static void sort_by_checks(struct cause *causes, unsigned int count)
{
	for (unsigned int i = 1; i < count; i++) {
		struct cause cause = causes[i];
		unsigned int at = i;

		for (; at && causes[at - 1].checks < cause.checks; at--)
			causes[at] = causes[at - 1];
		causes[at] = cause;
	}
}

unsigned int find_causes(struct failure *failures, unsigned int count, struct cause *causes)
{
	unsigned int found = 0;

	for (unsigned int i = 0; i < count; i++)
		failures[i].explained = false;
	for (struct failure *failure; (failure = most_basic(failures, count));) {
		causes[found] = (struct cause){ .finding = failure->finding, .evidence = failure };
		attribute(failures, count, &causes[found]);
		found += causes[found].checks > 0;
	}
	found = merge_misnamed(causes, merge_glimpses(causes, found));
	sort_by_checks(causes, found);
	return found;
}
