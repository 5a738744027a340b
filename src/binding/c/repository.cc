// Repositories and their snapshots.

#include "weir/repository.h"
#include "binding/c/handles.h"
#include "binding/c/remote_files.h"

// NOLINTBEGIN(readability-identifier-naming): the names are those of weir.h.
struct weir_snapshot : weir::Snapshot {};
struct weir_repository : weir::Repository {};
struct weir_pending : weir::PendingSnapshot {};
// NOLINTEND(readability-identifier-naming)

namespace weir::c_api {
namespace {

Result<S3Credentials> AskHost(weir_credentials_fn ask, void* context,
                              const std::stop_token& cancel) {
  // In 2200. More could overflow the clock.
  constexpr std::int64_t kLatestMillis = 7'258'118'400'000;
  const weir_cancel handle = {cancel};
  weir_credentials given{};
  WEIR_RETURN_IF_ERROR(StatusOfCallback(ask(context, &handle, &given)));
  S3Credentials keys = {OrEmpty(given.access_key_id), OrEmpty(given.secret_access_key),
                        OrEmpty(given.session_token)};
  if (given.expires_millis != 0) {
    keys.expires = std::chrono::system_clock::time_point(std::chrono::milliseconds(
        std::clamp<std::int64_t>(given.expires_millis, 0, kLatestMillis)));
  }
  return keys;
}

Result<S3Options> ReadS3Options(const weir_s3_options* given) {
  static_assert(static_cast<int>(S3Encryption::Kind::kDoubleKms) ==
                WEIR_SSE_DOUBLE_KMS - WEIR_SSE_BUCKET_DEFAULT);
  WEIR_ASSIGN_OR_RETURN(const weir_s3_options in, ReadOptions(given));
  if (in.encryption < WEIR_SSE_FROM_ENVIRONMENT || in.encryption > WEIR_SSE_DOUBLE_KMS) {
    return Error(StatusCode::kInvalidArgument, "{} is not a kind of encryption", in.encryption);
  }
  S3Options options{.endpoint = OrEmpty(in.endpoint), .region = OrEmpty(in.region)};
  if (in.credentials != nullptr) {
    options.credentials = std::bind_front(AskHost, in.credentials, in.credentials_context);
  }
  if (in.encryption != WEIR_SSE_FROM_ENVIRONMENT) {
    const auto kind = static_cast<S3Encryption::Kind>(in.encryption - WEIR_SSE_BUCKET_DEFAULT);
    options.encryption = S3Encryption{kind, OrEmpty(in.kms_key_id), in.bucket_key};
  } else if (in.kms_key_id != nullptr || in.bucket_key) {
    return Status(StatusCode::kInvalidArgument, "a KMS key or a bucket key needs WEIR_SSE_KMS");
  }
  return options;
}

Result<RepositoryOptions> ReadRepositoryOptions(const weir_repository_options* given) {
  RepositoryOptions options;
  if (given == nullptr) return options;
  WEIR_ASSIGN_OR_RETURN(const weir_repository_options in, ReadOptions(given));
  if (in.retain != 0) options.retain = in.retain == WEIR_RETAIN_ALL ? 0 : in.retain;
  if (in.transfers != 0) options.transfers = in.transfers;
  if (in.grace_seconds != 0) options.grace_period = std::chrono::seconds(in.grace_seconds);
  if (in.deadline_millis != 0) options.deadline = std::chrono::milliseconds(in.deadline_millis);
  if (in.on_collector_failure != nullptr) {
    options.on_collector_failure = [in](const Status& failure) {
      in.on_collector_failure(in.failure_context, static_cast<weir_code>(failure.code()),
                              std::string(failure.message()).c_str());
    };
  }
  options.serves_backends = !in.for_savepoints;
  if (in.s3 != nullptr) {
    WEIR_ASSIGN_OR_RETURN(options.s3, ReadS3Options(in.s3));
  }
  return options;
}

bool Visit(const SnapshotInfo& snapshot, weir_snapshot_fn visit, void* context) {
  std::vector<const char*> operators;
  operators.reserve(snapshot.operators.size());
  for (const std::string& id : snapshot.operators) operators.push_back(id.c_str());
  const auto published =
      std::chrono::floor<std::chrono::milliseconds>(snapshot.published.time_since_epoch());
  const weir_snapshot_info info{.id = snapshot.id,
                                .uri = snapshot.uri.c_str(),
                                .published_millis = published.count(),
                                .operator_ids = operators.data(),
                                .operator_count = operators.size(),
                                .bytes = snapshot.bytes,
                                .uploaded_bytes = snapshot.uploaded_bytes};
  return visit(context, &info);
}

template <typename Handle, typename T>
Status WriteHandle(Result<T> result, Handle** handle) {
  if (result.ok()) *handle = new Handle{std::move(*result)};
  return std::move(result).status();
}

}  // namespace

extern "C" {

bool weir_has_credential_chain() { return HasS3CredentialChain(); }

weir_code weir_snapshot_load(const char* uri, const weir_repository_options* options,
                             weir_snapshot** snapshot) {
  return Guard({uri, snapshot}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const RepositoryOptions read, ReadRepositoryOptions(options));
    return WriteHandle(Snapshot::Load(uri, read), snapshot);
  });
}

uint64_t weir_snapshot_id(const weir_snapshot* snapshot) {
  return snapshot != nullptr ? snapshot->info().id : 0;
}

const char* weir_snapshot_uri(const weir_snapshot* snapshot) {
  return snapshot != nullptr ? snapshot->info().uri.c_str() : "";
}

void weir_snapshot_free(weir_snapshot* snapshot) { delete snapshot; }

weir_code weir_backend_restore(const weir_backend_options* options, const weir_snapshot* snapshot,
                               weir_backend** backend) {
  const auto read = [&](const BackendOptions& own) -> Result<std::optional<RestoreSource>> {
    WEIR_ASSIGN_OR_RETURN(RestoreSource source, snapshot->Source(own.operator_id));
    return source;
  };
  return Guard({options, snapshot, backend}, [&] { return StartBackend(options, backend, read); });
}

weir_code weir_repository_open(const char* uri, const weir_repository_options* options,
                               weir_repository** repository) {
  return Guard({uri, repository}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const RepositoryOptions read, ReadRepositoryOptions(options));
    return WriteHandle(Repository::Open(uri, read), repository);
  });
}

weir_code weir_repository_claim(weir_repository* repository, const weir_snapshot* snapshot) {
  return Guard({repository, snapshot}, [&] { return repository->Claim(*snapshot); });
}

weir_code weir_repository_drop_operator(weir_repository* repository, const char* operator_id) {
  return Guard({repository, operator_id}, [&] {
    repository->DropOperator(operator_id);
    return Status();
  });
}

uint64_t weir_repository_collector_failures(const weir_repository* repository) {
  return repository != nullptr ? repository->collector_failures() : 0;
}

weir_code weir_repository_list(weir_repository* repository, weir_snapshot_fn visit, void* context) {
  return Guard({repository, visit}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(const std::vector<SnapshotInfo> snapshots, repository->List());
    for (const SnapshotInfo& snapshot : snapshots) {
      if (!Visit(snapshot, visit, context)) break;
    }
    return {};
  });
}

weir_code weir_repository_collect(weir_repository* repository) {
  return Guard({repository}, [&] { return repository->Collect().status(); });
}

void weir_repository_free(weir_repository* repository) { delete repository; }

weir_code weir_repository_begin(weir_repository* repository, const char* const* operator_ids,
                                size_t count, weir_pending** pending) {
  return Guard({repository, pending}, [&]() -> Status {
    WEIR_ASSIGN_OR_RETURN(std::vector<std::string> names, ReadNames(operator_ids, count));
    return WriteHandle(repository->Begin(std::move(names)), pending);
  });
}

weir_code weir_repository_join(weir_repository* repository, uint64_t id, weir_pending** pending) {
  return Guard({repository, pending}, [&] { return WriteHandle(repository->Join(id), pending); });
}

uint64_t weir_pending_id(const weir_pending* pending) {
  return pending != nullptr ? pending->id() : 0;
}

weir_code weir_backend_snapshot(weir_backend* backend, weir_pending* pending) {
  return Use(backend, {pending}, [&](Backend& own) -> Status {
    WEIR_ASSIGN_OR_RETURN(PendingCut cut, own.Snapshot());
    pending->Add(std::move(cut));
    return {};
  });
}

weir_code weir_pending_add(weir_pending* pending, const weir_cut* cut) {
  return Guard({pending, cut}, [&] {
    pending->Add(PendingCutOf(*cut));
    return Status();
  });
}

weir_code weir_pending_wait(weir_pending* pending) {
  return Guard({pending}, [&] { return pending->Wait(); });
}

weir_code weir_pending_publish(weir_pending* pending) {
  return Guard({pending}, [&] { return pending->Publish().status(); });
}

weir_code weir_pending_abort(weir_pending* pending) {
  return Guard({pending}, [&] { return pending->Abort(); });
}

void weir_pending_free(weir_pending* pending) { delete pending; }

}  // extern "C"
}  // namespace weir::c_api
