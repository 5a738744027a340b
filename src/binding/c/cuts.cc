// Cuts, restoring from them, and cursors over them.

#include <mutex>
#include <stop_token>

#include "binding/c/handles.h"
#include "binding/cursor.h"

// NOLINTBEGIN(readability-identifier-naming): the names are those of weir.h.
struct weir_cut {
  weir::PendingCut pending;
  std::stop_source cancel;

  std::mutex mutex;
  std::optional<weir::Cut> cut;  // Once it is set, neither it nor `files` changes.
  std::vector<weir_file> files;
};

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

Result<const Cut*> Await(weir_cut& handle) {
  const std::lock_guard lock(handle.mutex);
  if (!handle.cut) {
    WEIR_ASSIGN_OR_RETURN(Cut cut, handle.pending.Wait(handle.cancel.get_token()));
    handle.files = ViewsOf(cut.files());
    handle.cut = std::move(cut);
  }
  return &*handle.cut;
}

// The result refers to `callback`.
Result<RestoreSource> ReadSource(const weir_restore_source* given, Callback& callback) {
  WEIR_ASSIGN_OR_RETURN(const weir_restore_source in, ReadOptions(given));
  RestoreSource source{.partial = in.partial};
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
  return Guard({cut, description, files, file_count}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const Cut* own, Await(*cut));
    *description = BytesOf(own->description());
    *files = cut->files.data();
    *file_count = cut->files.size();
    return {};
  });
}

void weir_cut_cancel(weir_cut* cut) {
  if (cut != nullptr) cut->cancel.request_stop();
}

weir_code weir_cut_verify(weir_cut* cut, const char* file_id) {
  return Guard({cut, file_id}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const Cut* own, Await(*cut));
    return own->Verify({.id = file_id});
  });
}

void weir_cut_free(weir_cut* cut) { delete cut; }

weir_code weir_backend_restore_cuts(const weir_backend_options* options,
                                    const weir_restore_source* source, weir_backend** backend) {
  Callback callback;
  const auto read = [&](const BackendOptions&) -> Result<std::optional<RestoreSource>> {
    WEIR_ASSIGN_OR_RETURN(RestoreSource cuts, ReadSource(source, callback));
    return cuts;
  };
  return callback.Prevail(
      Guard({options, source, backend}, [&] { return StartBackend(options, backend, read); }));
}

weir_code weir_cursor_open(weir_cut* cut, const char* owner, const char* name,
                           weir_cursor** cursor) {
  return Guard({cut, cursor}, [&]() -> Status {
    if (owner != nullptr && name == nullptr) {
      return {StatusCode::kInvalidArgument, "an owner was given without a name"};
    }
    WEIR_ASSIGN_OR_RETURN(const Cut* own, Await(*cut));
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
