#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

namespace freshet::storage {

/// Nothing, bytes in memory, or a local file.
using HttpBody = std::variant<std::monostate, std::string_view, std::filesystem::path>;

struct HttpRequest {
  const char* method;
  std::string url;
  HttpBody body{};
  /// How long the server may neither take nor send a byte.
  std::chrono::seconds patience;
  /// Whether to send a Kerberos ticket (SPNEGO).
  bool negotiate = false;
};

struct HttpResponse {
  /// 0 if no whole response came.
  long status = 0;
  std::string body{};
  std::string location{};
  bool asks_to_negotiate = false;
  /// Why no response came, or why no ticket could be sent.
  std::string failure{};
};

/// Keeps its connections and cookies between requests, and follows no redirect. Not thread-safe.
/// It trusts the authorities in $SSL_CERT_FILE and $SSL_CERT_DIR, where those are set.
class HttpSession {
 public:
  HttpSession();

  /// Throws only if a local file cannot be read.
  HttpResponse Send(const HttpRequest& request);

 private:
  std::unique_ptr<void, void (*)(void*)> curl_;
};

/// Percent-encodes all but slashes and the characters that mean nothing anywhere in a URL.
std::string EscapeForUrl(std::string_view text);

}  // namespace freshet::storage
