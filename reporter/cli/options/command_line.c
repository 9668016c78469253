/* Reads the command line with getopt_long, checks that its flags go together, and writes the help. */
#include "cli/options/command_line.h"

#include "base/text.h"
#include "cli/options/flags.h"
#include "render/table.h"

#include <getopt.h>
#include <string.h>

enum { OPERAND = 1, FIRST_FLAG = 256, RUNS_LIMIT = 10000, DEFAULT_TOTAL_THRESHOLD = 10 };

static const char *help_command(enum subcommand subcommand)
{
    return text_format("allocdiff %s%s--help", subcommand_table[subcommand].name,
                       subcommand == COMMAND_COMPARE ? "" : " ");
}

static const struct flag *flag_for(enum subcommand subcommand, int code)
{
    if (code >= FIRST_FLAG)
        return &flags[code - FIRST_FLAG];
    for (size_t i = 0; i < flag_count; i++)
        if (flags[i].subcommands & 1U << subcommand && text_same(flags[i].name, code == 'o'   ? "output"
                                                                                : code == 'h' ? "help"
                                                                                              : NULL))
            return &flags[i];
    return NULL;
}

static const struct option *long_options(enum subcommand subcommand)
{
    VECTOR(struct option) list = {0};
    for (size_t i = 0; i < flag_count; i++) {
        const char *value = flags[i].value;
        const int kind = !value ? no_argument : value[0] == '[' ? optional_argument : required_argument;
        if (flags[i].subcommands & 1U << subcommand)
            PUSH(list, (struct option){flags[i].name, kind, NULL, FIRST_FLAG + (int)i});
    }
    PUSH(list, (struct option){0});
    return list.at;
}

struct parser {
    struct options *options;
    strings *operands;   /* where the next one goes: a side, after its flag */
    struct error *error; /* the first */
};

static void fail(struct parser *parser, struct error *error)
{
    if (!parser->error)
        parser->error = error;
}

/* Takes in the flag that getopt has just read from `words`. */
static void apply_flag(struct parser *parser, int code, char *const *words, size_t count)
{
    struct options *options = parser->options;
    const struct flag *flag = flag_for(options->subcommand, code);
    if (!flag) {
        fail(parser, error_new(code == ':' ? "%s needs a value; see `%s`"
                                           : "%s is not a flag of this command; see `%s`",
                               words[0], help_command(options->subcommand)));
        return;
    }
    const char *expected = flag->set(options, flag, optarg);
    if (expected)
        fail(parser, error_new("--%s %s: the value must be %s", flag->name, optarg, expected));
    const bool is_side = text_same(flag->name, "base") || text_same(flag->name, "head");
    if (is_side && options->subcommand == COMMAND_COMPARE)
        parser->operands = &options->sides[text_same(flag->name, "head")];
    for (size_t i = 0; i < count && !text_same(flag->name, "format") && !text_same(flag->name, "output"); i++)
        PUSH(options->line, words[i]);
}

static void read_words(struct parser *parser, int argc, char **argv)
{
    struct options *options = parser->options;
    const struct subcommand_info *subcommand = &subcommand_table[options->subcommand];
    const struct option *list = long_options(options->subcommand);
    opterr = 0;
    int first = 1;
    for (int code; (code = getopt_long(argc, argv, "-:ho:", list, NULL)) != -1; first = optind) {
        /* The command may follow the operands without a --. */
        if (code == OPERAND && subcommand->takes_command &&
            (int)options->operands.count == subcommand->operands) {
            optind = first;
            break;
        }
        if (code == OPERAND) {
            PUSH(*parser->operands, optarg);
            PUSH(options->line, optarg);
        } else {
            apply_flag(parser, code, &argv[first], (size_t)(optind - first));
        }
    }
    for (int i = first; i < argc; i++)
        PUSH(options->line, argv[i]);
    for (int i = optind; i < argc; i++)
        PUSH(*(subcommand->takes_command ? &options->command : parser->operands), argv[i]);
    PUSH(options->command, NULL);
    options->command.count--;
}

static struct error *complete_outputs(struct options *options)
{
    if (options->outputs.count == 0)
        PUSH(options->outputs, (struct output){0});
    size_t on_stdout = 0;
    EACH(output, options->outputs) {
        output->format = output->format ? output->format : format_named("text");
        output->path = text_same(output->path, "-") ? NULL : output->path;
        options->wants_flames |= output->format->wants_flames;
        on_stdout += !output->path;
        for (const struct output *other = options->outputs.at; other < output; other++)
            if (output->path && text_same(output->path, other->path))
                on_stdout = SIZE_MAX / 2;
    }
    if (on_stdout <= 1)
        return NULL;
    options->outputs.count = 1;
    return error_new("two formats would go to the same place; give each a file of its own, as in --format "
                     "junit=report.xml");
}

static bool has_right_operands(struct options *options)
{
    const struct subcommand_info *subcommand = &subcommand_table[options->subcommand];
    strings *sides = options->sides;
    if (options->subcommand == COMMAND_COMPARE && options->operands.count == SIDES &&
        sides[BASE].count + sides[HEAD].count == 0) {
        PUSH(sides[BASE], options->operands.at[BASE]);
        PUSH(sides[HEAD], options->operands.at[HEAD]);
        return true;
    }
    if (options->subcommand == COMMAND_COMPARE)
        return options->operands.count == 0 && sides[BASE].count > 0 && sides[HEAD].count > 0;
    return (int)options->operands.count == subcommand->operands &&
           subcommand->takes_command == (options->command.count > 0) &&
           (options->subcommand != COMMAND_AB || (sides[BASE].count == 1 && sides[HEAD].count == 1)) &&
           (options->subcommand != COMMAND_WINDOW || options->pids.count > 0);
}

static void complete_gates(struct options *options)
{
    struct rules *rules = &options->rules;
    bool *gates = memcpy(rules->gates, rules->named_gates, sizeof rules->gates);
    rules->gates_chosen = rules->gates_waste || memchr(gates, true, AXES);
    if (rules->gates_waste || !rules->gates_chosen)
        gates[AXIS_ALLOCS] = gates[AXIS_BYTES] = gates[AXIS_NET] = true;
    gates[AXIS_TIME] |= !rules->gates_chosen;
    rules->total_threshold = rules->alloc_threshold < 0 ? DEFAULT_TOTAL_THRESHOLD : rules->alloc_threshold;
    if (rules->gates_waste || rules->alloc_threshold < 0)
        rules->alloc_threshold = 0;
    options->settings.peak |= gates[AXIS_PEAK];
    if ((rules->within || rules->withouts.count > 0) && options->settings.stacks == STACKS_OFF)
        options->settings.stacks = rules->gates_waste ? STACKS_WASTE
                                   : gates[AXIS_NET]  ? STACKS_LIVE
                                                      : STACKS_ON;
}

struct error *command_line_parse(int argc, char **argv, struct options *options)
{
    *options = (struct options){.rules = {.alloc_threshold = -1, .time_threshold = 5},
                                .top = 10,
                                .warmups = 1,
                                .ops = 1,
                                .timeout = 5};
    for (enum subcommand subcommand = COMMAND_COMPARE + 1; subcommand < SUBCOMMANDS; subcommand++)
        if (argc > 1 && strcmp(argv[1], subcommand_table[subcommand].name) == 0)
            options->subcommand = subcommand;
    const int skipped = options->subcommand != COMMAND_COMPARE;
    PUSH(options->line, "allocdiff");
    if (skipped)
        PUSH(options->line, argv[1]);
    struct parser parser = {options, &options->operands, NULL};
    read_words(&parser, argc - skipped, argv + skipped);
    fail(&parser, complete_outputs(options));
    complete_gates(options);
    const struct subcommand_info *subcommand = &subcommand_table[options->subcommand];
    if (!options->help && !options->version && !has_right_operands(options))
        fail(&parser, error_new("usage: allocdiff %s%s%s; see `%s`", subcommand->name, skipped ? " " : "",
                                subcommand->usage, help_command(options->subcommand)));
    if (options->repeat > RUNS_LIMIT || options->rounds > RUNS_LIMIT || options->warmups > RUNS_LIMIT)
        fail(&parser, error_new("more runs than the limit of %d; ask for fewer", RUNS_LIMIT));
    return parser.error;
}

static const char *spelling(const struct flag *flag)
{
    const char *letter = text_same(flag->name, "output") ? "-o," : text_same(flag->name, "help") ? "-h," : "";
    if (flag->value && flag->value[0] == '[')
        return text_format("%3s --%s[=%s", letter, flag->name, flag->value + 1);
    return text_format("%3s --%s%s%s", letter, flag->name, flag->value ? " " : "",
                       flag->value ? flag->value : "");
}

void command_line_write_help(FILE *out, enum subcommand subcommand)
{
    struct table usage = {.indent = "  ", .alignment = ""}, list = usage;
    for (enum subcommand each = 0; each < SUBCOMMANDS; each++)
        if (subcommand == COMMAND_COMPARE || each == subcommand) {
            const struct subcommand_info *entry = &subcommand_table[each];
            table_line(&usage, NULL);
            table_cell(&usage, text_format("allocdiff %s%s[FLAGS] %s", entry->name, *entry->name ? " " : "",
                                           entry->usage));
            table_after(&usage, text_format("      %s\n", entry->summary));
        }
    for (size_t i = 0; i < flag_count; i++)
        if (flags[i].subcommands & 1U << subcommand) {
            table_line(&list, NULL);
            table_cell(&list, spelling(&flags[i]));
            table_cell(&list, flags[i].help);
        }
    fputs("Usage:\n", out);
    table_write(&usage, out);
    fputs(subcommand == COMMAND_COMPARE ? "\nFlags for comparing (each command has its own --help):\n"
                                        : "\nFlags:\n",
          out);
    table_write(&list, out);
    fputs(subcommand == COMMAND_RUN
              ? "\nExits as the command does, or with 2 if nothing was measured. See allocdiff(1).\n"
              : "\nExits with 0 if all is well, 1 on a regression, and 2 if there is no verdict. See "
                "allocdiff(1).\n",
          out);
}
