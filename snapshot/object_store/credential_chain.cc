// The links are those of aws-c-auth. Its own chain is not used: that hides why a link failed, goes
// on to the next, and lets a profile ask the instance although that is turned off.

#include "snapshot/object_store/credential_chain.h"

#include <absl/strings/match.h>
#include <aws/common/string.h>
#include <aws/sdkutils/aws_profile.h>

#include <cstdlib>
#include <optional>
#include <set>

#include "base/error.h"
#include "snapshot/object_store/aws_runtime.h"
#include "snapshot/object_store/cancel.h"
#include "snapshot/object_store/environment.h"
#include "snapshot/object_store/s3_address.h"

namespace weir {
namespace {

constexpr std::chrono::seconds kTimeToAnswer(10);
// Anywhere but on an instance, this is spent in vain.
constexpr std::chrono::seconds kTimeForTheInstance(4);

using Text = AwsOwned<aws_string, aws_string_destroy>;
using Collection = AwsOwned<aws_profile_collection, aws_profile_collection_release>;

aws_allocator* Allocator() { return aws_default_allocator(); }

aws_byte_cursor CursorOf(const std::string& text) {
  return aws_byte_cursor_from_array(text.data(), text.size());
}

Text TextOf(const std::string& text) {
  return Text(aws_string_new_from_c_str(Allocator(), text.c_str()));
}

// The shared files of configuration and of credentials, as one.
class Profiles {
 public:
  Profiles() {
    const auto read = [](const Text& path, aws_profile_source_type type) {
      return Collection(path ? aws_profile_collection_new_from_file(Allocator(), path.get(), type)
                             : nullptr);
    };
    const auto config = read(Text(aws_get_config_file_path(Allocator(), nullptr)), AWS_PST_CONFIG);
    const auto keys =
        read(Text(aws_get_credentials_file_path(Allocator(), nullptr)), AWS_PST_CREDENTIALS);
    all_.reset(aws_profile_collection_new_from_merge(Allocator(), config.get(), keys.get()));
  }

  aws_profile_collection* all() const { return all_.get(); }

  const aws_profile* Find(const std::string& name) const {
    return all_ ? aws_profile_collection_get_profile(all(), TextOf(name).get()) : nullptr;
  }

  // Empty if it is not set.
  std::string Setting(const std::string& name, const std::string& key) const {
    const aws_profile* const profile = Find(name);
    const aws_profile_property* const setting =
        profile != nullptr ? aws_profile_get_property(profile, TextOf(key).get()) : nullptr;
    return setting != nullptr ? aws_string_c_str(aws_profile_property_get_value(setting)) : "";
  }

  // That of any profile on the way from this one to the keys with which its role is assumed.
  std::set<std::string> CredentialSourcesOf(std::string name) const {
    std::set<std::string> sources;
    for (std::set<std::string> seen; seen.insert(name).second;) {
      if (Setting(name, "role_arn").empty()) break;
      sources.insert(Setting(name, "credential_source"));
      name = Setting(name, "source_profile");
    }
    sources.erase("");
    return sources;
  }

 private:
  Collection all_;
};

bool IsInstanceTurnedOff() {
  const char* const value = std::getenv("AWS_EC2_METADATA_DISABLED");
  return value != nullptr && !absl::EqualsIgnoreCase(value, "false");
}

// The library would take a malformed one for none, and ask the usual address.
Result<std::string> InstanceEndpoint() {
  std::string endpoint = FirstVariable({"AWS_EC2_METADATA_SERVICE_ENDPOINT"});
  if (endpoint.empty() || IsEndpoint(endpoint)) return endpoint;
  return Status(StatusCode::kInvalidArgument,
                "AWS_EC2_METADATA_SERVICE_ENDPOINT must look like http://host:port");
}

// The library takes either variable for the name of a host.
Status CheckStsEndpoint() {
  if (!IsEndpoint(FirstVariable({"AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"}))) return {};
  return {StatusCode::kInvalidArgument,
          "aws-c-auth cannot reach STS by a URL: use AWS_ENDPOINT_URL_S3 in place of "
          "AWS_ENDPOINT_URL, and give AWS_ENDPOINT_URL_STS only the name of a host"};
}

FoundCredentials Nothing(std::string_view why) {
  return {.advice = fmt::format("{}, so set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name "
                                "a profile that has credentials in AWS_PROFILE",
                                why)};
}

class Search {
 public:
  Search(const std::string& region, const std::string& ca_bundle, const std::stop_token& cancel)
      : region_(region), cancel_(cancel), runtime_(ca_bundle) {}

  Result<FoundCredentials> Run() {
    const std::string named = FirstVariable({"AWS_PROFILE"});
    const std::string name = named.empty() ? "default" : named;
    const std::string profile = "the profile " + Quote(name);
    const auto has = [&](const char* key) { return !profiles_.Setting(name, key).empty(); };
    if (!named.empty() && profiles_.Find(name) == nullptr) {
      return Nothing(profile + " does not exist");
    }
    if (has("aws_access_key_id") || has("role_arn") || has("credential_process")) {
      return From(profile, AskProfile(name, has("role_arn")));
    }
    if (has("sso_session") || has("sso_start_url") || has("login_session")) {
      return Nothing(profile + " signs in through a browser, which takes a credential_process");
    }
    if (!FirstVariable({"AWS_WEB_IDENTITY_TOKEN_FILE"}).empty()) {
      return From("web identity", AskForWebIdentity());
    }
    if (!FirstVariable(
             {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"})
             .empty()) {
      return From("the container", AskContainer());
    }
    constexpr std::string_view kNoOther = "there is no profile, web identity or container";
    if (IsInstanceTurnedOff()) {
      return Nothing(fmt::format("{}, and AWS_EC2_METADATA_DISABLED is set", kNoOther));
    }
    Result<FoundCredentials> found = From("the instance", AskInstance());
    if (found.status().code() != StatusCode::kIoError) return found;
    return Nothing(fmt::format("{}, and no instance has a role to give ({})", kNoOther,
                               found.status().message()));
  }

 private:
  static Result<FoundCredentials> From(std::string_view link, Result<S3Credentials> keys) {
    if (!keys.ok()) return keys.status().WithContext(link);
    return FoundCredentials{*std::move(keys)};
  }

  Result<S3Credentials> AskProfile(const std::string& name, bool assumes_role) {
    aws_credentials_provider_profile_options options = {
        .profile_name_override = CursorOf(name), .profile_collection_cached = profiles_.all()};
    const std::set<std::string> sources = profiles_.CredentialSourcesOf(name);
    for (const std::string& source : sources) {
      if (!absl::EqualsIgnoreCase(source, "Ec2InstanceMetadata")) continue;
      WEIR_RETURN_IF_ERROR(InstanceEndpoint().status());
      if (!IsInstanceTurnedOff()) continue;
      return Status(StatusCode::kInvalidArgument,
                    "it needs the instance's role, but AWS_EC2_METADATA_DISABLED is set");
    }
    if (assumes_role) {
      WEIR_RETURN_IF_ERROR(CheckStsEndpoint());
      WEIR_ASSIGN_OR_RETURN(options.bootstrap, runtime_.Bootstrap());
      WEIR_ASSIGN_OR_RETURN(options.tls_ctx, runtime_.Tls());
      // The proxy would get the requests for a metadata address too.
      if (sources.empty()) options.proxy_ev_settings = &proxy_;
    }
    return Ask(aws_credentials_provider_new_profile(Allocator(), &options));
  }

  Result<S3Credentials> AskForWebIdentity() {
    if (FirstVariable({"AWS_ROLE_ARN"}).empty()) {
      return Status(StatusCode::kInvalidArgument, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
    }
    WEIR_RETURN_IF_ERROR(CheckStsEndpoint());
    aws_credentials_provider_sts_web_identity_options options = {.proxy_ev_settings = &proxy_,
                                                                 .region = CursorOf(region_)};
    WEIR_ASSIGN_OR_RETURN(options.bootstrap, runtime_.Bootstrap());
    WEIR_ASSIGN_OR_RETURN(options.tls_ctx, runtime_.Tls());
    return Ask(aws_credentials_provider_new_sts_web_identity(Allocator(), &options));
  }

  Result<S3Credentials> AskContainer() {
    aws_credentials_provider_ecs_environment_options options = {};
    WEIR_ASSIGN_OR_RETURN(options.bootstrap, runtime_.Bootstrap());
    WEIR_ASSIGN_OR_RETURN(options.tls_ctx, runtime_.Tls());
    return Ask(aws_credentials_provider_new_ecs_from_environment(Allocator(), &options));
  }

  Result<S3Credentials> AskInstance() {
    WEIR_ASSIGN_OR_RETURN(const std::string endpoint, InstanceEndpoint());
    aws_credentials_provider_imds_options options = {.imds_endpoint = CursorOf(endpoint)};
    WEIR_ASSIGN_OR_RETURN(options.bootstrap, runtime_.Bootstrap());
    return Ask(aws_credentials_provider_new_imds(Allocator(), &options), kTimeForTheInstance);
  }

  Result<S3Credentials> Ask(aws_credentials_provider* provider,
                            std::chrono::seconds patience = kTimeToAnswer) {
    return runtime_.Ask(provider, patience, cancel_);
  }

  const std::string& region_;
  const std::stop_token& cancel_;
  proxy_env_var_settings proxy_ = {.env_var_type = AWS_HPEV_ENABLE};
  AwsRuntime runtime_;  // First, since it starts the library.
  const Profiles profiles_;
};

}  // namespace

bool HasS3CredentialChain() { return true; }

Result<FoundCredentials> SearchCredentialChain(const std::string& region,
                                               const std::string& ca_bundle,
                                               const std::stop_token& cancel) {
  WEIR_RETURN_IF_ERROR(CheckCancelled(cancel));
  return Search(region, ca_bundle, cancel).Run();
}

}  // namespace weir
