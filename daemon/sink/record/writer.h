/* Turns batches of packets into a camera's files, and decides where one file ends. One thread uses
 * it, and any call may wait for the disk. After a failure it goes on with the next key frame. */
#pragma once

#include "sink/record/file.h"
#include "sink/record/folder.h"

/* Set up `folder` as its header says, and zero the rest. */
typedef struct RecordWriter {
    RecordFolder folder;
    RecordFile file;
    int64_t last_time, last_spacing;   /* of the packets */
    Error write_failure, tidy_failure; /* each until the same succeeds; may be empty */
} RecordWriter;

/* Returns whether record_writer_write() can follow. All the waiting before a write is in here. */
bool record_writer_prepare(RecordWriter *writer, const Batch *batch);
bool record_writer_write(RecordWriter *writer, const Batch *batch);

void record_writer_end_file(RecordWriter *writer);

/* Syncs the file, and applies the limits. */
void record_writer_flush(RecordWriter *writer);

/* The size of all its files. */
int64_t record_writer_stored(const RecordWriter *writer);

/* Gives an empty message where all is well. */
void record_writer_problem(const RecordWriter *writer, Error *ret);

void record_writer_done(RecordWriter *writer);
