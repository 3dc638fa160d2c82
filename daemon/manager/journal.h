#pragma once

/* Where standard error leads to the journal, sends the log there directly, with PRIORITY and CAMERA
 * fields. Anywhere else it stays plain lines. */
void journal_take_log(void);
