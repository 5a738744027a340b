// The C API for files that are not on the disk. As with c_api_test.cc, only ever add to it.

#include <atomic>
#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <random>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "c_api/helpers.h"
#include "support/assertions.h"
#include "support/files.h"
#include "support/mock_s3.h"
#include "weir/weir.h"

namespace weir::test {
namespace {

static_assert(WEIR_SSE_FROM_ENVIRONMENT == 0 && WEIR_SSE_BUCKET_DEFAULT == 1 && WEIR_SSE_S3 == 2 &&
              WEIR_SSE_KMS == 3 && WEIR_SSE_DOUBLE_KMS == 4);

// Each begins where the released struct ended, and none has padding at its end.
static_assert(offsetof(weir_backend_options, download_first) == 88 &&
              offsetof(weir_backend_options, local_disk) + 8 == sizeof(weir_backend_options));
static_assert(offsetof(weir_repository_options, for_savepoints) == 40 &&
              offsetof(weir_repository_options, s3) + 8 == sizeof(weir_repository_options));
static_assert(sizeof(weir_address) == 56);
static_assert(offsetof(weir_restore_source, remote) == 48);
static_assert(offsetof(weir_metrics, remote_bytes) == 128);
static_assert(offsetof(weir_remote_files, context) + 8 == sizeof(weir_remote_files));
static_assert(offsetof(weir_s3_options, credentials_context) + 8 == sizeof(weir_s3_options));

std::string ValueOf(int key) {
  std::mt19937_64 random(key);
  std::string value(1000, '\0');
  for (char& c : value) c = static_cast<char>(random());
  return value;
}

// A host's storage.
struct Shelf {
  weir_remote_files Lend() {
    ++lent;
    const auto read = [](void* self, const char* id, uint64_t offset, void* out, size_t size,
                         const weir_cancel* cancel) -> weir_code {
      Shelf& shelf = *static_cast<Shelf*>(self);
      if (++shelf.waiting >= shelf.gathers) shelf.gathers = 0;
      while ((shelf.hangs || shelf.gathers > 0) && !weir_is_cancelled(cancel)) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      }
      --shelf.waiting;
      if (weir_is_cancelled(cancel)) return WEIR_CANCELLED;
      const std::lock_guard lock(shelf.mutex);
      shelf.files.at(id).copy(static_cast<char*>(out), size, offset);
      return WEIR_OK;
    };
    return {sizeof(weir_remote_files), read, [](void* self) { --static_cast<Shelf*>(self)->lent; },
            this};
  }

  std::mutex mutex;
  std::map<std::string, std::string> files;
  std::string description;
  std::atomic<int> lent = 0;
  std::atomic<bool> hangs = false;
  std::atomic<int> gathers = 0;  // It answers no read until so many wait at once.
  std::atomic<int> waiting = 0;
};

class RemoteFromC : public ::testing::Test {
 protected:
  ~RemoteFromC() override {
    Close();
    EXPECT_EQ(shelf.lent, 0);
    weir_disk_budget_free(disk);
  }

  void Close() { weir_backend_free(std::exchange(backend, nullptr)); }

  void Declare() {
    const weir_state_options named = {.struct_size = sizeof named, .name = "value"};
    Ok(weir_value_declare(backend, &named, &value));
  }

  void Open() {
    Ok(weir_backend_open(&options, &backend));
    Declare();
  }

  void LimitDisk(std::uint64_t bytes) {
    Ok(weir_disk_budget_new(bytes, &disk));
    options.local_disk = disk;
  }

  void Write(int first, int end) {
    for (int key = first; key < end; ++key) {
      Ok(weir_set_key(backend, B(std::to_string(key))));
      Ok(weir_value_put(value, B(ValueOf(key))));
    }
  }

  void ExpectKeys(int count) {
    for (int key = 0; key < count; key += 7) {
      weir_bytes stored{};
      bool found = false;
      Ok(weir_set_key(backend, B(std::to_string(key))));
      Ok(weir_value_get(value, &stored, &found));
      ASSERT_TRUE(found && Text(stored) == ValueOf(key)) << key;
    }
  }

  weir_metrics Metrics() {
    weir_metrics metrics = {.struct_size = sizeof metrics};
    Ok(weir_backend_metrics(backend, &metrics));
    return metrics;
  }

  void Shelve(weir_code (*outcome)(weir_stored_cut*) = weir_stored_cut_confirm) {
    weir_cut* cut = nullptr;
    weir_bytes description{};
    const weir_file* files = nullptr;
    std::size_t count = 0;
    Ok(weir_backend_cut(backend, &cut));
    Ok(weir_cut_wait_anywhere(cut, &description, &files, &count));
    for (const weir_file& file : std::span(files, count)) {
      if (shelf.files.contains(file.id)) continue;
      weir_fetched* fetched = nullptr;
      Ok(weir_cut_fetch(cut, file.id, &fetched));
      Ok(weir_cut_verify(cut, file.id));
      std::string bytes = ReadFile(weir_fetched_path(fetched));
      weir_fetched_free(fetched);
      const std::lock_guard lock(shelf.mutex);
      shelf.files[file.id] = std::move(bytes);
    }
    shelf.description = Text(description);
    const weir_remote_files place = shelf.Lend();
    weir_stored_cut* stored = nullptr;
    Ok(weir_cut_store_at(cut, &place, &stored));
    weir_cut_free(cut);
    Ok(outcome(stored));
    weir_stored_cut_free(stored);
  }

  weir_code RestoreFromShelf() {
    Close();
    const weir_bytes description = B(shelf.description);
    const weir_remote_files remote = shelf.Lend();
    const auto fetch = [](void* self, const weir_file* files, size_t count) -> weir_code {
      for (const weir_file& file : std::span(files, count)) {
        WriteFile(file.path, static_cast<Shelf*>(self)->files.at(file.id));
      }
      return WEIR_OK;
    };
    const weir_restore_source source = {sizeof source, &description, 1,      false,
                                        fetch,         &shelf,       &remote};
    const weir_code code = weir_backend_restore_cuts(&options, &source, &backend);
    if (code == WEIR_OK) Declare();
    return code;
  }

  void Publish(const std::string& root, const weir_repository_options* with) {
    weir_repository* repository = nullptr;
    weir_pending* pending = nullptr;
    const char* const operator_id = "default";
    Ok(weir_repository_open(root.c_str(), with, &repository));
    Ok(weir_repository_begin(repository, &operator_id, 1, &pending));
    Ok(weir_backend_snapshot(backend, pending));
    Ok(weir_pending_publish(pending));
    weir_pending_free(pending);
    weir_repository_free(repository);
  }

  TempDir directory;
  Shelf shelf;
  weir_disk_budget* disk = nullptr;
  weir_backend_options options = {.struct_size = sizeof options,
                                  .directory = directory.path().c_str()};
  weir_backend* backend = nullptr;
  weir_value* value = nullptr;
};

TEST_F(RemoteFromC, AHostsOwnStorageHoldsMoreThanTheDisk) {
  constexpr std::uint64_t kLimit = 1 << 20;
  LimitDisk(kLimit);
  Open();
  for (int first = 0; first < 4000; first += 100) {
    Write(first, first + 100);
    Shelve();
    EXPECT_LE(weir_disk_budget_used(disk), kLimit);
  }
  ExpectKeys(4000);
  const weir_metrics metrics = Metrics();
  EXPECT_GT(metrics.evictions, 0U);
  EXPECT_GT(metrics.remote_files, 0U);
  EXPECT_GT(metrics.remote_bytes, 2 * kLimit);
  EXPECT_GT(metrics.bytes_fetched, metrics.remote_reads);
  Ok(RestoreFromShelf());
  ExpectKeys(4000);
}

TEST_F(RemoteFromC, OnlyAConfirmedSnapshotThatIsNoSavepointLetsFilesLeave) {
  LimitDisk(1 << 20);
  Open();
  Write(0, 100);
  Shelve(weir_stored_cut_withdraw);
  EXPECT_EQ(shelf.lent, 0);
  const weir_repository_options savepoints = {.struct_size = sizeof savepoints,
                                              .for_savepoints = true};
  Publish(directory / "savepoints", &savepoints);
  EXPECT_GT(weir_disk_budget_pinned(disk), 100'000U);
  Publish(directory / "checkpoints", nullptr);
  EXPECT_EQ(weir_disk_budget_pinned(disk), 0U);
}

TEST_F(RemoteFromC, ARestoreWaitsForNoFileAndAReadOnlyUntilTheDeadline) {
  Open();
  Write(0, 100);
  Shelve();
  shelf.hangs = true;
  options.deadline_millis = 200;
  options.download_first = true;
  Ok(RestoreFromShelf());
  EXPECT_EQ(shelf.lent, 0);
  ExpectKeys(100);

  options.download_first = false;
  options.deadline_millis = 1000;
  Ok(RestoreFromShelf());
  weir_bytes stored{};
  bool found = false;
  Ok(weir_set_key(backend, B("1")));
  EXPECT_EQ(weir_value_get(value, &stored, &found), WEIR_IO_ERROR);
  EXPECT_NE(std::string(weir_last_error()).find("1000 ms"), std::string::npos) << weir_last_error();
}

// On a disk that they do not fit, files stay remote, and only reads bring pages of them.
class PrefetchFromC : public RemoteFromC {
 protected:
  void SetUp() override {
    options.key_hash = WEIR_HASH_HOST;
    Open();
    DeclareOthers();
    for (int key = 0; key < 3000; ++key) {
      Ok(weir_set_key_in_group(backend, B(std::to_string(key)), key % 128));
      Ok(weir_set_namespace(backend, B("n")));
      Ok(weir_value_put(value, B(ValueOf(key))));
      Ok(weir_list_append(list, B(ValueOf(key))));
      Ok(weir_map_put(map, B("m"), B(ValueOf(key))));
    }
    Shelve();
    LimitDisk(3 << 20);  // Each state has one file, a little larger than that.
    Ok(RestoreFromShelf());
    DeclareOthers();
    // Brings the indexes. One that was still on its way would be held back with the reads after it.
    for (void* state : std::initializer_list<void*>{value, list, map}) Read(state, "1");
  }

  std::string Read(void* state, const std::string& key) {
    Ok(weir_set_key_in_group(backend, B(key), GroupOf(key)));
    Ok(weir_set_namespace(backend, B("n")));
    weir_bytes stored{};
    bool found = false;
    if (state == value) Ok(weir_value_get(value, &stored, &found));
    if (state == map) Ok(weir_map_get(map, B("m"), &stored, &found));
    if (state != list) return Text(stored);
    std::string all;
    const auto append = [](void* text, weir_bytes element) {
      return !static_cast<std::string*>(text)->append(Text(element)).empty();
    };
    Ok(weir_list_for_each(list, append, &all));
    return all;
  }

  void DeclareOthers() {
    weir_state_options named = {.struct_size = sizeof named, .name = "list"};
    Ok(weir_list_declare(backend, &named, &list));
    named.name = "map";
    Ok(weir_map_declare(backend, &named, &map));
  }

  static std::uint32_t GroupOf(const std::string& key) { return std::stoi(key) % 128; }

  weir_list* list = nullptr;
  weir_map* map = nullptr;
};

TEST_F(PrefetchFromC, ReadsOfEveryKindWaitTogether) {
  const std::vector<std::string> keys = {"100", "1333", "2666"};
  std::vector<weir_address> addresses;
  addresses.reserve(keys.size());
  for (const std::string& key : keys) {
    addresses.push_back({B(key), B("n"), B("m"), false, GroupOf(key)});
  }
  for (void* state : std::initializer_list<void*>{value, list, map}) {
    shelf.gathers = 3;
    Ok(weir_prefetch(backend, state, addresses.data(), addresses.size()));
    for (const weir_address& address : addresses) {
      EXPECT_TRUE(Read(state, Text(address.key)) == ValueOf(std::stoi(Text(address.key))));
    }
    EXPECT_EQ(shelf.gathers, 0);
  }

  weir_timers* timers = nullptr;
  const weir_state_options named = {.struct_size = sizeof named, .name = "timers"};
  Ok(weir_timers_declare(backend, &named, WEIR_EVENT_TIME, &timers));
  EXPECT_EQ(weir_prefetch(backend, timers, addresses.data(), 1), WEIR_INVALID_ARGUMENT);
  addresses[0].map_key.data = nullptr;
  EXPECT_EQ(weir_prefetch(backend, map, addresses.data(), 1), WEIR_INVALID_ARGUMENT);
}

TEST_F(PrefetchFromC, ABatchOverlapsItsReadsAndFetchesNothingForItsWrites) {
  std::vector<std::string> keys;
  for (int key = 0; key < 3000; key += 100) keys.push_back(std::to_string(key));
  std::vector<weir_request> requests;
  for (const std::string& key : keys) {
    for (void* state : std::initializer_list<void*>{value, map}) {
      requests.push_back({state, WEIR_GET, GroupOf(key), B(key), B("n"), B("m")});
    }
  }
  std::vector<weir_reply> replies(requests.size());
  shelf.gathers = 16;
  Ok(weir_run_batch(backend, requests.data(), requests.size(), replies.data(), nullptr));
  for (std::size_t i = 0; i < replies.size(); ++i) {
    EXPECT_TRUE(Text(replies[i].value) == ValueOf(std::stoi(keys[i / 2]))) << i;
  }
  EXPECT_EQ(shelf.gathers, 0);

  shelf.hangs = true;
  std::deque<std::string> other_keys;
  for (weir_request& request : requests) {
    request.verb = WEIR_PUT;
    request.key = B(other_keys.emplace_back(std::to_string(std::stoi(Text(request.key)) + 50)));
    request.group = GroupOf(other_keys.back());
  }
  EXPECT_EQ(weir_run_batch(backend, requests.data(), requests.size(), replies.data(), nullptr),
            WEIR_OK);
}

TEST_F(RemoteFromC, ACallThatFailsReleasesTheFiles) {
  options.key_hash = 99;
  EXPECT_EQ(RestoreFromShelf(), WEIR_INVALID_ARGUMENT);
  weir_remote_files place = shelf.Lend();
  EXPECT_EQ(weir_cut_store_at(nullptr, &place, nullptr), WEIR_INVALID_ARGUMENT);
  EXPECT_EQ(shelf.lent, 0);
}

TEST_F(RemoteFromC, ARootOnS3TakesItsSettingsFromTheHostAndServesAtOnce) {
  MockS3 s3;
  S3Settings account = s3.location().settings;
  const auto give = [](void* context, const weir_cancel*, weir_credentials* out) -> weir_code {
    const S3Settings& own = *static_cast<S3Settings*>(context);
    *out = {own.access_key_id.c_str(), own.secret_access_key.c_str(), own.session_token.c_str(),
            INT64_MAX};
    return WEIR_OK;
  };
  weir_s3_options settings = {.struct_size = sizeof settings,
                              .endpoint = account.endpoint.c_str(),
                              .encryption = WEIR_SSE_KMS,
                              .kms_key_id = "alias/job",
                              .credentials = give,
                              .credentials_context = &account};
  const weir_repository_options on_s3 = {.struct_size = sizeof on_s3, .s3 = &settings};
  Open();
  Write(0, 5000);
  Publish(s3.location().uri, &on_s3);
  for (const MockS3::LogEntry& request : s3.log()) {
    if (request.method != "PUT") continue;
    EXPECT_EQ(request.headers.at("x-amz-server-side-encryption-aws-kms-key-id"), "alias/job");
  }

  weir_snapshot* snapshot = nullptr;
  Ok(weir_snapshot_load(s3.location().uri.c_str(), &on_s3, &snapshot));
  for (const bool download_first : {true, false}) {
    Close();
    options.download_first = download_first;
    Ok(weir_backend_restore(&options, snapshot, &backend));
    Declare();
    ExpectKeys(5000);
    EXPECT_EQ(Metrics().remote_reads == 0, download_first);
  }
  weir_snapshot_free(snapshot);
  Close();

  settings.encryption = WEIR_SSE_FROM_ENVIRONMENT;
  EXPECT_EQ(weir_snapshot_load("s3://mock", &on_s3, &snapshot), WEIR_INVALID_ARGUMENT);
  EXPECT_EQ(weir_has_credential_chain(), HasS3CredentialChain());
}

}  // namespace
}  // namespace weir::test
