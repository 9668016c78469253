# `make help` lists the targets. CC, CFLAGS, CPPFLAGS, LDFLAGS, PREFIX and DESTDIR work as usual.
VERSION := 0.1.0
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef
COMMON := -std=gnu11 -D_GNU_SOURCE -idirafter .packaging/compat $(WARNINGS) $(WERROR)

# The shim runs inside malloc and is unwound through, whatever CFLAGS say: it keeps its unwind tables, and
# the compiler must not turn its code into calls to the functions that it defines.
SHIM_FLAGS := -Ishim -fPIC -fvisibility=hidden -fasynchronous-unwind-tables -fno-lto -fno-plt \
	$(addprefix -fno-builtin-,malloc calloc realloc free aligned_alloc posix_memalign strdup strndup)
SHIM_LINK := -shared -Wl,-z,now,-z,defs,-z,nodelete,-soname,libcountalloc.so,--as-needed -ldl -lpthread
# The shim demangles with libiberty's static library, which a cross compiler may not have, and which may be old.
DEMANGLER := $(filter /%,$(shell $(CC) -print-file-name=libiberty.a))
SHIM_FLAGS += $(if $(DEMANGLER),$(if $(shell grep -l rust_demangle_sym $(DEMANGLER)),-DOLD_LIBIBERTY),-DWITHOUT_LIBIBERTY)
SHIM_LINK += $(DEMANGLER) -Wl,--exclude-libs,libiberty.a
SHIM_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard shim/*/*.c shim/*/*/*.c)))

# Of the shim, the reporter sees only shim/shared.
REPORTER_FLAGS := -Ireporter -Ishim/shared -DVERSION='"$(VERSION)"'
REPORTER_LIBS := -ljansson -ldw -lelf -liberty -lm -lpthread
REPORTER_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(shell find reporter shim/shared -name "*.c")))

# `$(call brief,CC)` before a command prints one short line in its place. V=1 shows the command, and -s nothing.
IS_SILENT := $(findstring s,$(firstword -$(MAKEFLAGS)))
brief = $(if $(filter 1,$(V)),,@$(if $(IS_SILENT),,echo '  $(1) $@';))

.PHONY: all clean help
.DELETE_ON_ERROR:

all: $(BUILD)/libcountalloc.so $(BUILD)/allocdiff ## build the library and the tool

$(BUILD)/libcountalloc.so: $(SHIM_OBJECTS)
	$(call brief,LD)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(SHIM_LINK)

$(BUILD)/allocdiff: $(REPORTER_OBJECTS)
	$(call brief,LD)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(REPORTER_LIBS)

$(BUILD)/shim/%.o: shim/%.c Makefile
	@mkdir -p $(@D)
	$(call brief,CC)$(CC) $(COMMON) $(CPPFLAGS) $(CFLAGS) $(SHIM_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/reporter/%.o: reporter/%.c Makefile
	@mkdir -p $(@D)
	$(call brief,CC)$(CC) $(COMMON) $(CPPFLAGS) $(CFLAGS) $(REPORTER_FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/reporter/render/page/html.o: $(wildcard reporter/render/page/page.* reporter/render/page/script/*)

include tests/tests.mk
include $(wildcard .packaging/*.mk)

clean: ## remove everything that was built
	rm -rf $(BUILD)

help: ## list these targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' $(MAKEFILE_LIST) | expand -t 12

-include $(SHIM_OBJECTS:.o=.d) $(REPORTER_OBJECTS:.o=.d)
