/* A small dot font, with ASCII, the letters of Latin-1 and Latin Extended-A, and common signs. Text
 * is UTF-8, in which a letter and the combining accents after it count as one character. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* In dots. The advance has a blank column, and the last two rows are for descenders. */
#define FONT_ADVANCE 6
#define FONT_HEIGHT 9
#define FONT_CAPITAL_HEIGHT 7

#define FONT_MISSING_SIZE 5

/* Calls `dot` for each dot of a line. A character that the font lacks shows as '?'. */
void font_trace(const char *text, void (*dot)(void *userdata, int x, int y), void *userdata);

/* Whether the font lacks a character of the text. If so `ret` gets the first, with as many of its
 * accents as fit, and with '?' for bytes that are not UTF-8. */
bool font_find_missing(const char *text, char ret[static FONT_MISSING_SIZE]);

/* Ends the text after the last whole character within `max_length` bytes. */
void font_cut(char *text, size_t max_length);
