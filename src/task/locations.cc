#include "task/locations.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <format>

namespace freshet {
namespace {

std::string LakeLocation(const TargetSettings& target) {
  if (!target.location.empty()) return target.location;
  const StorageUrl& url = target.path;
  const std::string scheme = url.scheme.empty() ? "file" : url.scheme;
  return std::format("{}://{}{}", scheme == "s3" ? "s3a" : scheme, url.authority.substr(0, url.authority.find(',')),
                     url.path == "/" ? "" : url.path);
}

std::string_view HostOf(std::string_view authority) { return authority.substr(0, authority.rfind(':')); }

bool IsOurStorage(const TargetSettings& target, const std::string& scheme, const std::string& authority) {
  const StorageUrl& ours = target.path;
  if (scheme.empty() && authority.empty()) return true;
  if (ours.scheme.empty()) return scheme == "file";
  if (ours.scheme == "s3") return scheme.starts_with("s3") && authority == ours.authority;
  const std::vector<std::string_view> name_nodes = absl::StrSplit(ours.authority, ',');
  const auto is_named = [&](std::string_view node) { return absl::EqualsIgnoreCase(HostOf(node), HostOf(authority)); };
  return scheme.ends_with("hdfs") && (authority.empty() || std::ranges::any_of(name_nodes, is_named) ||
                                      target.location == std::format("{}://{}{}", scheme, authority, ours.path));
}

std::string NormalPath(const std::string& path) {
  return (std::filesystem::path(path) / "").lexically_normal().parent_path();
}

}  // namespace

std::string DefaultLocationOf(const TargetSettings& target, const TableName& table) {
  return std::format("{}/{}/{}", LakeLocation(target), table.container, table.table);
}

std::optional<std::string> PathOfLocation(const TargetSettings& target, const std::string& url) {
  if (const std::string lake = LakeLocation(target) + "/"; url.starts_with(lake))
    return NormalPath(std::format("{}/{}", target.path.path == "/" ? "" : target.path.path, url.substr(lake.size())));
  std::string scheme;
  std::string authority;
  std::string path;
  if (!RE2::FullMatch(url, "(?:(\\w+):(?://([^/]*))?)?(/.*)", &scheme, &authority, &path)) return std::nullopt;
  if (!IsOurStorage(target, absl::AsciiStrToLower(scheme), authority)) return std::nullopt;
  return NormalPath(path);
}

}  // namespace freshet
