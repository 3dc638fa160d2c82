#include "base/hash.h"
#include "compiler/still.h"
#include "ops/ops.h"

typedef Code Options;

static const Option image_options[] = {
    {FIELD(file, OPTION_SHORT_PATH), "a JPEG, PNG or PNM picture", .required = true},
    {0},
};

static int lower_image(Graph *graph, const Step *step, Error *error)
{
    const Options *options = step_values(step);

    if (!options->picture.format)
        return error_at(error, step->line, "the image %s has not been read", options->file);

    graph_add_load(graph, graph->first_table + graph->n_tables, &options->picture);
    graph->tables[graph->n_tables++] = still_table(options, step->line);
    graph->infos[graph->current].hash = hash_text(options->version, options->file);
    return 0;
}

const Op op_image = {
    .name = "image",
    .help = "Starts a branch with a picture file, such as a flat field, a reference or a mask. It "
            "is read again whenever it is saved.",
    .opencv = "imread",
    .example = "{ op = \"image\"; file = \"mask.png\"; }",
    .has_no_input = true,
    .options = image_options,
    DEFAULTS(),
    .lower = lower_image,
    .code = CODE_PICTURE,
};
