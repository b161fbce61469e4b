# One pipeline for every profile. The lists in params.yaml choose what it trains and compares.
# The entries under src/ are the modules that each stage imports; `make pipeline` rewrites them.
vars:
  # So that `dvc repro` also works from a venv that is not activated.
  - path: PATH="$PATH:.ganba/bin:.venv/bin"

stages:
  check:
    cmd: ${path} ganba stage check
    deps: [params.yaml, src/ganba/pipeline/stages/check.py]
    outs: [data/inputs/checked]

  list_linked:
    foreach: ${corpus.linked}
    do:
      cmd: ${path} ganba stage list_linked ${item}
      always_changed: true
      deps: [data/inputs/checked, src/ganba/audio/files.py, src/ganba/pipeline/stages/list_linked.py]
      outs: ["data/inputs/${item}"]

  gather:
    cmd: ${path} ganba stage gather
    params: [corpus.source, gather]
    deps: [data/inputs/checked, src/ganba/audio/pcm.py, src/ganba/audio/write.py, src/ganba/corpus/librispeech.py,
      src/ganba/pipeline/stages/gather.py, src/ganba/simulate/frames.py, src/ganba/simulate/staging.py,
      src/ganba/simulate/talkers.py]
    outs: [data/sources]

  simulate:
    cmd: ${path} ganba stage simulate
    params: [scenario, corpus.source, simulation]
    deps: [data/inputs, data/sources/background, "${corpus.path}", src/ganba/audio/decode.py, src/ganba/audio/files.py,
      src/ganba/audio/pcm.py, src/ganba/audio/truncation.py, src/ganba/audio/write.py,
      src/ganba/corpus/genders.py, src/ganba/corpus/listing.py, src/ganba/corpus/speakers.py,
      src/ganba/metrics/cells.py, src/ganba/metrics/curves.py, src/ganba/pipeline/stages/simulate.py,
      src/ganba/simulate/analysis.py, src/ganba/simulate/conversion.py, src/ganba/simulate/corpus.py,
      src/ganba/simulate/frames.py, src/ganba/simulate/methods.py, src/ganba/simulate/plan.py,
      src/ganba/simulate/protocols.py, src/ganba/simulate/render.py, src/ganba/simulate/replay.py,
      src/ganba/simulate/rooms.py, src/ganba/simulate/sources.py, src/ganba/simulate/staging.py,
      src/ganba/simulate/vocoders.py, src/ganba/tables.py]
    outs: [data/simulated]

  ingest:
    cmd: ${path} ganba stage ingest corpus
    params: [scenario, corpus.source]
    deps: [data/inputs, data/simulated, "${corpus.path}", src/ganba/audio/decode.py, src/ganba/audio/files.py,
      src/ganba/audio/pcm.py, src/ganba/audio/truncation.py, src/ganba/corpus/asvspoof.py,
      src/ganba/corpus/background.py, src/ganba/corpus/genders.py, src/ganba/corpus/ingest.py,
      src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py, src/ganba/corpus/readers.py,
      src/ganba/corpus/speakers.py, src/ganba/corpus/store.py, src/ganba/metrics/cells.py,
      src/ganba/metrics/curves.py, src/ganba/metrics/layouts.py, src/ganba/metrics/protocol.py,
      src/ganba/metrics/reading.py, src/ganba/metrics/trials.py, src/ganba/pipeline/stages/ingest.py,
      src/ganba/tables.py]
    outs: [data/corpus]

  ingest_background:
    cmd: ${path} ganba stage ingest background
    deps: [data/inputs, "${corpus.background}", src/ganba/audio/decode.py, src/ganba/audio/files.py,
      src/ganba/audio/pcm.py, src/ganba/audio/truncation.py, src/ganba/corpus/asvspoof.py,
      src/ganba/corpus/background.py, src/ganba/corpus/genders.py, src/ganba/corpus/ingest.py,
      src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py, src/ganba/corpus/readers.py,
      src/ganba/corpus/speakers.py, src/ganba/corpus/store.py, src/ganba/metrics/cells.py,
      src/ganba/metrics/curves.py, src/ganba/metrics/layouts.py, src/ganba/metrics/protocol.py,
      src/ganba/metrics/reading.py, src/ganba/metrics/trials.py, src/ganba/pipeline/stages/ingest.py,
      src/ganba/tables.py]
    outs: [data/background]

  extract:
    cmd: ${path} ganba stage extract
    params: [features]
    deps: [data/corpus, data/background, src/ganba/audio/pcm.py, src/ganba/corpus/corpus.py,
      src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
      src/ganba/features/asv_mfcc.py, src/ganba/features/augment.py, src/ganba/features/clips.py,
      src/ganba/features/spectrogram.py, src/ganba/pipeline/stages/extract.py]
    outs: [data/features/asv-mfcc]

  extract_classical:
    foreach: ${classical.features}
    do:
      cmd: ${path} ganba stage extract_classical ${item}
      deps: [data/corpus, src/ganba/audio/pcm.py, src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py,
        src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
        src/ganba/features/asv_mfcc.py, src/ganba/features/cepstra.py, src/ganba/features/clips.py,
        src/ganba/features/constant_q.py, src/ganba/features/cqcc.py, src/ganba/features/deltas.py,
        src/ganba/features/kinds.py, src/ganba/features/lfcc.py, src/ganba/features/mfcc.py,
        src/ganba/features/spectrogram.py, src/ganba/pipeline/stages/extract_classical.py]
      outs: ["data/features/classical/${item}"]

  train_asv:
    foreach: ${seeds}
    do:
      cmd: ${path} ganba stage --shared train_asv ${item} asv
      params: [asv]
      deps: [data/corpus, data/background, data/features/asv-mfcc, src/ganba/audio/pcm.py, src/ganba/corpus/corpus.py,
        src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
        src/ganba/evaluation/scoring.py, src/ganba/evaluation/trials.py, src/ganba/features/asv_mfcc.py,
        src/ganba/features/augment.py, src/ganba/features/clips.py, src/ganba/features/spectrogram.py,
        src/ganba/metrics/curves.py, src/ganba/models/asv/bvector.py, src/ganba/models/asv/plda.py,
        src/ganba/models/asv/tdnn.py, src/ganba/models/asv/verifier.py, src/ganba/pipeline/job.py,
        src/ganba/pipeline/stages/train_asv.py, src/ganba/storage.py, src/ganba/training/asv.py,
        src/ganba/training/checkpoint.py, src/ganba/training/crops.py, src/ganba/training/loop.py,
        src/ganba/training/processes.py]
      outs: ["models/seed-${item}/asv"]

  train_pad:
    matrix: {seed: "${seeds}", pad: "${pads}"}
    cmd: ${path} ganba stage --shared train_pad ${item.seed} ${item.pad}
    params: [pad]
    deps: [data/corpus, src/ganba/audio/pcm.py, src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py,
      src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
      src/ganba/evaluation/pad_scores.py, src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py,
      src/ganba/features/clips.py, src/ganba/features/spectrogram.py, src/ganba/metrics/curves.py,
      src/ganba/models/pad/detector.py, src/ganba/models/pad/lcnn.py, src/ganba/models/pad/resnet.py,
      src/ganba/models/pad/widecnn.py, src/ganba/pipeline/job.py, src/ganba/pipeline/stages/train_pad.py,
      src/ganba/storage.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
      src/ganba/training/loop.py, src/ganba/training/pad.py, src/ganba/training/processes.py]
    outs: ["models/seed-${item.seed}/pads/${item.pad}"]

  train_classical:
    matrix: {seed: "${seeds}", feature: "${classical.features}", classifier: "${classical.classifiers}"}
    cmd: ${path} ganba stage train_classical ${item.seed} ${item.feature} ${item.classifier}
    params: [classical.settings]
    deps: [data/corpus, "data/features/classical/${item.feature}", src/ganba/audio/pcm.py,
      src/ganba/classical/classifiers.py, src/ganba/classical/clips.py, src/ganba/classical/config.py,
      src/ganba/classical/fusion.py, src/ganba/classical/gmm.py, src/ganba/classical/interface.py,
      src/ganba/classical/mixture.py, src/ganba/classical/storage.py, src/ganba/classical/svm.py,
      src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py,
      src/ganba/corpus/store.py, src/ganba/device.py, src/ganba/evaluation/results.py,
      src/ganba/evaluation/scoring.py, src/ganba/export/gmm.py, src/ganba/export/graph.py,
      src/ganba/features/clips.py, src/ganba/features/spectrogram.py, src/ganba/pipeline/job.py,
      src/ganba/pipeline/stages/train_classical.py, src/ganba/storage.py, src/ganba/training/checkpoint.py,
      src/ganba/training/crops.py, src/ganba/training/loop.py, src/ganba/training/processes.py]
    outs: ["models/seed-${item.seed}/pads/${item.feature}-${item.classifier}"]

  search:
    foreach: ${seeds}
    do:
      cmd: ${path} ganba stage --shared search ${item}
      params: [back_ends.0, search.ganba_trials, search.epsilon_trials, search.steps, search.pgd_steps, search.spoofs,
        ganba.alpha, ganba.beta, ganba.learning_rate, ganba.crop_frames, ganba.batch_size]
      deps: [data/corpus, "models/seed-${item}/asv", "models/seed-${item}/pads/${pads[0]}",
        src/ganba/attacks/ganba_losses.py, src/ganba/attacks/generator.py, src/ganba/attacks/gradient.py,
        src/ganba/audio/pcm.py, src/ganba/classical/clips.py, src/ganba/classical/fusion.py,
        src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py,
        src/ganba/corpus/store.py, src/ganba/device.py, src/ganba/evaluation/attacking.py,
        src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py, src/ganba/evaluation/tandem.py,
        src/ganba/evaluation/thresholds.py, src/ganba/evaluation/trials.py, src/ganba/features/asv_mfcc.py,
        src/ganba/features/clips.py, src/ganba/features/spectrogram.py, src/ganba/metrics/costs.py,
        src/ganba/metrics/curves.py, src/ganba/metrics/tandem.py, src/ganba/models, src/ganba/pipeline/job.py,
        src/ganba/pipeline/stages/search.py, src/ganba/pipeline/systems.py, src/ganba/storage.py,
        src/ganba/tracking/search.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
        src/ganba/training/loop.py, src/ganba/training/processes.py, src/ganba/training/white_box.py]
      outs: ["results/seed-${item}/search"]

  attack:
    matrix: {seed: "${seeds}", attack: "${attacks}"}
    cmd: ${path} ganba stage --shared attack ${item.seed} none ${item.attack}
    params: [back_ends.0, evaluation, "${item.attack}"]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads/${pads[0]}",
      "results/seed-${item.seed}/search/winners.json", src/ganba/attacks/ganba_losses.py,
      src/ganba/attacks/generator.py, src/ganba/attacks/gradient.py, src/ganba/audio/pcm.py,
      src/ganba/classical/clips.py, src/ganba/classical/fusion.py, src/ganba/corpus/corpus.py,
      src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
      src/ganba/evaluation/attacking.py, src/ganba/evaluation/judge.py, src/ganba/evaluation/results.py,
      src/ganba/evaluation/scoring.py, src/ganba/evaluation/tandem.py, src/ganba/evaluation/thresholds.py,
      src/ganba/evaluation/trials.py, src/ganba/features/asv_mfcc.py, src/ganba/features/clips.py,
      src/ganba/features/spectrogram.py, src/ganba/metrics/bootstrap.py, src/ganba/metrics/cells.py,
      src/ganba/metrics/costs.py, src/ganba/metrics/curves.py, src/ganba/metrics/layouts.py,
      src/ganba/metrics/reading.py, src/ganba/metrics/tandem.py, src/ganba/metrics/trials.py,
      src/ganba/metrics/writing.py, src/ganba/models, src/ganba/pipeline/job.py, src/ganba/pipeline/recording.py,
      src/ganba/pipeline/stages/attack.py, src/ganba/pipeline/systems.py, src/ganba/storage.py,
      src/ganba/tables.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
      src/ganba/training/loop.py, src/ganba/training/processes.py, src/ganba/training/white_box.py]
    outs: ["results/seed-${item.seed}/white-box/none-${item.attack}"]

  defend:
    matrix: {seed: "${seeds}", defence: "${defences}"}
    cmd: ${path} ganba stage --shared defend ${item.seed} ${item.defence}
    params: [defence.steps, defence.learning_rate, defence.train_asv, pad.batch_size, ganba.learning_rate,
      ganba.crop_frames, ganba.batch_size]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads/${pads[0]}",
      "results/seed-${item.seed}/search/winners.json", src/ganba/attacks/ganba_losses.py,
      src/ganba/attacks/generator.py, src/ganba/attacks/gradient.py, src/ganba/attacks/teacher.py,
      src/ganba/audio/pcm.py, src/ganba/classical/clips.py, src/ganba/classical/fusion.py,
      src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py,
      src/ganba/corpus/store.py, src/ganba/device.py, src/ganba/evaluation/attacking.py,
      src/ganba/evaluation/pad_scores.py, src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py,
      src/ganba/evaluation/tandem.py, src/ganba/evaluation/thresholds.py, src/ganba/evaluation/trials.py,
      src/ganba/features/asv_mfcc.py, src/ganba/features/augment.py, src/ganba/features/clips.py,
      src/ganba/features/spectrogram.py, src/ganba/metrics/costs.py, src/ganba/metrics/curves.py,
      src/ganba/metrics/tandem.py, src/ganba/models, src/ganba/pipeline/job.py,
      src/ganba/pipeline/stages/defend.py, src/ganba/pipeline/stages/train_asv.py,
      src/ganba/pipeline/stages/train_pad.py, src/ganba/pipeline/systems.py, src/ganba/storage.py,
      src/ganba/tracking/search.py, src/ganba/training/asv.py, src/ganba/training/black_box.py,
      src/ganba/training/checkpoint.py, src/ganba/training/crops.py, src/ganba/training/defences.py,
      src/ganba/training/loop.py, src/ganba/training/pad.py, src/ganba/training/processes.py,
      src/ganba/training/white_box.py]
    outs: ["models/seed-${item.seed}/defences/${item.defence}"]

  attack_defended:
    matrix: {seed: "${seeds}", defence: "${defences}", attack: "${attacks}"}
    cmd: ${path} ganba stage --shared attack ${item.seed} ${item.defence} ${item.attack}
    params: [back_ends.0, evaluation, "${item.attack}"]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/defences/${item.defence}",
      "results/seed-${item.seed}/search/winners.json", src/ganba/attacks/ganba_losses.py,
      src/ganba/attacks/generator.py, src/ganba/attacks/gradient.py, src/ganba/audio/pcm.py,
      src/ganba/classical/clips.py, src/ganba/classical/fusion.py, src/ganba/corpus/corpus.py,
      src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
      src/ganba/evaluation/attacking.py, src/ganba/evaluation/judge.py, src/ganba/evaluation/results.py,
      src/ganba/evaluation/scoring.py, src/ganba/evaluation/tandem.py, src/ganba/evaluation/thresholds.py,
      src/ganba/evaluation/trials.py, src/ganba/features/asv_mfcc.py, src/ganba/features/clips.py,
      src/ganba/features/spectrogram.py, src/ganba/metrics/bootstrap.py, src/ganba/metrics/cells.py,
      src/ganba/metrics/costs.py, src/ganba/metrics/curves.py, src/ganba/metrics/layouts.py,
      src/ganba/metrics/reading.py, src/ganba/metrics/tandem.py, src/ganba/metrics/trials.py,
      src/ganba/metrics/writing.py, src/ganba/models, src/ganba/pipeline/job.py, src/ganba/pipeline/recording.py,
      src/ganba/pipeline/stages/attack.py, src/ganba/pipeline/systems.py, src/ganba/storage.py,
      src/ganba/tables.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
      src/ganba/training/loop.py, src/ganba/training/processes.py, src/ganba/training/white_box.py]
    outs: ["results/seed-${item.seed}/white-box/${item.defence}-${item.attack}"]

  train_attacker_asv:
    foreach: ${seeds}
    do:
      cmd: ${path} ganba stage --shared train_asv ${item} attacker-asv
      params: [asv, student.asv_steps, black_box.students]
      deps: [data/corpus, data/background, data/features/asv-mfcc, src/ganba/audio/pcm.py, src/ganba/corpus/corpus.py,
        src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
        src/ganba/evaluation/scoring.py, src/ganba/evaluation/trials.py, src/ganba/features/asv_mfcc.py,
        src/ganba/features/augment.py, src/ganba/features/clips.py, src/ganba/features/spectrogram.py,
        src/ganba/metrics/curves.py, src/ganba/models/asv/bvector.py, src/ganba/models/asv/plda.py,
        src/ganba/models/asv/tdnn.py, src/ganba/models/asv/verifier.py, src/ganba/pipeline/job.py,
        src/ganba/pipeline/stages/train_asv.py, src/ganba/storage.py, src/ganba/training/asv.py,
        src/ganba/training/checkpoint.py, src/ganba/training/crops.py, src/ganba/training/loop.py,
        src/ganba/training/processes.py]
      outs: ["models/seed-${item}/attacker-asv"]

  train_student:
    matrix: {seed: "${seeds}", student: "${black_box.students}"}
    cmd: ${path} ganba stage --shared train_student ${item.seed} ${item.student}
    params: [back_ends.0, student, pad, ganba.beta, ganba.learning_rate, ganba.crop_frames, ganba.batch_size]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads/${pads[0]}",
      "models/seed-${item.seed}/attacker-asv", src/ganba/attacks/ganba_losses.py, src/ganba/attacks/generator.py,
      src/ganba/attacks/teacher.py, src/ganba/audio/pcm.py, src/ganba/classical/clips.py,
      src/ganba/classical/fusion.py, src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py,
      src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
      src/ganba/evaluation/pad_scores.py, src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py,
      src/ganba/evaluation/tandem.py, src/ganba/evaluation/thresholds.py, src/ganba/evaluation/trials.py,
      src/ganba/features/asv_mfcc.py, src/ganba/features/augment.py, src/ganba/features/clips.py,
      src/ganba/features/spectrogram.py, src/ganba/metrics/costs.py, src/ganba/metrics/curves.py,
      src/ganba/metrics/tandem.py, src/ganba/models, src/ganba/pipeline/job.py,
      src/ganba/pipeline/stages/train_student.py, src/ganba/pipeline/systems.py, src/ganba/storage.py,
      src/ganba/training/asv.py, src/ganba/training/black_box.py, src/ganba/training/checkpoint.py,
      src/ganba/training/crops.py, src/ganba/training/loop.py, src/ganba/training/pad.py,
      src/ganba/training/processes.py, src/ganba/training/white_box.py]
    outs: ["models/seed-${item.seed}/students/${item.student}"]

  defend_black_box:
    matrix: {seed: "${seeds}", defence: "${black_box.defences}"}
    cmd: ${path} ganba stage --shared defend ${item.seed} ${item.defence}
    params: [defence.steps, defence.learning_rate, defence.epsilon, defence.pgd_steps, pad.batch_size, ganba.beta,
      ganba.learning_rate, ganba.crop_frames, ganba.batch_size, search.defence_trials, search.steps, search.pgd_steps,
      search.spoofs]
    deps: [data/corpus, "models/seed-${item.seed}/pads/${pads[0]}",
      "models/seed-${item.seed}/students/${black_box.source}", src/ganba/attacks/ganba_losses.py,
      src/ganba/attacks/generator.py, src/ganba/attacks/gradient.py, src/ganba/attacks/teacher.py,
      src/ganba/audio/pcm.py, src/ganba/classical/clips.py, src/ganba/classical/fusion.py,
      src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py,
      src/ganba/corpus/store.py, src/ganba/device.py, src/ganba/evaluation/attacking.py,
      src/ganba/evaluation/pad_scores.py, src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py,
      src/ganba/evaluation/tandem.py, src/ganba/evaluation/thresholds.py, src/ganba/evaluation/trials.py,
      src/ganba/features/asv_mfcc.py, src/ganba/features/augment.py, src/ganba/features/clips.py,
      src/ganba/features/spectrogram.py, src/ganba/metrics/costs.py, src/ganba/metrics/curves.py,
      src/ganba/metrics/tandem.py, src/ganba/models, src/ganba/pipeline/job.py,
      src/ganba/pipeline/stages/defend.py, src/ganba/pipeline/stages/train_asv.py,
      src/ganba/pipeline/stages/train_pad.py, src/ganba/pipeline/systems.py, src/ganba/storage.py,
      src/ganba/tracking/search.py, src/ganba/training/asv.py, src/ganba/training/black_box.py,
      src/ganba/training/checkpoint.py, src/ganba/training/crops.py, src/ganba/training/defences.py,
      src/ganba/training/loop.py, src/ganba/training/pad.py, src/ganba/training/processes.py,
      src/ganba/training/white_box.py]
    outs: ["models/seed-${item.seed}/defences/${item.defence}"]

  encode:
    cmd: ${path} ganba stage encode
    params: [adaptive_defences]
    deps: [data/corpus, src/ganba/audio/codecs.py, src/ganba/audio/decode.py, src/ganba/audio/pcm.py,
      src/ganba/audio/truncation.py, src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py,
      src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/pipeline/stages/encode.py]
    outs: [data/coded]

  defend_adaptive:
    matrix: {seed: "${seeds}", defence: "${adaptive_defences}"}
    cmd: ${path} ganba stage --shared defend_robust ${item.seed}
    params: [robust, pad.lcnn_widths]
    deps: [data/corpus, data/coded, src/ganba/attacks/blur.py, src/ganba/attacks/ganba_losses.py,
      src/ganba/attacks/generator.py, src/ganba/attacks/gradient.py, src/ganba/audio/pcm.py,
      src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py,
      src/ganba/corpus/store.py, src/ganba/device.py, src/ganba/evaluation/pad_scores.py,
      src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py, src/ganba/features/asv_mfcc.py,
      src/ganba/features/augment.py, src/ganba/features/clips.py, src/ganba/features/spectrogram.py,
      src/ganba/metrics/curves.py, src/ganba/models, src/ganba/pipeline/job.py,
      src/ganba/pipeline/stages/defend_robust.py, src/ganba/pipeline/stages/train_pad.py, src/ganba/storage.py,
      src/ganba/training/checkpoint.py, src/ganba/training/crops.py, src/ganba/training/loop.py,
      src/ganba/training/pad.py, src/ganba/training/processes.py, src/ganba/training/robust.py,
      src/ganba/training/white_box.py]
    outs: ["models/seed-${item.seed}/defences/${item.defence}"]

  transfer:
    matrix: {seed: "${seeds}", student: "${black_box.students}"}
    cmd: ${path} ganba stage transfer ${item.seed} ${item.student}
    params: [back_ends.0, attacks, defences, adaptive_defences, black_box, evaluation, fgsm.epsilon, pgd.epsilon,
      pgd.steps]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads/${pads[0]}",
      "models/seed-${item.seed}/students/${item.student}", "models/seed-${item.seed}/defences",
      src/ganba/attacks/ganba_losses.py, src/ganba/attacks/generator.py, src/ganba/attacks/gradient.py,
      src/ganba/attacks/teacher.py, src/ganba/audio/pcm.py, src/ganba/classical/clips.py,
      src/ganba/classical/fusion.py, src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py,
      src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
      src/ganba/evaluation/attacking.py, src/ganba/evaluation/judge.py, src/ganba/evaluation/pad_scores.py,
      src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py, src/ganba/evaluation/tandem.py,
      src/ganba/evaluation/thresholds.py, src/ganba/evaluation/trials.py, src/ganba/features/asv_mfcc.py,
      src/ganba/features/augment.py, src/ganba/features/clips.py, src/ganba/features/spectrogram.py,
      src/ganba/metrics/bootstrap.py, src/ganba/metrics/cells.py, src/ganba/metrics/costs.py,
      src/ganba/metrics/curves.py, src/ganba/metrics/layouts.py, src/ganba/metrics/reading.py,
      src/ganba/metrics/tandem.py, src/ganba/metrics/trials.py, src/ganba/metrics/writing.py, src/ganba/models,
      src/ganba/pipeline/job.py, src/ganba/pipeline/recording.py, src/ganba/pipeline/stages/transfer.py,
      src/ganba/pipeline/systems.py, src/ganba/storage.py, src/ganba/tables.py, src/ganba/training/asv.py,
      src/ganba/training/black_box.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
      src/ganba/training/loop.py, src/ganba/training/pad.py, src/ganba/training/processes.py,
      src/ganba/training/white_box.py]
    outs: ["results/seed-${item.seed}/black-box/${item.student}"]

  evaluate:
    foreach: ${seeds}
    do:
      cmd: ${path} ganba stage evaluate ${item}
      params: [pads, back_ends, defences, adaptive_defences, black_box.defences, classical.features, classical.classifiers]
      deps: [data/corpus, "models/seed-${item}/asv", "models/seed-${item}/pads", "models/seed-${item}/defences",
        src/ganba/audio/pcm.py, src/ganba/classical/clips.py, src/ganba/classical/fusion.py,
        src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py,
        src/ganba/corpus/store.py, src/ganba/device.py, src/ganba/evaluation/judge.py,
        src/ganba/evaluation/results.py, src/ganba/evaluation/tandem.py, src/ganba/evaluation/thresholds.py,
        src/ganba/evaluation/trials.py, src/ganba/features/asv_mfcc.py, src/ganba/features/clips.py,
        src/ganba/features/spectrogram.py, src/ganba/metrics/bootstrap.py, src/ganba/metrics/cells.py,
        src/ganba/metrics/costs.py, src/ganba/metrics/curves.py, src/ganba/metrics/layouts.py,
        src/ganba/metrics/reading.py, src/ganba/metrics/tandem.py, src/ganba/metrics/trials.py,
        src/ganba/metrics/writing.py, src/ganba/models, src/ganba/pipeline/job.py, src/ganba/pipeline/recording.py,
        src/ganba/pipeline/stages/evaluate.py, src/ganba/pipeline/systems.py, src/ganba/storage.py,
        src/ganba/tables.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
        src/ganba/training/loop.py, src/ganba/training/processes.py]
      outs: ["results/seed-${item}/unattacked"]

  study:
    matrix: {seed: "${seeds}", study: "${classical.studies}"}
    cmd: ${path} ganba stage study ${item.seed} ${item.study}
    params: [pads, back_ends.0, defences, adaptive_defences, black_box.defences, classical.features, classical.classifiers, classical.settings]
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/pads",
      "models/seed-${item.seed}/defences", src/ganba/audio/pcm.py, src/ganba/classical,
      src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py,
      src/ganba/corpus/store.py, src/ganba/device.py, src/ganba/evaluation/judge.py,
      src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py, src/ganba/evaluation/tandem.py,
      src/ganba/evaluation/thresholds.py, src/ganba/evaluation/trials.py, src/ganba/export/gmm.py,
      src/ganba/export/graph.py, src/ganba/features/asv_mfcc.py, src/ganba/features/cepstra.py,
      src/ganba/features/clips.py, src/ganba/features/constant_q.py, src/ganba/features/cqcc.py,
      src/ganba/features/deltas.py, src/ganba/features/kinds.py, src/ganba/features/lfcc.py,
      src/ganba/features/mfcc.py, src/ganba/features/silence.py, src/ganba/features/spectrogram.py,
      src/ganba/metrics/bootstrap.py, src/ganba/metrics/cells.py, src/ganba/metrics/costs.py,
      src/ganba/metrics/curves.py, src/ganba/metrics/layouts.py, src/ganba/metrics/reading.py,
      src/ganba/metrics/tandem.py, src/ganba/metrics/trials.py, src/ganba/metrics/writing.py, src/ganba/models,
      src/ganba/pipeline/detectors.py, src/ganba/pipeline/job.py, src/ganba/pipeline/recording.py,
      src/ganba/pipeline/stages/extract_classical.py, src/ganba/pipeline/stages/study.py,
      src/ganba/pipeline/stages/train_classical.py, src/ganba/pipeline/systems.py, src/ganba/storage.py,
      src/ganba/tables.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
      src/ganba/training/loop.py, src/ganba/training/processes.py]
    outs: ["results/seed-${item.seed}/studies/${item.study}"]

  train_surrogate:
    foreach: ${seeds}
    do:
      cmd: ${path} ganba stage --shared train_surrogate ${item}
      params: [audit.surrogate_steps, pad.window_frames, pad.lcnn_widths, pad.batch_size, pad.learning_rate]
      deps: [data/corpus, src/ganba/audio/pcm.py, src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py,
        src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
        src/ganba/evaluation/pad_scores.py, src/ganba/evaluation/scoring.py, src/ganba/features/clips.py,
        src/ganba/features/spectrogram.py, src/ganba/metrics/curves.py, src/ganba/models/pad/detector.py,
        src/ganba/models/pad/lcnn.py, src/ganba/models/pad/resnet.py, src/ganba/models/pad/widecnn.py,
        src/ganba/pipeline/job.py, src/ganba/pipeline/stages/train_surrogate.py, src/ganba/storage.py,
        src/ganba/training/checkpoint.py, src/ganba/training/crops.py, src/ganba/training/loop.py,
        src/ganba/training/pad.py, src/ganba/training/processes.py]
      outs: ["models/seed-${item}/surrogate"]

  audit:
    foreach: ${seeds}
    do:
      cmd: ${path} ganba stage audit ${item} none
      params: &audit_params [back_ends.0, audit.full, audit.quick]
      deps: [data/corpus, "models/seed-${item}/asv", "models/seed-${item}/surrogate",
        "models/seed-${item}/pads/${pads[0]}", src/ganba/attacks/ganba_losses.py, src/ganba/attacks/generator.py,
        src/ganba/attacks/gradient.py, src/ganba/attacks/resynthesis.py, src/ganba/attacks/waveform.py,
        src/ganba/audio/codecs.py, src/ganba/audio/decode.py, src/ganba/audio/pcm.py, src/ganba/audio/truncation.py,
        src/ganba/classical/clips.py, src/ganba/classical/fusion.py, src/ganba/corpus/corpus.py,
        src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py,
        src/ganba/evaluation/attacking.py, src/ganba/evaluation/audit/adversaries.py,
        src/ganba/evaluation/audit/audit.py, src/ganba/evaluation/audit/harmless.py,
        src/ganba/evaluation/audit/margin.py, src/ganba/evaluation/audit/masking.py,
        src/ganba/evaluation/audit/plan.py, src/ganba/evaluation/audit/probes.py,
        src/ganba/evaluation/audit/victim.py, src/ganba/evaluation/judge.py, src/ganba/evaluation/results.py,
        src/ganba/evaluation/scoring.py, src/ganba/evaluation/tandem.py, src/ganba/evaluation/thresholds.py,
        src/ganba/evaluation/trials.py, src/ganba/features/asv_mfcc.py, src/ganba/features/cepstra.py,
        src/ganba/features/clips.py, src/ganba/features/silence.py, src/ganba/features/spectrogram.py,
        src/ganba/metrics/bootstrap.py, src/ganba/metrics/cells.py, src/ganba/metrics/costs.py,
        src/ganba/metrics/curves.py, src/ganba/metrics/tandem.py, src/ganba/metrics/writing.py, src/ganba/models,
        src/ganba/pipeline/job.py, src/ganba/pipeline/stages/audit.py, src/ganba/pipeline/systems.py,
        src/ganba/storage.py, src/ganba/tables.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
        src/ganba/training/loop.py, src/ganba/training/processes.py, src/ganba/training/white_box.py]
      outs: ["results/seed-${item}/audit/none-dev", "results/seed-${item}/audit/none-eval"]

  audit_defended: &audit_defended
    matrix: {seed: "${seeds}", defence: "${defences}"}
    cmd: ${path} ganba stage audit ${item.seed} ${item.defence}
    params: *audit_params
    deps: [data/corpus, "models/seed-${item.seed}/asv", "models/seed-${item.seed}/surrogate",
      "models/seed-${item.seed}/defences/${item.defence}", src/ganba/attacks/ganba_losses.py,
      src/ganba/attacks/generator.py, src/ganba/attacks/gradient.py, src/ganba/attacks/resynthesis.py,
      src/ganba/attacks/waveform.py, src/ganba/audio/codecs.py, src/ganba/audio/decode.py, src/ganba/audio/pcm.py,
      src/ganba/audio/truncation.py, src/ganba/classical/clips.py, src/ganba/classical/fusion.py,
      src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py, src/ganba/corpus/manifest.py,
      src/ganba/corpus/store.py, src/ganba/device.py, src/ganba/evaluation/attacking.py,
      src/ganba/evaluation/audit/adversaries.py, src/ganba/evaluation/audit/audit.py,
      src/ganba/evaluation/audit/harmless.py, src/ganba/evaluation/audit/margin.py,
      src/ganba/evaluation/audit/masking.py, src/ganba/evaluation/audit/plan.py,
      src/ganba/evaluation/audit/probes.py, src/ganba/evaluation/audit/victim.py, src/ganba/evaluation/judge.py,
      src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py, src/ganba/evaluation/tandem.py,
      src/ganba/evaluation/thresholds.py, src/ganba/evaluation/trials.py, src/ganba/features/asv_mfcc.py,
      src/ganba/features/cepstra.py, src/ganba/features/clips.py, src/ganba/features/silence.py,
      src/ganba/features/spectrogram.py, src/ganba/metrics/bootstrap.py, src/ganba/metrics/cells.py,
      src/ganba/metrics/costs.py, src/ganba/metrics/curves.py, src/ganba/metrics/tandem.py,
      src/ganba/metrics/writing.py, src/ganba/models, src/ganba/pipeline/job.py,
      src/ganba/pipeline/stages/audit.py, src/ganba/pipeline/systems.py, src/ganba/storage.py,
      src/ganba/tables.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
      src/ganba/training/loop.py, src/ganba/training/processes.py, src/ganba/training/white_box.py]
    outs: ["results/seed-${item.seed}/audit/${item.defence}-dev", "results/seed-${item.seed}/audit/${item.defence}-eval"]

  audit_black_box:
    <<: *audit_defended
    matrix: {seed: "${seeds}", defence: "${black_box.defences}"}

  audit_adaptive:
    <<: *audit_defended
    matrix: {seed: "${seeds}", defence: "${adaptive_defences}"}

  export:
    cmd: ${path} ganba stage export ${seeds[0]}
    params: [profile, export, back_ends.0, defences, adaptive_defences, black_box.defences]
    deps: [data/corpus, "models/seed-${seeds[0]}/asv", "models/seed-${seeds[0]}/defences",
      "results/seed-${seeds[0]}/audit", src/ganba/audio/pcm.py, src/ganba/classical/clips.py,
      src/ganba/classical/fusion.py, src/ganba/corpus/corpus.py, src/ganba/corpus/listing.py,
      src/ganba/corpus/manifest.py, src/ganba/corpus/store.py, src/ganba/device.py, src/ganba/evaluation/judge.py,
      src/ganba/evaluation/results.py, src/ganba/evaluation/scoring.py, src/ganba/evaluation/tandem.py,
      src/ganba/evaluation/thresholds.py, src/ganba/evaluation/trials.py, src/ganba/export/bundle.py,
      src/ganba/export/gate.py, src/ganba/export/graph.py, src/ganba/export/parity.py, src/ganba/export/tandem.py,
      src/ganba/features/asv_mfcc.py, src/ganba/features/clips.py, src/ganba/features/spectrogram.py,
      src/ganba/metrics/bootstrap.py, src/ganba/metrics/cells.py, src/ganba/metrics/costs.py,
      src/ganba/metrics/curves.py, src/ganba/metrics/tandem.py, src/ganba/metrics/writing.py, src/ganba/models,
      src/ganba/pipeline/job.py, src/ganba/pipeline/stages/export.py, src/ganba/pipeline/systems.py,
      src/ganba/runtime/manifest.py, src/ganba/runtime/refusals.py, src/ganba/runtime/sessions.py,
      src/ganba/storage.py, src/ganba/tables.py, src/ganba/training/checkpoint.py, src/ganba/training/crops.py,
      src/ganba/training/loop.py, src/ganba/training/processes.py]
    outs: [export]

  register:
    cmd: ${path} ganba stage register
    deps: [export, src/ganba/audio/pcm.py, src/ganba/audio/write.py, src/ganba/pipeline/stages/register.py,
      src/ganba/runtime/manifest.py, src/ganba/simulate/frames.py, src/ganba/simulate/staging.py,
      src/ganba/simulate/talkers.py, src/ganba/tracking/model_card.py, src/ganba/tracking/pyfunc.py,
      src/ganba/tracking/registry.py]
    # Not cached: DVC would restore an earlier result, and leave the alias on another version than export/.
    outs: [{registration/version.json: {cache: false}}]

  report:
    cmd: ${path} ganba stage report
    params: [profile, scenario, corpus, evaluation, fgsm.epsilon, pgd, export, robust.network,
      seeds, pads, back_ends, attacks, defences, adaptive_defences, black_box, classical.features, classical.classifiers,
      classical.studies]
    deps: [models, results, export, src/ganba/evaluation/results.py, src/ganba/metrics/bootstrap.py,
      src/ganba/metrics/curves.py, src/ganba/metrics/det.py, src/ganba/pipeline/stages/report.py, src/ganba/report]
    outs: [reports]

metrics:
  - reports/metrics.json

plots:
  - DET curves:
      x: false_accept
      y: {reports/plots/det.csv: miss}
      template: scatter
  - White-box attacks by ε:
      x: epsilon
      y: {reports/plots/sweep.csv: eer_pad}
      template: scatter
