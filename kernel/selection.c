#include "kernel/selection.h"

#include "kernel/explore/script/syntax.h"
#include "kernel/lib/string.h"
#include "kernel/options.h"

#define MAX_CHECKS 1024
#define MOST_ADDED 2

typedef bool matcher(struct token pattern, const struct check *check);

static const struct check *added[MOST_ADDED];
static bool judged[MAX_CHECKS];

static size_t index_of(const struct check *check)
{
	size_t index = 0;

	while (check_registry[index] != check)
		index++;
	return index;
}

const char *check_id(const struct check *check)
{
	return check->name + (check->run_when == RUN_ON_REPLAY ? sizeof(REPLAY_PREFIX) - 1 : 0);
}

static bool matches_name(struct token pattern, const struct check *check)
{
	return token_matches(pattern, check->name);
}

/*
 * So that only=* does not start the soak and the replays, these must be named by their group. Those
 * that share their group with default checks must be named in full.
 */
static bool matches_for_only(struct token pattern, const struct check *check)
{
	if (check->run_when == RUN_ON_EXPLORE || check->run_when == RUN_ON_SCRIPT)
		return token_is(pattern, check->name);
	return matches_name(pattern, check) &&
	       (check->run_when == RUN_BY_DEFAULT || pattern.start[0] != '*');
}

static bool matches_replay(struct token pattern, const struct check *check)
{
	return check->run_when == RUN_ON_REPLAY && token_matches(pattern, check_id(check));
}

static bool any_matches(const struct token_list *list, matcher *matches, const struct check *check)
{
	for (unsigned int i = 0; i < list->length; i++)
		for (struct token rest = list->tokens[i]; rest.length;)
			if (matches(token_split(&rest, ','), check))
				return true;
	return false;
}

/* A bit for each run_when whose option is given. Any of them takes the default checks' place. */
static u64 modes_asked_for(void)
{
	return (options.soak_seconds ? BIT(RUN_ON_SOAK) : 0) |
	       (options.counts ? BIT(RUN_ON_COUNT) : 0) |
	       (options.explore ? BIT(RUN_ON_EXPLORE) : 0) |
	       (options.script.length ? BIT(RUN_ON_SCRIPT) : 0) |
	       (options.watch ? BIT(RUN_ON_WATCH) : 0);
}

bool selection_has(const struct check *check)
{
	if (any_matches(&options.skip, matches_name, check))
		return false;
	if (check == added[0] || check == added[1] ||
	    any_matches(&options.only, matches_for_only, check) ||
	    any_matches(&options.replay, matches_replay, check))
		return true;
	if (check->run_when != RUN_BY_DEFAULT)
		return modes_asked_for() & BIT(check->run_when);
	return !modes_asked_for() && !options.only.length && !options.replay.length;
}

void selection_add(const char *name)
{
	for_each_registered(check, check)
		if (strcmp(check->name, name) == 0 && !selection_has(check))
			added[added[0] && added[0] != check] = check;
}

void selection_note_judged(const struct check *check)
{
	judged[index_of(check)] = true;
}

bool selection_was_judged(const struct check *check)
{
	return judged[index_of(check)];
}

/* A pattern asks for whichever of its checks apply; a name asks for that check. */
static bool matches_literally(struct token pattern, const struct check *check)
{
	return token_is(pattern, check->name);
}

static bool is_asked_for(const struct check *check)
{
	/* That a replay does not reproduce is an answer. */
	if (check->run_when == RUN_BY_DEFAULT)
		return any_matches(&options.only, matches_literally, check);
	return check->run_when != RUN_ON_REPLAY;
}

const struct check *selection_first_unjudged(void)
{
	for_each_registered(check, check)
		if (is_asked_for(check) && selection_has(check) && !judged[index_of(check)])
			return check;
	return NULL;
}

static bool is_among(struct token name, const char *names)
{
	for (struct token rest = token_of(names); rest.length;) {
		TEXT(one, 16);
		struct token next = token_split(&rest, ' ');

		text_add(&one, "%.*s", TOKEN_ARGS(next));
		if (token_is(name, one.start))
			return true;
	}
	return false;
}

void selection_describe_alone(const struct check *check, const char *own_options, struct text *text)
{
	static const char about_machine[] = "cpus nosmp takeover risky seed";
	static const char about_run[] = "only skip replay verbose console emulated poweroff";
	bool has_settings = !own_options && check->run_when != RUN_BY_DEFAULT &&
			    check->run_when != RUN_ON_REPLAY;

	if (own_options)
		text_add(text, "%s", own_options);
	else if (check->run_when == RUN_ON_REPLAY)
		text_add(text, "replay=%s", check_id(check));
	else if (!has_settings || options.only.length)
		text_add(text, "only=%s", check->name);
	for (const char *line = options.given.start; *line;) {
		struct token option = token_next(&line), value = option,
			     name = token_split(&value, '=');

		if (option.length &&
		    (has_settings ? !is_among(name, about_run) : is_among(name, about_machine)))
			text_add(text, "%s%.*s", text->length ? " " : "", TOKEN_ARGS(option));
	}
}

unsigned int selection_size(void)
{
	unsigned int size = 0;

	for_each_registered(check, check)
		size += selection_has(check);
	return size;
}

static void add_groups(struct text *error)
{
	struct token previous = token_of("");

	text_add(error, "check; the option list prints them all, and the groups are");
	for_each_registered(check, check) {
		struct token name = token_of(check->name), group = token_split(&name, '.');
		TEXT(pattern, 32);

		text_add(&pattern, "%.*s", TOKEN_ARGS(group));
		if (!token_is(previous, pattern.start))
			text_add(error, " %s.*", pattern.start);
		previous = group;
	}
}

static void add_replays(struct text *error)
{
	text_add(error, "replay; the replays are");
	for_each_registered(check, check)
		if (check->run_when == RUN_ON_REPLAY)
			text_add(error, " %s", check_id(check));
}

static bool matches_something(struct token pattern, matcher *matches)
{
	for_each_registered(check, check)
		if (matches(pattern, check))
			return true;
	return false;
}

static bool validate(const char *option, const struct token_list *list, matcher *matches,
		     void (*add_accepted)(struct text *error), struct text *error)
{
	for (unsigned int i = 0; i < list->length; i++) {
		for (struct token rest = list->tokens[i]; rest.length;) {
			struct token pattern = token_split(&rest, ',');

			if (matches_something(pattern, matches))
				continue;
			text_add(error, "bad option '%s=%.*s': '%.*s' matches no ", option,
				 TOKEN_ARGS(list->tokens[i]), TOKEN_ARGS(pattern));
			add_accepted(error);
			return false;
		}
	}
	return true;
}

/* GLOB, GLOB:u or GLOB:k. */
static bool matches_workload(struct token rest, const struct stat_workload *workload,
			     enum ring *ring)
{
	struct token pattern = token_split(&rest, ':');

	*ring = token_is(rest, "k") ? RING_KERNEL : RING_USER;
	return (!rest.length || token_is(rest, "k") || token_is(rest, "u")) &&
	       token_matches(pattern, workload->name);
}

bool selection_has_workload(const struct stat_workload *workload, enum ring *ring)
{
	for (unsigned int i = 0; i < options.workload.length; i++)
		for (struct token rest = options.workload.tokens[i]; rest.length;)
			if (matches_workload(token_split(&rest, ','), workload, ring))
				return true;
	return !options.workload.length &&
	       matches_workload(token_of(options.survey ? "*" : "instructions"), workload, ring);
}

static bool validate_workload(struct token pattern, struct text *error)
{
	enum ring ring;

	for_each_registered(stat_workload, workload)
		if (matches_workload(pattern, workload, &ring))
			return true;
	text_add(error, "bad option 'workload=': '%.*s' matches no workload; those here are",
		 TOKEN_ARGS(pattern));
	for_each_registered(stat_workload, workload)
		text_add(error, " %s", workload->name);
	return false;
}

static bool validate_script(struct text *error)
{
	struct script script;
	TEXT(reason, 1024);

	if (!options.script.length || script_parse(&script, options.script, options.risky, &reason))
		return true;
	text_add(error, "bad option 'script=': %s", reason.start);
	return false;
}

bool selection_validate(struct text *error)
{
	if (!validate_script(error))
		return false;
	for (unsigned int i = 0; i < options.workload.length; i++)
		for (struct token rest = options.workload.tokens[i]; rest.length;)
			if (!validate_workload(token_split(&rest, ','), error))
				return false;
	if (!validate("only", &options.only, matches_for_only, add_groups, error) ||
	    !validate("skip", &options.skip, matches_name, add_groups, error) ||
	    !validate("replay", &options.replay, matches_replay, add_replays, error))
		return false;
	if (selection_size())
		return true;
	text_add(error, "skip= leaves no check to run");
	return false;
}
