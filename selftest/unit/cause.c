/* From failures to causes, where the simulator has no fault to show it. */
#include "selftest/unit/unit.h"

/* The checks have these names too. */
#undef expect_value
#undef fail
#undef skip

#include "kernel/diagnose/cause.h"

#define MOST 8

static const struct check checks[MOST] = { [0 ... MOST - 1] = { .needs = NEEDS_PMU } };
static const struct finding dead = { "dead", .breaks = PART_COUNTING, .is_link = true };
static const struct finding symptom = { "symptom", .vague = true, .about = ANY_PART };
static const struct finding others[] = { { .id = "a" }, { .id = "b" }, { .id = "c" } };

static struct failure failure(unsigned int check, const struct finding *finding, u32 cpus,
			      counter_set counters)
{
	return (struct failure){ &checks[check],
				 finding,
				 { .cpus = { cpus }, .counters = counters },
				 .used.counters = LOW_BITS(4),
				 .about = finding->about };
}

static void a_link_explains_only_where_it_is_broken(void **state)
{
	struct failure failures[] = {
		failure(0, &others[0], BIT(0), BIT(1)), failure(1, &dead, BIT(0), BIT(1)),
		failure(2, &others[1], BIT(1), BIT(1)), failure(3, &others[2], BIT(0), BIT(2)),
		failure(4, &symptom, BIT(0), 0),
	};
	struct cause causes[MOST];

	assert_int_equal(find_causes(failures, ARRAY_SIZE(failures), causes), 3);
	assert_ptr_equal(causes[0].finding, &dead);
	assert_int_equal(causes[0].checks, 3);
	assert_ptr_equal(causes[0].repeater->check, &checks[1]);
	assert_ptr_equal(causes[1].finding, &others[1]);
	assert_ptr_equal(causes[2].finding, &others[2]);
}

static void many_names_for_one_counter_give_way_to_none(void **state)
{
	struct failure failures[ARRAY_SIZE(others)];
	struct cause causes[MOST];

	for (unsigned int i = 0; i < ARRAY_SIZE(others); i++)
		failures[i] = failure(i, &others[i], BIT(0), BIT(2));
	assert_int_equal(find_causes(failures, ARRAY_SIZE(failures), causes), 1);
	assert_string_equal(causes[0].finding->id, "unexplained");
	assert_int_equal(causes[0].checks, 3);
	assert_int_equal(causes[0].scope.counters, BIT(2));
}

static void a_link_that_works_when_tried_again_is_a_symptom(void **state)
{
	struct failure failures[] = { failure(0, &dead, BIT(0), BIT(1)),
				      failure(1, &others[0], BIT(0), BIT(1)) };
	struct cause causes[MOST];

	failures[0].unconfirmed = true;
	assert_int_equal(find_causes(failures, ARRAY_SIZE(failures), causes), 1);
	assert_ptr_equal(causes[0].finding, &others[0]);
	assert_int_equal(causes[0].checks, 2);
}

static const struct finding unsteady[] = {
	{ "register", .vague = true, .about = PART_COUNTING },
	{ "count", .vague = true, .about = PART_ACCURACY },
	{ "pmi", .vague = true, .about = PART_PMI },
};

static void a_name_that_came_by_luck_gives_way_to_what_was_seen(void **state)
{
	struct failure failures[] = { failure(0, &dead, BIT(0), BIT(1)),
				      failure(1, &unsteady[1], BIT(1), BIT(2)) };
	struct cause causes[MOST];

	assert_int_equal(find_causes(failures, ARRAY_SIZE(failures), causes), 2);
	failures[0].lucky = true;
	assert_int_equal(find_causes(failures, ARRAY_SIZE(failures), causes), 1);
	assert_ptr_equal(causes[0].finding, &unsteady[1]);
	assert_int_equal(causes[0].checks, 2);
}

static void a_rare_fault_beside_a_steady_one_keeps_its_name(void **state)
{
	struct failure failures[] = { failure(0, &others[0], BIT(0), BIT(1)),
				      failure(1, &others[1], BIT(0), BIT(1)) };
	struct cause causes[MOST];

	failures[0].lucky = true;
	assert_int_equal(find_causes(failures, ARRAY_SIZE(failures), causes), 2);
}

static void a_rare_side_effect_is_not_the_way_to_see_an_exact_finding_again(void **state)
{
	static const struct finding rare = { "rare", .vague = true, .many_tries = true };
	struct failure failures[] = { failure(0, &rare, BIT(0), BIT(1)),
				      failure(1, &others[0], BIT(0), BIT(1)) };
	struct cause causes[MOST];

	failures[0].scope.intermittent = true;
	assert_int_equal(find_causes(failures, ARRAY_SIZE(failures), causes), 1);
	assert_ptr_equal(causes[0].repeater, &failures[1]);
}

static void a_vague_finding_explains_only_what_relies_on_its_part(void **state)
{
	struct failure failures[] = { failure(0, &symptom, BIT(0), 0),
				      failure(1, &unsteady[2], BIT(0), BIT(1)),
				      failure(2, &unsteady[1], BIT(0), BIT(2)),
				      failure(3, &unsteady[0], BIT(0), BIT(3)) };
	struct cause causes[MOST];

	assert_int_equal(find_causes(failures, 3, causes), 2);
	assert_ptr_equal(causes[0].finding, &unsteady[1]);
	assert_ptr_equal(causes[1].finding, &unsteady[2]);
	assert_int_equal(find_causes(failures, 4, causes), 1);
	assert_ptr_equal(causes[0].finding, &unsteady[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_link_explains_only_where_it_is_broken),
		cmocka_unit_test(a_link_that_works_when_tried_again_is_a_symptom),
		cmocka_unit_test(many_names_for_one_counter_give_way_to_none),
		cmocka_unit_test(a_name_that_came_by_luck_gives_way_to_what_was_seen),
		cmocka_unit_test(a_rare_fault_beside_a_steady_one_keeps_its_name),
		cmocka_unit_test(a_rare_side_effect_is_not_the_way_to_see_an_exact_finding_again),
		cmocka_unit_test(a_vague_finding_explains_only_what_relies_on_its_part),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
