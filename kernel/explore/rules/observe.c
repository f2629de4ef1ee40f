#include "kernel/explore/rules/observe.h"

#include "kernel/explore/rules/events.h"

/* A read does not wait for the instructions before it, and a T2 adds events up for 8 cycles. */
#define READ_LAG 64
/* No SMI or interrupt is so long, so noise does not explain an excess of so many events. */
#define FAR_TOO_MANY BIT(28)

static void violate(struct model *model, const struct forecast *forecast,
		    struct violation violation)
{
	violation.step = model->at;
	violation.counter = forecast ? forecast->counter->index : NO_COUNTER;
	violation.event = forecast ? forecast->counting.event : EVENT_RAW;
	if (violation.doubt == DOUBT_NONE || !model->disturbed)
		violations_add(&model->judgement->violations, violation);
}

/* For what no hardware loses, but a host that throttles or moves its perf events can. */
static enum doubt doubt_in_guests(const struct model *model)
{
	return model->target->pmu->host_shared ? DOUBT_RARE : DOUBT_NONE;
}

static struct violation wrong_count(const struct model *model, const struct forecast *forecast,
				    u64 value)
{
	const struct counter *counter = forecast->counter;
	u64 most = (forecast->least + forecast->spread) & counter->mask;
	u64 excess = (value - most) & counter->mask,
	    lack = (forecast->least - value) & counter->mask;
	struct violation violation = { .seen = value, .least = forecast->least, .most = most };

	if (forecast->counted)
		violation.symptom = lack < excess ? SYMPTOM_TOO_FEW : SYMPTOM_TOO_MANY;
	else
		violation.symptom = forecast->written ? SYMPTOM_WRITE_LOST : SYMPTOM_MOVED;
	if (!forecast->counted && !(model->running & counter->bit))
		violation.doubt = DOUBT_NONE;
	else if (MIN(lack, excess) <= FEW_EVENTS)
		violation.doubt = DOUBT_COMMON;
	else if (lack < excess)
		violation.doubt = doubt_in_guests(model);
	else if (excess < FAR_TOO_MANY || event_is_time(forecast->counting.event))
		violation.doubt = DOUBT_RARE;
	return violation;
}

static void observe_count(struct model *model, struct forecast *forecast)
{
	struct judgement *judgement = model->judgement;
	u64 value = model->outcome->value & forecast->counter->mask;
	bool moving = model->running & forecast->counter->bit &&
		      forecast->counting.rings & RING_KERNEL && counts_code(forecast);
	struct violation violation = wrong_count(model, forecast, value);
	bool telling = forecast->known && value && (forecast->written || value != forecast->last);

	judgement->judged += forecast->known;
	if (!forecast_read(forecast, value, moving ? READ_LAG : 0))
		violate(model, forecast, violation);
	else
		judgement->signs_of_life += telling;
	if (judgement->number_of_readings == MAX_READINGS)
		return;

	struct reading *reading = &judgement->readings[judgement->number_of_readings++];

	*reading = (struct reading){ model->at, forecast->counter->index, forecast->counting.event,
				     value, forecast->history };
	reading->history.comparable &= !moving;
}

static void uncaused_flag(struct model *model, const struct forecast *forecast)
{
	if (!(model->target->pmu->sticky_flags & forecast->counter->bit))
		violate(model, forecast,
			(struct violation){ SYMPTOM_FLAG_UNCAUSED, DOUBT_RARE, .seen = 1 });
}

static void observe_flags(struct model *model)
{
	const struct outcome *outcome = model->outcome;
	const struct target *target = model->target;

	for_each_forecast(forecast, model, model->counters & ~outcome->served) {
		enum answer flag = forecast_flag(forecast);
		bool set = outcome->value & forecast->counter->bit;

		model->judgement->judged += flag != MAYBE;
		if (set && flag == NO) {
			uncaused_flag(model, forecast);
			forecast->flag = MAYBE;
			forecast->may_interrupt++;
		} else if (!set && flag == YES && !flag_may_lag(model, forecast)) {
			violate(model, forecast,
				(struct violation){ SYMPTOM_FLAG_MISSING,
						    .doubt = doubt_in_guests(model) });
			forecast->flag = MAYBE;
		} else if (set && !forecast->near) {
			forecast->flag = YES;
		}
	}

	counter_set strays = outcome->value & target->counters & ~model->counters;

	if (strays) {
		struct forecast stray = { .counter = pmu_first(target->pmu, strays),
					  .counting.event = EVENT_RAW };

		uncaused_flag(model, &stray);
	}
}

static void observe_register(struct model *model, const struct script_step *step)
{
	u64 value = model->outcome->value;

	if (!step->value && !~step->most)
		return;
	model->judgement->judged++;
	if (value >= step->value && value <= step->most)
		model->judgement->signs_of_life += value != 0;
	else
		violate(model, NULL,
			(struct violation){ SYMPTOM_REGISTER, DOUBT_RARE, .seen = value,
					    .least = step->value, .most = step->most });
}

void observe(struct model *model, const struct script_step *step)
{
	switch (step->action->effect) {
	case EFFECT_READ:
		observe_count(model, first_forecast(model, step->counters));
		break;
	case EFFECT_FLAGS:
		observe_flags(model);
		break;
	case EFFECT_VERIFY:
		model->judgement->judged++;
		for_each_forecast(forecast, model, model->outcome->value)
			violate(model, forecast,
				(struct violation){ .symptom = SYMPTOM_SETUP_LOST });
		break;
	case EFFECT_PEEK:
		observe_register(model, step);
		break;
	default:
		break;
	}
}

static bool timed_out(const struct model *model)
{
	return model->outcome->value == await_rounds(model->target->pmu) && !model->outcome->nmis;
}

static void missing_interrupt(struct model *model, const struct forecast *forecast)
{
	violate(model, forecast,
		(struct violation){ SYMPTOM_PMI_MISSING, DOUBT_RARE,
				    .most = model->outcome->value });
}

static bool holds_level_up(const struct model *model, const struct forecast *forecast)
{
	return model->target->level && forecast->flag == YES && forecast->counting.interrupt &&
	       model->unmasked && !(model->disabled & forecast->counter->bit);
}

void observe_wait(struct model *model)
{
	if (!timed_out(model))
		return;
	for_each_forecast(forecast, model, model->counters) {
		if (forecast->owed || holds_level_up(model, forecast)) {
			missing_interrupt(model, forecast);
			forecast_excuse(forecast);
			forecast->flag = MAYBE;
		}
	}
}

/*
 * A counter that counts the handler of another NMI may wrap after the flags were read. The
 * handler's unmask then meets its flag, which raises one more NMI on some CPUs.
 */
static unsigned int unmasks_on_a_flag(struct model *model, const struct script_step *step)
{
	unsigned int sources = step_does(step, EFFECT_NMI), unmasks = 0;

	for_each_forecast(forecast, model, model->counters) {
		sources += forecast->counting.interrupt;
		unmasks += forecast->counter->bit & model->outcome->served &&
			   forecast->counting.rings & RING_KERNEL;
	}
	return sources > 1 ? unmasks : 0;
}

/* One NMI may stand for several overflows, and one that comes while it is served may be lost. */
void observe_interrupts(struct model *model, const struct script_step *step, counter_set flagged)
{
	const struct outcome *outcome = model->outcome;
	bool repeats = false;

	for_each_forecast(forecast, model, model->counters) {
		counter_set bit = forecast->counter->bit;

		model->judgement->judged += forecast->owed;
		repeats |= model->target->pmu->sticky_flags & bit && forecast->counting.interrupt;
		forecast_excuse(forecast);
		if (!(outcome->served & bit))
			continue;
		if (!(flagged & bit) && forecast_flag(forecast) == NO)
			uncaused_flag(model, forecast);
		/* Whether the handler came before or after this step's own access is not known. */
		if (flagged & bit && step_reach(model->target, step) & bit &&
		    (step_does(step, EFFECT_SET_FLAG) || forecast->written))
			forecast->doubled = true;
		forecast_serve(forecast);
	}
	model->nmis += outcome->nmis;
	if (outcome->nmis > 1 && model->target->unmask_interrupts)
		model->nmis_allowed += unmasks_on_a_flag(model, step);
	if (model->nmis > model->nmis_allowed && !repeats)
		violate(model, NULL,
			(struct violation){ SYMPTOM_PMI_UNCAUSED, DOUBT_RARE, .seen = model->nmis,
					    .most = model->nmis_allowed });
}

void observe_fault(struct model *model, const struct script_step *step)
{
	violate(model, step->counters ? first_forecast(model, step->counters) : NULL,
		(struct violation){ .symptom = SYMPTOM_FAULT });
}

void observe_by_hand(struct model *model, const struct script_step *step)
{
	if (step_does(step, EFFECT_PEEK))
		observe_register(model, step);
	if (!step_does(step, EFFECT_AWAIT))
		return;
	model->judgement->judged++;
	if (timed_out(model))
		missing_interrupt(model, NULL);
	else
		model->judgement->signs_of_life++;
}
