#include "cli/command.h"

#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "base/log.h"
#include "config/option-text.h"
#include "config/warn.h"

/* getopt_long() returns this plus the row, for a flag without a letter. */
#define FIRST_LONG_CODE 256

static const Flag help_flag = {"help", 'h', NULL, "show this help"};

/* A command's flags as getopt_long() wants them: by row, and then the one for help. */
typedef struct Getopt {
    struct option options[MAX_FLAGS + 2];
    char letters[2 * MAX_FLAGS + 3];
    int count;
} Getopt;

static void getopt_add(Getopt *table, const Flag *flag)
{
    char *letter = strchr(table->letters, '\0');

    table->options[table->count] = (struct option){
        .name = flag->name,
        .has_arg = flag->argument ? required_argument : no_argument,
        .val = flag->letter ? flag->letter : FIRST_LONG_CODE + table->count,
    };
    table->count++;

    if (flag->letter) {
        letter[0] = flag->letter;
        letter[1] = flag->argument ? ':' : '\0';
    }
}

static int getopt_row(const Getopt *table, int code)
{
    for (int row = 0; row < table->count; row++)
        if (table->options[row].val == code)
            return row;
    return -1;
}

static int refuse_flag(const Getopt *table, int code, const char *typed, Error *error)
{
    int row = getopt_row(table, optopt);
    Phrase names[MAX_FLAGS + 1];
    Words known = {0};

    if (row >= 0)
        return error_set(error, -EINVAL, "--%s %s", table->options[row].name,
                         code == ':' ? "needs a value" : "takes no value");

    for (int i = 0; i < table->count; i++) {
        names[i] = phrase("--%s", table->options[i].name);
        words_add(&known, names[i].text);
    }

    Phrase word = optopt ? phrase("-%c", optopt) : phrase("%.*s", (int)strcspn(typed, "="), typed);
    return error_unknown_word(error, 0, "option", word.text, &known);
}

/* Returns 1 where the user asks for help. */
static int parse_flags(const Command *command, int argc, char **argv, Arguments *arguments,
                       Error *error)
{
    /* The colon silences getopt_long(), and makes it tell a missing value from an unknown flag. */
    Getopt table = {.letters = ":"};
    int code;

    for (const Flag *flag = command->flags; flag->name; flag++)
        getopt_add(&table, flag);
    getopt_add(&table, &help_flag);

    while ((code = getopt_long(argc, argv, table.letters, table.options, NULL)) != -1) {
        int row = getopt_row(&table, code);

        if (code == help_flag.letter)
            return 1;
        if (row < 0)
            return refuse_flag(&table, code, argv[optind - 1], error);
        arguments->values[row] = command->flags[row].argument ? optarg : "";
    }
    return 0;
}

static int take_operands(const Command *command, int count, char **operands, Arguments *arguments,
                         Error *error)
{
    if (count > command->max_operands)
        return error_set(error, -EINVAL, "unexpected argument \"%s\"",
                         operands[command->max_operands]);
    if (count < command->min_operands)
        return error_set(error, -EINVAL, "%d arguments are needed besides the options, not %d",
                         command->min_operands, count);

    for (int i = 0; i < count; i++)
        arguments->operands[i] = operands[i];
    return 0;
}

static void print_flag(const Flag *flag)
{
    Phrase letter = flag->letter ? phrase("-%c,", flag->letter) : (Phrase){""};
    Phrase name = phrase("--%s %s", flag->name, flag->argument ? flag->argument : "");

    printf("  %-3s %-18s %s\n", letter.text, name.text, flag->help);
}

static int print_help(const Command *command)
{
    printf("Usage: camchain %s %s\n\n%s.\n\n", command->name, command->synopsis, command->summary);
    if (command->details)
        printf("%s\n", command->details);

    puts("Options:");
    for (const Flag *flag = command->flags; flag->name; flag++)
        print_flag(flag);
    print_flag(&help_flag);
    return EXIT_SUCCESS;
}

int command_main(const Command *command, int argc, char **argv)
{
    Arguments arguments = {0};
    Error error;

    int r = parse_flags(command, argc, argv, &arguments, &error);
    if (r > 0)
        return print_help(command);
    if (r < 0 || take_operands(command, argc - optind, argv + optind, &arguments, &error) < 0)
        return usage_error(command, &error);
    return command->run(&arguments);
}

int usage_error(const Command *command, const Error *error)
{
    log_error("%s", error->message);
    if (command)
        log_info("Usage: camchain %s %s (--help says more)", command->name, command->synopsis);
    else
        log_info("Usage: camchain COMMAND [options] (--help says more)");
    return EX_USAGE;
}

int command_load_config(const Command *command, const char *path, const char *backend, Config **ret)
{
    int choice = BACKEND_AUTO;
    Error error;

    if (backend && parse_choice("backend", backend_names, backend, 0, &choice, &error) < 0)
        return usage_error(command, &error);

    int r = config_load(path, ret, &error);
    if (r < 0) {
        log_error("%s", error.message);
        return r == -ENOMEM ? EXIT_FAILURE : EX_CONFIG;
    }

    config_warn(path, *ret);
    if (backend)
        (*ret)->backend = (BackendChoice)choice;
    return EXIT_SUCCESS;
}

int report_failure(const char *path, Error *error)
{
    config_locate_error(path, error);
    log_error("%s", error->message);
    return error->line ? EX_CONFIG : EXIT_FAILURE;
}
