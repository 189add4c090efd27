#pragma once

#include <memory>
#include <vector>

#include "audio/temporary_file.h"
#include "recognizer/align/first_pass.h"

namespace jebena {

// In seconds.
struct TimeSpan {
  double start, end;
};

// Where a signal is quiet, and where it has speech that got no words. Both are in order.
struct SignalOutline {
  double seconds = 0;
  std::vector<TimeSpan> pauses{}, holes{};

  void Add(const HeardPiece &piece, double frames_per_second);
  // The seconds within the span that are no pause.
  double SoundIn(const TimeSpan &span) const;
};

// The pieces of one signal, end to end, as one transcript over one run of the encoder's frames,
// which are called rows here. Only the first minute or two of rows stays in memory; the rest goes
// to a temporary file.
class Hearing {
 public:
  // The model must outlive it.
  explicit Hearing(const LoadedModel &model) : model_(&model) {}

  void Add(const HeardPiece &piece);

  const SignalOutline &Outline() const { return outline_; }
  // In a script without spaces, its words are as short as the tokens allow.
  const Transcript &Heard() const { return heard_; }
  Index NumRows() const { return num_rows_; }
  Matrix Rows(Span rows) const;
  double SecondsAt(Index row) const;
  // The first row of the piece that has this one.
  Index PieceStart(Index row) const { return PartAt(row)->first_row; }

  // The words of another transcript over these rows. One without tokens lasts no time.
  std::vector<Word> Time(const Transcript &transcript) const;

 private:
  // A piece, less what it leaves to those that overlap it.
  struct Part {
    Index first_row, num_rows;
    Timeline timeline;
  };

  std::vector<Part>::const_iterator PartAt(Index row) const;
  void Store(const Matrix &encoded, Span rows);

  const LoadedModel *model_;
  SignalOutline outline_;
  Transcript heard_;
  std::vector<Part> parts_;
  Index seam_ = 0;  // The frame of the features from which the next piece counts.
  Index num_rows_ = 0, dim_ = 0;
  std::vector<float> first_values_;
  std::unique_ptr<TemporaryFile> later_values_;
};

}  // namespace jebena
