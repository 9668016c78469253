/* Writes the suite, outside, group and test records. */
#include "suites/records.h"

#include "dump/image.h"
#include "dump/json.h"
#include "process/test_role.h"
#include "runtime/config.h"
#include "runtime/modules.h"

#include <string.h>

enum { CARGO_HASH_DIGITS = 16 };

/* The length of an executable's name, without the hash that cargo appends. */
static size_t length_without_hash(const char *name)
{
    const char *dash = strrchr(name, '-');
    const bool has_hash = dash && dash > name && strlen(dash + 1) == CARGO_HASH_DIGITS &&
                          strspn(dash + 1, "0123456789abcdef") == CARGO_HASH_DIGITS;
    return has_hash ? (size_t)(dash - name) : strlen(name);
}

const char *records_window_name(const char *test)
{
    static char name[TEST_NAME_SIZE + 1];
    memcpy(name, "test:", sizeof "test:");
    text_append(name, strlen("test:") + length_without_hash(image.name) + 1, image.name);
    if (test) {
        text_append(name, sizeof name, "/");
        text_append(name, sizeof name, test);
    }
    return name;
}

void records_write_suite(const struct suite *suite)
{
    const long runner = SYS(getppid);
    json_begin("suite");
    json_text("state", suite->state);
    json_text("prefix", records_window_name(""));
    json_text("path", modules_program_path());
    json_text("framework", suite->framework);
    json_text("detail", suite->detail);
    json_text("package", environment_find(config.environment, "CARGO_PKG_NAME"));
    json_number("runner", runner > 0 ? (uint64_t)runner : 0);
    json_bool("alone", test_role == TEST_ROLE_ALONE);
    json_number("shardIndex", suite->shard_index);
    json_number("shardCount", suite->shard_count);
    json_bool("stripped", suite->is_stripped);
    json_end();
    json_flush();
}

void records_write_test_count(uint64_t count)
{
    json_begin("suite");
    json_text("state", "followed");
    json_number("tests", count);
    json_end();
}

void records_write_outside(const struct window *window, bool is_in_test)
{
    json_begin("outside");
    json_number("id", window->id);
    json_bool("inTest", is_in_test);
    json_end();
}

void records_write_group(const char *name, struct counts counts)
{
    json_begin("group");
    json_text("name", name);
    json_number("allocs", counts.allocs);
    json_number("bytes", counts.bytes);
    json_signed("netBytes", counts_net(counts));
    json_end();
}

static void begin_test_record(enum test_state state)
{
    static const char *const names[TEST_STATES] = TEST_STATE_NAMES;
    json_begin("test");
    json_text("state", names[state]);
}

void records_write_running(const struct window *window, const char *group, uint64_t after)
{
    begin_test_record(TEST_RUNNING);
    json_number("id", window->id);
    json_text("window", window->name);
    if (group && *group)
        json_text("group", group);
    json_number("after", after >> 11); /* Any JSON reader keeps 53 bits. */
    json_end();
    json_flush();
}

void records_write_outcome(const struct window *window, enum test_state state)
{
    begin_test_record(state);
    json_number("id", window->id);
    json_end();
    json_flush();
}

void records_write_unseen(const char *test, const char *reason)
{
    begin_test_record(TEST_UNSEEN);
    json_text("window", records_window_name(test));
    json_text("detail", reason);
    json_end();
    json_flush();
}
