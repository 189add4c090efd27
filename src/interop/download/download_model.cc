#include "interop/download/download_model.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>

#include "base/directory_lock.h"
#include "base/files.h"
#include "base/option_set.h"
#include "base/overwrite.h"
#include "base/strings.h"
#include "interop/download/fetch.h"
#include "interop/icefall/import_icefall.h"
#include "interop/nemo/parakeet_source.h"
#include "model/quantization.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

std::string Variable(const char *name, const std::string &otherwise) {
  const char *value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string UserCache() { return Variable("XDG_CACHE_HOME", Variable("HOME", ".") + "/.cache"); }

std::string SizeInWords(Index bytes) {
  const auto count = static_cast<double>(bytes);
  return count >= 1e9 ? fmt::format("{:.1f} GB", count / 1e9)
                      : fmt::format("{:.1f} MB", count / 1e6);
}

class Download {
 public:
  Download(const PublishedModel &published, const Hub &hub, const std::string &parent)
      : published_(published),
        hub_(hub),
        folder_(parent + "/" + published.name + ".download"),
        lock_(folder_) {
    for (const PublishedFile &file : published.files)
      if (!IsAtHand(file)) missing_.push_back(&file);
  }
  Download(const Download &) = delete;
  Download &operator=(const Download &) = delete;
  ~Download() {
    std::error_code is_not_empty;
    for (const PublishedFile &file : published_.files)
      if (fs::is_symlink(PathOf(file), is_not_empty)) fs::remove(PathOf(file), is_not_empty);
    fs::remove(folder_, is_not_empty);
  }

  void CheckSpace(const std::string &model_folder, Index model_bytes) const {
    Index download_bytes = 0;
    for (const PublishedFile *file : missing_) {
      const std::string partial = PartialPath(PathOf(*file));
      download_bytes +=
          file->num_bytes - (FileExists(partial) ? static_cast<Index>(fs::file_size(partial)) : 0);
    }
    const auto device = [](const std::string &path) {
      struct stat status {};
      return stat(path.c_str(), &status) == 0 ? status.st_dev : 0;
    };
    const auto check = [](const std::string &folder, Index needed, const char *remedy) {
      const auto available = static_cast<Index>(fs::space(folder).available);
      if (available < needed)
        JEBENA_ERROR << "The disk of " << folder << " has " << SizeInWords(available)
                     << " of free space, but " << SizeInWords(needed)
                     << " are needed. Make room, or " << remedy << ".";
    };
    check(model_folder, model_bytes, "put the model elsewhere");
    check(folder_, download_bytes + (device(folder_) == device(model_folder) ? model_bytes : 0),
          "give --download-dir on another disk");
  }

  void FetchMissing() const {
    for (const PublishedFile *file : missing_) {
      constexpr Index kWorthASize = 10'000'000;
      JEBENA_LOG << "Downloading " << file->path
                 << (file->num_bytes < kWorthASize ? "" : " (" + SizeInWords(file->num_bytes) + ")")
                 << " of " << published_.repository << ".";
      Fetch(hub_.endpoint + "/" + published_.repository + "/resolve/" + published_.revision + "/" +
                file->path,
            hub_.token, *file, PathOf(*file));
    }
  }

  // Files with no checksum that cannot be imported may be damaged, so the next attempt downloads
  // them again.
  Model Import(const ModelOutputOptions &output) const {
    try {
      if (published_.layout == PublishedModel::Layout::kTransformers)
        return ImportNemo(folder_, {output});
      Model model = ImportIcefall(PathOf(published_.files.at(1)), PathOf(published_.files.at(0)),
                                  {}, CpuDevice());
      if (output.IsInt8()) model.network = Quantized(model.network);
      return model;
    } catch (const Error &) {
      if (published_.files.back().sha256.empty()) RemoveFiles();
      throw;
    }
  }

  void RemoveFiles() const {
    for (const PublishedFile &file : published_.files) {
      fs::remove(PathOf(file));
      fs::remove(PartialPath(PathOf(file)));
    }
  }

 private:
  std::string PathOf(const PublishedFile &file) const {
    return folder_ + "/" + fs::path(file.path).filename().native();
  }

  // From an earlier try, or as a link into Hugging Face's cache.
  bool IsAtHand(const PublishedFile &file) const {
    const std::string path = PathOf(file);
    if (file.sha256.empty() ? FileExists(path) : MatchesChecksum(path, file)) return true;
    fs::remove(path);
    const std::string repository =
        hub_.cache + "/models--" + Renamed(published_.repository, {{"/", "--"}});
    for (const std::string &cached :
         {repository + "/snapshots/" + published_.revision + "/" + file.path,
          repository + "/blobs/" + file.sha256}) {
      if (!MatchesChecksum(cached, file)) continue;
      JEBENA_LOG << "Taking " << file.path << " from Hugging Face's cache.";
      fs::create_symlink(fs::absolute(cached), path);
      return true;
    }
    return false;
  }

  const PublishedModel &published_;
  const Hub &hub_;
  std::string folder_;
  DirectoryLock lock_;
  std::vector<const PublishedFile *> missing_;
};

}  // namespace

Hub Hub::FromEnvironment() {
  std::string endpoint = Variable("HF_ENDPOINT", "https://huggingface.co");
  while (EndsWith(endpoint, "/")) endpoint.pop_back();
  return {endpoint, std::string(Trim(Variable("HF_TOKEN", ""))),
          Variable("HF_HUB_CACHE", Variable("HF_HOME", UserCache() + "/huggingface") + "/hub")};
}

void DownloadOptions::Register(OptionSet *options) {
  output.Register(options);
  options->Register(
      "download-dir", &download_dir,
      "Where the downloaded files wait until the model is written; by default ~/.cache/jebena");
}

void DownloadModel(const PublishedModel &published, const Hub &hub, const std::string &model_path,
                   const DownloadOptions &options) {
  const std::string origin = "downloaded from: " + published.repository + " at " +
                             published.revision + ", as " + options.output.precision;
  if (IsDirectory(model_path))
    JEBENA_ERROR << model_path << " is a folder. Name the model's file, such as model.safetensors.";
  if (fs::is_regular_file(model_path) && !OverwriteOptions::Global().overwrite) {
    if (StoredOrigin(model_path) != origin)
      JEBENA_ERROR << model_path << " exists, and is not " << published.name << " in "
                   << options.output.precision << ". Give another name, or --overwrite.";
    JEBENA_LOG << model_path << " is that model already.";
    return;
  }
  const std::string model_folder = fs::absolute(model_path).parent_path();
  MakeDirectories(model_folder);
  { const Output trial = Output::ToPath(model_path, FileKind::kModel); }  // To fail early.

  const Download download(
      published, hub,
      options.download_dir.empty() ? UserCache() + "/jebena" : options.download_dir);
  constexpr double kInt8Share = 0.28;
  download.CheckSpace(model_folder, static_cast<Index>(static_cast<double>(published.NumBytes()) *
                                                       (options.output.IsInt8() ? kInt8Share : 1)));
  download.FetchMissing();
  Model model = download.Import(options.output);
  model.training_summary = origin + "\n";
  model.credit = published.author + ", https://huggingface.co/" + published.repository +
                 "; converted to Jebena's format";
  model.licence = published.licence;
  model.Save(model_path);
  download.RemoveFiles();
  JEBENA_LOG << "Wrote " << model_path << ". Credit: " << model.credit
             << ". Licence: " << model.licence << ".";
}

}  // namespace jebena
