#pragma once

#include <map>
#include <string>

namespace freshet {

/// `target.path`, taken apart.
struct StorageUrl {
  /// Empty for a local disk, else s3, webhdfs or swebhdfs.
  std::string scheme{};
  /// The bucket, or the name nodes as `host:port` with commas between.
  std::string authority{};
  /// Starts with a slash and, but for the root, does not end in one.
  std::string path{};
  /// For S3 `endpoint` and `region`; for WebHDFS `user`.
  std::map<std::string, std::string> options{};

  /// With no options. For a local disk, the bare path.
  [[nodiscard]] std::string Format() const {
    return scheme.empty() ? path : scheme + "://" + authority + (path == "/" ? "" : path);
  }
};

}  // namespace freshet
