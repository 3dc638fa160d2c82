#include <string.h>

#include "base/log.h"
#include "cli/command.h"
#include "probe/report.h"

enum {
    FLAG_SUGGEST,
};

static int find_nodes(const char *const *paths, NodeList *list)
{
    int r = paths[0] ? 0 : node_list_add_all(list);

    for (int i = 0; r >= 0 && i < MAX_OPERANDS && paths[i]; i++)
        r = node_list_add(list, paths[i]);
    if (r >= 0)
        node_list_find_argus(list);
    return r;
}

static int print_report(const NodeList *list, bool complete)
{
    int r = report_nodes(list, complete, stdout);
    if (r < 0)
        return r;

    report_gpu(stdout);
    puts("\nA config to start from, which `camchain probe --suggest` prints alone:\n");
    return 0;
}

static void log_failed_nodes(const NodeList *list)
{
    for (const Node *node = NULL; (node = node_list_next(list, NODE_FAILED, node));)
        log_warning("%s %s", node->path, node->problem.text);
}

static int probe(const Arguments *arguments)
{
    _cleanup_(node_list_done) NodeList list = {0};
    bool named = arguments->operands[0], config_only = arguments->values[FLAG_SUGGEST];

    int r = find_nodes(arguments->operands, &list);
    if (r >= 0 && !config_only)
        r = print_report(&list, !named);
    if (r < 0) {
        log_error("cannot probe the devices: %s", strerror(-r));
        return EXIT_FAILURE;
    }

    if (config_only)
        log_failed_nodes(&list);
    suggest_config(&list, stdout);
    return named && node_list_next(&list, NODE_FAILED, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command command_probe = {
    .name = "probe",
    .synopsis = "[--suggest] [DEVICE...]",
    .summary = "List cameras, loopback devices and the GPU, and suggest a config",
    .details = "Without a DEVICE, it looks at every /dev/videoN. It changes nothing, and may run\n"
               "while the devices are in use.\n",
    .flags = {[FLAG_SUGGEST] = {"suggest", 0, NULL, "print only the config"}},
    .max_operands = MAX_OPERANDS,
    .run = probe,
};
