#include "storage/webhdfs_failure.h"

#include <re2/re2.h>

#include <array>
#include <format>
#include <nlohmann/json.hpp>

#include "core/diagnosis.h"

namespace freshet::storage {
namespace {

/// A symptom starts with the exception or the HTTP status, so that no path can be mistaken for either.
constexpr auto kHdfsDiagnoses = std::to_array<Diagnosis>({
    {R"(^gss_.*Cannot (contact any KDC|resolve servers for KDC))", ErrorKind::kDisconnected,
     "Check that the KDC named in krb5.conf is running, and can be reached from here."},
    {R"(^gss_.*not found in Kerberos database)", ErrorKind::kStorage,
     "In target.path, name each name node as its principal HTTP/HOST does. Check the client's principal too."},
    {R"(^gss_)", ErrorKind::kStorage,
     "Get a Kerberos ticket with kinit, or set KRB5_CLIENT_KTNAME to a keytab, with which tickets renew themselves."},
    {R"(^HTTP 40[13].*Request is a replay|^(InvalidToken|SecurityException: .*(InvalidToken|StandbyException)))",
     ErrorKind::kDisconnected, "Try again, which logs in afresh."},
    {R"(^HTTP 40[13])", ErrorKind::kStorage,
     "Check that the cluster takes simple or Kerberos logins, that klist shows a ticket from a realm that it trusts, "
     "and that the clocks agree."},
    {R"(^(SSL peer certificate|Problem with the SSL CA))", ErrorKind::kStorage,
     "Set SSL_CERT_FILE to the certificate of the cluster's authority, and name each node as its certificate does."},
    {R"(^(Standby|ObserverRetryOnActive)Exception)", ErrorKind::kDisconnected,
     "List every name node in target.path, with commas between, and check that one of them is active."},
    {R"(^(SafeMode|Retriable)Exception)", ErrorKind::kDisconnected,
     "Wait until the name node has started and left safe mode; `hdfs dfsadmin -safemode get` tells."},
    {R"(^\w*Quota\w*Exception)", ErrorKind::kStorage,
     "Free space under target.path or raise its quota (`hdfs dfs -count -q` shows it), then run the task again."},
    {R"(^(ParentNotDirectory|FileAlreadyExists)Exception|^AccessControlException.*is not a directory|)"
     R"(^IOException: (Source .* must both be directories|rename destination directory is not empty))",
     ErrorKind::kStorage, "Move the file or folder that is in the way, or choose another target.path."},
    {R"(^(AccessControl|Authorization|Security)Exception)", ErrorKind::kStorage,
     "Let this user read and write target.path, or log in as another: with ?user=NAME in target.path, or on a "
     "Kerberised cluster with another ticket."},
    {R"(^IOException: Offset=)", ErrorKind::kStorage, "Restore the file, which is shorter than it was written."},
    // A plain IOException is how Hadoop reports the lack of a live data node, or a broken pipeline.
    {R"(^(IO|EOF|Connect\w*|Socket\w*|NoRouteToHost|UnknownHost|Closed\w*|InterruptedIO|BlockMissing|)"
     R"(AlreadyBeingCreated|RecoveryInProgress|LeaseExpired|NotReplicatedYet)Exception|^HTTP (408|429|5))",
     ErrorKind::kDisconnected, "Check the cluster's health with `hdfs dfsadmin -report`."},
    {R"(^InvalidPathException|^PathComponentTooLong)", ErrorKind::kStorage,
     "Choose a target.path and a partition layout whose names HDFS allows: short ones, with no colon."},
    {R"(^\w+(Exception|Error):)", ErrorKind::kStorage,
     "Check target.path and the node's log, then run the task again. It resumes from its last commit."},
    // A node's web server also answers like this while it stops.
    {R"(^HTTP )", ErrorKind::kDisconnected,
     "Give the name node's web port in target.path: usually 9870 with webhdfs://, or 9871 with swebhdfs://."},
    {"", ErrorKind::kDisconnected,
     "Check that the name nodes and data nodes are running, and that their web ports can be reached from here. A name "
     "node's is usually 9870 with webhdfs://, or 9871 with swebhdfs://."},
});

std::string RemoteExceptionField(const HttpResponse& response, const char* name) {
  if (response.status < 400) return "";
  const auto reply = nlohmann::json::parse(response.body, nullptr, /*allow_exceptions=*/false);
  const auto field = nlohmann::json::json_pointer("/RemoteException") / name;
  return reply.contains(field) && reply[field].is_string() ? reply[field].get<std::string>() : "";
}

std::string HdfsSymptom(const HttpResponse& response) {
  if (const std::string exception = HdfsException(response); !exception.empty()) {
    const std::string message = RemoteExceptionField(response, "message");
    // A stack trace may follow the first line.
    return std::format("{}: {}", exception, message.substr(0, message.find('\n')));
  }
  if (!response.failure.empty()) return response.failure;
  static const RE2 kTitle("<title>([^<\n]{1,300})");
  std::string title;
  RE2::PartialMatch(response.body, kTitle, &title);
  return std::format("HTTP {}{}{}", response.status, title.empty() ? "" : ", ", title);
}

}  // namespace

std::string HdfsException(const HttpResponse& response) { return RemoteExceptionField(response, "exception"); }

Problem HdfsProblem(std::string_view action, std::string_view node, const HttpResponse& response) {
  static const RE2 kToken(R"((delegation(?:=|%3D))[\w-]+)");
  std::string symptom = HdfsSymptom(response);
  RE2::GlobalReplace(&symptom, kToken, R"(\1***)");
  if (symptom.ends_with('.')) symptom.pop_back();
  return Diagnose(kHdfsDiagnoses, symptom, std::format("Cannot {} at {}: {}.", action, node, symptom));
}

void ThrowNotNameNode(std::string_view action) {
  throw Error({.kind = ErrorKind::kStorage,
               .cause = std::format("Cannot {}: the reply is not a name node's.", action),
               .remedy = "Give the web ports of the name nodes themselves in target.path. HttpFS will not do, as it "
                         "cannot replace a file in one step."});
}

}  // namespace freshet::storage
