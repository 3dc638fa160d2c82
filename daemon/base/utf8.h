#pragma once

/* Puts '?' in place of each byte that is no part of a UTF-8 character, as a driver's name or a text
 * that was cut short may have. Returns `text`. */
char *utf8_repair(char *text);
