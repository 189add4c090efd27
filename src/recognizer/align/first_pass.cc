#include "recognizer/align/first_pass.h"

#include <map>
#include <utility>

#include "recognizer/engine/run_inputs.h"
#include "recognizer/transcriber.h"

namespace jebena {

FirstPass::FirstPass(const Engine &engine, const SearchOptions &options)
    : engine_(engine),
      searcher_(engine.Loaded().GetModel(), options),
      filler_(engine.Loaded(), searcher_, /*retries=*/true) {}

void FirstPass::Run(const Inputs &inputs, const Receiver &receiver, Index first_frame) const {
  std::map<std::pair<std::size_t, Index>, Matrix> outputs;  // By input and first frame.
  const BatchSearch search = [&](const Tensor &encoded, const std::vector<Job *> &jobs) {
    Rankings results = searcher_(encoded);
    std::vector<Matrix> frames = encoded.Unpack();
    for (Index i = 0; i < Size(jobs); ++i) {
      Job &job = *jobs[i];
      if (job.is_silent) continue;
      outputs[{job.origin.input, job.piece.frames.begin}] = std::move(frames[i]);
      job.transcripts = std::move(results[i]);
      if (!job.transcripts.empty())
        job.holes = filler_.Fill(job.piece, job.speaker_mean, &job.transcripts);
    }
  };
  SessionOptions options{&search, {PieceSecondsFor(engine_.Loaded().GetModel())}};
  options.is_skipped = [=](const Origin &origin, const Piece &piece) {
    return origin.input == 0 && piece.frames.begin < first_frame;
  };
  const auto done = [&](Session & /*session*/, Job job) {
    const auto input = static_cast<Index>(job.origin.input);
    if (job.origin.num_channels > 1)
      JEBENA_ERROR << "A text is aligned with one signal, but --channel=each makes "
                   << job.origin.num_channels << " of " << inputs.name(input) << ".";
    if (options.is_skipped(job.origin, job.piece)) return;
    HeardPiece piece{job.piece.frames, std::move(job.piece.pauses), std::move(job.holes),
                     job.piece.num_shared};
    if (!job.transcripts.empty()) piece.transcript = std::move(job.transcripts.front());
    if (auto output = outputs.extract({job.origin.input, piece.frames.begin}))
      piece.encoded = std::move(output.mapped());
    receiver.heard(input, std::move(piece));
  };
  RunInputs(engine_, inputs, options, {done, receiver.ended});
}

}  // namespace jebena
