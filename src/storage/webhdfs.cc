#include "storage/webhdfs.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>

#include <format>
#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/uuid.h"
#include "storage/webhdfs_client.h"
#include "storage/webhdfs_failure.h"

namespace freshet::storage {
namespace {

constexpr std::string_view kHdfsNotFound = "FileNotFoundException";

class WebHdfs final : public Storage {
 public:
  explicit WebHdfs(const StorageUrl& url) : origin_(std::format("{}://{}", url.scheme, url.authority)), client_(url) {}

  [[nodiscard]] std::string Origin() const override { return origin_; }
  [[nodiscard]] bool HasFolders() const override { return true; }

  bool Exists(const std::string& path) override {
    const auto status = client_.Call({"GET", Action("look for", path), path, "op=GETFILESTATUS", {}, kHdfsNotFound});
    return status &&
           Decode(path, *status, [](const nlohmann::json& reply) { return reply.at("FileStatus").is_object(); });
  }

  std::vector<Entry> List(const std::string& folder) override {
    std::vector<Entry> entries;
    for (bool more = true; more;) {
      std::string query = "op=LISTSTATUS_BATCH";
      // With a capital in any name, as in the documented startAfter, the name node unescapes the values twice.
      if (!entries.empty()) query += "&startafter=" + EscapeForUrl(entries.back().name);
      const auto page = client_.Call({"GET", Action("list", folder), folder, query, {}, kHdfsNotFound});
      if (!page) return {};
      more = Decode(folder, *page, [&](const nlohmann::json& reply) {
        const nlohmann::json& listing = reply.at("DirectoryListing");
        for (const nlohmann::json& status : listing.at("partialListing").at("FileStatuses").at("FileStatus")) {
          Entry entry{.name = status.at("pathSuffix"), .is_folder = status.at("type") == "DIRECTORY"};
          // A file lists itself, with no name.
          if (!entry.name.empty()) entries.push_back(std::move(entry));
        }
        return listing.at("remainingEntries").get<std::int64_t>() > 0;
      });
    }
    return entries;
  }

  Timestamp ChangeTime(const std::string& path) override {
    return Timestamp(std::chrono::milliseconds(StatusField(path, "modificationTime")));
  }

  std::optional<std::string> Read(const std::string& path) override {
    return client_.Call({"GET", Action("read", path), path, "op=OPEN", {}, kHdfsNotFound});
  }

  std::int64_t Size(const std::string& path) override { return StatusField(path, "length"); }

  std::string ReadRange(const std::string& path, std::int64_t offset, std::int64_t count) override {
    if (count == 0) return "";
    std::string bytes =
        *client_.Call({"GET", Action("read", path), path, std::format("op=OPEN&offset={}&length={}", offset, count)});
    if (std::cmp_not_equal(bytes.size(), count)) {
      throw Error({.kind = ErrorKind::kStorage,
                   .cause = std::format("{}{} ends before byte {}.", Origin(), path, offset + count),
                   .remedy = "Restore the file, which is shorter than it was written."});
    }
    return bytes;
  }

  void Replace(const std::string& path, std::string_view content, bool durable) override {
    WriteThroughDraft(path, content, durable, /*overwrite=*/true);
  }

  bool CreateIfAbsent(const std::string& path, std::string_view content) override {
    return WriteThroughDraft(path, content, /*durable=*/true, /*overwrite=*/false);
  }

  void Upload(const std::filesystem::path& local, const std::string& path) override {
    Write(path, local, /*durable=*/true, Action("write", path));
  }

  void CreateFolders(const std::string& folder) override {
    Change({"PUT", Action("create", folder), folder, "op=MKDIRS"});
  }

  bool Move(const std::string& from, const std::string& to) override {
    // A missing folder at the destination is reported as a missing source is.
    return Rename(from, to, /*overwrite=*/true, kHdfsNotFound) ||
           (Exists(from) && Rename(from, to, /*overwrite=*/true, /*tolerated=*/{}));
  }

  void RemoveFile(const std::string& path) override { Change({"DELETE", Action("remove", path), path, "op=DELETE"}); }

  void RemoveFolder(const std::string& folder) override {
    Change({"DELETE", Action("remove", folder), folder, "op=DELETE&recursive=true"});
  }

 private:
  std::string Action(std::string_view verb, const std::string& path) const {
    return std::format("{} {}{}", verb, origin_, path);
  }

  template <typename Reader>
  std::invoke_result_t<Reader, nlohmann::json> Decode(const std::string& path, const std::string& body, Reader read) {
    try {
      return read(nlohmann::json::parse(body));
    } catch (const nlohmann::json::exception&) {
      ThrowNotNameNode(Action("look at", path));
    }
  }

  void Change(const HdfsCall& call) {
    Decode(call.path, *client_.Call(call), [](const nlohmann::json& reply) { return reply.at("boolean").get<bool>(); });
  }

  std::int64_t StatusField(const std::string& path, const char* name) {
    return Decode(path, *client_.Call({"GET", Action("look at", path), path, "op=GETFILESTATUS"}),
                  [&](const nlohmann::json& reply) { return reply.at("FileStatus").at(name).get<std::int64_t>(); });
  }

  void Write(const std::string& file, HttpBody content, bool durable, std::string action) {
    // As on a disk, a folder that has been taken away stays away.
    const std::string query =
        std::format("op=CREATE&overwrite=true&createparent=false{}", durable ? "&createflag=create,sync_block" : "");
    client_.Call({"PUT", std::move(action), file, query, std::move(content)});
  }

  /// Returns false after the tolerated exception.
  bool Rename(const std::string& from, const std::string& to, bool overwrite, std::string_view tolerated) {
    // With an option, even NONE, a refusal comes with its reason, and nothing moves into a folder named `to`.
    const auto reply = client_.Call(
        {"PUT",
         Action("move a file to", to),
         from,
         std::format("op=RENAME&destination={}&renameoptions={}", EscapeForUrl(to), overwrite ? "OVERWRITE" : "NONE"),
         {},
         tolerated});
    // Only a server that ignores the option has anything to say.
    if (reply && !reply->empty()) ThrowNotNameNode(Action("move a file to", to));
    return reply.has_value();
  }

  bool WriteThroughDraft(const std::string& path, std::string_view content, bool durable, bool overwrite) {
    const std::string draft = std::format("{}/.{}.tmp", path.substr(0, path.rfind('/')), NewUuid());
    absl::Cleanup discard = [&] { Discard(draft); };
    Write(draft, content, durable, Action("write", path));
    try {
      if (!Rename(draft, path, overwrite, overwrite ? "" : "FileAlreadyExistsException")) return false;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::kDisconnected || Exists(draft)) throw;
      // The rename may have run twice, the first time with success.
      throw Error({.kind = ErrorKind::kDisconnected, .cause = error.what(), .remedy = error.problem().remedy});
    }
    std::move(discard).Cancel();
    return true;
  }

  /// Also keeps a rename that is still on its way from overwriting something newer.
  void Discard(const std::string& draft) {
    try {
      RemoveFile(draft);
    } catch (const Error& error) {
      spdlog::debug("A hidden draft may be left. {}", error.what());
    }
  }

  const std::string origin_;
  WebHdfsClient client_;
};

}  // namespace

std::shared_ptr<Storage> ConnectWebHdfs(const StorageUrl& url) { return std::make_shared<WebHdfs>(url); }

}  // namespace freshet::storage
