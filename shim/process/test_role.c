/* Reads COUNTALLOC_TESTS, and tells tools from the project's executables by their names and folders. */
#include "process/test_role.h"

#include "runtime/config.h"
#include "runtime/modules.h"
#include "shared/test_messages.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

enum test_role test_role;
static char *variable;

/* Build scripts and configure's probes lie in the project's tree, but are part of its build. */
static bool has_tool_name(const char *name)
{
    static const char *const names[] = {"ctest",  "cmake",   "make",    "gmake",   "ninja",
                                        "cargo",  "rustup",  "rustc",   "rustdoc", "cargo-nextest",
                                        "ccache", "sccache", "conftest"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return text_starts_with(name, "python3") || text_starts_with(name, "build-script-") ||
           text_starts_with(name, "build_script_") || text_starts_with(name, "cmTC_");
}

static bool has_sibling(const char *path, size_t folder_length, const char *name)
{
    char sibling[PATH_MAX] = "";
    text_append(sibling, folder_length + 1, path);
    return text_append(sibling, sizeof sibling, name) && SYS(faccessat, AT_FDCWD, sibling, F_OK) == 0;
}

/* Whether the path is PREFIX/bin/NAME, where PREFIX has a share folder and is no build or source folder. */
static bool is_in_installation(const char *path)
{
    const size_t length = (size_t)(base_name(path) - path), prefix = length - strlen("bin/");
    return length > strlen("bin/") && length < PATH_MAX && text_starts_with(path + prefix - 1, "/bin/") &&
           has_sibling(path, prefix, "share") && !has_sibling(path, prefix, "CMakeCache.txt") &&
           !has_sibling(path, prefix, "Makefile") && !has_sibling(path, prefix, ".git");
}

static bool is_tool(void)
{
    static const char *const system[] = {"/bin/",           "/sbin/",      "/lib/",
                                         "/usr/bin/",       "/usr/sbin/",  "/usr/lib",
                                         "/usr/local/bin/", "/nix/store/", "/snap/"};
    static const char *const toolchains[] = {"/libexec/gcc/", "/lib/gcc/", "/lib/rustlib/", "/.cargo/bin/",
                                             "/site-packages/"};
    const char *path = modules_program_path(), *tree = environment_find(config.environment, "ALLOCDIFF_TREE");
    if (has_tool_name(base_name(path)))
        return true;
    /* Some projects install their test executables. test(1) is not one. */
    if ((tree && *tree && text_starts_with(path, tree)) ||
        (strstr(base_name(path), "test") && strcmp(base_name(path), "test") != 0))
        return false;
    for (size_t i = 0; i < LENGTH(system); i++)
        if (text_starts_with(path, system[i]))
            return true;
    for (size_t i = 0; i < LENGTH(toolchains); i++)
        if (strstr(path, toolchains[i]))
            return true;
    return is_in_installation(path);
}

void test_role_find(void)
{
    variable = (char *)environment_find(config.environment, "COUNTALLOC_TESTS");
    if (!variable || strlen(variable) <= ROLE_LENGTH)
        test_role = TEST_ROLE_NONE;
    else if (text_starts_with(variable, ROLE_SEARCH))
        test_role = is_tool() ? TEST_ROLE_TOOL : TEST_ROLE_EXECUTABLE;
    else if (text_starts_with(variable, ROLE_TOOLS))
        test_role = TEST_ROLE_TOOL;
    else
        test_role = text_starts_with(variable, ROLE_NONE) ? TEST_ROLE_DESCENDANT : TEST_ROLE_ALONE;
}

const char *test_role_variable(void)
{
    return variable;
}

void test_role_pass_on(const char *role)
{
    memcpy(variable, role, ROLE_LENGTH);
}
