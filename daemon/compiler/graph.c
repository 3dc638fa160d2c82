#include "compiler/graph.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "compiler/develop.h"
#include "compiler/privacy.h"
#include "compiler/resample.h"
#include "compiler/scalar.h"
#include "compiler/weights.h"

Stage *graph_add(Graph *graph, Primitive primitive, PictureKind kind)
{
    assert(graph->n_nodes < MAX_NODES);

    Stage *node = &graph->nodes[graph->n_nodes];
    *node =
        (Stage){.primitive = primitive, .kind = kind, .input = graph->current, .base = NO_STAGE};

    const NodeInfo *from = graph->current == NO_STAGE ? NULL : graph_info(graph);
    graph->infos[graph->n_nodes] = (NodeInfo){
        .width = from ? from->width : graph->input.width,
        .height = from ? from->height : graph->input.height,
        .format = from ? NULL : graph->input.format,
        .has_effect = primitive == PRIMITIVE_STORE,
    };
    graph->current = graph->n_nodes++;
    return node;
}

const PixelFormat *graph_stored_format(const Graph *graph, int node)
{
    if (graph->infos[node].format)
        return graph->infos[node].format;
    return stage_channels(&graph->nodes[node]) == 3 ? &format_planar : &format_grey;
}

/* For a stage that reads a buffer as it lies. Where the picture's would not suit, the picture gets
 * a node of its own, which is stored with a plane for each channel. */
static void require_stored(Graph *graph, bool (*suits)(const PixelFormat *format))
{
    if (!suits(graph_stored_format(graph, graph->current)))
        graph_add(graph, PRIMITIVE_COPY, graph_kind(graph));
}

Stage *graph_add_stencil(Graph *graph, Primitive primitive, PictureKind kind, int size)
{
    if (size > MAX_NARROW_STENCIL_SIZE)
        require_stored(graph, format_is_planar);

    Stage *node = graph_add(graph, primitive, kind);
    node->size = size;
    return node;
}

Stage *graph_add_sampler(Graph *graph, Primitive primitive, PictureKind kind, int width, int height)
{
    if (primitive != PRIMITIVE_HALVE)
        require_stored(graph, format_is_direct);

    Stage *node = graph_add(graph, primitive, kind);
    graph->infos[graph->current].width = width;
    graph->infos[graph->current].height = height;
    return node;
}

void graph_resize(Graph *graph, int filter, Size size)
{
    Size from = graph_size(graph);
    Table table = resize_table(filter, from.width, from.height, size.width, size.height);
    PictureKind kind =
        filter == RESIZE_NEAREST ? graph_kind(graph) : graph_kind_without_mask(graph);

    /* Both blending filters then take the mean of 2x2 pixels, which the pass before can do as it
     * stores, so that the large picture never reaches memory. */
    if (filter != RESIZE_NEAREST && from.width == 2 * size.width &&
        from.height == 2 * size.height) {
        graph_add_sampler(graph, PRIMITIVE_HALVE, kind, size.width, size.height);
        return;
    }

    Stage *stage = graph_add_sampler(graph, PRIMITIVE_RESIZE, kind, size.width, size.height);
    for (int i = 0; i < 2; i++) {
        stage->form[i] = table.scaling.axes[i].taps;
        stage_add_value(stage, resize_run_length(&table.scaling.axes[i]));
    }
    graph_add_table(graph, stage, table);
}

Stage *graph_add_reader(Graph *graph, Primitive primitive)
{
    require_stored(graph, format_is_planar);

    Stage *node = graph_add(graph, primitive, graph_kind(graph));
    graph->infos[graph->current].has_effect = true;
    graph->current = node->input;
    return node;
}

int graph_claim_results(Graph *graph, const Step *step, ResultKind kind, Error *error)
{
    const Step *first = graph->reporters[kind];

    if (first && kind != RESULT_NAMED)
        return error_at(error, step->line,
                        "a chain can have only one \"%s\" step, since a frame's results have one "
                        "such list; the first is on line %d",
                        step->op->name, first->line);

    graph->reporters[kind] = first ?: step;
    return 0;
}

bool graph_has_results(const Graph *graph)
{
    for (ResultKind kind = 0; kind < N_RESULT_KINDS; kind++)
        if (graph->reporters[kind])
            return true;
    return false;
}

void graph_add_table(Graph *graph, Stage *stage, Table table)
{
    assert(graph->n_tables < MAX_TABLES);

    if (stage->n_tables++ == 0)
        stage->table = graph->first_table + graph->n_tables;
    graph->tables[graph->n_tables++] = table;
}

void stage_add_value(Stage *stage, int32_t value)
{
    assert(stage->n_values < MAX_STAGE_VALUES);
    stage->values[stage->n_values++] = value;
}

void graph_make_grey(Graph *graph)
{
    if (graph_kind(graph) != PICTURE_COLOUR)
        return;

    if (graph->current == NODE_SOURCE && graph->input.format->model == MODEL_YUV)
        graph->current = NODE_SOURCE_LUMA;
    else
        graph_add(graph, PRIMITIVE_GRAY, PICTURE_GREY);
}

void graph_make_mask(Graph *graph)
{
    graph_make_grey(graph);
    if (graph_kind(graph) != PICTURE_MASK)
        graph_add(graph, PRIMITIVE_BINARY, PICTURE_MASK)->n_values = 2; /* above 0, not inverted */
}

Stage *graph_add_stamp(Graph *graph, Primitive primitive, Rect area, const Channels *color)
{
    Stage *stage = graph_add(graph, primitive, graph_kind_without_mask(graph));
    const int *bgr = color->values;
    Level grey = pixel_gray((Level)bgr[0], (Level)bgr[1], (Level)bgr[2], NULL);

    stage_add_value(stage, area.left);
    stage_add_value(stage, area.top);
    stage_add_value(stage, area.right);
    stage_add_value(stage, area.bottom);
    for (int i = 0; i < 3; i++)
        stage_add_value(stage, stage->kind == PICTURE_COLOUR ? bgr[i] : grey);
    return stage;
}

/* The current picture is the one at `position`, as compiler/privacy.h counts. */
static int add_patches(Graph *graph, int position, int end, const Step *reader, Error *error)
{
    Size source = {graph->input.width, graph->input.height};
    Patches patches;

    int r = privacy_find_patches(graph->chain, source, position, end, &patches, error);
    if (r < 0)
        return error_at(error, reader->line, "this %s step reads a picture %s", reader->op->name,
                        error->message);

    graph->n_repeated_patches += patches.count;
    if (graph->n_repeated_patches > MAX_REPEATED_PATCHES)
        return error_at(error, reader->line,
                        "the steps up to this one need privacy patches drawn on earlier pictures "
                        "more than %d times; put the fill steps first, and name the last as base",
                        MAX_REPEATED_PATCHES);

    for (const Patch *patch = patches.list; patch < patches.list + patches.count; patch++)
        graph_add_stamp(graph, PRIMITIVE_FILL, patch->area, &patch->color);
    return 0;
}

int graph_add_later_patches(Graph *graph, const Step *step, Error *error)
{
    return add_patches(graph, (int)(step - graph->chain->steps), graph->chain->n_steps, step,
                       error);
}

static int find_named_base(const Chain *chain, const Step *step, const char *name, Error *error)
{
    char names[512] = "";

    for (const Step *earlier = chain->steps; earlier < step; earlier++) {
        size_t used = strlen(names);

        if (strcmp(earlier->name, name) == 0)
            return (int)(earlier - chain->steps) + 1;
        if (earlier->name[0])
            snprintf(names + used, sizeof(names) - used, "%s%s", used ? ", " : "", earlier->name);
    }
    return error_at(error, step->line, "base \"%s\" is not the name of an earlier step; %s%s", name,
                    names[0] ? "those are named " : "none of them has a name", names);
}

static int find_default_base(const Chain *chain, const Step *step)
{
    int position = (int)(step - chain->steps);

    while (position > 0 && !chain->steps[position - 1].op->geometry)
        position--;
    return position;
}

int graph_add_base(Graph *graph, const Step *step, const char *name, Error *error)
{
    const Chain *chain = graph->chain;

    int position =
        name[0] ? find_named_base(chain, step, name, error) : find_default_base(chain, step);
    if (position < 0)
        return position;

    int node = position ? graph->results[position - 1] : graph->camera, picture = graph->current;
    const NodeInfo *base = &graph->infos[node], *here = graph_info(graph);
    if (base->width != here->width || base->height != here->height)
        return error_at(error, step->line,
                        "base \"%s\" is %dx%d, but the picture is %dx%d here; name a step after "
                        "the last one that changes the size",
                        name, base->width, base->height, here->width, here->height);

    int r = privacy_check_base(chain, position, step, name, error);
    if (r < 0)
        return r;

    graph->current = node;
    r = add_patches(graph, position, (int)(step - chain->steps), step, error);
    node = graph->current;
    graph->current = picture;
    return r < 0 ? r : node;
}

static void add_sources(Graph *graph)
{
    ColorModel model = graph->input.format->model;

    graph->current = NO_STAGE;
    Stage *source =
        graph_add(graph, PRIMITIVE_LOAD,
                  format_components(graph->input.format) == 3 ? PICTURE_COLOUR : PICTURE_GREY);
    graph->current = NO_STAGE;
    Stage *luma = graph_add(graph, PRIMITIVE_LOAD_LUMA, PICTURE_GREY);
    graph->current = NO_STAGE;
    Stage *yuv = graph_add(graph, PRIMITIVE_LOAD_YUV, PICTURE_COLOUR);
    graph->current = NODE_SOURCE;

    if (model == MODEL_YUV) {
        source->n_values = weights_yuv(&graph->input, source->values);
        luma->n_values = weights_luma(&graph->input, luma->values);
        yuv->n_values = weights_full_range(&graph->input, yuv->values);
    }
    if (format_is_raw(graph->input.format))
        graph_develop(graph, source);
    graph->camera = graph->current;
}

static ImageSpec current_spec(const Graph *graph, const PixelFormat *format, ColorRange range)
{
    const NodeInfo *info = graph_info(graph);

    return (ImageSpec){format, info->width, info->height, MATRIX_BT601, range, 0};
}

/* As compiler/privacy.h counts. */
static int viewed_position(const Graph *graph, int view)
{
    if (view == VIEW_SOURCE)
        return 0;
    return view == VIEW_RESULT ? graph->chain->n_steps : chain_find_id(graph->chain, view) + 1;
}

static int viewed_node(const Graph *graph, int view)
{
    int position = viewed_position(graph, view);

    return position ? graph->results[position - 1] : graph->camera;
}

static int add_picture_output(Graph *graph, int index, Error *error)
{
    const OutputPort *port = &graph->ports->outputs[index];
    const PixelFormat *format = port->format;
    ImageSpec *spec = &graph->outputs[index];

    graph->current = viewed_node(graph, port->view);
    if (port->use == PORT_LINK) {
        int r = add_patches(graph, viewed_position(graph, port->view), graph->chain->n_steps,
                            graph->chain->steps, error);
        if (r < 0)
            return r;
    }

    if (!format)
        format = graph_kind(graph) == PICTURE_COLOUR ? &format_bgr3 : &format_grey;
    if (format->model == MODEL_GREY)
        graph_make_grey(graph);

    *spec = current_spec(graph, format, RANGE_LIMITED);
    if (index == 0 && port->use == PORT_SINK && graph->current == graph->camera &&
        image_spec_equal(&graph->input, spec) &&
        !(format_is_raw(format) && develop_is_set(&graph->chain->develop)))
        graph->copies_input = true;
    else
        graph_add(graph, PRIMITIVE_STORE, graph_kind(graph))->buffer = BUFFER_OUTPUT + index;
    return image_spec_check(spec, 0, error);
}

/* Whether it shows a picture that differs from a JPEG's YUV only in its range and layout. */
static bool is_recoded(const Graph *graph, const OutputPort *port)
{
    return port->use == PORT_JPEG && viewed_node(graph, port->view) == NODE_SOURCE &&
           graph->input.format->model == MODEL_YUV && graph->input.matrix != MATRIX_BT709;
}

/* An even size of a colour picture stays even, so that chroma can be halved. */
static void shrink_to_fit(Graph *graph, Size box)
{
    Size size = graph_size(graph);
    double across = box.width ? (double)box.width / size.width : 1;
    double down = box.height ? (double)box.height / size.height : 1;
    double scale = MIN(across, down);
    int unit = graph_kind(graph) == PICTURE_COLOUR && !(size.width % 2 || size.height % 2) ? 2 : 1;

    if (scale < 1)
        graph_resize(graph, RESIZE_AREA,
                     (Size){MAX((int)lround(size.width * scale) / unit, 1) * unit,
                            MAX((int)lround(size.height * scale) / unit, 1) * unit});
}

/* Chroma is halved where the size is even. A store does that, and its values weigh the channels. */
static void add_jpeg_output(Graph *graph, int index)
{
    const OutputPort *port = &graph->ports->outputs[index];
    ImageSpec *spec = &graph->outputs[index];
    bool recoded = is_recoded(graph, port);

    graph->current = recoded ? NODE_SOURCE_YUV : viewed_node(graph, port->view);
    shrink_to_fit(graph, port->size);
    *spec = current_spec(graph, graph_kind(graph) == PICTURE_COLOUR ? &format_yu12 : &format_grey,
                         RANGE_FULL);
    if (spec->format == &format_yu12 && (spec->width % 2 || spec->height % 2))
        spec->format = &format_planar;

    if (spec->format == &format_planar && !recoded) {
        Stage *weigh = graph_add(graph, PRIMITIVE_WEIGH, PICTURE_COLOUR);

        weigh->n_values = weights_jpeg(weigh->values);
    }

    Stage *store = graph_add(graph, PRIMITIVE_STORE, graph_kind(graph));
    store->buffer = BUFFER_OUTPUT + index;
    if (spec->format == &format_yu12)
        store->n_values = recoded ? weights_identity(store->values) : weights_jpeg(store->values);
}

/* Those that need nothing from the chain, or passes of their own, come last, where they cannot
 * split its pass. */
static int output_rank(const Graph *graph, const OutputPort *port)
{
    return port->size.width || port->size.height ? 2 : is_recoded(graph, port);
}

static int add_outputs(Graph *graph, Error *error)
{
    const Ports *ports = graph->ports;
    int r = 0;

    for (int rank = 0; rank <= 2; rank++)
        for (int i = 0; r >= 0 && i < ports->n_outputs; i++) {
            if (output_rank(graph, &ports->outputs[i]) != rank)
                continue;
            if (ports->outputs[i].use == PORT_JPEG)
                add_jpeg_output(graph, i);
            else
                r = add_picture_output(graph, i, error);
        }
    return r;
}

static void renumber(int *node, const int *numbers)
{
    if (*node != NO_STAGE)
        *node = numbers[*node];
}

/* Drops the nodes that nothing needs, such as a crop that the flip after it has taken over. */
static void prune(Graph *graph)
{
    bool needed[MAX_NODES] = {
        [NODE_SOURCE] = true, [NODE_SOURCE_LUMA] = true, [NODE_SOURCE_YUV] = true};
    int numbers[MAX_NODES], n_kept = 0;

    for (int i = graph->n_nodes - 1; i >= NODE_FIRST; i--) {
        const Stage *node = &graph->nodes[i];

        needed[i] |= graph->infos[i].has_effect;
        needed[node->input] |= needed[i];
        if (node->base != NO_STAGE)
            needed[node->base] |= needed[i];
    }

    for (int i = 0; i < graph->n_nodes; i++) {
        numbers[i] = n_kept;
        if (!needed[i])
            continue;

        renumber(&graph->nodes[i].input, numbers);
        renumber(&graph->nodes[i].base, numbers);
        graph->nodes[n_kept] = graph->nodes[i];
        graph->infos[n_kept++] = graph->infos[i];
    }
    graph->n_nodes = n_kept;
}

int graph_build(Graph *graph, const Chain *chain, const Ports *ports, Error *error)
{
    int r = image_spec_check(&ports->source, 0, error);
    if (r >= 0)
        r = develop_check(&chain->develop, &ports->source, error);
    if (r < 0)
        return r;

    int n_links = ports->source_only ? 0 : chain->n_links;
    *graph = (Graph){.chain = chain,
                     .ports = ports,
                     .input = ports->source,
                     .n_links = n_links,
                     .first_table = BUFFER_OUTPUT + ports->n_outputs + n_links};
    add_sources(graph);

    for (int i = 0; !ports->source_only && i < chain->n_steps; i++) {
        const Step *step = &chain->steps[i];

        r = step->op->lower(graph, step, error);
        if (r < 0)
            return r;
        graph->results[i] = graph->current;
    }

    r = add_outputs(graph, error);
    if (r >= 0)
        prune(graph);
    return r;
}
