#include "data/check/validate.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "base/counted.h"
#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "data/check/check_tables.h"
#include "data/check/stale_features.h"
#include "data/dir/location.h"
#include "data/dir/replacement.h"

namespace jebena {
namespace {

std::string SummarizeDurations(std::vector<double> seconds, Index num_utterances) {
  if (seconds.empty()) return "hours:        unknown\n";
  std::string text = fmt::format("hours:        {:.3f}",
                                 std::accumulate(seconds.begin(), seconds.end(), 0.0) / 3600);
  if (Size(seconds) < num_utterances)
    text += " (of " + Counted(Size(seconds), "utterance") + " whose length is known)";
  const auto middle = seconds.begin() + Size(seconds) / 2;
  std::nth_element(seconds.begin(), middle, seconds.end());
  const auto [shortest, longest] = std::minmax_element(seconds.begin(), seconds.end());
  return text +
         fmt::format("\ndurations:    shortest {:.2f} s, median {:.2f} s, longest {:.2f} s\n",
                     *shortest, *middle, *longest);
}

std::string SummarizeTranscripts(const KeyedFile *text) {
  if (text == nullptr) return "none, so it can be decoded but not trained on";
  const Index num_empty = std::count_if(text->Lines().begin(), text->Lines().end(),
                                        [](const auto &line) { return line.Value().empty(); });
  return NumberToText(Size(text->Lines())) + ", of which " + NumberToText(num_empty) + " empty";
}

std::string Summarize(const DataTables &data, const Measurements &measurements) {
  if (data.Listing() == nullptr) return "";
  const Index num_utterances = Size(data.Listing()->Lines());
  std::vector<std::string> rates;
  for (const auto &[rate, count] : measurements.recordings_by_rate)
    rates.push_back(NumberToText(rate) + " Hz (" + Counted(count, "recording") + ")");
  return "utterances:   " + NumberToText(num_utterances) +
         "\nspeakers:     " + NumberToText(data.Count(Subject::kSpeaker)) +
         "\nrecordings:   " + NumberToText(data.Count(Subject::kRecording)) +
         "\ntranscripts:  " + SummarizeTranscripts(data.Find("text")) + "\n" +
         SummarizeDurations(measurements.seconds, num_utterances) +
         (rates.empty() ? "" : "sample rates: " + Join(rates, ", ") + "\n");
}

Measurements CheckUnlessMachineFails(const DataTables &data, const CheckOptions &options,
                                     const FindingListener &report, const char *consequence) {
  try {
    return CheckContents(data, options, report);
  } catch (const MachineError &error) {
    const bool is_folder = std::string_view(error.what()).find(kMountQuestion) != std::string::npos;
    JEBENA_MACHINE_ERROR << error.what() << " This is no fault of the data, so " << data.path << " "
                         << consequence << "."
                         << (is_folder ? " If the folder was deleted on purpose, give "
                                         "--missing-folders-are-gone."
                                       : "");
  }
}

// The reason for dropping each id.
class DropList {
 public:
  void Add(const Finding &finding) {
    reasons_[finding.subject].emplace(finding.id, finding.message);
  }

  // Null if the utterance, its recording and its speaker all stay.
  const std::string *ReasonFor(const DataTables &data, std::string_view utterance) const {
    for (const auto &[subject, reasons] : reasons_) {
      const auto found = reasons.find(data.IdOf(subject, utterance));
      if (found != reasons.end()) return &found->second;
    }
    return nullptr;
  }

  // "ID reason" lines: for the listed utterances, and for ids that only other tables have.
  std::string Describe(const DataTables &data) const {
    std::string text;
    std::unordered_set<const std::string *> given;
    for (const KeyedFile::Line *line : data.Listing()->Sorted()) {
      if (const std::string *reason = ReasonFor(data, line->Key())) {
        text += std::string(line->Key()) + " " + *reason + "\n";
        given.insert(reason);
      }
    }
    for (const auto &[subject, reasons] : reasons_) {
      for (const auto &[id, reason] : reasons) {
        if (given.count(&reason) == 0 && data.Listing()->Find(id) == nullptr)
          text += id + " " + reason + "\n";
      }
    }
    return text;
  }

 private:
  std::map<Subject, std::map<std::string, std::string, std::less<>>> reasons_;
};

}  // namespace

void ValidateDataDir(const std::string &path, const CheckOptions &options, Index max_listed,
                     Output *output) {
  std::map<std::string_view, Index> counts;
  Index num_errors = 0, num_by_hand = 0;
  const FindingListener report = [&](const Finding &finding) {
    const Fault &fault = finding.fault;
    num_errors += fault.is_error ? 1 : 0;
    num_by_hand +=
        fault.remedy == Remedy::kByHand || (fault.is_error && fault.remedy == Remedy::kNone);
    if (++counts[fault.name] <= max_listed)
      output->Write(fmt::format("{}: {}: ", fault.is_error ? "error" : "warning", fault.name) +
                    finding.message + "\n");
  };
  const DataTables data = ReadAndCheckTables(path, report);
  const Measurements measurements =
      CheckUnlessMachineFails(data, options, report, "was not checked");
  for (const auto &[name, count] : counts) {
    if (count > max_listed)
      output->Write(std::string(name) + ": " + NumberToText(count - max_listed) +
                    " more, which --verbose=1 lists.\n");
  }
  output->Write((counts.empty() ? "" : "\n") + Summarize(data, measurements));
  if (num_errors > 0)
    JEBENA_ERROR << data.path << " has " << Counted(num_errors, "error") << "."
                 << (num_by_hand > 0 ? ""
                                     : " fix-data-dir repairs it, by dropping what is at fault.");
}

void FixDataDir(const std::string &path, const CheckOptions &options, Output *output) {
  DropList drops;
  std::string stale;
  const FindingListener report = [&](const Finding &finding) {
    if (&finding.fault == &fault::kRefusedCommand)
      JEBENA_ERROR << finding.message << " Nothing was changed.";
    if (&finding.fault == &fault::kUncheckedCommand) JEBENA_WARN << finding.message;
    if (&finding.fault == &fault::kStaleFeatures && stale.empty()) stale = finding.message;
    if (finding.fault.remedy == Remedy::kByHand)
      JEBENA_ERROR << finding.message << " This needs repair by hand; nothing was changed.";
    if (finding.fault.remedy == Remedy::kDrop) drops.Add(finding);
  };
  const DataTables data = ReadAndCheckTables(path, report);
  CheckUnlessMachineFails(data, options, report, "was not changed");
  if (!stale.empty()) JEBENA_WARN << stale << kStaleFeaturesAdvice;
  const auto &listed = data.Listing()->Lines();
  std::vector<std::string_view> kept;
  for (const KeyedFile::Line &line : listed) {
    if (drops.ReasonFor(data, line.Key()) == nullptr) kept.push_back(line.Key());
  }
  if (kept.empty())
    JEBENA_ERROR << "No utterance of " << data.path << " would be left, so nothing was changed. "
                 << *drops.ReasonFor(data, listed.front().Key());
  const std::string dropped = drops.Describe(data), backup = data.Select(kept).Write(data.path);
  if (!backup.empty()) {
    Replacement list(backup + "/dropped", data.path + "/text");  // It may quote transcripts.
    list.Write(dropped);
    list.Install();
  }
  JEBENA_LOG << "Kept " << kept.size() << " of " << Counted(Size(listed), "utterance") << ".";
  output->Write(dropped);
}

}  // namespace jebena
