#include "sink/sink.h"

/* A pipeline may be older than the port, and its viewers' pictures of another size. */
static bool output_serves(const Plan *plan, int index, const OutputPort *port)
{
    const OutputPort *given = &plan->outputs[index];
    const ImageSpec *spec = &plan->buffers[BUFFER_OUTPUT + index];

    if (given->use != port->use || given->view != port->view)
        return false;
    if (port->use != PORT_SINK)
        return given->format == port->format && given->version == port->version;
    return !port->format || (spec->format == port->format &&
                             size_equal((Size){spec->width, spec->height}, port->size));
}

int sink_find_output(const Sink *sink, const Plan *plan)
{
    for (int i = 0; i < plan->n_outputs; i++)
        if (output_serves(plan, i, &sink->port))
            return i;
    return -1;
}
