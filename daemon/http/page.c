/* The page, whose files in daemon/web are part of the program. */
#include <string.h>

#include "base/embed.h"
#include "http/routes.h"
#include "web-files.h"

#define EMBED(symbol, name) EMBED_TEXT(symbol, "daemon/web/" name)
#define ROW(symbol, name) {name, symbol},

WEB_FILES(EMBED)

static const struct WebFile {
    const char *name, *text;
} files[] = {WEB_FILES(ROW){0}};

static const char *media_type(const char *name)
{
    static const char *const types[][2] = {
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };

    for (size_t i = 0; i < ELEMENTSOF(types); i++)
        if (strcmp(strrchr(name, '.'), types[i][0]) == 0)
            return types[i][1];
    return "text/html; charset=utf-8";
}

static MhdResult reply_file(Request *request, const char *name)
{
    for (const struct WebFile *file = files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return reply_bytes(request, MHD_HTTP_OK, media_type(name), file->text,
                               strlen(file->text));
    return refuse(request, MHD_HTTP_NOT_FOUND, "the page has no file %.200s", name);
}

MhdResult get_page(Request *request)
{
    if (request_parameter(request, "action"))
        return get_action(request);
    return reply_file(request, "index.html");
}

MhdResult get_page_file(Request *request)
{
    return reply_file(request, request->rest);
}
