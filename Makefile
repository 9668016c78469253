# `make help` lists the targets. CC, CFLAGS, CPPFLAGS, LDFLAGS, PREFIX and DESTDIR work as usual.
VERSION := 0.2.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
LDCONFIG ?= ldconfig
# DEMANGLER=no builds the shim without libiberty, for a cross compiler that lacks it. Names then stay mangled.
DEMANGLER ?= yes
# Where `make setup` unpacks the packages that cannot be installed, such as those of another processor.
export UNPACKED ?= $(CURDIR)/build/packages

# Only recipes may expand this, because `make setup` may be about to install the compiler.
CPU = $(shell $(CC) -dumpmachine 2>/dev/null | cut -d- -f1)
WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef
COMMON := -std=gnu11 -D_GNU_SOURCE $(WARNINGS) $(WERROR)

# The shim runs inside malloc and is unwound through, whatever CFLAGS say: it keeps its unwind tables, and
# the compiler must not turn its code into calls to the functions that it defines.
SHIM_FLAGS := -Ishim -fPIC -fvisibility=hidden -fasynchronous-unwind-tables -fno-lto -fno-plt \
	$(addprefix -fno-builtin-,malloc calloc realloc free aligned_alloc posix_memalign strdup strndup)
SHIM_LINK := -shared -Wl,-z,now,-z,defs,-z,nodelete,-soname,libcountalloc.so,--as-needed -ldl -lpthread
ifeq ($(DEMANGLER),no)
SHIM_FLAGS += -DWITHOUT_LIBIBERTY
else
SHIM_LINK += -liberty -Wl,--exclude-libs,libiberty.a
endif
UNPACKED_HEADERS = -idirafter "$$UNPACKED/usr/include/$(CPU)-linux-gnu"
SHIM_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find shim -name "*.c")))

# Of the shim, the reporter sees only shim/shared.
REPORTER_FLAGS := -Ireporter -Ishim/shared -DVERSION='"$(VERSION)"'
REPORTER_LIBS := -ljansson -ldw -lelf -liberty -lm -lpthread
REPORTER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find reporter shim/shared -name "*.c")))

# `$(call brief,NAME)` before a command hides it, and prints "Building NAME" for the first command of that name.
# V=1 shows the commands instead, and -s nothing.
IS_SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
brief = $(if $(filter 1,$(V)),,@$(if $(IS_SILENT)$(STARTED_$(1)),,$(eval STARTED_$(1) := yes)echo 'Building $(1)';))

.PHONY: all setup install uninstall dist deb clean help
.DELETE_ON_ERROR:

all: $(BUILD)/libcountalloc.so $(BUILD)/allocdiff ## build the library and the tool

$(BUILD)/libcountalloc.so: $(SHIM_OBJECTS)
	$(call brief,libcountalloc.so)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SHIM_LINK)

$(BUILD)/allocdiff: $(REPORTER_OBJECTS)
	$(call brief,allocdiff)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(REPORTER_LIBS)

$(BUILD)/shim/%.o: shim/%.c Makefile | $(BUILD)/shim-dependencies
	@mkdir -p $(@D)
	$(call brief,libcountalloc.so)$(CC) $(COMMON) $(CPPFLAGS) $(CFLAGS) $(SHIM_FLAGS) $(SYSTEM_HEADERS) -MMD -MP -c -o $@ $<

$(BUILD)/reporter/%.o: reporter/%.c Makefile | $(BUILD)/reporter-dependencies
	@mkdir -p $(@D)
	$(call brief,allocdiff)$(CC) $(COMMON) $(CPPFLAGS) $(CFLAGS) $(REPORTER_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/shim/stacks/%.o: SYSTEM_HEADERS = $(UNPACKED_HEADERS)
$(BUILD)/reporter/render/page/html.o: $(shell find reporter/render/page -type f ! -name "*.[ch]")

# Dependencies. Each is checked before anything is compiled, so that a missing one is reported by its package's name.
# The shim loads libunwind and Zydis at run time, so it needs only their headers here.

require = @.packaging/require $(1) -- $(CC) $(CPPFLAGS) $(CFLAGS) $(UNPACKED_HEADERS) $(LDFLAGS)

$(BUILD)/shim-dependencies: Makefile
	$(call require,compiler libunwind $(if $(filter x86_64,$(CPU)),Zydis) $(if $(filter no,$(DEMANGLER)),,libiberty))
	@mkdir -p $(@D) && touch $@

$(BUILD)/reporter-dependencies: Makefile
	$(call require,compiler jansson libdw libelf libiberty)
	@mkdir -p $(@D) && touch $@

include tests/tests.mk

# `setup` installs what the goals beside it need. Alone, it installs only what building needs.
OTHER_GOALS := $(filter-out setup clean help,$(MAKECMDGOALS))
SETUP_GROUPS := build $(filter demo lint,$(OTHER_GOALS)) \
	$(if $(filter test test-slow units sanitized fuzz%,$(OTHER_GOALS)),test) $(if $(filter test-slow,$(OTHER_GOALS)),slow) \
	$(if $(filter bench scale calibrate,$(OTHER_GOALS)),bench)

setup: ## install the packages that the other goals lack, as in `make setup demo`
	@.packaging/setup $(SETUP_GROUPS)

ifneq ($(filter setup,$(MAKECMDGOALS)),)
$(OTHER_GOALS) $(BUILD)/shim-dependencies $(BUILD)/reporter-dependencies $(FUZZ_PROGRAMS) $(WORKLOADS): | setup
endif

# Installing. No installed file holds the prefix, so the tree can be moved.

quoted = '$(subst ','\'',$(1))'
# Only bash expands the tilde in `make install PREFIX=~/.local`, so it is done here for other shells.
TOP = $(subst '~/,"$$HOME"'/,$(call quoted,$(DESTDIR)$(PREFIX)))
CMAKE_FILES := $(wildcard shim/cmake/*)
PAGES := $(wildcard man/*.[1357])
# Each function and macro of the header gets a page that points to countalloc(3).
FIND_PUBLIC_NAMES := sed -n -e 's/^static inline .*[ *]\(countalloc_[a-z_]*[a-z]\)(.*/\1/p' \
	-e 's/^.define \(COUNTALLOC_[A-Z_]*[A-Z]\)(.*/\1/p' shim/countalloc.h
PAGE_LINKS = $(patsubst %,share/man/man3/%.3,$(shell $(FIND_PUBLIC_NAMES)))

# The files that are copied, each as SOURCE=DESTINATION.
INSTALLED := $(BUILD)/allocdiff=bin/allocdiff $(BUILD)/libcountalloc.so=lib/libcountalloc.so \
	shim/countalloc.h=include/countalloc.h shim/countalloc.pc=lib/pkgconfig/countalloc.pc \
	reporter/cli/completion.bash=share/bash-completion/completions/allocdiff \
	$(foreach file,$(CMAKE_FILES),$(file)=lib/cmake/countalloc/$(notdir $(file))) \
	$(foreach file,LICENSE $(wildcard man/*.md),$(file)=share/doc/countalloc/$(notdir $(file))) \
	$(foreach page,$(PAGES),$(page)=share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page)))

# The loader finds a bare LD_PRELOAD=libcountalloc.so in /usr/local/lib only through its cache.
REFRESH_LOADER_CACHE = $(if $(DESTDIR),,$(if $(LDCONFIG),[ "$$(id -u)" != 0 ] || PATH=$$PATH:/usr/sbin:/sbin $(LDCONFIG) || \
	echo "$(LDCONFIG) failed; give LD_PRELOAD the library's full path" >&2))

install: all ## install under PREFIX (/usr/local), staged in DESTDIR if that is set
	@for pair in $(INSTALLED); do install -D -m 644 "$${pair%=*}" $(TOP)/"$${pair##*=}" || exit; done
	@cd $(TOP) && chmod 755 bin/allocdiff && sed -i 's/@VERSION@/$(VERSION)/' lib/pkgconfig/countalloc.pc lib/cmake/countalloc/*
	@cd $(TOP) && umask 022 && echo .so man3/countalloc.3 | tee $(PAGE_LINKS) >/dev/null
	@$(REFRESH_LOADER_CACHE)
	@echo Installed countalloc $(VERSION) in $(TOP)

uninstall: ## remove what `install` put there
	@for pair in $(INSTALLED) $(PAGE_LINKS); do rm -f $(TOP)/"$${pair##*=}" || exit; done
	@rmdir $(TOP)/lib/cmake/countalloc $(TOP)/share/doc/countalloc 2>/dev/null || true
	@$(REFRESH_LOADER_CACHE)
	@echo Removed countalloc from $(TOP)

dist: ## pack the sources as a tarball in the build folder
	@VERSION=$(VERSION) BUILD=$(call quoted,$(BUILD)) .packaging/dist

deb: all ## make a Debian package in the build folder
	@VERSION=$(VERSION) BUILD=$(call quoted,$(BUILD)) .packaging/deb

clean: ## remove everything that was built
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 12

-include $(SHIM_OBJECTS:.o=.d) $(REPORTER_OBJECTS:.o=.d)
