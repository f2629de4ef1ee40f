# Each part of the project has its rules in mk/. A part adds what it builds to PRODUCTS, what
# only the self-tests need to TEST_PRODUCTS, and its C files to the linter with $(call tidy).

VERSION := 0.1.0
BUILD := build
PYTHON := /usr/bin/python3
JOBS := $(shell nproc)

# CC builds the host's programs and, if it is clang, the x86 kernels too.
CLANG := $(findstring clang,$(shell $(CC) --version 2>/dev/null))

WARNINGS := -Wall -Wextra -Werror -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Clang also warns of a constant in the branch that LOW_BITS() does not take, and of the zeros that
# a table's rows leave out.
WARNINGS += $(if $(CLANG),-Wno-constant-conversion -Wno-missing-field-initializers)
# No path of the checkout reaches a product, so that two builds of one commit are equal.
COMMON_CFLAGS := -std=c11 -O2 -g $(WARNINGS) -I. -ffile-prefix-map=$(CURDIR)=.

PRODUCTS :=
TEST_PRODUCTS :=
TIDY_TARGETS :=

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all
.PHONY: all products test-products run test clean help

# Recipes start with $(Q); `make V=1` shows them.
Q := $(if $(V),,@)
# A sub-make that uses every core, unless the user chose a number of jobs.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

SETUP := scripts/setup $(if $(filter clang,$(CC)),clang)

# $(call tidy,GROUP,SOURCES,FLAGS): have `make lint` run clang-tidy on SOURCES.
define tidy_rule
TIDY_TARGETS += $(addprefix tidy/$1/,$2)
$(addprefix tidy/$1/,$2): tidy/$1/%:
	$$(Q)clang-tidy --quiet $$* -- $3 -fno-caret-diagnostics
endef
tidy = $(eval $(call tidy_rule,$1,$2,$3))

# selftest.mk comes first, since any part may have unit tests, and lint.mk last.
include mk/selftest.mk $(filter-out mk/selftest.mk mk/lint.mk,$(sort $(wildcard mk/*.mk))) mk/lint.mk

all: ## build everything into build/, installing missing packages first
	$(Q)$(SETUP) build
	$(Q)$(MAKE) $(PARALLEL) products

products: $(PRODUCTS)
	@:

test-products: $(PRODUCTS) $(TEST_PRODUCTS)
	@:

# The runner builds what it lacks, by `make product`.
run: ## test this machine's PMU under KVM, or else a simulated one (ARGS=runner arguments)
	$(Q)$(SETUP) $(if $(filter aarch64,$(shell uname -m)),aarch64,x86)
	$(Q)scripts/pmucheck run $(ARGS)

# The tests start the runner some 2000 times, and compiling it would be half of each start.
KEEP_BYTECODE := PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX=$(abspath $(BUILD))/pycache

test: ## run the self-tests (ARGS=pytest arguments)
	$(Q)$(SETUP) build test
	$(Q)$(MAKE) $(PARALLEL) test-products
	$(Q)$(KEEP_BYTECODE) $(PYTHON) -m pytest -p selftest.totals -q -n $(JOBS) $(ARGS)

clean: ## remove build/
	$(Q)rm -rf $(BUILD) compile_commands.json

help: ## list these targets
	@sed -n 's/^\([a-z0-9_.-]*\):.* ## /\1\t/p' Makefile mk/*.mk | expand -t 24

-include $(shell find $(BUILD) -name '*.d' -type f 2>/dev/null)
