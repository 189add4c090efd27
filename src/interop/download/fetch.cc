#include "interop/download/fetch.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/evp.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>
#include <thread>

#include "base/error.h"
#include "base/files.h"
#include "base/progress.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr Index kMegabyte = 1'000'000;

std::string Sha256(const std::string &path) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX *)> hash(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  JEBENA_CHECK(EVP_DigestInit(hash.get(), EVP_sha256()) == 1);
  Input input = Input::FromPath(path);
  for (std::string_view block; !(block = input.PeekSome()).empty(); input.Skip(Size(block)))
    EVP_DigestUpdate(hash.get(), block.data(), block.size());
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal(hash.get(), digest.data(), nullptr);
  std::string text;
  for (const unsigned char byte : digest) text += fmt::format("{:02x}", byte);
  return text;
}

// -1 if there is no such file.
Index SizeOfFile(const std::string &path) {
  std::error_code ignored;
  return static_cast<Index>(std::filesystem::file_size(path, ignored));
}

// One request, for all that the partial file lacks.
class Request {
 public:
  Request(const PublishedFile &file, const std::string &partial)
      : partial_(partial),
        output_(std::fopen(partial.c_str(), "abe"), std::fclose),
        size_(SizeOfFile(partial)),
        limit_(file.sha256.empty() ? 4 * file.num_bytes : file.num_bytes),
        progress_(file.path + ", MB", (file.num_bytes - size_) / kMegabyte) {
    if (!output_) FailToWrite(errno);
    std::setbuf(output_.get(), nullptr);
  }

  // NOLINTBEGIN(google-runtime-int): libcurl's types.
  CURLcode Run(const std::string &url, const std::string &token) {
    const std::unique_ptr<CURL, void (*)(CURL *)> curl(curl_easy_init(), curl_easy_cleanup);
    const auto set = [&](CURLoption option, auto value) {
      curl_easy_setopt(curl.get(), option, value);
    };
    set(CURLOPT_URL, url.c_str());
    set(CURLOPT_USERAGENT, "jebena");
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_CONNECTTIMEOUT, 30L);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, 120L);
    set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(size_));
    set(CURLOPT_WRITEFUNCTION, &Request::Receive);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_ERRORBUFFER, reason_.data());
    if (const char *bundle = std::getenv("CURL_CA_BUNDLE")) set(CURLOPT_CAINFO, bundle);
    if (!token.empty()) {
      set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
      set(CURLOPT_XOAUTH2_BEARER, token.c_str());
    }
    const CURLcode code = curl_easy_perform(curl.get());
    long status = 0;
    curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
    status_ = status;
    if (write_error_ != 0) FailToWrite(write_error_);
    return code;
  }
  // NOLINTEND(google-runtime-int)

  Index Status() const { return status_; }
  std::string Reason() const { return reason_.data(); }

 private:
  static std::size_t Receive(char *bytes, std::size_t /*one*/, std::size_t count, void *self) {
    Request &request = *static_cast<Request *>(self);
    const Index size = request.size_ + static_cast<Index>(count);
    if (size > request.limit_) return 0;
    if (std::fwrite(bytes, 1, count, request.output_.get()) != count) {
      request.write_error_ = errno;
      return 0;
    }
    request.progress_.Advance(size / kMegabyte - request.size_ / kMegabyte);
    request.size_ = size;
    return count;
  }

  [[noreturn]] void FailToWrite(int error) const {
    JEBENA_ERROR << "Cannot write " << partial_ << ": " << std::strerror(error)
                 << ". Make room and run the same command again, or give --download-dir.";
  }

  std::string partial_;
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> output_;
  Index size_, limit_, status_ = 0;
  int write_error_ = 0;
  Progress progress_;
  std::array<char, CURL_ERROR_SIZE> reason_{};
};

bool IsTransient(CURLcode code, Index status) {
  if (code == CURLE_HTTP_RETURNED_ERROR) return status == 408 || status == 429 || status >= 500;
  return code == CURLE_PARTIAL_FILE || code == CURLE_RECV_ERROR || code == CURLE_SEND_ERROR ||
         code == CURLE_GOT_NOTHING || code == CURLE_OPERATION_TIMEDOUT || code == CURLE_HTTP2 ||
         code == CURLE_HTTP2_STREAM;
}

std::string RemedyFor(Index status) {
  if (status == 401 || status == 403)
    return "The server refuses it. Check HF_TOKEN and HF_ENDPOINT.";
  if (status == 404) return "The server does not have it. Check HF_ENDPOINT.";
  return "Check the connection. The same command goes on from where this one stopped.";
}

// A URL may hold a password.
std::string WithoutUserInfo(const std::string &url) {
  const std::size_t host = url.find("//") + 2, at = url.substr(0, url.find('/', host)).rfind('@');
  return at == std::string::npos ? url : url.substr(0, host) + url.substr(at + 1);
}

// Until the server has sent all that it has, or more than there should be.
void FetchRest(const std::string &url, const std::string &token, const PublishedFile &file,
               const std::string &partial) {
  constexpr int kMaxTriesWithoutProgress = 3;
  Index most_bytes = std::max<Index>(SizeOfFile(partial), 0);
  for (int num_without_progress = 0;;) {
    Request request(file, partial);
    const CURLcode code = request.Run(url, token);
    if (code == CURLE_OK || code == CURLE_WRITE_ERROR) return;
    const Index size = SizeOfFile(partial);
    if (size > 0 && (code == CURLE_RANGE_ERROR || code == CURLE_BAD_DOWNLOAD_RESUME ||
                     request.Status() == 416)) {
      std::filesystem::remove(partial);  // The server cannot resume from there.
      continue;
    }
    num_without_progress = size > most_bytes ? 0 : num_without_progress + 1;
    most_bytes = std::max(most_bytes, size);
    if (num_without_progress == kMaxTriesWithoutProgress || !IsTransient(code, request.Status())) {
      if (size == 0) std::filesystem::remove(partial);
      JEBENA_ERROR << "Cannot download " << WithoutUserInfo(url) << ": " << request.Reason() << ". "
                   << RemedyFor(request.Status());
    }
    std::this_thread::sleep_for(std::chrono::seconds(num_without_progress));
  }
}

}  // namespace

bool MatchesChecksum(const std::string &path, const PublishedFile &file) {
  return SizeOfFile(path) == file.num_bytes && Sha256(path) == file.sha256;
}

void Fetch(const std::string &url, const std::string &token, const PublishedFile &file,
           const std::string &path) {
  const std::string partial = PartialPath(path);
  for (bool is_fresh = SizeOfFile(partial) <= 0;; is_fresh = true) {
    if (file.sha256.empty() || SizeOfFile(partial) < file.num_bytes)
      FetchRest(url, token, file, partial);
    if (file.sha256.empty() || MatchesChecksum(partial, file)) break;
    std::filesystem::remove(partial);
    if (is_fresh)  // Otherwise the bytes from the earlier download may be the corrupt ones.
      JEBENA_ERROR << WithoutUserInfo(url) << " does not have the published checksum, SHA-256 "
                   << file.sha256
                   << ", so it was deleted. Try again, and check HF_ENDPOINT and any proxy.";
  }
  std::filesystem::rename(partial, path);
}

}  // namespace jebena
