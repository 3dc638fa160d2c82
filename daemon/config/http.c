#include "config/http.h"

#include <arpa/inet.h>
#include <string.h>

#include "config/credentials.h"
#include "config/schema.h"

#define DEFAULT_LISTEN "127.0.0.1:8080"
#define DEFAULT_MAX_VIEWERS 64
#define LISTEN_FORM "an IP address and a port, as in \"127.0.0.1:8080\" or \"[::1]:8080\""
#define HOST_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._"

static bool parse_port(const char *text, in_port_t *ret)
{
    size_t digits = strspn(text, "0123456789");
    long port = strtol(text, NULL, 10);

    *ret = htons((uint16_t)port);
    return digits > 0 && text[digits] == '\0' && port <= UINT16_MAX;
}

/* A port alone, or with "localhost", is on 127.0.0.1. Other names would need a resolver at boot. */
static bool parse_address(const char *text, Address *ret)
{
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    int length = colon ? (int)(colon - text) : 0;
    char host[INET6_ADDRSTRLEN + 1];

    if (text[0] == '[' && length > 2 && text[length - 1] == ']') {
        snprintf(host, sizeof(host), "%.*s", length - 2, text + 1);
        ret->v6.sin6_family = AF_INET6;
        return inet_pton(AF_INET6, host, &ret->v6.sin6_addr) == 1 &&
               parse_port(port, &ret->v6.sin6_port);
    }

    snprintf(host, sizeof(host), "%.*s", length, text);
    bool local = length == 0 || strcasecmp(host, "localhost") == 0;
    ret->v4.sin_family = AF_INET;
    return inet_pton(AF_INET, local ? "127.0.0.1" : host, &ret->v4.sin_addr) == 1 &&
           parse_port(port, &ret->v4.sin_port);
}

static bool is_loopback(const Address *address)
{
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static int read_listen(const config_setting_t *group, Access *access, Error *error)
{
    const config_setting_t *setting = config_setting_get_member(group, "listen");
    const char *text = setting ? config_setting_get_string(setting) : DEFAULT_LISTEN;

    if (!text || !parse_address(text, &access->address))
        return setting_refuse(setting, "listen", LISTEN_FORM, error);
    if (is_loopback(&access->address) || access->is_public || access->n_credentials)
        return 0;
    return error_at(error, setting_line(setting),
                    "other machines can reach %s; add credentials = \"FILE\", or public = true to "
                    "let anybody watch",
                    text);
}

static bool is_host(const char *text)
{
    return text[0] && text[strspn(text, HOST_LETTERS)] == '\0';
}

static bool is_origin(const char *text)
{
    size_t scheme = strncmp(text, "http://", 7) == 0    ? 7
                    : strncmp(text, "https://", 8) == 0 ? 8
                                                        : 0;

    return scheme && text[scheme] &&
           text[scheme + strspn(text + scheme, HOST_LETTERS ":[]")] == '\0';
}

_Static_assert(MAX_HOST_NAMES == 16, "the table spells this out");

static const struct NameList {
    const char *name;
    size_t offset;
    bool (*is_valid)(const char *text);
    const char *form;
} name_lists[] = {
    {"hosts", offsetof(Access, hosts), is_host,
     "a list of up to 16 host names without ports, as in [\"cameras.example.org\"]"},
    {"origins", offsetof(Access, origins), is_origin,
     "a list of up to 16 sites without paths, as in [\"https://example.org\"]"},
};

static int read_names(const config_setting_t *group, const struct NameList *kind, Access *access,
                      Error *error)
{
    const config_setting_t *list = config_setting_get_member(group, kind->name);
    HostNames *names = (HostNames *)((char *)access + kind->offset);

    if (!list)
        return 0;
    if (!config_setting_is_list(list) || config_setting_length(list) > MAX_HOST_NAMES)
        return setting_refuse(list, kind->name, kind->form, error);

    for (; names->count < config_setting_length(list); names->count++) {
        const config_setting_t *item = config_setting_get_elem(list, (unsigned)names->count);
        const char *text = config_setting_get_string(item);

        if (!text || strlen(text) >= HOST_NAME_SIZE || !kind->is_valid(text))
            return error_at(error, setting_line(item), "item %d of %s is wrong; %s must be %s",
                            names->count + 1, kind->name, kind->name, kind->form);
        snprintf(names->names[names->count], HOST_NAME_SIZE, "%s", text);
    }
    return 0;
}

int http_settings_read(const config_setting_t *group, const char *config_path,
                       HttpSettings *settings, Error *error)
{
    static const char *const others[] = {"listen", "hosts", "origins", NULL};
    static const GroupSchema schema = {"http", {http_options}, .others = others};

    settings->enabled = true;
    settings->max_viewers = DEFAULT_MAX_VIEWERS;

    int r = setting_expect(group, CONFIG_TYPE_GROUP, "http",
                           "a group: { listen = \"" DEFAULT_LISTEN "\"; }", error);
    if (r >= 0)
        r = group_read(group, &schema, config_path, settings, error);
    for (size_t i = 0; r >= 0 && i < ELEMENTSOF(name_lists); i++)
        r = read_names(group, &name_lists[i], &settings->access, error);
    if (r < 0)
        return r;

    if (settings->credentials_path[0])
        r = credentials_read(settings->credentials_path, &settings->access, error);
    if (r < 0) {
        error->line = setting_line(config_setting_get_member(group, "credentials"));
        return r;
    }
    settings->access.is_open = !settings->credentials_path[0] && !settings->access.is_public;
    return read_listen(group, &settings->access, error);
}
