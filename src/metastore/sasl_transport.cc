#include "metastore/sasl_transport.h"

#include <arpa/inet.h>

#include <array>
#include <bit>
#include <format>
#include <limits>

#include "core/error.h"

namespace freshet::metastore {
namespace {

using apache::thrift::transport::TTransportException;

/// The most that GSSAPI can agree on. Java wraps a reply in one piece, whatever was agreed.
constexpr unsigned kLargestWrappedFrame = 0xFFFFFF;
constexpr std::uint32_t kLargestFrame = 100 << 20;

std::string Framed(std::string_view payload) {
  const auto length = std::bit_cast<std::array<char, 4>>(htonl(payload.size()));
  return std::string(length.data(), length.size()).append(payload);
}

int StartSaslLibrary() {
  // Without this callback, failures also go to syslog.
  const auto discard = reinterpret_cast<void (*)()>(+[](void*, int, const char*) { return SASL_OK; });
  static const std::array<sasl_callback_t, 2> kCallbacks{
      {{SASL_CB_LOG, reinterpret_cast<int (*)()>(discard), nullptr}, {SASL_CB_LIST_END, nullptr, nullptr}}};
  static const int kResult = sasl_client_init(kCallbacks.data());
  return kResult;
}

}  // namespace

SaslTransport::SaslTransport(std::shared_ptr<TTransport> socket, const std::string& service, const std::string& host)
    : socket_(std::move(socket)), principal_(service + "/" + host) {
  Check(StartSaslLibrary());
  sasl_conn_t* session = nullptr;
  Check(sasl_client_new(service.c_str(), host.c_str(), nullptr, nullptr, nullptr, 0, &session));
  session_.reset(session);
  sasl_security_properties_t security{};
  security.max_ssf = std::numeric_limits<int>::max();
  security.maxbufsize = kLargestWrappedFrame;
  Check(sasl_setprop(session, SASL_SEC_PROPS, &security));
  LogIn();
  is_protected_ = Property(SASL_SSF) > 0;
}

void SaslTransport::LogIn() {
  const char* answer = nullptr;
  unsigned size = 0;
  int result = Check(sasl_client_start(session_.get(), "GSSAPI", nullptr, &answer, &size, nullptr));
  Send(Status::kStart, "GSSAPI");
  while (true) {
    Send(result == SASL_OK ? Status::kComplete : Status::kOk, {answer, size});
    std::uint8_t byte = 0;
    socket_->readAll(&byte, 1);
    const auto status = static_cast<Status>(byte);
    const std::string challenge = ReceiveFrame();
    if (status != Status::kOk && status != Status::kComplete) ThrowLoginFailed("the server says: " + challenge);
    if (result != SASL_OK) {
      result = Check(sasl_client_step(session_.get(), challenge.data(), challenge.size(), nullptr, &answer, &size));
    }
    if (status == Status::kComplete) break;
  }
  if (result != SASL_OK) ThrowLoginFailed("the server did not prove who it is");
}

std::string SaslTransport::User() const {
  const void* user = nullptr;
  Check(sasl_getprop(session_.get(), SASL_USERNAME, &user));
  return static_cast<const char*>(user);
}

std::uint32_t SaslTransport::read_virt(std::uint8_t* bytes, std::uint32_t size) {
  while (consumed_ == received_.size()) {
    received_ = ReceiveFrame();
    consumed_ = 0;
    if (!is_protected_) continue;
    // The library frames its packets just as Thrift does, so they go in and come out with their lengths.
    const std::string packet = Framed(received_);
    const char* plain = nullptr;
    unsigned plain_size = 0;
    Check(sasl_decode(session_.get(), packet.data(), packet.size(), &plain, &plain_size));
    received_.assign(plain, plain_size);
  }
  const std::size_t count = received_.copy(reinterpret_cast<char*>(bytes), size, consumed_);
  consumed_ += count;
  return count;
}

void SaslTransport::write_virt(const std::uint8_t* bytes, std::uint32_t size) {
  unsent_.append(reinterpret_cast<const char*>(bytes), size);
}

void SaslTransport::flush() {
  const std::string message = std::exchange(unsent_, {});
  if (!is_protected_) return SendBytes(Framed(message));
  const std::size_t most = Property(SASL_MAXOUTBUF);
  for (std::size_t start = 0; start < message.size(); start += most) {
    const std::string_view piece = std::string_view(message).substr(start, most);
    const char* packet = nullptr;
    unsigned size = 0;
    Check(sasl_encode(session_.get(), piece.data(), piece.size(), &packet, &size));
    SendBytes({packet, size});
  }
}

void SaslTransport::Send(Status status, std::string_view payload) {
  SendBytes(static_cast<char>(status) + Framed(payload));
}

void SaslTransport::SendBytes(std::string_view bytes) {
  socket_->write(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
}

std::string SaslTransport::ReceiveFrame() {
  std::uint32_t size = 0;
  socket_->readAll(reinterpret_cast<std::uint8_t*>(&size), sizeof size);
  size = ntohl(size);
  if (size > kLargestFrame) throw TTransportException(TTransportException::CORRUPTED_DATA, "The reply is not SASL");
  std::string frame(size, '\0');
  socket_->readAll(reinterpret_cast<std::uint8_t*>(frame.data()), size);
  return frame;
}

unsigned SaslTransport::Property(int id) const {
  const void* value = nullptr;
  Check(sasl_getprop(session_.get(), id, &value));
  return *static_cast<const unsigned*>(value);
}

int SaslTransport::Check(int result) const {
  if (result == SASL_OK || result == SASL_CONTINUE) return result;
  ThrowLoginFailed(session_ ? sasl_errdetail(session_.get()) : sasl_errstring(result, nullptr, nullptr));
}

void SaslTransport::ThrowLoginFailed(std::string_view reason) const {
  throw Error({.kind = ErrorKind::kStorage,
               .cause = std::format("Kerberos failed with the metastore {}: {}.", principal_, reason),
               .remedy = "Run kinit, or name a keytab in KRB5_CLIENT_KTNAME. Check that the principal in "
                         "target.metastore is the server's hive.metastore.kerberos.principal."});
}

}  // namespace freshet::metastore
