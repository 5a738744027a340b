// Cuts, restoring from them, and cursors over them.

#include <atomic>
#include <mutex>
#include <stop_token>

#include "binding/c/handles.h"
#include "binding/c/remote_files.h"
#include "binding/cursor.h"

// NOLINTBEGIN(readability-identifier-naming): the names are those of weir.h.
struct weir_cut {
  struct Awaited {
    std::mutex mutex;
    std::optional<weir::Cut> cut;  // Once it is set, neither it nor `files` changes.
    std::vector<weir_file> files;
  };

  weir::PendingCut pending;
  std::stop_source cancel;
  Awaited on_disk;
  Awaited anywhere;
  // For calls that do not say. Any that wants the files anywhere decides it.
  std::atomic<weir::CutFiles> usual = weir::CutFiles::kOnDisk;
};

struct weir_fetched {
  std::shared_ptr<const std::string> path;
};

struct weir_stored_cut : weir::StoredCut {};

struct weir_cursor {
  weir::binding::Cursor<weir::EntryCursor> cursor;
  weir_state_info state;
  weir_entry entry;
};
// NOLINTEND(readability-identifier-naming)

namespace weir::c_api {
namespace {

std::vector<weir_file> ViewsOf(std::span<const CutFile> files) {
  std::vector<weir_file> views;
  for (const CutFile& file : files)
    views.push_back({file.id.c_str(), file.size, file.path.c_str()});
  return views;
}

Result<const weir_cut::Awaited*> AwaitFiles(weir_cut& handle, CutFiles where) {
  if (where == CutFiles::kAnywhere) handle.usual = where;
  weir_cut::Awaited& awaited = where == CutFiles::kOnDisk ? handle.on_disk : handle.anywhere;
  const std::lock_guard lock(awaited.mutex);
  if (!awaited.cut) {
    WEIR_ASSIGN_OR_RETURN(Cut cut, handle.pending.Wait(handle.cancel.get_token(), where));
    awaited.files = ViewsOf(cut.files());
    awaited.cut = std::move(cut);
  }
  return &awaited;
}

Result<const Cut*> Await(weir_cut& handle, CutFiles where) {
  WEIR_ASSIGN_OR_RETURN(const weir_cut::Awaited* awaited, AwaitFiles(handle, where));
  return &*awaited->cut;
}

weir_code Describe(weir_cut* cut, CutFiles where, weir_bytes* description, const weir_file** files,
                   size_t* file_count) {
  return Guard({cut, description, files, file_count}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const weir_cut::Awaited* awaited, AwaitFiles(*cut, where));
    *description = BytesOf(awaited->cut->description());
    *files = awaited->files.data();
    *file_count = awaited->files.size();
    return {};
  });
}

Status CheckPresent(Required arguments) {
  if (arguments.present()) return {};
  return {StatusCode::kInvalidArgument, "a required argument is NULL"};
}

// The result refers to `callback`.
Result<RestoreSource> ReadSource(const weir_restore_source* given, Callback& callback) {
  WEIR_ASSIGN_OR_RETURN(const weir_restore_source in, ReadOptions(given));
  RestoreSource source{.partial = in.partial};
  if (in.remote != nullptr) {
    WEIR_ASSIGN_OR_RETURN(std::shared_ptr<RemoteFiles> files, AdoptRemoteFiles(in.remote));
    source.remote = [files = std::move(files)](const RestoreNeeds&) { return files; };
  }
  WEIR_ASSIGN_OR_RETURN(source.descriptions, ReadAllBytes(in.descriptions, in.description_count));
  if (in.fetch == nullptr) return source;
  source.fetch = [in, &callback](std::span<const CutFile> files) {
    return callback.Check(in.fetch(in.fetch_context, ViewsOf(files).data(), files.size()));
  };
  return source;
}

}  // namespace

const PendingCut& PendingCutOf(const weir_cut& cut) { return cut.pending; }

extern "C" {

weir_code weir_backend_cut(weir_backend* backend, weir_cut** cut) {
  return Use(backend, {cut}, [&](Backend& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(PendingCut pending, own.Snapshot());
    *cut = new weir_cut{std::move(pending)};
    return {};
  });
}

weir_code weir_cut_wait(weir_cut* cut, weir_bytes* description, const weir_file** files,
                        size_t* file_count) {
  return Describe(cut, CutFiles::kOnDisk, description, files, file_count);
}

weir_code weir_cut_wait_anywhere(weir_cut* cut, weir_bytes* description, const weir_file** files,
                                 size_t* file_count) {
  return Describe(cut, CutFiles::kAnywhere, description, files, file_count);
}

void weir_cut_cancel(weir_cut* cut) {
  if (cut != nullptr) cut->cancel.request_stop();
}

weir_code weir_cut_verify(weir_cut* cut, const char* file_id) {
  return Guard({cut, file_id}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const Cut* own, Await(*cut, cut->usual));
    return own->Verify({.id = file_id});
  });
}

void weir_cut_free(weir_cut* cut) { delete cut; }

weir_code weir_cut_fetch(weir_cut* cut, const char* file_id, weir_fetched** fetched) {
  return Guard({cut, file_id, fetched}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const Cut* own, Await(*cut, CutFiles::kAnywhere));
    WEIR_ASSIGN_OR_RETURN(auto path, own->Fetch({.id = file_id}, cut->cancel.get_token()));
    *fetched = new weir_fetched{std::move(path)};
    return {};
  });
}

const char* weir_fetched_path(const weir_fetched* fetched) {
  return fetched != nullptr ? fetched->path->c_str() : "";
}

void weir_fetched_free(weir_fetched* fetched) { delete fetched; }

weir_code weir_cut_store_at(weir_cut* cut, const weir_remote_files* place,
                            weir_stored_cut** stored) {
  return Guard({place}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(std::shared_ptr<RemoteFiles> files, AdoptRemoteFiles(place));
    WEIR_RETURN_IF_ERROR(CheckPresent({cut, stored}));
    WEIR_ASSIGN_OR_RETURN(const Cut* own, Await(*cut, CutFiles::kAnywhere));
    WEIR_ASSIGN_OR_RETURN(StoredCut home, own->StoreAt(std::move(files)));
    *stored = new weir_stored_cut{std::move(home)};
    return {};
  });
}

weir_code weir_stored_cut_confirm(weir_stored_cut* stored) {
  return Guard({stored}, [&] {
    stored->Confirm();
    return Status();
  });
}

weir_code weir_stored_cut_withdraw(weir_stored_cut* stored) {
  return Guard({stored}, [&] {
    stored->Withdraw();
    return Status();
  });
}

void weir_stored_cut_free(weir_stored_cut* stored) { delete stored; }

// The source is read first, so that its remote files are released whatever else is wrong.
weir_code weir_backend_restore_cuts(const weir_backend_options* options,
                                    const weir_restore_source* source, weir_backend** backend) {
  Callback callback;
  return callback.Prevail(Guard({source}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(std::optional<RestoreSource> cuts, ReadSource(source, callback));
    WEIR_RETURN_IF_ERROR(CheckPresent({options, backend}));
    return StartBackend(options, backend, [&](const BackendOptions&) { return std::move(cuts); });
  }));
}

weir_code weir_cursor_open(weir_cut* cut, const char* owner, const char* name,
                           weir_cursor** cursor) {
  return Guard({cut, cursor}, [&]() -> Status {
    if (owner != nullptr && name == nullptr) {
      return {StatusCode::kInvalidArgument, "an owner was given without a name"};
    }
    WEIR_ASSIGN_OR_RETURN(const Cut* own, Await(*cut, cut->usual));
    *cursor = new weir_cursor{
        binding::Cursor(name != nullptr ? own->Entries(OrEmpty(owner), name) : own->Entries())};
    return {};
  });
}

weir_code weir_backend_entries(weir_backend* backend, const char* owner, const char* name,
                               weir_cursor** cursor) {
  return Use(backend, {name, cursor}, [&](Backend& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(EntryCursor entries, own.Entries(OrEmpty(owner), name));
    *cursor = new weir_cursor{binding::Cursor(std::move(entries))};
    return {};
  });
}

weir_code weir_cursor_next(weir_cursor* cursor, const weir_entry** entry) {
  const auto advance = [&](EntryCursor& entries) -> Status {
    WEIR_ASSIGN_OR_RETURN(const StateEntry* next, entries.Next());
    *entry = next != nullptr ? &cursor->entry : nullptr;
    if (next == nullptr) return {};
    cursor->state = InfoOf(*next->state);
    cursor->entry = {.state = &cursor->state,
                     .group = next->group,
                     .key = BytesOf(next->key),
                     .name_space = BytesOf(next->name_space),
                     .map_key = BytesOf(next->map_key),
                     .value = BytesOf(next->value),
                     .time = next->time};
    return {};
  };
  return Guard({cursor, entry}, [&] { return cursor->cursor.Run(advance); });
}

void weir_cursor_free(weir_cursor* cursor) { delete cursor; }

}  // extern "C"
}  // namespace weir::c_api
