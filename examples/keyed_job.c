// A keyed job in C. It counts words on two instances, takes a snapshot, goes on with three, and
// prints each count when its timer fires.
//
// Usage: keyed_job WORKING_DIRECTORY SNAPSHOT_ROOT

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "weir/weir.h"

enum { kKeyGroups = 128, kMaxInstances = 3 };

static const char* const kOperator = "count";
static const char* const kWords[] = {"to", "be", "or", "not", "to", "be", "to"};
static const int64_t kWordCount = sizeof kWords / sizeof *kWords;

typedef struct Instance {
  weir_backend* backend;
  weir_value* counts;
  weir_timers* reports;
  weir_operator_list* position;
} Instance;

typedef struct Job {
  uint32_t parallelism;
  Instance instances[kMaxInstances];
  int64_t position;  // In the input. It also serves as event time.
} Job;

static void Check(weir_code code) {
  if (code == WEIR_OK) return;
  fprintf(stderr, "keyed_job: %s\n", weir_last_error());
  exit(1);
}

static weir_bytes BytesOf(const int64_t* number) { return (weir_bytes){number, sizeof *number}; }

static bool ReadNumber(void* number, weir_bytes bytes) {
  if (bytes.size == sizeof(int64_t)) memcpy(number, bytes.data, bytes.size);
  return true;
}

static weir_state_options Named(const char* name) {
  return (weir_state_options){.struct_size = sizeof(weir_state_options), .name = name};
}

// Starts empty if there is no snapshot.
static Job Start(const char* directory, uint32_t parallelism, const weir_snapshot* snapshot) {
  const weir_state_options counts = Named("counts");
  const weir_state_options reports = Named("reports");
  const weir_state_options position = Named("position");
  Job job = {.parallelism = parallelism};
  for (uint32_t i = 0; i < parallelism; ++i) {
    const weir_backend_options options = {.struct_size = sizeof options,
                                          .directory = directory,
                                          .operator_id = kOperator,
                                          .instance = i,
                                          .parallelism = parallelism,
                                          .key_groups = kKeyGroups,
                                          .key_schema = {.type = "string"}};
    Instance* own = &job.instances[i];
    Check(snapshot ? weir_backend_restore(&options, snapshot, &own->backend)
                   : weir_backend_open(&options, &own->backend));
    Check(weir_value_declare(own->backend, &counts, &own->counts));
    Check(weir_timers_declare(own->backend, &reports, WEIR_EVENT_TIME, &own->reports));
    Check(weir_operator_list_declare(own->backend, &position, WEIR_SPLIT, &own->position));
    Check(weir_operator_list_for_each(own->position, ReadNumber, &job.position));
  }
  return job;
}

static void Stop(const Job* job) {
  for (uint32_t i = 0; i < job->parallelism; ++i) weir_backend_free(job->instances[i].backend);
}

static int64_t CountOfCurrentKey(const Instance* own) {
  int64_t count = 0;
  weir_bytes stored;
  bool found;
  Check(weir_value_get(own->counts, &stored, &found));
  if (found) ReadNumber(&count, stored);
  return count;
}

static void OnRecord(Job* job) {
  const char* word = kWords[job->position];
  const weir_bytes key = {word, strlen(word)};
  const uint32_t group = weir_xxh3_key_group(key, kKeyGroups);
  const Instance* own =
      &job->instances[weir_instance_of_group(group, job->parallelism, kKeyGroups)];

  Check(weir_set_key(own->backend, key));
  const int64_t count = CountOfCurrentKey(own) + 1;
  Check(weir_value_put(own->counts, BytesOf(&count)));
  if (count == 1) Check(weir_timers_register(own->reports, job->position + 100));
  ++job->position;
}

static weir_code Report(void* instance, int64_t time, weir_bytes key, weir_bytes name_space) {
  (void)name_space;
  const Instance* own = instance;
  printf("at %d: %.*s %d\n", (int)time, (int)key.size, (const char*)key.data,
         (int)CountOfCurrentKey(own));
  return weir_value_clear(own->counts);
}

static void OnWatermark(Job* job, int64_t watermark) {
  for (Instance* own = job->instances; own < job->instances + job->parallelism; ++own) {
    Check(weir_advance_clock(own->backend, WEIR_EVENT_TIME, watermark));
    Check(weir_timers_fire(own->reports, SIZE_MAX, Report, own, NULL));
  }
}

static void TakeSnapshot(const Job* job, weir_repository* repository) {
  weir_pending* pending;
  Check(weir_repository_begin(repository, &kOperator, 1, &pending));
  for (uint32_t i = 0; i < job->parallelism; ++i) {
    const Instance* own = &job->instances[i];
    Check(weir_operator_list_clear(own->position));
    if (i == 0) Check(weir_operator_list_append(own->position, BytesOf(&job->position)));
    Check(weir_backend_snapshot(own->backend, pending));
  }
  Check(weir_pending_publish(pending));
  weir_pending_free(pending);
}

int main(int argc, char** argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: keyed_job WORKING_DIRECTORY SNAPSHOT_ROOT\n");
    return 2;
  }
  weir_repository* repository;
  Check(weir_repository_open(argv[2], NULL, &repository));
  Job job = Start(argv[1], 2, NULL);
  while (job.position < 4) OnRecord(&job);
  TakeSnapshot(&job, repository);
  OnRecord(&job);  // It is not in the snapshot, so it will be read again.
  Stop(&job);
  weir_repository_free(repository);

  weir_snapshot* snapshot;
  Check(weir_snapshot_load(argv[2], NULL, &snapshot));
  job = Start(argv[1], 3, snapshot);
  weir_snapshot_free(snapshot);
  printf("resumed at word %d\n", (int)job.position);
  while (job.position < kWordCount) OnRecord(&job);
  for (int64_t watermark = 100; watermark < 100 + kWordCount; ++watermark) {
    OnWatermark(&job, watermark);
  }
  Stop(&job);
  return 0;
}
