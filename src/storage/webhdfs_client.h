#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/storage_url.h"
#include "core/time.h"
#include "storage/http.h"

namespace freshet::storage {

struct HdfsCall {
  const char* method;
  /// Completes "Cannot ...".
  std::string action;
  std::string path;
  /// Escaped, and starting with `op=`.
  std::string query;
  /// For the data node to which the name node sends us.
  HttpBody body{};
  /// An exception that is an answer rather than a failure.
  std::string_view tolerated{};
};

/// Finds the active name node, logs in, and follows it to a data node. Thread-safe.
class WebHdfsClient {
 public:
  explicit WebHdfsClient(const StorageUrl& url);

  /// The body of the reply, or nothing after the tolerated exception. A call whose reply is lost may run twice.
  std::optional<std::string> Call(const HdfsCall& call);

 private:
  struct Reply {
    std::string node;
    HttpResponse response;
  };

  Reply AskActiveNameNode(HttpSession& session, const HdfsCall& call);
  HttpResponse AskNameNode(HttpSession& session, const std::string& node, const HdfsCall& call);
  Reply AskDataNode(HttpSession& session, const std::string& location, const HdfsCall& call);

  std::unique_ptr<HttpSession> TakeSession();
  std::string FreshToken();
  void KeepToken(std::string_view query);
  void ForgetToken();

  const std::string protocol_;
  const std::vector<std::string> name_nodes_;
  const std::string user_;
  std::atomic<std::size_t> active_ = 0;
  std::atomic<bool> kerberised_ = false;

  std::mutex mutex_;
  std::vector<std::unique_ptr<HttpSession>> idle_sessions_;
  /// Unless it is shown one, a Kerberised name node makes a delegation token for each redirect, and holds it for a day.
  std::string token_;
  SteadyClock::time_point token_deadline_;
};

}  // namespace freshet::storage
