#include "helper/secrets.h"

/* NAME=VALUE, where the value is in either quotes or in none. */
#define SECRET_PROPERTY                                                                            \
    "(?i)[\\w-]*(?:pw|pass|secret|key|token|auth|cookie|header)[\\w-]*\\s*=\\s*"                   \
    "(?|\"((?:\\\\.|[^\"])*)\"|'([^']*)'|(\\S+))"
/* To the end of the line, since a password may have any character. */
#define URL_REST "(?<=://).*"

static GSList *secrets;

void secrets_add(const char *text)
{
    if (*text)
        secrets = g_slist_prepend(secrets, g_strdup(text));
}

void secrets_add_from_pipeline(const char *description)
{
    g_autoptr(GRegex) property = g_regex_new(SECRET_PROPERTY, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(property, description, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *value = g_match_info_fetch(match, 1), *unescaped = g_strcompress(value);

        secrets_add(value);
        secrets_add(unescaped);
    }
}

static void hide(Error *error, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_regex_replace_literal(regex, error->message, -1, 0, "***", 0, NULL);

    g_strlcpy(error->message, text, sizeof(error->message));
}

/* Only whole words, or the gaps in the others would spell a short password out. */
void secrets_hide(Error *error)
{
    hide(error, URL_REST);
    for (const GSList *secret = secrets; secret; secret = secret->next) {
        g_autofree char *escaped = g_regex_escape_string(secret->data, -1);
        g_autofree char *word = g_strdup_printf("(?<![[:alnum:]])%s(?![[:alnum:]])", escaped);

        hide(error, word);
    }
}
