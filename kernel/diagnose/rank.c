#include "kernel/diagnose/rank.h"

#include "kernel/lib/string.h"

bool follows_from(const struct finding *finding, const struct finding *basic)
{
	return basic && finding->follows && strcmp(finding->follows, basic->id) == 0;
}

static unsigned int open_failures(const struct failure *failures, unsigned int count,
				  const struct finding *finding)
{
	unsigned int open = 0;

	for (unsigned int i = 0; i < count; i++)
		open += failures[i].finding == finding && !failures[i].explained;
	return open;
}

/* The order within one part. A link is what a more exact finding looks like. */
enum kind {
	CERTAIN,
	LIKELY,
	FOLLOWER,
	EXPERIMENT,
	LINK,
	FOLLOWING_LINK,
	FOLLOWER_OF_AN_OPEN_ONE,
	NUMBER_OF_KINDS
};

static enum kind kind_of(const struct failure *failure)
{
	const struct finding *finding = failure->finding;

	if (!failure->check)
		return EXPERIMENT;
	if (finding->is_link || finding->spoils_its_check)
		return finding->follows ? FOLLOWING_LINK : LINK;
	return finding->follows ? FOLLOWER : finding->certain ? CERTAIN : LIKELY;
}

/* After the parts that a finding can break. The vague ones are again in the order of the parts. */
enum tier {
	FEATURE = NUMBER_OF_PARTS,
	VAGUE,
	VAGUE_FEATURE = VAGUE + NUMBER_OF_PARTS,
	VAGUE_AND_LUCKY,
	MERE_SYMPTOM,
	LUCKY,
	UNCONFIRMED
};

static u32 tier(const struct failure *failure)
{
	const struct finding *finding = failure->finding;

	if (failure->unconfirmed)
		return UNCONFIRMED;
	if (finding->vague && failure->about == ANY_PART)
		return MERE_SYMPTOM;
	if (failure->lucky)
		return finding->vague ? VAGUE_AND_LUCKY : LUCKY;
	if (finding->vague)
		return failure->about ? VAGUE + failure->about : VAGUE_FEATURE;
	if (finding->breaks)
		return finding->breaks;
	return finding->spoils_its_check ? PART_PMU : FEATURE;
}

static bool comes_after(const struct failure *failure, const struct failure *other)
{
	const struct finding *finding = failure->finding, *basic = other->finding;

	if (other->explained || other->unconfirmed || other->lucky)
		return false;
	return follows_from(finding, basic) ||
	       (basic->spoils_evidence && basic != finding->refines && !finding->is_link &&
		finding->breaks >= basic->breaks);
}

/* The lower, the more basic. */
static u32 rank(const struct failure *failures, unsigned int count, const struct failure *failure)
{
	u32 part = tier(failure);
	enum kind kind = kind_of(failure);

	for (const struct failure *other = failures; other < failures + count; other++) {
		if (!comes_after(failure, other))
			continue;
		kind = FOLLOWER_OF_AN_OPEN_ONE;
		part = MAX(part, tier(other));
	}
	return (part * NUMBER_OF_KINDS + kind) * MAX_FAILURES + MAX_FAILURES -
	       open_failures(failures, count, failure->finding);
}

struct failure *most_basic(struct failure *failures, unsigned int count)
{
	struct failure *best = NULL;
	u32 best_rank = UINT32_MAX;

	for (struct failure *failure = failures; failure < failures + count; failure++) {
		u32 its = failure->explained ? UINT32_MAX : rank(failures, count, failure);

		if (its < best_rank) {
			best = failure;
			best_rank = its;
		}
	}
	return best;
}
