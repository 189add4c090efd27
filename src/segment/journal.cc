#include "segment/journal.h"

#include <cstring>
#include <type_traits>
#include <utility>

#include "base/error.h"
#include "base/files.h"

namespace jebena {
namespace {

// Visit lists a value's fields once, for both of these. Numbers are in the machine's own form.
struct FieldWriter {
  void Bytes(const void *data, Index count) {
    bytes.append(static_cast<const char *>(data), count);
  }
  template <class List>
  void Count(List *list) {
    const Index count = Size(*list);
    Bytes(&count, sizeof(count));
  }
  void Shape(Matrix * /*matrix*/, Index /*rows*/, Index /*cols*/) {}

  std::string bytes;
};

struct FieldReader {
  void Require(bool condition) const {
    if (!condition) JEBENA_ERROR << "The saved progress is damaged. Delete the folder .progress.";
  }
  void Bytes(void *data, Index count) {
    Require(count <= Size(rest));
    if (count > 0) std::memcpy(data, rest.data(), count);
    rest.remove_prefix(count);
  }
  template <class List>
  void Count(List *list) {
    Index count = 0;
    Bytes(&count, sizeof(count));
    Require(count >= 0 && count <= Size(rest));
    list->resize(count);
  }
  void Shape(Matrix *matrix, Index rows, Index cols) const {
    Require(rows >= 0 && cols >= 0 && rows <= Size(rest) &&
            cols <= Size(rest) / std::max<Index>(rows, 1));
    *matrix = Matrix(rows, cols);
  }

  std::string_view rest;
};

template <class Archive, class Value>
void Visit(Archive *archive, Value *value) {
  const auto fields = [&](auto &...field) { (Visit(archive, &field), ...); };
  if constexpr (std::is_same_v<Value, bool>) {
    char byte = *value ? 1 : 0;
    fields(byte);
    *value = byte != 0;
  } else if constexpr (std::is_trivially_copyable_v<Value>) {
    archive->Bytes(value, sizeof(Value));
  } else if constexpr (std::is_same_v<Value, Matrix>) {
    Index rows = value->NumRows(), cols = rows > 0 ? value->NumCols() : 0;
    fields(rows, cols);
    archive->Shape(value, rows, cols);
    archive->Bytes(value->Data(), value->NumElements() * Index{sizeof(float)});
  } else if constexpr (std::is_same_v<Value, Transcript::Word>) {
    fields(value->text, value->first_token, value->end_token);
  } else if constexpr (std::is_same_v<Value, HeardPiece>) {
    Hypothesis &tokens = value->transcript.hypothesis;
    fields(value->frames, value->pauses, value->holes, value->num_shared, tokens.tokens,
           tokens.frames, tokens.confidences, tokens.durations, value->transcript.words,
           value->encoded);
  } else if constexpr (std::is_same_v<Value, Label>) {
    Word &word = value->word;
    fields(word.text, word.start, word.end, word.confidence, word.follows_space, value->flaw,
           value->is_from_model, value->speaker);
  } else if constexpr (std::is_same_v<Value, Labelling>) {
    fields(value->labels, value->outline.seconds, value->outline.pauses, value->outline.holes,
           value->num_written, value->agreement);
  } else {  // A string or a vector.
    archive->Count(value);
    for (auto &item : *value) fields(item);
  }
}

template <class Value>
std::string ToRecord(Journal::Key key, Value value) {
  FieldWriter writer;
  Visit(&writer, &key);
  Visit(&writer, &value);
  return std::move(writer.bytes);
}

Journal::Key KeyOfRecord(const std::string &record) {
  FieldReader reader{record};
  Journal::Key key = 0;
  Visit(&reader, &key);
  return key;
}

template <class Value>
Value FromRecord(const std::string &record) {
  FieldReader reader{record};
  Journal::Key key = 0;
  Value value{};
  Visit(&reader, &key);
  Visit(&reader, &value);
  return value;
}

std::string InMadeFolder(const std::string &folder, const std::string &name) {
  MakeDirectories(folder);
  return folder + "/" + name;
}

}  // namespace

Journal::Journal(const std::string &folder)
    : finished_(InMadeFolder(folder, "finished")), pieces_(folder + "/pieces") {
  for (Index i = 0; i < finished_.NumRecords(); ++i)
    finished_places_[KeyOfRecord(finished_.Read(i))] = i;
  if (pieces_.NumRecords() > 0) under_way_ = KeyOfRecord(pieces_.Read(0));
}

Labelling Journal::Finished(Key key) const {
  return FromRecord<Labelling>(finished_.Read(finished_places_.at(key)));
}

void Journal::AddFinished(Key key, const Labelling &labelling) {
  finished_places_[key] = finished_.NumRecords();
  finished_.Append(ToRecord(key, labelling));
  pieces_.Truncate(0);
  under_way_.reset();
}

void Journal::ReplayPieces(const std::function<void(const HeardPiece &)> &take) const {
  for (Index i = 0; i < pieces_.NumRecords(); ++i) take(FromRecord<HeardPiece>(pieces_.Read(i)));
}

void Journal::AddPiece(Key key, const HeardPiece &piece) {
  if (std::exchange(under_way_, key) != key) pieces_.Truncate(0);
  pieces_.Append(ToRecord(key, piece));
}

}  // namespace jebena
