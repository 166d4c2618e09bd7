#pragma once

#include <sasl/sasl.h>
#include <thrift/transport/TTransport.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace freshet::metastore {

/// Thrift's SASL framing with Kerberos, at whichever quality of protection the server asks for.
class SaslTransport : public apache::thrift::transport::TTransport {
 public:
  /// Logs in to `service`/`host` over the open `socket`. Throws kStorage if Kerberos or the server says no.
  SaslTransport(std::shared_ptr<TTransport> socket, const std::string& service, const std::string& host);

  /// The client's principal.
  [[nodiscard]] std::string User() const;

  std::uint32_t read_virt(std::uint8_t* bytes, std::uint32_t size) override;
  void write_virt(const std::uint8_t* bytes, std::uint32_t size) override;
  void flush() override;

 private:
  enum class Status : std::uint8_t { kStart = 1, kOk = 2, kComplete = 5 };
  struct Dispose {
    void operator()(sasl_conn_t* session) const { sasl_dispose(&session); }
  };

  void LogIn();
  void Send(Status status, std::string_view payload);
  void SendBytes(std::string_view bytes);
  std::string ReceiveFrame();
  [[nodiscard]] unsigned Property(int id) const;
  int Check(int result) const;
  [[noreturn]] void ThrowLoginFailed(std::string_view reason) const;

  std::shared_ptr<TTransport> socket_;
  std::string principal_;
  std::unique_ptr<sasl_conn_t, Dispose> session_;
  bool is_protected_ = false;
  std::string received_;
  std::size_t consumed_ = 0;
  std::string unsent_;
};

}  // namespace freshet::metastore
