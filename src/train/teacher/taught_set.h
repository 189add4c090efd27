#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/lexicon.h"
#include "text/text_normalizer.h"
#include "train/teacher/teacher.h"
#include "train/train_options.h"

namespace jebena {

// The words of the text that the lexicon lacks.
Index CountAbsent(const std::string &text, const Lexicon &lexicon);

// A data directory in which some utterances may lack a line in `text`, which a teacher supplies.
class TaughtSet {
 public:
  enum class Role {
    kTrain,
    kDev,  // It is labelled only if it has no transcripts at all.
  };

  // `options` must outlive it.
  TaughtSet(const std::string &path, Role role, const TrainOptions &options);

  // Has the teacher listen to what the cache lacks, and takes its results.
  void Consult(const Teacher &teacher, TeacherCache *cache, ProcessGroup *group);

  std::vector<std::string> Transcripts() const;
  // Those that the teacher is sure enough of, as it writes them.
  std::vector<std::string> Labels() const;

  struct Labelled {
    DataDir dir;
    std::vector<std::string> encoded{};  // For each utterance, as in TeacherCache::Entry.
    std::string labels{};                // The "ID words" lines that are the teacher's.
    Index num_labels = 0;
  };
  // The utterances that have a transcript, or a label that the lexicon spells, or with none the
  // tokeniser. It logs how many were left out, and throws if all were.
  Labelled Label(const TextNormalizer &style, const Tokenizer &tokenizer,
                 const std::optional<Lexicon> &lexicon) const;

 private:
  struct Row {
    std::optional<std::string> transcript{};
    std::optional<TeacherCache::Entry> result{};
    bool is_too_long = false;
  };

  bool HasSureLabel(const Row &row) const;
  const char *Name() const { return role_ == Role::kTrain ? "train" : "dev"; }
  bool KeepsEncoded() const { return role_ == Role::kTrain && options_.teacher.weight > 0; }

  Role role_;
  const TrainOptions &options_;
  DataDir dir_;
  std::vector<Row> rows_;  // By its utterances.
  bool takes_labels_ = false;
};

}  // namespace jebena
