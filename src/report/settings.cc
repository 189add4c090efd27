#include "report/settings.h"

#include <algorithm>
#include <optional>
#include <set>

#include "base/error.h"
#include "base/files.h"
#include "base/line_reader.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "model/network_config.h"

namespace jebena {
namespace {

std::vector<std::string> LinesAt(const Metadata &metadata, const std::string &key) {
  const auto found = metadata.find(key);
  return Split(found == metadata.end() ? "" : found->second, '\n');
}

// Nothing if the file is missing, or is not text, which is only warned of.
std::optional<std::vector<std::string>> OptionLines(const std::string &path) {
  if (!FileExists(path) || IsDirectory(path)) return std::nullopt;
  try {
    std::vector<std::string> lines;
    Input input = Input::FromPath(path);
    LineReader reader(&input);
    for (std::string line; reader.Next(&line);) {
      if (StartsWith(line, "--")) lines.push_back(line.substr(0, line.find('#')));
    }
    return lines;
  } catch (const Error &error) {
    JEBENA_WARN << error.what() << " Its settings are left out.";
    return std::nullopt;
  }
}

// From "--name=value", "--flag", or a checkpoint's "the training data=...".
Setting ParseSetting(std::string_view line) {
  if (StartsWith(line, "the ")) line.remove_prefix(4);
  const auto equals = line.find('=');
  std::string name(Trim(line.substr(0, equals)));
  std::replace(name.begin(), name.end(), '_', '-');
  return {name, equals == line.npos ? "true" : std::string(Trim(line.substr(equals + 1)))};
}

// The last setting of a name wins, as on a command line.
void AddSettings(const std::vector<std::string> &lines, const std::string &file,
                 std::vector<Setting> *settings) {
  for (const std::string &line : lines) {
    Setting setting = ParseSetting(line);
    if (setting.name.empty()) continue;
    setting.file = file;
    const auto earlier = std::find_if(settings->begin(), settings->end(), [&](const Setting &s) {
      return s.name == setting.name && s.file == file;
    });
    if (earlier == settings->end()) {
      settings->push_back(std::move(setting));
    } else {
      *earlier = std::move(setting);
    }
  }
}

// A checkpoint lists the options of every family of encoder, though only one's have an effect.
void RemoveOtherEncoders(std::vector<Setting> *settings) {
  const auto encoder = std::find_if(settings->begin(), settings->end(),
                                    [](const Setting &s) { return s.name == "--encoder"; });
  if (encoder == settings->end()) return;
  Architecture architecture;
  OptionSet all, chosen;
  architecture.Register(&all);
  try {
    all.ReadConfigText("--encoder=" + encoder->value, "the settings");
  } catch (const Error &) {
    return;  // It may be a family of a later release.
  }
  architecture.Register(&chosen, /*chosen_only=*/true);
  const auto is_unused = [&](const Setting &s) {
    return StartsWith(s.name, "--") && all.Has(s.name.substr(2)) && !chosen.Has(s.name.substr(2));
  };
  settings->erase(std::remove_if(settings->begin(), settings->end(), is_unused), settings->end());
}

}  // namespace

std::vector<Setting> ReadSettings(const std::string &folder, const Metadata &checkpoint,
                                  const Metadata &model, const std::vector<DecodeFiles> &decodes) {
  std::vector<Setting> settings;
  // The checkpoint's are added first for their order, and again since they are what the trainer
  // made of the recipe's options.
  const std::vector<std::string> identity = LinesAt(checkpoint, "identity");
  AddSettings(identity, "", &settings);
  if (const auto lines = OptionLines(folder + "/inputs")) AddSettings(*lines, "", &settings);
  AddSettings(identity, "", &settings);
  AddSettings(LinesAt(model, "network"), "", &settings);
  AddSettings(LinesAt(model, "input_transform"), "", &settings);
  if (const auto features = model.find("features"); features != model.end())
    AddSettings({"feature configuration=" + Join(SplitWords(features->second))}, "", &settings);
  RemoveOtherEncoders(&settings);

  std::set<std::string> files;
  for (const DecodeFiles &decode : decodes)
    files.insert(decode.subfolder.empty() ? "decode.conf" : decode.subfolder + "/decode.conf");
  for (const std::string &file : files) {
    const auto lines = OptionLines(folder + "/" + file);
    if (!lines) continue;
    settings.push_back({"", "", file});
    AddSettings(*lines, file, &settings);
  }
  return settings;
}

}  // namespace jebena
