#include "tests/x86/side_controls/effect.h"

#include "tests/x86/steady/bank.h"

/* A write that went wrong stays wrong. Noise does not spoil so many looks in a row. */
#define LOOKS 3

FINDING(control_unsteady, "control-unsteady",
	"a control register of PEBS, BTS or the LBR stack does not always act as it was written",
	.remedy =
		"write the register that the evidence names twice, with the counters stopped, and "
		"filter the records in software too",
	.vague = true, .many_tries = true, .follows = "register-unsteady");

/* Most tries are made where most conditions hold, short of those that cost an NMI. */
static const struct occasion {
	enum bank_state state;
	bool in_nmi;
	unsigned int sixteenths; /* of the tries */
	const char *text;
} occasions[] = {
	{ AT_REST, false, 4, "" },
	{ BUSY, false, 10, " while counters run" },
	{ BUSY, true, 2, " in an NMI while counters run" },
};

static void apply(void *context)
{
	struct effect *effect = context;

	if (effect->apply)
		effect->apply(effect);
	else
		msr_write(effect->msr, effect->value);
}

static inline const char *look_closely(struct effect *effect)
{
	const char *wrong = effect->look(effect);

	for (unsigned int looks = 1; unlikely(wrong) && looks < LOOKS; looks++)
		wrong = effect->look(effect);
	return wrong;
}

static bool expect_on(struct effect *effect, const struct occasion *occasion, u64 *pattern)
{
	unsigned int least = effect->tries * occasion->sixteenths / 16, tries = 0, misses = 0;

	while (!effect->given_up && needs_another_try(tries++, least, misses)) {
		effect->value = effect->choose(effect, next_pattern(pattern));
		if (occasion->in_nmi)
			call_in_nmi(apply, effect);
		else
			apply(effect);

		const char *wrong = look_closely(effect);

		if (unlikely(wrong) && ++misses == STEADY_MISSES) {
			fail(&control_unsteady, effect->counter,
			     "%s %#x acts wrongly after %u of %u writes%s: wrote %#llx, and %s",
			     effect->name, effect->msr, misses, tries, occasion->text,
			     effect->value, wrong);
			mark_if_rare(&control_unsteady, misses, tries);
			return false;
		}
	}
	return true;
}

bool expect_effect(struct effect *effect)
{
	struct pmu *pmu = effect->pmu;
	counter_set company = effect->company & ~effect->own;
	u64 pattern = FIRST_PATTERN;
	bool held = true;

	effect->blind_looks = 0;
	for (unsigned int n = 0; held && n < ARRAY_SIZE(occasions); n++) {
		if (!n || occasions[n].state != occasions[n - 1].state) {
			enter_state(pmu, company, occasions[n].state);
			if (effect->prepare)
				effect->prepare(effect);
		}
		held = expect_on(effect, &occasions[n], &pattern);
	}
	pmu_reset(pmu);
	if (held && (effect->given_up || effect->blind_looks > effect->tries / 2)) {
		note(NULL, "%s was not judged: %u looks at its effect told nothing", effect->name,
		     effect->blind_looks);
		if_nothing_judged("the effect of %s could not be seen", effect->name);
	} else if (held) {
		expectation_held();
	}
	return held;
}
