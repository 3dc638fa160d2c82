#include "helper/network.h"

#include <netdb.h>
#include <string.h>
#include <sys/socket.h>

#include "base/url.h"
#include "helper/secrets.h"

/* Long enough for TCP's second try. */
static const struct timeval connect_timeout = {1, 400000};

#define MAX_LINES 100
#define MAX_LINE_SIZE 1024
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The first line that is neither empty nor a comment. */
static int read_credentials(const char *path, char **ret, Error *error)
{
    char text[MAX_LINE_SIZE];

    _cleanup_fclose_ FILE *file = fopen(path, "re");
    if (!file)
        return error_set_errno(error, -errno, "cannot read the credentials in %s", path);

    for (int i = 0; i < MAX_LINES && fgets(text, sizeof(text), file); i++) {
        char *line = text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

        if (strchr("#", *g_strstrip(line)))
            continue;
        if (!strchr(line, ':'))
            break;
        *ret = g_strdup(line);
        return 0;
    }
    return error_set(error, -EINVAL, "%s needs a line USER:PASSWORD, in UTF-8", path);
}

/* A % that starts no escape is meant as it is. */
static char *unescape(const char *text)
{
    return g_uri_unescape_string(text, NULL) ?: g_strdup(text);
}

static void set_login(GstElement *source, const char *login, char *(*decode)(const char *))
{
    g_auto(GStrv) parts = g_strsplit(login, ":", 2);
    g_autofree char *user = decode(parts[0]), *password = decode(parts[1] ?: "");

    secrets_add(password);
    g_object_set(source, "user-id", user, "user-pw", password, NULL);
}

int builder_append_camera(Builder *builder, const DecodeJob *job, Error *error)
{
    g_autofree char *credentials = NULL;
    Url url;

    int r = url_parse(job->location, &url, error);
    if (r >= 0 && job->credentials[0])
        r = read_credentials(job->credentials, &credentials, error);
    if (r < 0)
        return r;

    /* A proxy that the environment names would get the password, and hardly reach the camera. */
    g_unsetenv("http_proxy");
    g_setenv("GIO_USE_PROXY_RESOLVER", "dummy", TRUE);

    GstElement *source = builder_append(builder, url.is_rtsp ? "rtspsrc" : "souphttpsrc");
    if (!source)
        return 0;

    /* TCP loses no packets and passes firewalls, so no buffer has to wait for any. */
    g_autofree char *location = g_strconcat(url.origin, url.path, NULL);
    g_object_set(source, "location", location, NULL);
    builder_set(builder, url.is_rtsp ? "protocols=tcp latency=0" : "retries=0 timeout=0");
    secrets_add(url.path + (url.path[0] == '/'));
    if (credentials || url.login[0])
        set_login(source, credentials ?: url.login, credentials ? g_strdup : unescape);
    return 0;
}

static int connect_to(const struct addrinfo *address)
{
    _cleanup_close_ int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &connect_timeout, sizeof(connect_timeout)) < 0 ||
        connect(fd, address->ai_addr, address->ai_addrlen) < 0)
        return errno == EINPROGRESS ? -ETIMEDOUT : -errno;
    return 0;
}

int network_reach(const DecodeJob *job, Error *error)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *addresses;
    char port[16];
    Url url;

    int r = url_parse(job->location, &url, error);
    if (r < 0)
        return r;

    snprintf(port, sizeof(port), "%d", url.port);
    r = getaddrinfo(url.host, port, &hints, &addresses);
    if (r != 0)
        return error_set(error, -EHOSTUNREACH, "cannot find the host: %s", gai_strerror(r));

    r = -EHOSTUNREACH;
    for (const struct addrinfo *each = addresses; each && r < 0; each = each->ai_next)
        r = connect_to(each);
    freeaddrinfo(addresses);
    return r < 0 ? error_set_errno(error, r, "cannot connect") : 0;
}
