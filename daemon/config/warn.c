#include "config/warn.h"

#include <string.h>

#include "base/log.h"
#include "config/option-type.h"
#include "media/font.h"

void config_warn_of_users(const Config *config)
{
    const Access *access = &config->http.access;

    for (int i = 0; i < access->n_credentials; i++) {
        const char *secret = access->credentials[i].secret;

        if (strstr(secret, " #") || strstr(secret, "\t#"))
            log_warning("%s: the password of %.*s is the whole rest of its line, with the # and "
                        "what follows; a comment needs a line of its own",
                        config->http.credentials_path, (int)strcspn(secret, ":"), secret);
    }
}

void config_warn_of_texts(const char *path, const Config *config)
{
    char missing[FONT_MISSING_SIZE];

    for (const CameraConfig *camera = config->cameras; camera < config->cameras + config->n_cameras;
         camera++)
        for (const Step *step = camera->chain.steps;
             step < camera->chain.steps + camera->chain.n_steps; step++) {
            const Option *text = option_find(step->op->options, "text");

            if (text && font_find_missing(option_value(text, step_values(step)).text, missing))
                log_warning("%s:%d: the font has no \"%s\", so the text shows \"?\" in its place",
                            path, step->line, missing);
        }
}

void config_warn(const char *path, const Config *config)
{
    config_warn_of_users(config);
    config_warn_of_texts(path, config);
}
