#include "sink/export.h"

typedef struct ExportSink {
    Sink sink;
    LinkName name;
} ExportSink;

const LinkName *export_sink_name(const Sink *sink)
{
    return &CONTAINER_OF(sink, ExportSink, sink)->name;
}

static Demand demand(const Sink *sink)
{
    return link_demand(export_sink_name(sink));
}

static bool wants(const Sink *sink, _unused_ int64_t captured)
{
    return demand(sink) != DEMAND_NONE;
}

static void put(Sink *sink, Frame *frame)
{
    link_publish(export_sink_name(sink), frame);
}

static void discard(Sink *sink)
{
    link_flush(export_sink_name(sink));
}

static void free_sink(Sink *sink)
{
    discard(sink);
    free(CONTAINER_OF(sink, ExportSink, sink));
}

Sink *export_sink_new(const LinkName *name, int view)
{
    static const SinkOps ops = {
        .wants = wants, .put = put, .discard = discard, .demand = demand, .free = free_sink};

    ExportSink *self = malloc(sizeof(*self));
    if (!self)
        return NULL;

    *self = (ExportSink){{&ops, .port = {PORT_LINK, view, name->format, .version = name->version}},
                         *name};
    return &self->sink;
}
