# Unit tests of the kernel's logic, built for the host under the sanitizers. selftest/unit/test_unit.py
# runs them. `$(call unit_test,NAME,SOURCES[,LIBRARIES])` builds $(BUILD)/unit/NAME.

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_CFLAGS := $(COMMON_CFLAGS) -O1 -Wno-unused-parameter -fno-strict-aliasing -D_GNU_SOURCE \
	-DVERSION='"$(VERSION)"'

$(BUILD)/unit-objects/%.o: %.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(UNIT_CFLAGS) $(SANITIZERS) -MMD -MP -c $< -o $@

define unit_test_rules
TEST_PRODUCTS += $(BUILD)/unit/$1
$(BUILD)/unit/$1: $(patsubst %.c,$(BUILD)/unit-objects/%.o,$2)
	@mkdir -p $$(@D)
	$(Q)$(CC) $(SANITIZERS) $$^ -lcmocka $3 -o $$@
$$(call tidy,unit-$1,$(filter selftest/%,$2),$(UNIT_CFLAGS))
endef
unit_test = $(eval $(call unit_test_rules,$1,$2,$3))

TEXT_SOURCES := kernel/lib/text.c kernel/lib/token.c

$(call unit_test,text,selftest/unit/text.c $(TEXT_SOURCES))
$(call unit_test,options,selftest/unit/options.c kernel/options.c kernel/pmu/stat/request.c kernel/pmu/sampling/handler.c kernel/pmu/event.c \
	$(TEXT_SOURCES))
$(call unit_test,cause,selftest/unit/cause.c $(addprefix kernel/diagnose/,cause.c rank.c scope.c))
$(call unit_test,patience,selftest/unit/patience.c)
$(call unit_test,sample_table,selftest/unit/sample_table.c kernel/pmu/sampling/sample_table.c)
$(call unit_test,stall,selftest/unit/stall.c kernel/diagnose/stall.c kernel/diagnose/link_findings.c kernel/pmu/sampling/handler.c \
	$(TEXT_SOURCES))
$(call unit_test,events,selftest/unit/events.c arch/x86/pmu/event_codes.c \
	arch/x86/pmu/netburst/events.c,-lpfm)

SCRIPT_SOURCES := selftest/unit/script/fake_target.c kernel/pmu/pmu.c kernel/pmu/event.c \
	$(filter-out %/player.c,$(wildcard kernel/explore/*/*.c)) $(TEXT_SOURCES)

$(call unit_test,script_syntax,selftest/unit/script/syntax.c $(SCRIPT_SOURCES))
$(call unit_test,script_model,selftest/unit/script/model.c $(SCRIPT_SOURCES))
$(call unit_test,script_search,selftest/unit/script/search.c kernel/lib/random.c \
	$(addprefix kernel/explore/,generate.c choose.c compose.c shrink.c finds.c) $(SCRIPT_SOURCES))
